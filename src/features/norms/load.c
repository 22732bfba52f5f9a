// Reads a model's norms and their parameters.
#include "features/norms/norms.h"
#include "language/as_written.h"

#include <string.h>

enum { MAX_NORMS = 1000, MAX_NORM_PARAMETERS = 64, LONGEST_NORM_CHAIN = 32 };

const Norm *norms_find(const Loader *loader, const char *name) {
  const Yaml *entry = yaml_get(&norm_settings(loader->model)->norm_entries, name);
  return entry
             ? &norm_settings(loader->model)->norms[entry - norm_settings(loader->model)->norm_entries.items]
             : NULL;
}

static const NormParameter *parameter_named(const Norm *norm, const char *name) {
  for (size_t i = 0; norm && i < norm->count; i++)
    if (strcmp(norm->parameters[i]->yaml->key, name) == 0) return norm->parameters[i];
  return NULL;
}

static void read_domain(Loader *loader, const Yaml *domain, NormParameter *parameter) {
  const char *name = parameter->yaml->key;
  if (domain->kind != YAML_LIST || domain->count != 2)
    loader_fail(loader, domain->origin,
                "the domain of '%s' is its least and its greatest value; write [LOW, HIGH]", name);
  parameter->low = loader_number(loader, &domain->items[0], ANY_NUMBER, 0);
  parameter->high = loader_number(loader, &domain->items[1], ANY_NUMBER, 0);
  if (parameter->low > parameter->high)
    loader_fail(loader, domain->origin, "the domain of '%s' runs backwards; put the lower bound first", name);
  const NormParameter *reference = parameter->reference;
  if (reference && (parameter->low < reference->low || parameter->high > reference->high))
    loader_fail(
        loader, domain->origin,
        "the domain of '%s', %.10g to %.10g, is outside that of its reference on line %ld, %.10g to %.10g; "
        "narrow this, or widen that",
        name, parameter->low, parameter->high, reference->yaml->key_origin.line, reference->low,
        reference->high);
}

static void read_distribution(Loader *loader, const Yaml *yaml, NormParameter *parameter) {
  static const char *const names[] = {
      [DRAWN_UNIFORM] = "uniform", [DRAWN_NORMAL] = "normal", [DRAWN_FIXED] = "fixed"};
  const Yaml *name = yaml_get(yaml, "distribution"), *mean = yaml_get(yaml, "mean"),
             *deviation = yaml_get(yaml, "deviation");
  const char *text =
      name ? loader_text(loader, name) : names[mean || deviation ? DRAWN_NORMAL : DRAWN_UNIFORM];
  while (strcasecmp(text, names[parameter->drawing]) != 0)
    if (++parameter->drawing == LENGTH(names))
      loader_fail(loader, yaml->origin, "unknown distribution '%.80s'; use uniform, normal or fixed", text);
  if (parameter->drawing != DRAWN_NORMAL && (mean || deviation))
    loader_fail(loader, (mean ? mean : deviation)->key_origin,
                "only a normal distribution has a mean and a deviation; remove this");
  if (parameter->drawing != DRAWN_NORMAL) return;
  parameter->mean = loader_number(loader, mean, ANY_NUMBER, parameter->usual);
  parameter->deviation = loader_number(
      loader, loader_require(loader, yaml, "deviation", "a normal distribution"), NOT_NEGATIVE, 0);
}

// A list stands for the domain alone, and a number for a domain of one value.
static const NormParameter *read_parameter(Loader *loader, const Yaml *yaml, const Norm *reference) {
  NormParameter *parameter = ARENA_NEW(&loader->scratch, NormParameter, 1);
  *parameter = (NormParameter){.yaml = yaml, .reference = parameter_named(reference, yaml->key)};
  Yaml ends[] = {*yaml, *yaml},
       single = {.kind = YAML_LIST, .origin = yaml->origin, .items = ends, .count = 2};
  if (yaml->kind == YAML_MAP)
    loader_check_keys(loader, yaml, "a parameter of a norm",
                      KEYS("domain", "default", "distribution", "mean", "deviation", "distance"));
  read_domain(loader,
              yaml->kind == YAML_MAP    ? loader_require(loader, yaml, "domain", "a parameter of a norm")
              : yaml->kind == YAML_LIST ? yaml
                                        : &single,
              parameter);
  const Yaml *usual = yaml_get(yaml, "default");
  parameter->usual = loader_number(loader, usual, ANY_NUMBER, parameter->low / 2 + parameter->high / 2);
  if (usual && (parameter->usual < parameter->low || parameter->usual > parameter->high))
    loader_fail(loader, usual->origin,
                "the default of '%s', %g, is outside its domain; move it within %g to %g", yaml->key,
                parameter->usual, parameter->low, parameter->high);
  read_distribution(loader, yaml, parameter);
  parameter->distance = yaml_get(yaml, "distance");
  return parameter;
}

static void read_norm(Loader *loader, Norm *norm, int depth);

static const Norm *read_reference(Loader *loader, const Yaml *name, int depth) {
  if (!name) return NULL;
  const Norm *found = norms_find(loader, loader_text(loader, name));
  if (!found) {
    Spelling spelling = {.word = name->text};
    for (size_t i = 0; i < norm_settings(loader->model)->norm_entries.count; i++)
      spelling_offer(&spelling, norm_settings(loader->model)->norm_entries.items[i].key);
    loader_fail(loader, name->origin, "there is no norm '%.80s'%s", name->text, spelling_hint(&spelling));
  }
  if (found->reading || depth == LONGEST_NORM_CHAIN)
    loader_fail(loader, name->origin,
                "the references go round in a circle, or over %d deep; end them in a norm that has none",
                LONGEST_NORM_CHAIN);
  read_norm(loader, &norm_settings(loader->model)->norms[found - norm_settings(loader->model)->norms],
            depth + 1);
  return found;
}

static void read_norm(Loader *loader, Norm *norm, int depth) {
  if (norm->read) return;
  const Yaml *yaml = norm->yaml, *parameters = yaml_get(yaml, "parameters");
  loader_check_keys(loader, yaml, "a norm",
                    KEYS("reference", "parameters", "properties", "violation_rate", "largest_gap"));
  loader_expect_map(loader, parameters, "a norm's 'parameters'");
  loader_expect_map(loader, yaml_get(yaml, "properties"), "a norm's 'properties'");
  norm->reading = true;
  const Norm *reference = norm->reference = read_reference(loader, yaml_get(yaml, "reference"), depth);
  norm->violation_rate = loader_number(loader, yaml_get(yaml, "violation_rate"), FRACTION, 0);
  norm->largest_gap = loader_number(loader, yaml_get(yaml, "largest_gap"), FRACTION, 1);
  size_t own = parameters ? parameters->count : 0, inherited = reference ? reference->count : 0;
  if (own > MAX_NORM_PARAMETERS)
    loader_fail(loader, yaml->key_origin, "a norm has at most %d parameters", MAX_NORM_PARAMETERS);
  norm->parameters = ARENA_NEW(&loader->scratch, const NormParameter *, own + inherited);
  for (size_t i = 0; i < own; i++)
    norm->parameters[norm->count++] = read_parameter(loader, &parameters->items[i], reference);
  for (size_t i = 0; i < own; i++) {
    const char *name = parameters->items[i].key;
    const Yaml *property = yaml_get(yaml_get(yaml, "properties"), name);
    if (property && !written_mentions(property, name))
      loader_refuse(loader, property->key_origin,
                    "this property would replace what the norm draws for '%s'; remove it, or the parameter",
                    name);
  }
  for (size_t i = 0; i < inherited; i++)
    if (!yaml_get(parameters, reference->parameters[i]->yaml->key))
      norm->parameters[norm->count++] = reference->parameters[i];
  norm->reading = false;
  norm->read = true;
}

void norms_load(Loader *loader) {
  static const FieldPlan fields[] = {{"number", VALUE_NUMBER, FIELD_READ_ONLY}};
  const Yaml *entries = &norm_settings(loader->model)->norm_entries;
  if (entries->count == 0) return;
  Origin origin = entries->items[0].key_origin;
  if (entries->count > MAX_NORMS)
    loader_fail(loader, origin, "there are more than %d norms; join some", MAX_NORMS);
  fields_check_prefix(loader, &(Yaml){.key = "norm", .key_origin = origin}, "the values of norms");
  norm_settings(loader->model)->field =
      fields_add_prefixed(loader, "norm", fields, LENGTH(fields), model_all_types(loader->model), origin);
  norm_settings(loader->model)->norms = ARENA_NEW(&loader->scratch, Norm, entries->count);
  const char **names = ARENA_NEW(&loader->model->arena, const char *, entries->count + 1);
  Category *category = ARENA_NEW(&loader->model->arena, Category, 1);
  *category = (Category){"norm", names, entries->count};
  loader->model->fields.items[norm_settings(loader->model)->field].category = category;
  names[NO_LABEL] = "";
  for (size_t i = 0; i < entries->count; i++) {
    norm_settings(loader->model)->norms[i].yaml = &entries->items[i];
    names[i + 1] = entries->items[i].key;
  }
  for (size_t i = 0; i < entries->count; i++) read_norm(loader, &norm_settings(loader->model)->norms[i], 0);
}

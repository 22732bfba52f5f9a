// Reads `measures` and `stop`.
#include "language/as_written.h"
#include "language/parser.h"
#include "loader/sections.h"

#include <string.h>

static Scope scope_of_agents(const Loader *loader) {
  return (Scope){.self = model_all_types(loader->model) | loader->model->patches, .in_measure = true};
}

static const char *text_of(Loader *loader, const Yaml *yaml) {
  return yaml_summary(yaml, &loader->model->arena);
}

// An agent that lacks the variables gets what is not a number, and so no level.
static void set_value(Loader *loader, Factor *factor, const Yaml *yaml, Value value) {
  Parser place = {.loader = loader, .source = yaml, .scope = scope_of_agents(loader)};
  if (node_is_uniform(value.at[0]))
    loader_fail(loader, yaml->origin,
                "\"%.80s\" is the same for all agents; group them by a value of their own",
                text_of(loader, yaml));
  factor->value = node_select(loader, holders_condition(&place, place.scope.self, NULL, value), value.at[0],
                              node_constant(loader, NAN));
}

static void name_levels(Loader *loader, Factor *factor, Value *value) {
  const Model *model = loader->model;
  factor->kind = FACTOR_NAMED;
  if (value->kind == VALUE_TRUTH) {
    static const char *const truths[] = {"false", "true"};
    factor->names = truths;
    factor->levels = LENGTH(truths);
  } else if (value->kind == VALUE_TYPE) {
    const char **names = ARENA_NEW(&loader->model->arena, const char *, model->types.count);
    for (size_t i = 0; i < model->types.count; i++) names[i] = model->types.items[i].name;
    factor->names = names;
    factor->levels = model_agent_type_count(model);
  } else {
    factor->names = value->category->labels + 1;
    factor->levels = value->category->count;
    value->at[0] = node_binary(loader, OP_SUBTRACT, value->at[0], node_constant(loader, 1));
  }
}

static Factor by_value(Loader *loader, const char *name, const Yaml *yaml) {
  Factor factor = {.name = name, .origin = yaml->origin, .kind = FACTOR_WHOLE};
  Value value = expression_read(loader, yaml, scope_of_agents(loader));
  if (value.kind == VALUE_REGION)
    loader_fail(loader, yaml->origin, "regions go in a list with a name, as in 'by: {place: [%.80s]}'",
                yaml->text);
  if (value.kind == VALUE_VECTOR || value.kind == VALUE_AGENT)
    loader_fail(loader, yaml->origin, "\"%.80s\" is %s; group by a label, a truth, a type or a number",
                text_of(loader, yaml), value_kind_name(value.kind));
  if (value.kind != VALUE_NUMBER) name_levels(loader, &factor, &value);
  set_value(loader, &factor, yaml, value);
  return factor;
}

static Factor by_regions(Loader *loader, const Yaml *list) {
  const char **names = ARENA_NEW(&loader->model->arena, const char *, list->count);
  Factor factor = {
      .name = list->key, .origin = list->origin, .kind = FACTOR_NAMED, .levels = list->count, .names = names};
  factor.value = node_constant(loader, NAN);
  for (size_t i = list->count; i-- > 0;) {
    names[i] = loader_text(loader, &list->items[i]);
    Yaml question = {.origin = list->items[i].origin,
                     .text = loader_keep(loader, memory_printf("inside(%s)", names[i]))};
    const Node *is_inside = expression_read_as(loader, &question, scope_of_agents(loader), VALUE_TRUTH).at[0];
    factor.value = node_select(loader, is_inside, node_constant(loader, (double)i), factor.value);
  }
  return factor;
}

static void read_even_bins(Loader *loader, const Yaml *bins, Factor *factor) {
  const char *what = "a range of bins";
  loader_check_keys(loader, bins, what, KEYS("from", "to", "width"));
  double from = loader_number(loader, loader_require(loader, bins, "from", what), ANY_NUMBER, 0),
         to = loader_number(loader, loader_require(loader, bins, "to", what), ANY_NUMBER, 0),
         count =
             (to - from) / loader_number(loader, loader_require(loader, bins, "width", what), POSITIVE, 0);
  if (!(count > 0.5 && count <= MAX_GROUPS) || fabs(count - round(count)) > 1e-6)
    loader_fail(loader, bins->origin,
                "this makes %g bins; choose a 'width' that gives a whole number, from 1 to %d", count,
                MAX_GROUPS);
  factor->levels = (size_t)round(count);
  double *edges = ARENA_NEW(&loader->model->arena, double, factor->levels + 1);
  // A sum of widths would give such edges as 0.30000000000000004.
  for (size_t i = 0; i < factor->levels; i++)
    edges[i] =
        i == 0 ? from : (from * (double)(factor->levels - i) + to * (double)i) / (double)factor->levels;
  edges[factor->levels] = to;
  factor->edges = edges;
}

static void read_edges(Loader *loader, const Yaml *bins, Factor *factor) {
  if (bins->kind != YAML_LIST || bins->count < 2)
    loader_fail(loader, bins->origin, "bins are a list of two edges or more, or {from: A, to: B, width: W}");
  double *edges = ARENA_NEW(&loader->model->arena, double, bins->count);
  for (size_t i = 0; i < bins->count; i++) {
    const Node *edge = expression_read_as(loader, &bins->items[i], (Scope){0}, VALUE_NUMBER).at[0];
    if (edge->op != OP_CONSTANT)
      loader_fail(loader, bins->items[i].origin, "the edges of bins must be fixed for the whole run");
    edges[i] = edge->value + 0;
  }
  factor->levels = bins->count - 1;
  factor->edges = edges;
}

static Factor by_bins(Loader *loader, const Yaml *number, const Yaml *bins) {
  Factor factor = {.name = text_of(loader, number), .origin = bins->origin, .kind = FACTOR_BINS};
  (bins->kind == YAML_MAP ? read_even_bins : read_edges)(loader, bins, &factor);
  for (size_t i = 0; i < factor.levels; i++)
    if (!(factor.edges[i] < factor.edges[i + 1]))
      loader_fail(loader, bins->origin, "the edges of bins must rise, and %g follows %g", factor.edges[i + 1],
                  factor.edges[i]);
  set_value(loader, &factor, number,
            expression_read_as(loader, number, scope_of_agents(loader), VALUE_NUMBER));
  return factor;
}

// NAME: VALUE, NAME: [REGION, ...] or NUMBER: BINS.
static Factor by_entry(Loader *loader, const Yaml *entry) {
  if (entry->kind == YAML_TEXT) return by_value(loader, entry->key, entry);
  if (entry->kind == YAML_LIST && entry->count > 0 &&
      expression_read(loader, entry->items, (Scope){0}).kind == VALUE_REGION)
    return by_regions(loader, entry);
  return by_bins(loader, &(Yaml){.origin = entry->key_origin, .text = entry->key}, entry);
}

static void add_factor(Loader *loader, MeasureTable *table, Factor factor) {
  if (table->factor_count == MAX_FACTORS)
    loader_fail(loader, factor.origin, "a measure is by at most %d things; split it", MAX_FACTORS);
  bool is_taken = false;
  for (const char *const *column = KEYS("step", "time", "value"); *column; column++)
    is_taken |= factor.kind != FACTOR_BINS && strcmp(factor.name, *column) == 0;
  double groups = fmax((double)factor.levels, 1);
  for (const Factor *other = table->factors; other < table->factors + table->factor_count; other++) {
    is_taken |= strcmp(other->name, factor.name) == 0;
    groups *= fmax((double)other->levels, 1);
  }
  if (is_taken)
    loader_fail(loader, factor.origin,
                "the table has a column '%.80s' already; name this one, as in 'by: {NAME: %.80s}'",
                factor.name, factor.name);
  if (groups > MAX_GROUPS)
    loader_fail(loader, factor.origin, "this makes %.0f groups, and the limit is %d; use fewer", groups,
                MAX_GROUPS);
  table->factors[table->factor_count++] = factor;
}

static void read_factors(Loader *loader, Yaml *by, MeasureTable *table) {
  size_t count = 0;
  for (const Yaml *item = loader_items(by, &count); count-- > 0; item++) {
    if (item->kind == YAML_TEXT) add_factor(loader, table, by_value(loader, text_of(loader, item), item));
    if (item->kind == YAML_LIST)
      loader_fail(loader, item->origin, "bins and regions need a name, as in 'by: {age: [0, 18, 65]}'");
    for (size_t i = 0; i < item->count; i++) add_factor(loader, table, by_entry(loader, &item->items[i]));
  }
}

static void check_kind(Loader *loader, const Yaml *measure, Value value) {
  if (value.kind != VALUE_NUMBER && value.kind != VALUE_TRUTH)
    loader_fail(loader, measure->origin,
                "measure '%s' must be a number; of a vector, take its length(...) or its .x", measure->key);
}

static bool has_totals_of(const Graph *graph, size_t first, int table) {
  bool has = false;
  for (size_t serial = first; serial < graph->nodes.count; serial++)
    has |= op_is_total(graph->nodes.items[serial]->op) && graph->nodes.items[serial]->index == table;
  return has;
}

// Whether it is by a variable that only patches have.
static bool is_of_patches(const Model *model, const MeasureTable *table) {
  FieldUse use = {0};
  for (size_t i = 0; i < table->factor_count; i++) field_use_add_node(&use, table->factors[i].value);
  bool is = false;
  for (size_t field = 0; field < model->fields.count; field++)
    is |= use.reads[field] && model->fields.items[field].holders == model->patches;
  return is && model->patches;
}

static bool names_patches(const Model *model, const char *patch, const Yaml *yaml) {
  bool does = written_mentions(yaml, patch);
  for (size_t field = 0; field < model->fields.count; field++)
    does |= model->fields.items[field].holders == model->patches &&
            written_mentions(yaml, model->fields.items[field].name);
  return does;
}

// A histogram counts.
static Yaml value_as_written(Loader *loader, const Yaml *yaml, const MeasureTable *table, const char *what) {
  const Model *model = loader->model;
  const char *patch =
      is_of_patches(model, table) ? model->types.items[__builtin_ctzll(model->patches)].name : "";
  if (yaml_get(yaml, "histogram"))
    return (Yaml){.origin = yaml->origin, .text = loader_keep(loader, memory_printf("count(%s)", patch))};
  const Yaml *value = loader_require(loader, yaml, "value", what);
  if (patch[0] && !names_patches(model, patch, value))
    loader_fail(loader, value->origin,
                "this is about agents, and 'by' is about patches; write count(%s), or group agents by a "
                "value of the patch that each is on",
                patch);
  return *value;
}

static void load_table(Loader *loader, const Yaml *yaml) {
  Model *model = loader->model;
  const char *what = arena_adopt(&loader->scratch, memory_printf("measure '%s'", yaml->key));
  bool is_histogram = yaml_get(yaml, "histogram");
  loader_check_keys(loader, yaml, what,
                    is_histogram ? KEYS("histogram", "bins", "by") : KEYS("value", "by", "histogram"));
  if (model->measure_tables.count == MAX_MEASURE_TABLES)
    loader_fail(loader, yaml->key_origin,
                "a model has at most %d measures with 'by' or 'histogram'; join some", MAX_MEASURE_TABLES);
  MeasureTable table = {.measure = {.name = yaml->key, .text = text_of(loader, yaml)},
                        .origin = yaml->key_origin};
  read_factors(loader, is_histogram ? yaml_get(yaml, "by") : loader_require(loader, yaml, "by", what),
               &table);
  if (is_histogram)
    add_factor(loader, &table,
               by_bins(loader, loader_require(loader, yaml, "histogram", what),
                       loader_require(loader, yaml, "bins", what)));
  if (table.factor_count == 0) loader_fail(loader, yaml->origin, "'by' is empty; name what to group by");
  Yaml written = value_as_written(loader, yaml, &table, what);
  Scope scope = {.in_measure = true, .table = (int)model->measure_tables.count + 1};
  size_t first = model->graph.nodes.count;
  Value value = expression_read(loader, &written, scope);
  check_kind(loader, yaml, value);
  if (!has_totals_of(&model->graph, first, scope.table))
    loader_fail(loader, written.origin,
                "this is the same for every group, since another measure is of the whole world; write out "
                "its total, as in count(ill)");
  table.measure.value = value.at[0];
  LIST_PUSH(model->measure_tables, table);
}

static void load_measure(Loader *loader, Definition *definition) {
  const Yaml *yaml = definition->yaml;
  for (const char *const *column = KEYS("step", "time", "agents", "subsumed", "meta_agents"); *column;
       column++)
    if (strcmp(yaml->key, *column) == 0)
      loader_fail(loader, yaml->key_origin, "'%s' is recorded anyway; give the measure another name",
                  *column);
  Value value = definitions_value(loader, definition, yaml->origin);
  check_kind(loader, yaml, value);
  Measure measure = {.name = yaml->key, .text = text_of(loader, yaml), .value = value.at[0]};
  globals_link_measure(loader, &measure, value.kind, yaml->origin);
  LIST_PUSH(loader->model->measures, measure);
}

void measures_load(Loader *loader, const Yaml *root) {
  for (size_t i = 0; i < loader->definitions.count; i++) {
    Definition *definition = &loader->definitions.items[i];
    if (definition->kind != DEFINES_MEASURE) continue;
    if (definition->yaml->kind == YAML_MAP)
      load_table(loader, definition->yaml);
    else
      load_measure(loader, definition);
  }
  const Yaml *stop = yaml_get(root, "stop");
  if (!stop) return;
  Value condition = expression_read_as(loader, stop, (Scope){.in_measure = true}, VALUE_TRUTH);
  loader->model->stop = (Measure){.name = "stop", .text = text_of(loader, stop), .value = condition.at[0]};
}

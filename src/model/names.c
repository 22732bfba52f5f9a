// What a name in an expression stands for.
#include "model/living.h"
#include "model/norms.h"
#include "model/sited.h"
#include "model/situated.h"

#include <string.h>

static bool same(const char *a, const char *b) {
  return strcmp(a, b) == 0;
}

static void offer_fields(Spelling *spelling, const Model *model, TypeSet types) {
  for (size_t i = 0; i < model->fields.count; i++)
    if (model->fields.items[i].holders & types && model->fields.items[i].access != FIELD_HIDDEN)
      spelling_offer(spelling, model->fields.items[i].name);
  for (size_t i = 0; types && i < model->matter.substance_count; i++)
    spelling_offer(spelling, model->matter.substances[i].name);
}

int names_field(Parser *parser, const char *name, TypeSet types) {
  const Model *model = parser->loader->model;
  int field = fields_find(model, name);
  if (field == NO_INDEX) {
    if (definitions_find(parser->loader, name, DEFINES_PARAMETER))
      parser_fail(
          parser,
          "'%s' is a parameter, which only an event's 'set' changes; an agent's own values go under 'state'",
          name);
    if (substances_find(model, name) != NO_INDEX)
      parser_fail(parser, "'%s' is a substance; change it with secrete() or absorb()", name);
    Spelling spelling = {.word = name};
    offer_fields(&spelling, model, types);
    parser_fail(parser, "no agent has '%s'%s", name, spelling_hint(&spelling));
  }
  if (!(model->fields.items[field].holders & types))
    parser_fail(parser, "type '%s' has no '%s'; add it to the type's state, or leave the type out",
                model->types.items[__builtin_ctzll(types)].name, name);
  return field;
}

Value names_attribute(Parser *parser, const Value *agent, const char *name) {
  Loader *loader = parser->loader;
  const Node *row = agent ? agent->at[0] : NULL;
  name = names_dotted(parser, name);
  if (!agent) parser_need_agent(parser, name);
  if (fields_find(loader->model, name) == NO_INDEX) {
    int substance = substances_find(loader->model, name);
    if (substance != NO_INDEX) return substances_value_at(parser, substance, agent);
    if (same(name, "speed"))
      return value_number(node_length(loader, value_field(loader, FIELD_VELOCITY, row)));
    if (row && same(name, "offset")) return value_offset(loader, row);
    if (row && same(name, "distance")) return value_number(node_length(loader, value_offset(loader, row)));
    if (row && same(name, "direction")) return value_unit(loader, value_offset(loader, row));
  }
  int field = names_field(parser, name, agent ? agent->types : parser->scope.self);
  if (field == FIELD_ID && parser->scope.unnumbered)
    parser_fail(parser,
                "an agent has no id while it is being made; use 'id' in a rule, or under 'set' in 'start'");
  if (!agent && field < FIRST_VARIABLE && parser->scope.unset >> field & 1)
    parser_fail(parser, "'%s' has no value yet; give it above this line", name);
  TypeSet holders = loader->model->fields.items[field].holders;
  if (!row) parser->holders &= holders;
  if (row && row->op == OP_OTHER) parser->other_holders &= holders;
  return value_field(loader, field, row);
}

// In any of YAML's spellings. NO_INDEX for any other word.
static int spelt_truth(const char *name) {
  static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
  for (size_t i = 0; i < LENGTH(words); i++)
    if (strcasecmp(name, words[i]) == 0) return (int)i % 2;
  return NO_INDEX;
}

static bool built_in(Parser *parser, const char *name, Value *value) {
  Loader *loader = parser->loader;
  if (same(name, "dt") || same(name, "time")) {
    if (loader->model->dt == 0) parser_fail(parser, "the time step cannot depend on '%s'", name);
    const Node *dt = node_constant(loader, loader->model->dt);
    *value = value_number(same(name, "dt") ? dt : node_binary(loader, OP_MULTIPLY, node_step(loader), dt));
  } else if (same(name, "step")) {
    *value = value_number(node_step(loader));
  } else if (same(name, "pi") || same(name, "infinity")) {
    *value = value_number(node_constant(loader, same(name, "pi") ? M_PI : INFINITY));
  } else if (spelt_truth(name) != NO_INDEX) {
    *value = value_truth(node_constant(loader, spelt_truth(name)));
  } else if (model_has_sites(loader->model) && (same(name, "here") || same(name, "there"))) {
    *value = site_terms_read(parser, same(name, "there"));
  } else if (same(name, "shear_rate")) {
    *value = flow_files_shear_rate(parser);
  } else if (same(name, "other")) {
    if (!parser->scope.other)
      parser_fail(
          parser,
          "'other' is the neighbour in a query; use it as in count(agent within 2 where other.mass > 0)");
    *value = (Value){.kind = VALUE_AGENT, .at = {node_other(loader)}, .types = parser->scope.other};
  } else {
    return false;
  }
  return true;
}

_Noreturn static void unknown_name(Parser *parser, const char *name) {
  const Loader *loader = parser->loader;
  if (parser->scope.other && (same(name, "distance") || same(name, "offset") || same(name, "direction")))
    parser_fail(parser, "unknown name '%s'; did you mean 'other.%s'?", name, name);
  if (parser->scope.self && strchr("xyz", name[0]) && !name[1])
    parser_fail(parser, "unknown name '%s'; did you mean 'position.%s'?", name, name);
  if (definitions_find(loader, name, DEFINES_MEASURE))
    parser_fail(parser, "'%s' is a measure, which only other measures and 'stop' can read", name);
  for (size_t i = 0; i < loader->model->sites.field_count; i++)
    if (same(name, loader->model->sites.fields[i].name))
      parser_fail(parser, "'%s' is a field; write here.%s or there.%s", name, name, name);
  if (same(name, "lineage") && !fields_have_prefix(loader->model, name))
    parser_fail(parser,
                "'lineage' is for rules and measures, and needs 'lineage: true' at the top of the model");
  if (fields_have_prefix(loader->model, name) || things_have(loader->model, name))
    parser_fail(parser, "'%s' has several values; name one after a dot", name);
  Spelling spelling = {.word = name};
  for (const Binding *let = parser->scope.lets; let; let = let->next) spelling_offer(&spelling, let->name);
  for (size_t i = 0; i < loader->definitions.count; i++)
    if (parser->scope.in_measure || loader->definitions.items[i].kind != DEFINES_MEASURE)
      spelling_offer(&spelling, loader->definitions.items[i].yaml->key);
  for (size_t i = 0; i < loader->model->types.count; i++)
    spelling_offer(&spelling, loader->model->types.items[i].name);
  offer_fields(&spelling, loader->model, parser->scope.self);
  for (const char *const *word = KEYS("step", "time", "dt", "pi", "infinity", "speed", "true", "false");
       *word; word++)
    spelling_offer(&spelling, *word);
  parser_fail(parser, "unknown name '%s'%s", name, spelling_hint(&spelling));
}

Value names_value(Parser *parser, const char *name) {
  Loader *loader = parser->loader;
  for (const Binding *let = parser->scope.lets; let; let = let->next)
    if (same(let->name, name)) return let->value;
  Value value;
  if (same(name, "norm") && norms_read_term(parser, &value)) return value;
  if (token_is(parser->next, ".") && things_have(loader->model, name)) return things_attribute(parser, name);
  if (token_is(parser->next, ".") && fields_have_prefix(loader->model, name))
    return names_attribute(parser, NULL, name);
  bool of_agents = fields_find(loader->model, name) != NO_INDEX || same(name, "speed") ||
                   substances_find(loader->model, name) != NO_INDEX;
  Definition *measure = parser->scope.in_measure ? definitions_find(loader, name, DEFINES_MEASURE) : NULL;
  Definition *definition = definitions_find(loader, name, DEFINES_PARAMETER);
  if (!definition) definition = definitions_find(loader, name, DEFINES_REGION);
  if (definition) return definitions_value(loader, definition, parser->source->origin);
  if (of_agents && (parser->scope.self || !measure)) return names_attribute(parser, NULL, name);
  int type = types_find(loader->model, name);
  if (measure && !(type != NO_INDEX && parser->scope.self))
    return definitions_value(loader, measure, parser->source->origin);
  if (type != NO_INDEX)
    return (Value){.kind = VALUE_TYPE, .at = {node_constant(loader, type)}, .types = UINT64_C(1) << type};
  if (!built_in(parser, name, &value)) unknown_name(parser, name);
  return value;
}

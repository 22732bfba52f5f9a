// Kinds of bond, and the actions that make and release them.
#include "features/links/load_bonds.h"
#include "loader/sections.h"

#include <string.h>

static void read_kind(Loader *loader, const Yaml *yaml, BondKind *kind) {
  static const FieldPlan plans[] = {[BOND_COUNT] = {"count", VALUE_NUMBER, FIELD_READ_ONLY},
                                    [BOND_ANCHORED] = {"anchored", VALUE_TRUTH, FIELD_READ_ONLY},
                                    [BOND_BROKEN] = {"broken", VALUE_NUMBER, FIELD_READ_ONLY}};
  const Model *model = loader->model;
  const char *what = "a bond";
  loader_check_keys(loader, yaml, what, KEYS("stiffness", "strength", "length", "most"));
  const Yaml *most = yaml_get(yaml, "most"), *strength = loader_require(loader, yaml, "strength", what);
  *kind = (BondKind){.name = yaml->key,
                     .partners_name = loader_keep(loader, memory_printf("%s.partners", yaml->key)),
                     .anchor_name = loader_keep(loader, memory_printf("%s.anchor", yaml->key)),
                     .origin = yaml->key_origin,
                     .law.stiffness =
                         loader_number(loader, loader_require(loader, yaml, "stiffness", what), POSITIVE, 0),
                     .law.strength = loader_number(loader, strength, POSITIVE, 0),
                     .law.length = loader_number(loader, yaml_get(yaml, "length"), NOT_NEGATIVE, -1),
                     .most = loader_whole(loader, most, 1, model->box.dimensions == 3 ? 12 : 6)};
  if (most && kind->most > MAX_BONDS)
    loader_fail(loader, most->origin, "an agent can have at most %d bonds of a kind", MAX_BONDS);
  double longest = fmax(kind->law.length, 0) + spring_give(&kind->law);
  for (int axis = 0; axis < model->box.dimensions; axis++)
    if (model->box.periodic[axis] && longest >= model->box.size.at[axis] / 2)
      loader_fail(loader, strength->origin,
                  "this bond would stretch to %g before it broke, which is over half of the periodic space; "
                  "lower 'strength', or raise 'stiffness'",
                  longest);
  kind->first_field =
      fields_add_prefixed(loader, kind->name, plans, LENGTH(plans), model_all_types(model), kind->origin);
  for (int i = 0; i < BOND_FIELDS; i++) model->fields.items[kind->first_field + i].is_history = true;
}

void bonds_load(Loader *loader, Yaml *root) {
  const Yaml *yaml = yaml_get(root, "bonds");
  BondSettings *settings = bond_settings(loader->model);
  loader_expect_map(loader, yaml, "'bonds'");
  for (size_t i = 0; yaml && i < yaml->count; i++) {
    const Yaml *entry = &yaml->items[i];
    if (model_is_discrete(loader->model))
      loader_fail(loader, yaml->key_origin,
                  "bonds need a continuous space, since agents on sites feel no force");
    if (i == MAX_BOND_KINDS)
      loader_fail(loader, entry->key_origin, "more than %d kinds of bond", MAX_BOND_KINDS);
    fields_check_prefix(loader, entry, "a bond");
    read_kind(loader, entry, &settings->bond_kinds[i]);
    LIST_PUSH(loader->model->physics.springs, settings->bond_kinds[i].law);
    settings->bond_kind_count++;
  }
}

static int read_name(Parser *parser) {
  const BondSettings *settings = bond_settings(parser->loader->model);
  Spelling spelling = {.word = parser_name(parser)};
  for (size_t i = 0; i < settings->bond_kind_count; i++) {
    if (strcmp(settings->bond_kinds[i].name, spelling.word) == 0) return (int)i;
    spelling_offer(&spelling, settings->bond_kinds[i].name);
  }
  parser_fail(parser, "there is no '%s' under 'bonds'%s", spelling.word, spelling_hint(&spelling));
}

// Whether a bond with the agent would hold.
static const Node *is_in_reach(Loader *loader, const BondKind *kind, const Node *agent) {
  const Node *rest = kind->law.length >= 0
                         ? node_constant(loader, kind->law.length)
                         : node_binary(loader, OP_ADD, value_field(loader, FIELD_RADIUS, NULL).at[0],
                                       value_field(loader, FIELD_RADIUS, agent).at[0]);
  return node_binary(loader, OP_AT_MOST, node_length(loader, value_offset(loader, agent)),
                     node_binary(loader, OP_ADD, rest, node_constant(loader, spring_give(&kind->law))));
}

const ActionType BOND_ACTION = {.unshareable = "a bond joins single agents"}, ANCHOR_ACTION = {.holds = true},
                 UNBOND_ACTION = {.wakes = true};

void bonds_read_unbond(Parser *parser, const Word *word, Action action, ActionList *actions) {
  (void)word;
  action.kind = ACTION_FEATURE;
  action.type = &UNBOND_ACTION;
  action.subject = read_name(parser);
  if (parser_accept(parser, ","))
    action.target = parser_expression_as(parser, VALUE_AGENT, "the other end of a bond").at[0];
  LIST_PUSH(*actions, action);
}

void bonds_read_bond(Parser *parser, const Word *word, Action action, ActionList *actions) {
  (void)word;
  Loader *loader = parser->loader;
  action.subject = read_name(parser);
  BondKind *kind = &bond_settings(loader->model)->bond_kinds[action.subject];
  parser_expect(parser, ",");
  Value partner = parser_expression(parser);
  action.kind = ACTION_FEATURE;
  if (partner.kind == VALUE_REGION) {
    action.type = &ANCHOR_ACTION;
    action.value[0] = node_constant(loader, partner.region);
  } else {
    action.type = &BOND_ACTION;
    action.target =
        parser_need(parser, partner, VALUE_AGENT, "the other end of a bond, unless a region,").at[0];
    action.value[0] = is_in_reach(loader, kind, action.target);
    bond_settings(loader->model)->agents_bond = kind->joins_agents = true;
  }
  LIST_PUSH(*actions, action);
}

void bonds_check_step(Loader *loader, Yaml *root) {
  (void)root;
  const Model *model = loader->model;
  for (size_t i = 0; i < bond_settings(model)->bond_kind_count; i++) {
    const BondKind *kind = &bond_settings(model)->bond_kinds[i];
    if (model->dt >= physics_longest_step(model, kind->law.stiffness))
      loader_fail(loader, kind->origin,
                  "with a time step of %g, bonds of stiffness %g would blow up; use a step of about %.2g or "
                  "less, or softer bonds",
                  model->dt, kind->law.stiffness, physics_longest_step(model, kind->law.stiffness) / 5);
    // The quickest vibration of a chain, a sheet or a solid is that of one bond 2, 3 or 4 times as stiff.
    double factor = fmin(kind->most, model->box.dimensions + 1),
           longest = physics_longest_step(model, factor * kind->law.stiffness);
    if (kind->joins_agents && model->dt >= longest)
      loader_refuse(loader, kind->origin,
                    "with a time step of %g, agents that have several bonds of stiffness %g would shake them "
                    "until they broke; use a step of about %.2g or less, softer bonds, or 'most: 1'",
                    model->dt, kind->law.stiffness, longest / 2);
  }
}

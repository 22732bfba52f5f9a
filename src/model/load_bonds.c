// Kinds of bond, and the actions that make and release them.
#include "model/living.h"

#include <string.h>

static void read_kind(Loader *loader, const Yaml *yaml, BondKind *kind) {
  static const FieldPlan plans[] = {[BOND_COUNT] = {"count", VALUE_NUMBER, FIELD_GIVEN},
                                    [BOND_ANCHORED] = {"anchored", VALUE_TRUTH, FIELD_GIVEN},
                                    [BOND_BROKEN] = {"broken", VALUE_NUMBER, FIELD_GIVEN}};
  const Model *model = loader->model;
  const char *what = "a bond";
  loader_check_keys(loader, yaml, what, KEYS("stiffness", "strength", "length", "most"));
  const Yaml *most = yaml_get(yaml, "most"), *strength = loader_require(loader, yaml, "strength", what);
  *kind = (BondKind){.name = yaml->key,
                     .partners_name = loader_keep(loader, memory_printf("%s.partners", yaml->key)),
                     .anchor_name = loader_keep(loader, memory_printf("%s.anchor", yaml->key)),
                     .origin = yaml->key_origin,
                     .stiffness =
                         loader_number(loader, loader_require(loader, yaml, "stiffness", what), POSITIVE, 0),
                     .strength = loader_number(loader, strength, POSITIVE, 0),
                     .length = loader_number(loader, yaml_get(yaml, "length"), NOT_NEGATIVE, -1),
                     .most = loader_whole(loader, most, 1, model->box.dimensions == 3 ? 12 : 6)};
  if (most && kind->most > MOST_BONDS)
    loader_fail(loader, most->origin, "an agent can have at most %d bonds of a kind", MOST_BONDS);
  double longest = fmax(kind->length, 0) + bond_give(kind);
  for (int axis = 0; axis < model->box.dimensions; axis++)
    if (model->box.periodic[axis] && longest >= model->box.size.at[axis] / 2)
      loader_fail(loader, strength->origin,
                  "this bond would stretch to %g before it broke, which is over half of the periodic space; "
                  "lower 'strength', or raise 'stiffness'",
                  longest);
  kind->first_field =
      fields_add_group(loader, kind->name, plans, LENGTH(plans), model_all_types(model), kind->origin);
}

void bonds_load(Loader *loader, const Yaml *yaml) {
  Matter *matter = &loader->model->matter;
  loader_expect_map(loader, yaml, "'bonds'");
  for (size_t i = 0; yaml && i < yaml->count; i++) {
    const Yaml *entry = &yaml->items[i];
    if (model_has_sites(loader->model))
      loader_fail(loader, yaml->key_origin,
                  "bonds need a continuous space, since agents on sites feel no force");
    if (i == MOST_BOND_KINDS)
      loader_fail(loader, entry->key_origin, "more than %d kinds of bond", MOST_BOND_KINDS);
    fields_check_prefix(loader, entry, "a bond");
    read_kind(loader, entry, &matter->bond_kinds[i]);
    matter->bond_kind_count++;
  }
}

static int read_name(Parser *parser) {
  const Matter *matter = &parser->loader->model->matter;
  Spelling spelling = {.word = parser_name(parser)};
  for (size_t i = 0; i < matter->bond_kind_count; i++) {
    if (strcmp(matter->bond_kinds[i].name, spelling.word) == 0) return (int)i;
    spelling_offer(&spelling, matter->bond_kinds[i].name);
  }
  parser_fail(parser, "there is no '%s' under 'bonds'%s", spelling.word, spelling_hint(&spelling));
}

// Whether a bond with the agent would hold.
static const Node *is_in_reach(Loader *loader, const BondKind *kind, const Node *agent) {
  const Node *rest = kind->length >= 0
                         ? node_constant(loader, kind->length)
                         : node_binary(loader, OP_ADD, value_field(loader, FIELD_RADIUS, NULL).at[0],
                                       value_field(loader, FIELD_RADIUS, agent).at[0]);
  return node_binary(loader, OP_AT_MOST, node_length(loader, value_offset(loader, agent)),
                     node_binary(loader, OP_ADD, rest, node_constant(loader, bond_give(kind))));
}

void bonds_read_action(Parser *parser, Action action, ActionList *actions) {
  Loader *loader = parser->loader;
  action.subject = read_name(parser);
  const BondKind *kind = &loader->model->matter.bond_kinds[action.subject];
  if (action.kind == ACTION_UNBOND && token_is(parser->next, ","))
    parser_fail(parser, "unbond() releases all of an agent's bonds of a kind; give it the kind alone");
  if (action.kind != ACTION_UNBOND) {
    parser_expect(parser, ",");
    Value partner = parser_expression(parser);
    if (partner.kind == VALUE_REGION) {
      action.kind = ACTION_ANCHOR;
      action.value[0] = node_constant(loader, partner.region);
    } else {
      action.target =
          parser_need(parser, partner, VALUE_AGENT, "the other end of a bond, unless a region,").at[0];
      action.value[0] = is_in_reach(loader, kind, action.target);
    }
  }
  LIST_PUSH(*actions, action);
}

// Refuses a `=` that builds on a value which other agents set in the same step. Each reads it from before the
// step and one of them wins, so `total = total + 1` would add 1 however many agents take part.
#include "loader/sections.h"

enum { DEEPEST = 8 };

// Whether the value has a part with this operation and index or, unless that is NULL, has `part` itself.
static bool has_part(const Node *value, const Node *part, Op op, int index) {
  NodeList pending = {0};
  Map seen = {0};
  bool has = false;
  LIST_PUSH(pending, value);
  while (pending.count > 0 && !has) {
    const Node *node = pending.items[--pending.count];
    uint32_t visit = (uint32_t)seen.count;
    if (!node || map_add(&seen, node->serial + 1, visit) != visit) continue;
    has = part ? node == part : node->op == op && node->index == index;
    for (int i = 0; i < NODE_ARGUMENTS; i++) LIST_PUSH(pending, node->argument[i]);
  }
  free((void *)pending.items);
  map_free(&seen);
  return has;
}

static void check_global(Loader *loader, const Action *action) {
  const Fact *fact = &loader->model->facts.items[action->subject];
  if (fact->role != FACT_GLOBAL || !has_part(action->value[0], NULL, OP_FACT, action->subject)) return;
  loader_refuse(
      loader, action->origin,
      "agents that act at once all read '%s' from before the step, and only one '=' would stand; %s, "
      "use a measure or an event's 'set', or let the agents take turns with 'order'",
      fact->name, fact->kind == VALUE_NUMBER ? "write += or -=" : "move the condition to the rule's 'when'");
}

// Whether it is the target's own value of the field, plus or minus what does not read the target.
static bool adds_to_target(const Node *value, const Action *action, int depth) {
  if (value->op == OP_LOAD) return value->index == action->field && value->argument[0] == action->target;
  if ((value->op != OP_ADD && value->op != OP_SUBTRACT) || depth == DEEPEST) return false;
  for (int side = 0; side < (value->op == OP_ADD ? 2 : 1); side++)
    if (adds_to_target(value->argument[side], action, depth + 1))
      return !has_part(value->argument[1 - side], action->target, OP_LOAD, 0);
  return false;
}

// best() over a group chooses between several picks.
static int search_of(const Node *agent, int depth) {
  if (agent->op == OP_NEIGHBOUR_PICK) return agent->index;
  int search = NO_INDEX;
  for (int i = 1; agent->op == OP_SELECT && depth < DEEPEST && i <= 2 && search == NO_INDEX; i++)
    search = search_of(agent->argument[i], depth + 1);
  return search;
}

// With a claim or a reaction, the target has one partner. Among neighbours in space, the manual allows it.
static void check_other(Loader *loader, const Rule *rule, const Action *action) {
  const Model *model = loader->model;
  int search = action->target->op == OP_OTHER ? action->search : search_of(action->target, 0);
  if (search == NO_INDEX || !model->searches.items[search].type) return;
  for (size_t i = 0; i < rule->conditions.count; i++)
    if (node_is_contested(rule->conditions.items[i])) return;
  if (adds_to_target(action->value[0], action, 0))
    loader_refuse(loader, action->origin,
                  "several agents may set the '%s' of one in the same step, and only one '=' would stand; "
                  "write += or -=, or use transfer()",
                  model->fields.items[action->field].name);
}

static void check_rule(Loader *loader, const Rule *rule) {
  for (size_t i = 0; i < rule->actions.count; i++) {
    const Action *action = &rule->actions.items[i];
    if (action->kind == ACTION_SET_FACT) check_global(loader, action);
    if (action->kind == ACTION_SET && action->target) check_other(loader, rule, action);
  }
}

void lost_updates_check(Loader *loader) {
  const Model *model = loader->model;
  TypeSet in_turns_on_sites = 0;
  for (size_t i = 0; model_is_discrete(model) && i < model->passes.count; i++)
    in_turns_on_sites |= model->passes.items[i].types;
  for (unsigned index = 0; index < model->types.count; index++) {
    const Type *type = &model->types.items[index];
    for (size_t i = 0; !types_hold(in_turns_on_sites, index) && i < type->rules.count; i++)
      if (!type->rules.items[i].is_in_turn) check_rule(loader, &type->rules.items[i]);
  }
}

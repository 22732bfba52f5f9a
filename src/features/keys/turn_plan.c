// Finds the queries of groups whose answers no turn can change.
#include "features/keys/turn_plan.h"

#include "features/keys/transfers.h"

typedef struct {
  bool fields[MAX_FIELDS], facts;
  TypeSet types; // of which agents come or go
} TurnChanges;

static void mark_actions(const ActionList *actions, bool *needed, bool *is_listed) {
  for (size_t i = 0; i < actions->count; i++) {
    const Action *action = &actions->items[i];
    const Node *operands[] = {action->value[0], action->value[1], action->value[2], action->target,
                              action->where};
    for (size_t k = 0; k < LENGTH(operands); k++)
      if (operands[k]) needed[operands[k]->serial] = true;
    if (action->search != NO_INDEX) is_listed[action->search] = true;
  }
}

void keys_mark_rule(const Rule *rule, bool *needed, bool *is_listed) {
  for (size_t i = 0; i < rule->conditions.count; i++) needed[rule->conditions.items[i]->serial] = true;
  if (rule->choice) needed[rule->choice->serial] = true;
  mark_actions(&rule->actions, needed, is_listed);
  mark_actions(&rule->invitations, needed, is_listed);
}

static TypeSet types_removed(const Model *model, const Action *action, unsigned type) {
  if (!action->target) return UINT64_C(1) << type;
  int search = action->target->op == OP_NEIGHBOUR_PICK ? action->target->index : action->search;
  return search == NO_INDEX ? model_all_types(model) : model->searches.items[search].types;
}

static void note_change(const Model *model, const Action *action, unsigned type, TurnChanges *changes) {
  if ((action_writes_field(action) && !action->on_newborn) || action->type == &TRANSFER_ACTION)
    changes->fields[action->field] = true;
  changes->facts |= action->kind == ACTION_SET_FACT || action->kind == ACTION_ADD_FACT;
  if (action->kind == ACTION_REMOVE || action->kind == ACTION_DIVIDE)
    changes->types |= types_removed(model, action, type);
  if (action->kind == ACTION_SPAWN)
    changes->types |= action->value[0]->op == OP_CONSTANT ? UINT64_C(1) << (int)action->value[0]->value
                                                          : model_all_types(model);
}

static bool is_steady_itself(const Model *model, const Node *node, const TurnChanges *changes) {
  if (node->op != OP_LOAD)
    return op_is_pure(node->op) || node->op == OP_CONSTANT || node->op == OP_STEP || node->op == OP_OTHER ||
           node->op == OP_GUARD || (node->op == OP_FACT && !changes->facts);
  return node->index == FIELD_ID || node->index == FIELD_TYPE ||
         (node->index >= FIRST_VARIABLE && model->fields.items[node->index].access == FIELD_WRITABLE &&
          !changes->fields[node->index]);
}

// By serial. Release it with free().
static bool *find_steady_nodes(const Model *model, const TurnChanges *changes) {
  bool *is_steady = NEW(bool, model->graph.nodes.count);
  for (size_t serial = 0; serial < model->graph.nodes.count; serial++) {
    const Node *node = model->graph.nodes.items[serial];
    is_steady[serial] = is_steady_itself(model, node, changes);
    for (int i = 0; i < NODE_ARGUMENTS; i++)
      if (node->argument[i]) is_steady[serial] &= is_steady[node->argument[i]->serial];
  }
  return is_steady;
}

static bool can_foresee(const Model *model, const KeyQuery *query, const TurnChanges *changes,
                        const bool *is_steady) {
  const KeyGrouping *grouping = &key_settings(model)->groupings.items[query->grouping];
  bool can = !(model->searches.items[query->node->index].types & changes->types) &&
             is_steady[query->node->argument[0]->serial] && (!query->term || is_steady[query->term->serial]);
  for (size_t i = 0; i < grouping->count; i++) can &= !changes->fields[grouping->fields[i]];
  return can;
}

KeyTurnPlan keys_plan_turns(const Model *model) {
  const KeySettings *settings = key_settings(model);
  KeyTurnPlan plan = {NEW(bool, settings->queries.count), NEW(bool, model->searches.count), false};
  bool *needed = NEW(bool, model->graph.nodes.count);
  TurnChanges changes = {0};
  for (unsigned type = 0; type < model->types.count; type++)
    for (size_t i = 0; i < model->types.items[type].rules.count; i++) {
      const Rule *rule = &model->types.items[type].rules.items[i];
      if (!rule->is_in_turn) continue;
      keys_mark_rule(rule, needed, plan.needs_roster);
      for (size_t k = 0; k < rule->actions.count; k++)
        note_change(model, &rule->actions.items[k], type, &changes);
    }
  graph_mark_needed(&model->graph, needed);
  bool *is_steady = find_steady_nodes(model, &changes);
  for (size_t serial = 0; serial < model->graph.nodes.count; serial++) {
    const Node *node = model->graph.nodes.items[serial];
    if (!needed[serial] || !op_is_neighbour_query(node->op)) continue;
    uint32_t query = key_query_of(model, node);
    if (query != MAP_ABSENT && can_foresee(model, &settings->queries.items[query], &changes, is_steady))
      plan.any = plan.is_foreseen[query] = true;
    else
      plan.needs_roster[node->index] = true;
  }
  for (size_t i = 0; i < model->searches.count; i++)
    plan.any |= plan.needs_roster[i] &= model->searches.items[i].type == &KEY_SEARCH;
  free(needed);
  free(is_steady);
  return plan;
}

// Finds the fields that an expression or a rule reads and writes.
#include "model/model.h"

void field_use_add_node(FieldUse *use, const Node *root) {
  NodeList pending = {0};
  Map seen = {0};
  LIST_PUSH(pending, root);
  while (pending.count > 0) {
    const Node *node = pending.items[--pending.count];
    uint32_t visit = (uint32_t)seen.count;
    if (!node || map_add(&seen, node->serial + 1, visit) != visit) continue;
    if (node->op == OP_LOAD) (node->argument[0] ? use->reads_of_others : use->reads)[node->index] = true;
    for (int i = 0; i < NODE_ARGUMENTS; i++) LIST_PUSH(pending, node->argument[i]);
  }
  map_free(&seen);
  free((void *)pending.items);
}

static void add_actions(FieldUse *use, const ActionList *actions) {
  for (size_t i = 0; i < actions->count; i++) {
    const Action *action = &actions->items[i];
    const Node *operands[] = {action->value[0], action->value[1], action->value[2], action->target,
                              action->where};
    for (size_t k = 0; k < LENGTH(operands); k++) field_use_add_node(use, operands[k]);
    if (action_writes_own_state(action)) use->writes[action->field] = true;
  }
}

void field_use_add_rule(FieldUse *use, const Rule *rule) {
  for (size_t i = 0; i < rule->conditions.count; i++) field_use_add_node(use, rule->conditions.items[i]);
  field_use_add_node(use, rule->choice);
  add_actions(use, &rule->actions);
  add_actions(use, &rule->invitations);
}

// Follows a recipe's values back from where they are used, to see which need double precision.
#include "rules/narrowing.h"

typedef struct {
  const Node *node;
  bool is_exact;
} NodeUse;

typedef LIST(NodeUse) NodeUses;

static uint64_t key_of(NodeUse use) {
  return 2 * (uint64_t)use.node->serial + use.is_exact + 1;
}

static void add_use(NodeUses *uses, const Node *node, bool is_exact) {
  if (node && !node_is_uniform(node)) LIST_PUSH(*uses, (NodeUse){node, is_exact});
}

// Whether a small error in this argument makes an error in proportion to it in the result.
static bool is_linear_in(const Node *node, int argument) {
  switch (node->op) {
  case OP_ADD:
  case OP_SUBTRACT:
  case OP_MULTIPLY:
  case OP_MULTIPLY_OR_ZERO:
  case OP_PART: return true;
  case OP_DIVIDE:
  case OP_DIVIDE_OR_ZERO: return argument == 0;
  case OP_SELECT: return argument > 0;
  default: return false;
  }
}

static bool is_count(const Node *node) {
  return node->op == OP_PART && node->argument[0]->op == OP_NEIGHBOUR_SUM &&
         node->part == NEIGHBOUR_COUNT_PART;
}

static NodeUses uses_by(const Recipe *recipe) {
  NodeUses uses = {0};
  for (size_t i = 0; i < recipe->conditions.count; i++) add_use(&uses, recipe->conditions.items[i], true);
  for (int part = 0; part < 3; part++) add_use(&uses, recipe->results[part], true);
  for (size_t i = 0; i < recipe->action_count; i++) {
    const Action *action = &recipe->actions[i];
    bool is_motion = action->kind == ACTION_PUSH || action->kind == ACTION_MOVE;
    for (int part = 0; part < 3; part++) add_use(&uses, action->value[part], !is_motion);
    add_use(&uses, action->target, true);
    if (action->search != NO_INDEX) add_use(&uses, action->where, true);
  }
  return uses;
}

static bool has_sums(const Routine *routine) {
  bool any = false;
  for (size_t i = 0; i < routine->instructions.count; i++)
    any |= routine->instructions.items[i].op == OP_NEIGHBOUR_SUM;
  return any;
}

void narrowing_mark(Routine *routine, const Recipe *recipe) {
  if (!has_sums(routine)) return;
  NodeUses pending = uses_by(recipe);
  Map seen = {0};
  while (pending.count > 0) {
    NodeUse use = pending.items[--pending.count];
    uint32_t visit = (uint32_t)seen.count;
    if (map_add(&seen, key_of(use), visit) != visit) continue;
    for (int i = 0; i < NODE_ARGUMENTS; i++)
      add_use(&pending, use.node->argument[i],
              !is_count(use.node) && (use.is_exact || !is_linear_in(use.node, i)));
  }
  for (size_t i = 0; i < routine->instructions.count; i++) {
    Instruction *instruction = &routine->instructions.items[i];
    instruction->may_narrow = instruction->op == OP_NEIGHBOUR_SUM &&
                              map_find(&seen, key_of((NodeUse){instruction->node, true})) == MAP_ABSENT;
  }
  map_free(&seen);
  free(pending.items);
}

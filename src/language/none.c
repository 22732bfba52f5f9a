// `x == none` holds for all that means no group in x: -1, any negative key, and the 0 of a missing agent's
// id. Which of them apply is known only once the whole model is read.
#include "language/none.h"

#include <float.h>

// The `part` of constants that are kept apart from others of their value.
enum { NONE_MARK = 1, BOUND_MARK };

const Node *none_node(Loader *loader) {
  return graph_add(&loader->model->graph, (Node){.op = OP_CONSTANT, .part = NONE_MARK, .value = -1});
}

static bool is_marked(const Node *node, int mark) {
  return node->op == OP_CONSTANT && node->part == mark;
}

const Node *none_compare(Loader *loader, const Node *a, const Node *b) {
  const Node *value = is_marked(a, NONE_MARK) ? b : is_marked(b, NONE_MARK) ? a : NULL;
  if (!value || value->op != OP_LOAD) return NULL;
  const Node *bound =
      graph_add(&loader->model->graph,
                (Node){.op = OP_CONSTANT, .index = value->index, .part = BOUND_MARK, .value = NAN});
  return node_binary(loader, OP_OR, node_binary(loader, OP_EQUAL, a, b),
                     node_binary(loader, OP_AT_MOST, value, bound));
}

bool none_may_be_id(const Node *value) {
  return value->op == OP_SELECT ? none_may_be_id(value->argument[1]) || none_may_be_id(value->argument[2])
                                : value->op == OP_LOAD && value->index == FIELD_ID;
}

static void note_ids(const ActionList *actions, bool *holds_ids) {
  for (size_t i = 0; i < actions->count; i++)
    if (actions->items[i].kind == ACTION_SET && none_may_be_id(actions->items[i].value[0]))
      holds_ids[actions->items[i].field] = true;
}

static void find_ids(const Model *model, bool *holds_ids) {
  for (const Type *type = model->types.items; type < model->types.items + model->types.count; type++) {
    note_ids(&type->defaults, holds_ids);
    for (size_t i = 0; i < type->rules.count; i++) note_ids(&type->rules.items[i].actions, holds_ids);
  }
  for (size_t i = 0; i < model->start.count; i++) note_ids(&model->start.items[i].settings, holds_ids);
  for (size_t i = 0; i < model->sources.count; i++) note_ids(&model->sources.items[i].settings, holds_ids);
}

void none_settle(Model *model) {
  bool holds_ids[MAX_FIELDS] = {[FIELD_ID] = true}, has_looked = false;
  for (size_t i = 0; i < model->graph.nodes.count; i++) {
    Node *bound = model->graph.nodes.items[i];
    if (!is_marked(bound, BOUND_MARK)) continue;
    if (!has_looked) find_ids(model, holds_ids);
    has_looked = true;
    bound->value = holds_ids[bound->index] ? 0 : model->fields.items[bound->index].is_key ? -DBL_MIN : NAN;
  }
}

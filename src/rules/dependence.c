#include "rules/dependence.h"

#include "rules/routine.h"

#include <xxhash.h>

// A member whose radius or mass changes has its body made again.
static bool is_steady_field(const Model *model, int field) {
  return field <= FIELD_MASS ? field != FIELD_VELOCITY : !model->fields.items[field].changes;
}

static bool is_steady(const Model *model, const Node *node) {
  if (node->op == OP_LOAD) return !node->argument[0] && is_steady_field(model, node->index);
  if (node->op == OP_CURRENT) return model->flow_files.items[node->index].frame_count == 1;
  return op_is_arithmetic(node->op) || node->op == OP_PART || node->op == OP_INSIDE ||
         node->op == OP_DISTANCE || node->op == OP_ROUTE;
}

void dependence_add_search(Dependence *dependence, const Model *model, int search) {
  if (search == NO_INDEX) return;
  dependence->fickle = true;
  if (model->searches.items[search].touching) dependence->touching |= model->searches.items[search].types;
}

void dependence_add(Dependence *dependence, const Model *model, const Node *expression) {
  NodeList pending = {0};
  Map seen = {0};
  LIST_PUSH(pending, expression);
  while (pending.count > 0) {
    const Node *node = pending.items[--pending.count];
    if (!node || node->op == OP_CONSTANT || map_find(&seen, node->serial + 1) != MAP_ABSENT) continue;
    map_add(&seen, node->serial + 1, 0);
    if (node_is_uniform(node)) {
      LIST_PUSH(dependence->settings, node);
      continue;
    }
    dependence->fickle |= !is_steady(model, node);
    if (op_is_neighbour_query(node->op)) dependence_add_search(dependence, model, node->index);
    for (int i = 0; i < NODE_ARGUMENTS; i++) LIST_PUSH(pending, node->argument[i]);
  }
  map_free(&seen);
  free((void *)pending.items);
}

uint64_t dependence_hash(const Dependence *dependence, const double *values, uint64_t hash) {
  for (size_t i = 0; i < dependence->settings.count; i++)
    hash = XXH3_64bits_withSeed(&values[dependence->settings.items[i]->serial], sizeof(double), hash);
  return hash;
}

void dependence_free(Dependence *dependence) {
  free((void *)dependence->settings.items);
}

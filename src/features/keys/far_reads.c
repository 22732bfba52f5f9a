// Refuses to read, of the others in a group, what a rank knows only near its own agents.
#include "features/keys/load.h"
#include "features/keys/turn_plan.h"

// What a node's value depends on.
enum {
  FROM_PARTNER = 1,   // an agent that is picked from a group
  FROM_NEIGHBOUR = 2, // what is known only nearby, at the `other` of its query
};

typedef struct {
  Loader *loader;
  bool (*is_local)(const Model *model, const Node *node);
  TypeSet types; // whose rules are checked
  const char *message;
} FarReadCheck;

// A rank has only the parts of a grid that lie around its own agents.
static bool is_sample(const Model *model, const Node *node) {
  (void)model;
  return node->op == OP_SAMPLE;
}

// A turn tells only the ranks nearby that a patch was entered or left.
static bool is_vacancy(const Model *model, const Node *node) {
  return node->op == OP_LOAD && keys_is_vacancy(model, node->index);
}

static const KeyGrouping *grouping_of(const Model *model, int search) {
  if (search == NO_INDEX || model->searches.items[search].type != &KEY_SEARCH) return NULL;
  return &key_settings(model)->groupings.items[model->searches.items[search].subject];
}

static void check_actions(const FarReadCheck *check, const ActionList *actions, const uint8_t *marks) {
  for (size_t i = 0; i < actions->count; i++) {
    const Action *action = &actions->items[i];
    const Node *operands[] = {action->value[0], action->value[1], action->value[2], action->where};
    for (size_t k = 0; grouping_of(check->loader->model, action->search) && k < LENGTH(operands); k++)
      if (operands[k] && marks[operands[k]->serial] & FROM_NEIGHBOUR)
        loader_fail(check->loader, action->origin, "%s", check->message);
  }
}

// Returns the marks of the nodes, by serial.
static const uint8_t *check_nodes(const FarReadCheck *check, const bool *needed) {
  Loader *loader = check->loader;
  const Graph *graph = &loader->model->graph;
  uint8_t *marks = ARENA_NEW(&loader->scratch, uint8_t, graph->nodes.count);
  Origin *origins = ARENA_NEW(&loader->scratch, Origin, graph->nodes.count);
  for (size_t serial = 0; serial < graph->nodes.count; serial++) {
    const Node *node = graph->nodes.items[serial];
    for (int i = 0; i < NODE_ARGUMENTS; i++) {
      uint8_t inherited = node->argument[i] ? marks[node->argument[i]->serial] : 0;
      marks[serial] |= inherited;
      if (inherited & FROM_PARTNER) origins[serial] = origins[node->argument[i]->serial];
    }
    bool is_local = check->is_local(loader->model, node),
         is_refused = is_local && marks[serial] & FROM_PARTNER;
    if (is_local && node->reads & READS_OTHER) marks[serial] |= FROM_NEIGHBOUR;
    if (op_is_neighbour_query(node->op)) {
      const KeyGrouping *grouping = grouping_of(loader->model, node->index);
      is_refused = grouping && marks[serial] & FROM_NEIGHBOUR;
      marks[serial] = grouping && node->op == OP_NEIGHBOUR_PICK ? FROM_PARTNER : 0;
      if (grouping) origins[serial] = grouping->origin;
    }
    if (is_refused && (!needed || needed[serial])) loader_fail(loader, origins[serial], "%s", check->message);
  }
  return marks;
}

// `needed` is NULL for all nodes.
static void check_reads(FarReadCheck check, const bool *needed) {
  const Model *model = check.loader->model;
  const uint8_t *marks = check_nodes(&check, needed);
  for (unsigned type = 0; type < model->types.count; type++)
    for (size_t i = 0; types_hold(check.types, type) && i < model->types.items[type].rules.count; i++) {
      check_actions(&check, &model->types.items[type].rules.items[i].actions, marks);
      check_actions(&check, &model->types.items[type].rules.items[i].invitations, marks);
    }
}

void keys_check_far_reads(Loader *loader) {
  const Model *model = loader->model;
  check_reads(
      (FarReadCheck){loader, is_sample, UINT64_MAX,
                     "an agent cannot read substances or flows where others of its group are; have each "
                     "keep its own in a state variable"},
      NULL);
  bool *needed = ARENA_NEW(&loader->scratch, bool, model->graph.nodes.count),
       *is_listed = ARENA_NEW(&loader->scratch, bool, model->searches.count);
  for (unsigned type = 0; type < model->types.count; type++)
    for (size_t i = 0; types_hold(model->ordered, type) && i < model->types.items[type].rules.count; i++)
      keys_mark_rule(&model->types.items[type].rules.items[i], needed, is_listed);
  graph_mark_needed(&model->graph, needed);
  check_reads(
      (FarReadCheck){loader, is_vacancy, model->ordered,
                     "in its turn, an agent sees only nearby whether a patch is vacant; use jump(), or "
                     "mark the patches that are taken in a state variable"},
      needed);
}

// Chooses the flows that move the medium, and makes their velocity a function of any point.
#include "features/flows/load.h"
#include "features/flows/medium.h"

static bool is_own(const Node *node, int field) {
  return node->op == OP_LOAD && node->index == field && !node->argument[0];
}

static bool is_of_place_alone(const Node *node) {
  return op_is_pure(node->op) || node->op == OP_PART || node->op == OP_INSIDE || node->op == OP_DISTANCE ||
         node->op == OP_ROUTE || node->type == &FLOW_SAMPLE;
}

// NULL if the node reads more of an agent than its position. `moved` has the answers for earlier nodes.
static const Node *node_at_input(Loader *loader, const Node *node, const Node *const *moved) {
  Graph *graph = &loader->model->graph;
  if (node_is_uniform(node)) return node;
  if (is_own(node, FIELD_POSITION))
    return graph_add(graph, (Node){.op = OP_INPUT, .index = node->part, .reads = READS_SELF});
  if (!is_of_place_alone(node)) return NULL;
  Node shape = {.op = node->op, .index = node->index, .part = node->part, .reads = READS_SELF};
  shape.type = node->type == &FLOW_SAMPLE ? &MEDIUM_SAMPLE : node->type;
  for (int i = 0; i < NODE_ARGUMENTS; i++) {
    if (!node->argument[i]) continue;
    // What is dissolved takes the route of a point.
    bool is_size = node->op == OP_ROUTE && is_own(node->argument[i], FIELD_RADIUS);
    shape.argument[i] = is_size ? node_constant(loader, 0) : moved[node->argument[i]->serial];
    if (!shape.argument[i]) return NULL;
  }
  return graph_add(graph, shape);
}

static bool move_to_input(Loader *loader, Value *vector) {
  const Graph *graph = &loader->model->graph;
  size_t count = graph->nodes.count;
  bool *needed = NEW(bool, count), has_frames = false;
  const Node **moved = NEW(const Node *, count);
  for (int axis = 0; axis < 3; axis++) needed[vector->at[axis]->serial] = true;
  graph_mark_needed(graph, needed);
  for (size_t serial = 0; serial < count; serial++) {
    const Node *node = graph->nodes.items[serial];
    if (!needed[serial]) continue;
    moved[serial] = node_at_input(loader, node, moved);
    has_frames |= node->type == &FLOW_SAMPLE && !FLOW_SAMPLE.is_steady(loader->model, node);
  }
  for (int axis = 0; axis < 3; axis++) vector->at[axis] = moved[vector->at[axis]->serial];
  free((void *)moved);
  free(needed);
  bool is_moved = vector->at[0] && vector->at[1] && vector->at[2];
  flow_settings(loader->model)->medium.has_frames |= is_moved && has_frames;
  return is_moved;
}

// Taking `time` in the middle of the step makes an unsteady flow's transport of second order.
static Value read_velocity(Loader *loader, const Flow *flow) {
  const Node *middle = node_binary(loader, OP_SUBTRACT, node_step(loader), node_constant(loader, 0.5));
  Binding time = {.name = "time", .value = value_number(node_time_of(loader, middle))};
  bool is_hidden =
      definitions_find(loader, "time", DEFINES_PARAMETER) || fields_find(loader->model, "time") != NO_INDEX;
  Value velocity = flow_velocity(loader, flow,
                                 (Scope){.self = flow_types(loader, flow), .lets = is_hidden ? NULL : &time});
  const Node *applies = node_binary(loader, OP_AND, flow_in_force(loader, flow), flow_reaches(loader, flow));
  return value_select(loader, applies, velocity, value_fixed_vector(loader, vec(0, 0, 0)));
}

static void add_flow(Loader *loader, Flow *flow) {
  MediumSettings *medium = &flow_settings(loader->model)->medium;
  if (yaml_get(flow->entry, "for")) {
    flow->why_not_medium = "it is 'for' certain types";
    return;
  }
  Value velocity = read_velocity(loader, flow);
  if (!move_to_input(loader, &velocity)) {
    flow->why_not_medium = "its velocity reads more of an agent than its position";
    return;
  }
  MediumPart part =
      flow->file != NO_INDEX && flow->region == NO_INDEX ? MEDIUM_INCOMPRESSIBLE : MEDIUM_AS_WRITTEN;
  for (int axis = 0; axis < 3; axis++)
    medium->velocity[part][axis] =
        medium->has[part] ? node_binary(loader, OP_ADD, medium->velocity[part][axis], velocity.at[axis])
                          : velocity.at[axis];
  medium->has[part] = true;
  medium->origin = flow->entry->origin;
}

void medium_load(Loader *loader) {
  FlowSettings *settings = flow_settings(loader->model);
  for (size_t i = 0; i < settings->flows.count; i++) add_flow(loader, &settings->flows.items[i]);
}

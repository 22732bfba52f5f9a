// Lists the entries of `flows`, and turns each into expressions.
#include "features/flows/load.h"

#define FILE_KEYS                                                                                            \
  "array", "length_scale", "speed_scale", "pressure_scale", "time_scale", "period", "origin", "spacing",     \
      "frames"

static void check_keys(Loader *loader, const Yaml *entry) {
  loader_check_keys(loader, entry, "a flow",
                    KEYS("velocity", "file", "pressure", "in", "for", SCHEDULE_KEYS, "if", FILE_KEYS));
  if (yaml_get(entry, "file") && yaml_get(entry, "velocity"))
    loader_fail(loader, entry->origin, "a flow has a 'velocity' or a 'file'; to add them, write two flows");
  for (const char *const *key = KEYS(FILE_KEYS); *key && !yaml_get(entry, "file"); key++)
    if (yaml_get(entry, *key))
      loader_fail(loader, yaml_get(entry, *key)->key_origin, "'%s' describes a flow's file; add 'file'",
                  *key);
  if (yaml_get(entry, "pressure_scale") && !yaml_get(entry, "pressure"))
    loader_fail(loader, yaml_get(entry, "pressure_scale")->key_origin,
                "'pressure_scale' scales an array; name that with 'pressure'");
}

void flows_load(Loader *loader, Yaml *root) {
  size_t count = 0;
  for (Yaml *entry = loader_items(yaml_get(root, "flows"), &count); count-- > 0; entry++) {
    check_keys(loader, entry);
    if (!loader_enabled(loader, entry)) continue;
    Yaml *in = yaml_get(entry, "in");
    Flow flow = {entry, in ? regions_read(loader, in) : NO_INDEX, NO_INDEX, NO_INDEX, NULL};
    if (yaml_get(entry, "file")) flow_files_load(loader, &flow);
    LIST_PUSH(flow_settings(loader->model)->flows, flow);
  }
}

static const Node *ask_at_own_position(Loader *loader, Node shape) {
  Value at = value_field(loader, FIELD_POSITION, NULL);
  for (int axis = 0; axis < 3; axis++) shape.argument[axis] = at.at[axis];
  shape.reads = READS_SELF | READS_COSTLY;
  return graph_add(&loader->model->graph, shape);
}

TypeSet flow_types(Loader *loader, const Flow *flow) {
  return types_read(loader, yaml_get(flow->entry, "for"));
}

const Node *flow_in_force(Loader *loader, const Flow *flow) {
  return schedule_condition(loader, schedule_read(loader, flow->entry));
}

const Node *flow_reaches(Loader *loader, const Flow *flow) {
  if (flow->region == NO_INDEX) return node_constant(loader, 1);
  return ask_at_own_position(loader, (Node){.op = OP_INSIDE, .index = flow->region});
}

const Node *flow_sample(Loader *loader, const NodeType *type, int file) {
  return ask_at_own_position(loader, (Node){.op = OP_SAMPLE, .index = file, .type = type});
}

static Value read_expression(Loader *loader, const Yaml *yaml, Scope scope, ValueKind kind) {
  int claims = loader->claims;
  flow_settings(loader->model)->is_reading_flow = true;
  Value value = expression_read_as(loader, yaml, scope, kind);
  flow_settings(loader->model)->is_reading_flow = false;
  if (loader->claims > claims)
    loader_fail(loader, yaml->origin, "claim() goes in a rule's 'when'; move it there");
  return value;
}

Value flow_velocity(Loader *loader, const Flow *flow, Scope scope) {
  if (flow->file != NO_INDEX) return value_results(loader, flow_sample(loader, &FLOW_SAMPLE, flow->file), 0);
  return read_expression(loader, loader_require(loader, flow->entry, "velocity", "a flow"), scope,
                         VALUE_VECTOR);
}

const Node *flow_pressure(Loader *loader, const Flow *flow, Scope scope) {
  if (flow->file != NO_INDEX)
    return node_part(loader, flow_sample(loader, &FLOW_SAMPLE, flow->pressure_file), 0);
  return read_expression(loader, yaml_get(flow->entry, "pressure"), scope, VALUE_NUMBER).at[0];
}

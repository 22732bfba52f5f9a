// Flows that carry agents, given by an expression or read from files.
#include "features/flows/load.h"
#include "features/flows/velocity_field.h"
#include "io/explanation_text.h"
#include "world/world.h"

#include <inttypes.h>

typedef struct {
  VelocityFields *fields, *of_medium;
} FlowState;

static FlowState *flow_state(const World *world) {
  return world->states[flows_feature.slot];
}

static void sample(const World *world, int index, const Points *points, double *const out[4], Error *error) {
  velocity_fields_sample(flow_state(world)->fields, index, FLOW_VELOCITY_AND_RATE, world->step, points, out,
                         error);
}

static void sample_stretching(const World *world, int index, const Points *points, double *const out[4],
                              Error *error) {
  velocity_fields_sample(flow_state(world)->fields, index, FLOW_STRETCHES, world->step, points, out, error);
}

static void sample_shearing(const World *world, int index, const Points *points, double *const out[4],
                            Error *error) {
  velocity_fields_sample(flow_state(world)->fields, index, FLOW_SHEARS, world->step, points, out, error);
}

static void sample_medium(const World *world, int index, const Points *points, double *const out[4],
                          Error *error) {
  velocity_fields_sample(flow_state(world)->of_medium, index, FLOW_VELOCITY_AND_RATE, world->step, points,
                         out, error);
}

static bool is_steady(const Model *model, const Node *node) {
  return flow_settings(model)->flow_files.items[node->index].frame_count == 1;
}

const NodeType FLOW_SAMPLE = {.sample = sample, .is_steady = is_steady};
const NodeType FLOW_STRETCHING = {.sample = sample_stretching, .is_steady = is_steady};
const NodeType FLOW_SHEARING = {.sample = sample_shearing, .is_steady = is_steady};
const NodeType MEDIUM_SAMPLE = {.sample = sample_medium, .is_steady = is_steady};

static void free_settings(Model *model) {
  free(flow_settings(model)->flows.items);
  free(flow_settings(model)->flow_files.items);
}

static bool check_inputs(const Model *model, const Comm *comm, Error *error) {
  VelocityFields *fields = velocity_fields_create(model, 0);
  bool are_sound = velocity_fields_check(fields, comm, error);
  velocity_fields_free(fields);
  return are_sound;
}

// A flow that is an expression has become an ordinary rule.
static bool is_used(const Model *model) {
  return flow_settings(model)->flow_files.count > 0;
}

static void create(Core *core) {
  flow_state(core->world)->fields = velocity_fields_create(core->world->model, 0);
  flow_state(core->world)->of_medium = velocity_fields_create(core->world->model, 0.5);
}

static void prepare(Core *core) {
  if (!core->world->is_from_snapshot)
    velocity_fields_check(flow_state(core->world)->fields, core->world->comm, core->error);
}

static void free_state(World *world) {
  velocity_fields_free(flow_state(world)->fields);
  velocity_fields_free(flow_state(world)->of_medium);
}

static void print_flow_file(const Model *model, const FlowFile *file) {
  const FlowGrid *grid = &file->grid;
  printf("    '%s' at", file->array);
  for (int axis = 0; axis < file->dimensions; axis++)
    printf("%s %" PRIu64, axis ? " x" : "", flow_grid_count(grid, axis));
  printf(" %s from ", grid->of_cells ? "cells" : "points");
  print_vector(model, grid->origin);
  fputs(" with spacing ", stdout);
  print_vector(model, grid->spacing);
  if (file->scale != 1) printf(", times %g", file->scale);
  if (file->frame_count == 1)
    puts("; steady");
  else
    printf("; %zu frames that repeat after %g\n", file->frame_count, file->period);
}

static void explain(const Model *model) {
  const Yaml *flows = yaml_get(model->document, "flows");
  print_heading("Flows", item_count(flows));
  for (size_t i = 0; i < item_count(flows); i++) {
    const Yaml *flow = item_at(flows, i);
    print_yaml("  velocity ", yaml_get(flow, "velocity"));
    print_yaml("  from ", yaml_get(flow, "file"));
    print_yaml(" with pressure ", yaml_get(flow, "pressure"));
    print_yaml(" in ", yaml_get(flow, "in"));
    print_occasion(model, flow);
    for (size_t k = 0; k < flow_settings(model)->flow_files.count; k++)
      if (flow_settings(model)->flow_files.items[k].entry == flow)
        print_flow_file(model, &flow_settings(model)->flow_files.items[k]);
  }
}

Feature flows_feature = {
    .settings_size = sizeof(FlowSettings),
    .keys[KEYS_OF_MODEL] = KEYS("flows"),
    .words = FLOW_WORDS,
    .load = {[LOAD_SURROUNDINGS] = flows_load, [LOAD_LAST_RULES] = flows_add_rules},
    .free_settings = free_settings,
    .check_inputs = check_inputs,
    .is_used = is_used,
    .state_size = sizeof(FlowState),
    .hooks = {[HOOK_CREATE] = create, [HOOK_PREPARE] = prepare},
    .free_state = free_state,
    .explain[EXPLAIN_PARTS] = explain,
};

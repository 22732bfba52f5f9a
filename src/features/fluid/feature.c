// The fluid: a flow that holon computes, which carries agents and which they can block.
#include "features/fluid/load.h"
#include "features/fluid/opening_pressure.h"
#include "features/fluid/output.h"
#include "features/fluid/state.h"
#include "model/footprint.h"
#include "rules/machine.h"

static void sample(const World *world, int index, const Points *points, double *const out[4], Error *error) {
  (void)error;
  const FluidField *field = &fluid_state(world)->field;
  if (index == SAMPLE_MOTION)
    field_sample(field, points, (double *const[FLUID_PARTS]){out[0], out[1], out[2], NULL, out[3]});
  else if (index == SAMPLE_DRIFT)
    field_sample_drift(field, points, out);
  else if (index == SAMPLE_PRESSURE)
    field_sample(field, points, (double *const[FLUID_PARTS]){[FLUID_PRESSURE] = out[0]});
  else if (out[0])
    passage_distances_to_outlets(world, points, out[0]);
}

static double read(const World *world, const Node *node) {
  return fluid_state(world)->readings[node->index];
}

static const char *name_of(const Model *model, const Node *node) {
  (void)model, (void)node;
  return "fluid";
}

const NodeType FLUID_SAMPLE = {.sample = sample, .unrecorded = name_of};
const NodeType FLUID_READING = {.evaluate = read, .unrecorded = name_of};

static void free_settings(Model *model) {
  free((void *)fluid_settings(model)->drive_nodes.items);
}

// All that can be known without solving.
static bool check_inputs(const Model *model, const Comm *comm, Error *error) {
  if (!fluid_is_computed(model)) return true;
  Comm own = *comm;
  FluidStepper *stepper = NEW(FluidStepper, 1);
  Drives drives = {0};
  bool are_known = true;
  for (size_t i = 0; i < drives_count(model); i++)
    if (fluid_settings(model)->drives[i])
      are_known &= graph_evaluate_at(&model->graph, fluid_settings(model)->drives[i], 0, &drives.at[i]);
  bool is_sound =
      stepper_init(stepper, model, &own, error) && (!are_known || stepper_check(stepper, &drives, 0, error));
  stepper_free(stepper);
  free(stepper);
  return is_sound;
}

static void add_columns(Agents *agents) {
  FluidColumns *columns = agents->columns[fluid_feature.slot];
  TABLE_ADD(&agents->table, "fluid.blocked_at", COLUMN_U32, 0, columns->blocked_at);
}

static void create(Core *core) {
  storage_declare(fluid_state(core->world), core->world->model, core->tables);
}

// Makes the flow that the solver has observed the one that agents and measures see.
static void publish(World *world) {
  FluidState *state = fluid_state(world);
  LatticeUnits units = stepper_units(&state->stepper);
  field_update(&state->field, &state->stepper.solver, units, state->stepper.clock.peak_speed);
  readings_take(&state->stepper.solver, units, state->readings);
  const Boltzmann *solver = &state->stepper.solver;
  const FluidSettings *settings = fluid_settings(world->model);
  for (int i = 0;
       solver->is_unsteady && solver->viscosity < LOW_VISCOSITY && i < (int)settings->opening_count; i++)
    if (!settings->openings[i].by_pressure)
      opening_pressure_extrapolate(&state->field, solver, i, &state->readings[READING_PRESSURES + i]);
  state->readings[READING_PEAK_SPEED] = state->stepper.clock.peak_speed;
  state->revision++;
}

static void take_in_change(World *world) {
  publish(world);
  obstacles_feel(world);
  storage_keep_tiles(fluid_state(world));
}

static void prepare(Core *core) {
  World *world = core->world;
  FluidState *state = fluid_state(world);
  FluidStepper *stepper = &state->stepper;
  if (world->is_from_snapshot || !stepper_init(stepper, world->model, world->comm, core->error)) return;
  stepper->source.present = core->machine->values;
  state->dilute = NEW(float, stepper->solver.domain.own_cells);
  field_init(&state->field, &stepper->solver);
  if (storage_restore(state, world->comm)) {
    stepper_resume(stepper);
    publish(world);
  } else {
    machine_prepare(core->machine);
    obstacles_begin(world);
    if (stepper_begin(stepper, world->step, core->error)) take_in_change(world);
  }
  storage_keep_header(state);
}

// Gets the tiles that rules and sources may sample before agents next move.
static void cover(Core *core) {
  World *world = core->world;
  FluidState *state = fluid_state(world);
  if (world->comm->size == 1 || world->is_from_snapshot) return;
  world_update_members(world, ROW_NONE);
  tile_cache_begin_round(&state->field.copies);
  field_want_positions(&state->field, world->agents.position, world->agents.table.owned);
  passage_want_inlets(state);
  field_fetch(&state->field, world->comm);
}

// All ranks fail alike here, whatever failure one of them has had before.
static void advance(Core *core) {
  World *world = core->world;
  FluidState *state = fluid_state(world);
  Error failure = {0};
  bool is_reshaped = obstacles_update(world),
       has_changed = stepper_advance(&state->stepper, world->step, is_reshaped, &failure);
  if (failure.status != STATUS_OK) {
    error_set(core->error, failure.status, "%s", failure.message);
    return;
  }
  if (has_changed) take_in_change(world);
  storage_keep_header(state);
  cover(core);
}

static void free_state(World *world) {
  FluidState *state = fluid_state(world);
  field_free(&state->field);
  stepper_free(&state->stepper);
  table_free(&state->tiles);
  table_free(&state->header);
  free(state->dilute);
}

static void summarise(World *world, json_t *summary) {
  const FluidStepper *stepper = &fluid_state(world)->stepper;
  double cells = (double)stepper->solver.domain.cells;
  json_object_set_new(summary, "fluid",
                      json_pack("{sI sf sf sI}", "cells", (json_int_t)cells, "updates",
                                cells * (double)stepper->solver.steps, "seconds",
                                comm_largest(world->comm, stepper->solver.seconds), "solves",
                                (json_int_t)stepper->solves));
}

static void estimate_memory(const Model *model, Footprint *footprint, Error *error) {
  (void)error;
  double cells = model_open_volume(model, NO_INDEX);
  for (int axis = 0; axis < model->box.dimensions; axis++) cells /= fluid_settings(model)->spacing;
  footprint->cells += cells;
  footprint->shared_bytes += cells * fluid_bytes_per_cell(model);
}

Feature fluid_feature = {
    .settings_size = sizeof(FluidSettings),
    .keys = {[KEYS_OF_MODEL] = KEYS("fluid"), [KEYS_OF_OUTPUT] = FLUID_OUTPUT_KEYS},
    .load = {[LOAD_SURROUNDINGS] = fluid_load,
             [LOAD_VARIABLES] = fluid_add_fields,
             [LOAD_LAST_RULES] = fluid_add_rules},
    .end_type = fluid_choose_drag,
    .read_source = fluid_read_source,
    .free_settings = free_settings,
    .check_inputs = check_inputs,
    .is_used = fluid_is_computed,
    .columns_size = sizeof(FluidColumns),
    .state_size = sizeof(FluidState),
    .add_columns = add_columns,
    .hooks = {[HOOK_CREATE] = create,
              [HOOK_PREPARE] = prepare,
              [HOOK_PRE_FORCE] = advance,
              [HOOK_PRE_MEASURE] = cover},
    .phase = PHASE_FIELDS,
    .free_state = free_state,
    .add_tables = fluid_add_tables,
    .summarise = summarise,
    .estimate_memory = estimate_memory,
    .explain[EXPLAIN_PARTS] = fluid_explain,
};

// Substances: concentrations that diffuse and decay on grids, and that agents secrete, absorb and follow.
#include "features/substances/feature.h"

#include "features/substances/substances.h"
#include "model/footprint.h"
#include "rules/machine.h"

// Bytes for a substance's cell beside the solver's: its value, what is secreted and absorbed there, and the
// copy that agents read.
enum { CELL = 4 * sizeof(double) };
static void sample(const World *world, int index, const Points *points, double *const out[4], Error *error) {
  (void)error;
  substances_sample(substances_in(world), index, points, out);
}

static double amount_of(const World *world, const Node *node) {
  return substances_amount(substances_in(world), node->index);
}

static const char *name_of(const Model *model, const Node *node) {
  return substance_settings(model)->substances[node->index].name;
}

static void exchange(World *world, const Action *action, const Row *rows, const double *const values[],
                     size_t count, Error *error) {
  substances_exchange(substances_in(world), action, rows, values[0], count, error);
}

const NodeType SUBSTANCE_SAMPLE = {.sample = sample, .unrecorded = name_of};
const NodeType SUBSTANCE_AMOUNT = {.evaluate = amount_of, .unrecorded = name_of};
const ActionType EXCHANGE_ACTION = {.record = exchange};
const ActionType BOOKING_ACTION = {.record = exchange, .unshareable = "each agent books what it absorbs"};

static void finish_loading(Loader *loader, Yaml *root) {
  substances_check_objects(loader);
  substances_load_advection(loader, root);
}

static bool is_used(const Model *model) {
  return substance_settings(model)->substance_count > 0;
}

static void create(Core *core) {
  substances_init(substances_in(core->world), core->world, core->tables);
}

static void prepare(Core *core) {
  if (core->world->is_from_snapshot) return;
  machine_prepare(core->machine);
  substances_in(core->world)->advection = advection_create(core->machine);
  substances_start(substances_in(core->world), core->machine->values, core->error);
}

static void refresh(Core *core) {

  substances_refresh(substances_in(core->world));
}

static void locate_claims(Core *core) {
  Substances *substances = substances_in(core->world);
  uptake_locate(&substances->uptake, substances->concentrations, core->world);
}

static void book(Core *core) {
  uptake_book(core->world);
}

static void advance(Core *core) {
  substances_advance(substances_in(core->world), core->machine->values, core->error);
}

static void free_state(World *world) {
  substances_free(substances_in(world));
}

// Grids are kept in whole tiles, and written one at a time from a copy.
static void estimate_memory(const Model *model, Footprint *footprint, Error *error) {
  (void)error;
  double largest = 0;
  for (size_t i = 0; i < substance_settings(model)->substance_count; i++) {
    double cells = 1, tiled = 1;
    for (int axis = 0; axis < model->box.dimensions; axis++) {
      double along = substance_settings(model)->substances[i].cells[axis];
      cells *= along;
      tiled *= TILE_WIDTH * ceil(along / TILE_WIDTH);
    }
    footprint->cells += cells;
    footprint->shared_bytes +=
        tiled * (CELL + diffusion_bytes(&substance_settings(model)->substances[i], model) +
                 advection_bytes(model, i));
    largest = fmax(largest, cells);
  }
  footprint->shared_bytes += largest * sizeof(double);
  const Output *output = &model->output;
  if ((output->snapshot_every && substances_are_taken(&output->snapshots)) ||
      (output->frame_every && substances_are_taken(&output->frames)))
    footprint->written_cell_bytes = footprint->cells * sizeof(double);
}

Feature substances_feature = {
    .settings_size = sizeof(SubstanceSettings),
    .keys = {[KEYS_OF_MODEL] = KEYS("substances", "reactions"), [KEYS_OF_OUTPUT] = KEYS("substances")},
    .words = SUBSTANCE_WORDS,
    .load = {[LOAD_VARIABLES] = substances_load,
             [LOAD_PERCEPTS] = substances_load_reactions,
             [LOAD_CHECKS] = finish_loading},
    .is_used = is_used,
    .state_size = sizeof(Substances),
    .hooks = {[HOOK_CREATE] = create,
              [HOOK_PREPARE] = prepare,
              [HOOK_PRE_FORCE] = refresh,
              [HOOK_PRE_COMMIT] = locate_claims,
              [HOOK_POST_RULES] = advance,
              [HOOK_PRE_EXCHANGE] = book,
              [HOOK_PRE_MEASURE] = refresh},
    .phase = PHASE_FIELDS,
    .note_birth = uptake_note_birth,
    .free_state = free_state,
    .add_tables = substances_add_grids,
    .estimate_memory = estimate_memory,
    .explain[EXPLAIN_PARTS] = substances_explain,
};

// Patches: equal cells that tile the box, with state and rules of their own and any number of agents on each.
#include "features/patches/feature.h"

#include "base/memory_limits.h"
#include "features/patches/load.h"
#include "features/patches/placement.h"
#include "features/patches/rasters.h"
#include "features/patches/vacancies.h"

static bool is_used(const Model *model) {
  return model->patches != 0;
}

static void create(Core *core) {
  World *world = core->world;
  PatchState *state = patch_state(world);
  const PatchTiling *tiling = &patch_settings(world->model)->tiling;
  patch_index_init(&state->occupancy, world->model);
  state->stencils = patch_stencils_create(world->model, &state->occupancy);
  state->open = NEW(CellSet, world->model->regions.count + 1);
  // A patch's owner sees every agent on it.
  world->sensing_reach = fmax(world->sensing_reach, tiling->size * sqrt(tiling->box->dimensions));
}

static void check_memory(Core *core) {
  const Model *model = core->world->model;
  MemoryLimits room = memory_limits_of_rank();
  double bytes = patches_index_bytes(model) / core->world->comm->size + patches_bitmap_bytes(model);
  if (bytes > room.left)
    error_at(core->error, patch_settings(model)->origin,
             "%u patches need %.0f MB on each rank, which has room for %.0f MB under %s; give them a larger "
             "'size', or use more nodes",
             patch_settings(model)->tiling.total, bytes / 1e6, room.left / 1e6, room.limit);
}

static void make_patches(Core *core) {
  patches_make(core->initialiser, core->error);
}

static void jump(Core *core) {
  const Model *model = core->world->model;
  if (patch_settings(model)->jumps && model_all_types(model) & ~model->ordered)
    vacancies_jump_all(core->world, &core->machine->effects.requests);
}

static void free_state(World *world) {
  PatchState *state = patch_state(world);
  patch_index_free(&state->occupancy);
  patch_stencils_free(state->stencils, world->model);
  cell_set_free(&state->vacant);
  for (size_t i = 0; state->open && i <= world->model->regions.count; i++) cell_set_free(&state->open[i]);
  free(state->open);
}

Feature patches_feature = {
    .settings_size = sizeof(PatchSettings),
    .keys = {[KEYS_OF_MODEL] = KEYS("patches"),
             [KEYS_OF_SOURCE] = KEYS("on"),
             [KEYS_OF_ADDITION] = KEYS("on"),
             [KEYS_OF_OUTPUT] = KEYS("patches")},
    .words = PATCH_WORDS,
    .load = {[LOAD_SURROUNDINGS] = patches_declare,
             [LOAD_VARIABLES] = patches_add_variables,
             [LOAD_CHECKS] = patches_check},
    .place_source = patches_place_source,
    .check_inputs = patch_rasters_check,
    .is_used = is_used,
    .state_size = sizeof(PatchState),
    .hooks = {[HOOK_CREATE] = create,
              [HOOK_SET_UP] = check_memory,
              [HOOK_PREPARE] = make_patches,
              [HOOK_RESPOND] = jump},
    .phase = PHASE_MOTION,
    .note_departure = patch_index_remove,
    .note_arrival = patch_index_add,
    .post_exchange = patch_index_update,
    .validate = patch_index_validate,
    .free_state = free_state,
    .add_tables = patches_add_grids,
    .estimate_memory = patches_estimate_memory,
    .explain[EXPLAIN_SURROUNDINGS] = patches_explain,
    .explain_type = patches_explain_type,
};

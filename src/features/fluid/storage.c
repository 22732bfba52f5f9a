// Copies the solver's state to the tables that are checkpointed, and back.
#include "features/fluid/state.h"

#include "base/maths.h"
#include "base/random.h"
#include "partition/migration.h"

#include <string.h>

void storage_declare(FluidState *state, const Model *model, TableList *tables) {
  size_t size = tiling_tile_cells(&fluid_grid(model)->tiling) * sizeof(float);
  table_init(&state->tiles, "fluid.tiles");
  table_add_column(&state->tiles, "populations", COLUMN_F32,
                   size * (size_t)direction_count(model->box.dimensions), 0,
                   (void *)&state->stored_populations);
  table_add_column(&state->tiles, "resistance", COLUMN_F32, size, 0, (void *)&state->stored_resistance);
  table_add_column(&state->tiles, "dilute_resistance", COLUMN_F32, size, 0, (void *)&state->stored_dilute);
  table_init(&state->header, "fluid.clock");
  table_add_column(&state->header, "values", COLUMN_F64, sizeof(FluidHeader), 0,
                   (void *)&state->stored_header);
  LIST_PUSH(*tables, &state->tiles);
  LIST_PUSH(*tables, &state->header);
}

// An edit may have moved a wall, or changed the fluid.
static double geometry_hash(const Boltzmann *solver) {
  const FluidDomain *domain = &solver->domain;
  const FluidSettings *settings = fluid_settings(domain->model);
  const double constants[] = {settings->spacing, settings->viscosity, settings->density,
                              solver->links.wall_area};
  uint64_t hash = solver->openings.faces.count;
  for (size_t i = 0; i < LENGTH(constants); i++) hash = random_scramble(hash ^ maths_bits(constants[i]));
  for (size_t i = 0; i < domain->tiles.count; i++)
    for (size_t layer = 0; layer < TILE_WIDTH; layer++)
      hash = random_scramble(hash + domain->tiles.items[i].id) ^ domain->tiles.items[i].layers[layer];
  return (double)(random_scramble(hash) >> 12) + 1;
}

static inline void copy_number(float *stored, float *live, bool keeps) {
  *(keeps ? stored : live) = *(keeps ? live : stored);
}

// Tiles without fluid have no row.
static void copy_tiles(FluidState *state, bool keeps) {
  Boltzmann *solver = &state->stepper.solver;
  const FluidDomain *domain = &solver->domain;
  int directions = solver->links.directions;
  for (Row row = 0; row < state->tiles.owned; row++) {
    const FluidTile *tile = domain_tile(domain, state->tiles.id[row]);
    for (uint32_t offset = 0, cell = tile->first_cell; offset < domain->tile_cells; offset++) {
      if (!fluid_tile_has(tile, offset)) continue;
      size_t place = row * domain->tile_cells + offset;
      float *stored = state->stored_populations + place * (size_t)directions,
            *live = solver->populations + population_slot(directions, cell, 0);
      for (size_t i = 0; i < (size_t)directions; i++) copy_number(&stored[i], &live[i * MAX_LANES], keeps);
      copy_number(&state->stored_resistance[place], &solver->resistance[cell], keeps);
      copy_number(&state->stored_dilute[place], &state->dilute[cell++], keeps);
    }
  }
}

void storage_keep_tiles(FluidState *state) {
  copy_tiles(state, true);
}

void storage_keep_header(FluidState *state) {
  if (state->header.owned == 0) return;
  FluidHeader header = {state->stored_header[0], state->blocked, state->overdue, state->stepper.clock};
  memcpy(state->stored_header, &header, sizeof header);
}

// Collective. Leaves the table with one row, on rank 0.
static FluidHeader take_header(FluidState *state, double geometry, const Comm *comm) {
  FluidHeader header = {0};
  if (state->header.owned > 0) memcpy(&header, state->stored_header, sizeof header);
  comm_broadcast(comm, &header, sizeof header,
                 (int)comm_largest(comm, state->header.owned > 0 ? comm->rank : 0));
  table_remove(&state->header, &(Row){0}, state->header.owned > 0);
  if (comm->rank == 0) {
    table_append(&state->header, 1);
    state->header.id[0] = 1;
    state->stored_header[0] = geometry;
  }
  return header;
}

bool storage_restore(FluidState *state, Comm *comm) {
  Boltzmann *solver = &state->stepper.solver;
  const FluidDomain *domain = &solver->domain;
  double geometry = geometry_hash(solver);
  FluidHeader header = take_header(state, geometry, comm);
  bool belongs = header.geometry == geometry;
  SendList leaving = {0};
  for (Row row = 0; row < state->tiles.owned; row++) {
    const FluidTile *tile = belongs ? domain_tile(domain, state->tiles.id[row]) : NULL;
    if (!tile || tile->owner != comm->rank) send_list_add(&leaving, row, tile ? tile->owner : RANK_NOWHERE);
  }
  migrate_rows(&state->tiles, &leaving, comm);
  if (belongs) {
    copy_tiles(state, false);
    boltzmann_note_resistance(solver);
    state->blocked = header.blocked;
    state->overdue = header.overdue;
    state->stepper.clock = header.clock;
    return true;
  }
  for (size_t i = 0; i < domain->own.count; i++) {
    if (domain->own.items[i]->cells == 0) continue;
    Row row = table_append(&state->tiles, 1);
    state->tiles.id[row] = domain->own_ids.items[i];
  }
  return false;
}

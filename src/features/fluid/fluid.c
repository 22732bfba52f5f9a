// Answers what other features and the output ask of the fluid.
#include "features/fluid/state.h"

bool fluid_is_computed(const Model *model) {
  return fluid_settings(model)->is_on;
}

size_t fluid_opening_count(const Model *model) {
  return fluid_settings(model)->opening_count;
}

const char *fluid_opening_name(const Model *model, size_t opening) {
  return fluid_settings(model)->openings[opening].name;
}

const FluidGrid *fluid_grid(const Model *model) {
  return &fluid_settings(model)->grid;
}

uint64_t fluid_revision(const World *world) {
  return fluid_state(world)->revision;
}

void fluid_sample_anywhere(World *world, const Points *points, double *const out[FLUID_PARTS]) {
  FluidField *field = &fluid_state(world)->field;
  if (world->comm->size > 1) {
    for (size_t i = 0; i < points->count; i++)
      field_want(field, (Bounds){points_get(points, i), points_get(points, i)});
    field_fetch(field, world->comm);
  }
  field_sample(field, points, out);
}

int fluid_opening_at(const World *world, Vec point, Vec outward) {
  const OpeningFace *face = openings_face_at(&fluid_state(world)->stepper.solver.openings, point, outward);
  return face ? face->opening : NO_INDEX;
}

double fluid_opening_inflow(const World *world, size_t opening) {
  return fluid_state(world)->readings[READING_INFLOWS + opening];
}

const uint64_t *fluid_own_tiles(const World *world, size_t *count) {
  const FluidDomain *domain = &fluid_state(world)->stepper.solver.domain;
  *count = domain->own_ids.count;
  return domain->own_ids.items;
}

void fluid_tile_values(const World *world, size_t index, int part, float *values) {
  const FluidState *state = fluid_state(world);
  const Boltzmann *solver = &state->stepper.solver;
  const FluidTile *tile = solver->domain.own.items[index];
  for (uint32_t offset = 0, cell = tile->first_cell; offset < solver->domain.tile_cells; offset++)
    values[offset] = fluid_tile_has(tile, offset)
                         ? (float)field_part_of(&state->field, solver->moments[cell++], part)
                         : NAN;
}

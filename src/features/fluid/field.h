// The fluid's velocity, pressure and shear rate at any point. A rank has those of its own tiles, and copies
// of the tiles in which it samples.
#pragma once

#include "features/fluid/readings.h"
#include "features/fluid/stencils.h"
#include "lattice/tile_cache.h"

// In the lattice's units. After the parts come 1, or 0 in a cell that has no values; and its clearance.
enum { FIELD_IS_KNOWN = FLUID_PARTS, FIELD_CLEARANCE, FIELD_WIDTH = 8 };

typedef struct {
  float at[FIELD_WIDTH];
} FieldCell;

typedef struct {
  const FluidDomain *domain;
  FluidStencils stencils;
  FieldCell *cells; // tile by tile
  TileCache copies;
  FluidTileList wanted; // scratch
  LatticeUnits units;
  double peak_speed;

} FluidField;

// These two are collective.
void field_init(FluidField *field, const Boltzmann *solver);
// After boltzmann_observe(). It drops the copies.
void field_update(FluidField *field, const Boltzmann *solver, LatticeUnits units, double peak_speed);
void field_free(FluidField *field);

// Asks for the tiles that sampling within these bounds needs.
void field_want(FluidField *field, Bounds bounds);
void field_want_positions(FluidField *field, const Position *positions, size_t count);
// Collective. Copies those that it lacks.
void field_fetch(FluidField *field, Comm *comm);
// In the model's units. Any of `out` may be NULL.
void field_sample(const FluidField *field, const Points *points, double *const out[FLUID_PARTS]);
// The mean velocity of a tracer in the step that starts there.
void field_sample_drift(const FluidField *field, const Points *points, double *const out[3]);
double field_pressure(const FluidField *field, Vec point);
Vec field_velocity(const FluidField *field, Vec point);
// One part of a cell's own moments.
double field_part_of(const FluidField *field, CellMoments moments, int part);

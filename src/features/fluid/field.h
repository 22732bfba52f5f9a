// The fluid's velocity, pressure and shear rate at any point. A rank has those of its own tiles, and copies
// of the tiles in which it samples.
#pragma once

#include "features/fluid/extrapolation.h"
#include "features/fluid/readings.h"
#include "lattice/tile_cache.h"

// In the lattice's units. After the parts comes 1, or 0 in a cell that has no values.
enum { FIELD_IS_KNOWN = FLUID_PARTS, FIELD_WIDTH = 8 };

typedef struct {
  float at[FIELD_WIDTH];
} FieldCell;

typedef struct {
  const FluidDomain *domain;
  Extrapolation extrapolation;
  FieldCell *cells; // tile by tile
  TileCache copies;
  FluidTileList wanted; // scratch
  LatticeUnits units;
} FluidField;

// These two are collective.
void field_init(FluidField *field, Boltzmann *solver);
// After boltzmann_observe(). It drops the copies.
void field_update(FluidField *field, const Boltzmann *solver, LatticeUnits units);
void field_free(FluidField *field);

// Asks for the tiles that sampling within these bounds needs.
void field_want(FluidField *field, Bounds bounds);
void field_want_positions(FluidField *field, const Position *positions, size_t count);
// Collective. Copies those that it lacks.
void field_fetch(FluidField *field, Comm *comm);
// In the model's units. Any of `out` may be NULL.
void field_sample(const FluidField *field, const Points *points, double *const out[FLUID_PARTS]);
Vec field_velocity(const FluidField *field, Vec point);
double field_part(const FluidField *field, const FieldCell *cell, int part);

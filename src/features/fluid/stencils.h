// What turns the solver's moments into values that can be interpolated up to the walls: velocities that allow
// for their own curvature, and values for the solid cells beside the fluid.
#pragma once

#include "features/fluid/boltzmann.h"

typedef struct {
  uint32_t place; // among the stencils' values
  float weight;
} StencilTerm;

// Its terms follow those of the one before: for the velocity, the pressure and the shear rate.
typedef struct {
  uint32_t row, offset; // of its tile among the rank's, and in that
  uint8_t velocity_terms, pressure_terms, shear_terms;
  int box_face, opening_face; // whose motion it takes a part of; or NO_BOX_FACE, and NO_INDEX
  float box_face_weight, profile_step;
} ExtrapolatedCell;

// For each axis, the places of three cells in a row that include this one; or its own, three times.
typedef struct {
  uint32_t along[3][3];
} CellLines;

typedef struct {
  CellLines *lines; // by cell of fluid
  LIST(ExtrapolatedCell) solids;
  LIST(StencilTerm) terms;
  RemoteValues copies;
  CellMoments *values; // of the rank's cells, and then copies of others'
} FluidStencils;

// Collective.
void stencils_init(FluidStencils *stencils, const Boltzmann *solver);
void stencils_free(FluidStencils *stencils);
// Every rank must call it, after boltzmann_observe(). Fills the values.
void stencils_update(FluidStencils *stencils, const Boltzmann *solver);
// `terms` is moved past the cell's.
CellMoments stencils_extrapolate(const FluidStencils *stencils, const Boltzmann *solver,
                                 const ExtrapolatedCell *cell, const StencilTerm **terms);

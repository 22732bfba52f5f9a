// Values for the solid cells beside the fluid, so that interpolation is right up to the walls.
#pragma once

#include "features/fluid/boltzmann.h"

typedef struct {
  uint32_t moments; // the place of a cell's, on this rank
  float weight;
} StencilTerm;

// Its terms follow those of the one before: first for the velocity, and then for pressure and shear.
typedef struct {
  uint32_t row, offset; // of its tile among the rank's, and in that
  uint16_t velocity_terms, scalar_terms;
  int box_face; // that moves, and adds so much of its velocity; or NO_BOX_FACE
  float face_weight;
} ExtrapolatedCell;

typedef struct {
  LIST(ExtrapolatedCell) cells;
  LIST(StencilTerm) terms;
  RemoteValues copies;
} Extrapolation;

// Collective. Makes room for the copies after the solver's own moments.
void extrapolation_init(Extrapolation *extrapolation, Boltzmann *solver);
void extrapolation_free(Extrapolation *extrapolation);
// Every rank must call it, after boltzmann_observe() and before the next.
void extrapolation_fetch(Extrapolation *extrapolation, const Boltzmann *solver);
// `terms` is moved past the cell's.
CellMoments extrapolation_apply(const Boltzmann *solver, const ExtrapolatedCell *cell,
                                const StencilTerm **terms);

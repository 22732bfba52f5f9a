// Takes a substance through one update, by a backward Euler step, which is stable at any rate of diffusion.
// The number of sweeps is known beforehand, so that ranks talk only to those beside them.
#pragma once

#include "features/substances/settings.h"
#include "lattice/lattice.h"

typedef struct {
  size_t index; // in the arrays
  const Patch *patch;
} FixedCell;

// The cells of one colour or, if the plan is not chequered, one of two copies of them all.
typedef struct {
  double *values, *source_term, *weight;
} DiffusionHalf;

// What the faces of the space do to the cells at one place along an axis.
typedef struct {
  double *loss;   // added to their coupling; negative where a face is closed
  double *inflow; // from a face that is held
} FaceTerms;

typedef struct {
  const Substance *substance;
  Lattice lattice;
  DiffusionPlan plan;
  double *values, *sealed; // the lattice's arrays. The second is the coupling of the sides that walls close
  bool *solid;             // in a wall. This and `sealed` are NULL if the substance passes through walls
  DiffusionHalf halves[2];
  double *block;      // holds those
  FaceTerms faces[3]; // from the rank's first cell on, in whole tiles
  LIST(FixedCell) fixed;
} Diffusion;

// The most memory that diffusion_init() takes for each cell.
static inline double diffusion_bytes(const Substance *substance, const Model *model) {
  return (substance_plan(substance, &model->box, model->dt).is_chequered ? 5 : 6) * sizeof(double) + 1;
}

// Collective. Takes over the lattice.
void diffusion_init(Diffusion *diffusion, const Substance *substance, Lattice lattice, const Model *model,
                    const Comm *comm);
void diffusion_free(Diffusion *diffusion);

static inline bool diffusion_is_solid(const Diffusion *diffusion, size_t index) {
  return diffusion->solid && diffusion->solid[index];
}
// Comes before the cells are posed. `levels` has the values of the model's nodes, by serial.
void diffusion_hold_faces(Diffusion *diffusion, const double *levels);
// Collective, once every cell is posed in the halves. Leaves the solution in `values`.
void diffusion_solve(Diffusion *diffusion, const double *levels, const Comm *comm);
// Collective. Readies `values` to be read between cells: NaN in walls, and ghosts all round. Those beyond a
// face that is held continue the slope, so that they follow from the cells alone.
void diffusion_surround(Diffusion *diffusion, const Comm *comm);

// Takes a substance through one update, by a backward Euler step, which is stable at any rate of diffusion.
// The number of sweeps is known beforehand, so that ranks talk only to those beside them.
#pragma once

#include "features/substances/settings.h"
#include "lattice/lattice.h"

typedef struct {
  size_t index; // in the arrays
  const Patch *patch;
} FixedCell;

// The arrays are the lattice's.
typedef struct {
  const Substance *substance;
  Lattice lattice;
  DiffusionPlan plan;
  double *block; // holds the next five
  double *values, *earlier, *source_term, *weight, *sealed;
  bool *solid; // in a wall. This and `sealed` are NULL if the substance passes through walls
  LIST(FixedCell) fixed;
} Diffusion;

// The memory that diffusion_init() takes for each cell.
enum { DIFFUSION_BYTES = 5 * sizeof(double) + 1 };

// Collective. Takes over the lattice.
void diffusion_init(Diffusion *diffusion, const Substance *substance, Lattice lattice, const Model *model,
                    const Comm *comm);
void diffusion_free(Diffusion *diffusion);

static inline bool diffusion_is_solid(const Diffusion *diffusion, size_t index) {
  return diffusion->solid && diffusion->solid[index];
}
// Poses the problem in a line of cells, from `index` on. Each has a value, gains something, and loses its
// uptake times what it ends with.
static inline void diffusion_pose(Diffusion *diffusion, size_t index, size_t count,
                                  const double *restrict values, const double *restrict gains,
                                  const double *restrict uptakes) {
  const DiffusionPlan *plan = &diffusion->plan;
  double outflow = 2 * (plan->coupling[0] + plan->coupling[1] + plan->coupling[2]),
         retention = plan->retention;
  double *restrict start = diffusion->values + index, *restrict weight = diffusion->weight + index,
                   *restrict source_term = diffusion->source_term + index;
  for (size_t i = 0; i < count; i++) {
    start[i] = values[i];
    weight[i] = 1 / (retention + uptakes[i] + outflow);
    source_term[i] = weight[i] * (values[i] + gains[i]);
  }
  for (size_t i = 0; diffusion->solid && i < count; i++)
    if (diffusion->solid[index + i]) start[i] = weight[i] = source_term[i] = 0;
}
// Collective, once every cell is posed. `levels` has the values of the model's nodes, by serial.
void diffusion_solve(Diffusion *diffusion, const double *levels, const Comm *comm);
// Collective. Readies `values` to be read between cells: NaN in walls, and ghosts all round. Those beyond a
// face that is held continue the slope, so that they follow from the cells alone.
void diffusion_surround(Diffusion *diffusion, const Comm *comm);

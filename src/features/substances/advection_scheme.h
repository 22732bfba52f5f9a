// Moves concentrations by a grid's fluxes: finite volumes with limited upwind faces, and Heun's method in
// time. It conserves amounts, and makes no new extreme where the fluxes are free of divergence.
#pragma once

#include "features/substances/advection_fluxes.h"
#include "features/substances/advection_kernel.h"
#include "features/substances/diffusion.h"

enum { MAX_SUB_STEPS = 100000 }; // in an update

// A fragment that loses over half its volume in a sub-step, and is therefore flat. If it loses more than all
// of it, what leaves is its own content, and then some of what enters; so it never limits the sub-step.
typedef struct {
  uint32_t index;
  double outflow, own_share;        // the second is of what leaves, and at most 1
  double content, supply, entering; // in a stage: its value, what ports bring, and all that enters
} SmallCell;

// A face by which fluid enters a small cell.
typedef struct {
  uint32_t cell, from; // among the small cells, and in the arrays
  int axis,
      side; // the second is 1 or -1 for the upper or lower face of `from`, or 0 if that is taken as flat
  double flux;
} Inflow;

// What one substance has at the ports, and in cells that are held.
typedef struct {
  double faces[6];        // of the space
  const double *openings; // NaN for one that takes the value of its face
  const FixedCells *held;
} AdvectionBoundary;

typedef struct {
  const Fluxes *fluxes;
  uint32_t sub_steps; // 0 if nothing flows, and above MAX_SUB_STEPS if they are too many
  uint32_t passes;    // that carry values through the longest chain of small cells
  LIST(CellRun) runs;
  LIST(SmallCell) small;
  LIST(Inflow) inflows;
  uint32_t *small_of; // by fragment: one more than its place among the small cells, or 0
  double *weight;
  AdvectionStage stage;
} AdvectionScheme;

// Borrows the fluxes.
void advection_scheme_init(AdvectionScheme *scheme, const Fluxes *fluxes);
void advection_scheme_free(AdvectionScheme *scheme);
// Collective, whenever the fluxes have changed. Divides `time` into sub-steps.
void advection_scheme_plan(AdvectionScheme *scheme, double time, const Comm *comm);
// Collective. Takes the rank's fragments through one of those. Their ghosts are spoilt, and rounding may
// leave a value just below 0.
void advection_scheme_step(AdvectionScheme *scheme, const AdvectionBoundary *boundary, double *values,
                           const Comm *comm);

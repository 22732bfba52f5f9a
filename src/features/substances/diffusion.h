// Takes a substance through one update, by a backward Euler step, which is stable at any rate of diffusion.
// Without walls, and where diffusion reaches few cells in an update, a number of sweeps that is known
// beforehand is quickest, and ranks talk only to those beside them. Otherwise multigrid solves it.
#pragma once

#include "features/substances/settings.h"
#include "lattice/multigrid.h"

typedef struct {
  size_t index; // in the arrays
  const Patch *patch;
} FixedCell;

typedef LIST(FixedCell) FixedCells;

// Where a fragment meets a face of the space that is held.
typedef struct {
  uint32_t index;
  const Node *level;
  double conductance;
} BoundaryFace;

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
  DiffusionPlan plan; // of one of the parts into which an update is divided
  uint32_t parts;
  CutGrid *grid;  // borrowed. Multigrid needs it; otherwise it may be NULL
  double *values; // an array of the grid's or, without one, of the lattice's
  FixedCells fixed;
  // For sweeps.
  DiffusionHalf halves[2];
  double *block;      // holds those
  FaceTerms faces[3]; // from the rank's first cell on, in whole tiles
  // For multigrid.
  Multigrid *multigrid;
  double *diagonal, *right;
  LIST(BoundaryFace) held_faces;
} Diffusion;

// Of its cells, about.
double substance_open_share(const Substance *substance, const Model *model);
// About the most memory that diffusion_start() and the grid take for each cell.
double diffusion_bytes(const Substance *substance, const Model *model);

Diffusion diffusion_create(const Substance *substance, const Model *model, const Comm *comm);
// Collective, once it has the grid that its plan needs.
void diffusion_start(Diffusion *diffusion, const Model *model, Comm *comm);
// From now on a solution covers one of so many equal parts of the time between updates.
void diffusion_divide_update(Diffusion *diffusion, const Model *model, uint32_t parts);
void diffusion_free(Diffusion *diffusion);

// Appends the rank's fragments that are in the patch. Returns whether it holds the centre of any of the
// rank's cells, open or not.
bool diffusion_find_patch(const Diffusion *diffusion, const Model *model, const Patch *patch,
                          FixedCells *cells);
// Gives the fixed cells their levels. `levels` has the values of the model's nodes, by serial.
void diffusion_hold_fixed(Diffusion *diffusion, const double *levels);
// Collective. Fills the ghosts of `values` all round. Those beyond a face that is held continue the slope, so
// that they follow from the cells alone.
void diffusion_surround(Diffusion *diffusion, const Comm *comm);

// For sweeps. This comes before the cells are posed.
void diffusion_hold_faces(Diffusion *diffusion, const double *levels);
// Collective, once every cell is posed in the halves. Leaves the solution in `values`.
void diffusion_solve(Diffusion *diffusion, const double *levels, const Comm *comm);

// For multigrid. Both are collective.
void diffusion_start_multigrid(Diffusion *diffusion, Comm *comm);
// Once `diagonal` and `right` have all but the held faces. Improves `values`, and leaves in each chamber the
// amount that it must have. False if the iterations fail.
bool diffusion_solve_by_multigrid(Diffusion *diffusion, const double *levels, const Comm *comm);

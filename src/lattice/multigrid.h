// Solves, for each fragment i of a cut grid,
//
//     diagonal[i] * x[i] + the sum over its faces of conductance * (x[i] - x[other]) = right[i]
//
// by conjugate gradients, preconditioned by aggregation multigrid. A face's conductance is coupling[axis] *
// aperture / distance. The faces of the space are closed: to hold one at a level, add its conductance to
// `diagonal`, and that times the level to `right`. The work goes by the open cells, and the result has the
// same bits on any ranks. Arrays are those of cut_grid_array(), whose ghosts need not be filled.
//
// A chamber is a set of fragments that faces connect. Where a chamber's diagonal is all 0 and nothing in it
// is held, the mean of `right` over its fragments is left out, and x is known only up to a constant.
#pragma once

#include "lattice/cut_grid.h"

typedef struct Multigrid Multigrid;

// Collective. Borrows the grid. `is_held` may be NULL; otherwise it is an array with 1 for the rank's
// fragments whose x is given, and 0 for the rest. `range` is INFINITY or, if the diagonal will never be below
// d times the volume, the root of the greatest coupling over d: no coarser levels than that are visited.
Multigrid *multigrid_create(CutGrid *grid, Vec coupling, const double *is_held, double range, Comm *comm);
void multigrid_set_range(Multigrid *multigrid, double range);
// Accepts NULL.
void multigrid_free(Multigrid *multigrid);

// Collective. Improves `x` until what is left of its error is about `tolerance` times the change, which may
// be as low as 1e-13. `diagonal` is nowhere negative, or is NULL for zeros. Returns the number of iterations,
// or -1 if they did not converge.
int multigrid_solve(Multigrid *multigrid, const double *diagonal, const double *right, double *x,
                    double tolerance, const Comm *comm);
// Collective, after a solution with a positive diagonal and no negative `right`. Raises `x` to 0 where it is
// below, and scales each chamber so that the sum of its equations holds to rounding, whatever the tolerance.
void multigrid_conserve(Multigrid *multigrid, double *x, const Comm *comm);
// Collective. Replaces the value of each fragment that is not held by the sum over its chamber.
void multigrid_sum_chambers(Multigrid *multigrid, double *values, const Comm *comm);

// Chooses how often a substance is updated, and how many sweeps the solver makes.
#include "features/substances/settings.h"

// Beyond this many, multigrid is quicker even in a short run, in which the making of its levels counts.
enum { MAX_SWEEPS = 200 };

// An upper bound on the cosine of the slowest mode along an axis. Faces that are held make it faster.
static double slowest_mode(const Substance *substance, int axis) {
  int held = (substance->faces[axis][0] != NULL) + (substance->faces[axis][1] != NULL);
  return fmax(maths_cos(held * M_PI / 2 / substance->cells[axis]), 0);
}

DiffusionPlan substance_plan(const Substance *substance, const Box *box, double dt) {
  double time = dt * substance->every, all = 0;
  DiffusionPlan plan = {.retention = 1 + substance->decay * time, .is_chequered = true, .sweeps = 1};
  double least_loss = plan.retention; // of any mode
  for (int axis = 0; axis < box->dimensions; axis++) {
    double spacing = substance->spacing.at[axis];
    plan.coupling[axis] = substance->diffusion * time / (spacing * spacing);
    plan.is_chequered &= !box->periodic[axis] || substance->cells[axis] % 2 == 0;
    all += 2 * plan.coupling[axis];
    least_loss += 2 * plan.coupling[axis] * (1 - slowest_mode(substance, axis));
  }
  plan.uses_multigrid = !substance->through_walls;
  if (all == 0) return plan;
  // Held faces add to the diagonal, but by no more than half of what a mode loses.
  double diagonal = plan.retention + all;
  plan.radius = fmin(all / diagonal, 1 - least_loss / (diagonal + least_loss / 2));
  // Each pass divides the error by the next of Chebyshev's polynomials at this point.
  double point = 1 / plan.radius, before = 1, gain = point;
  uint32_t passes = 1;
  for (; !(gain * substance->tolerance >= 1) && passes <= 2 * MAX_SWEEPS; passes++) {
    double next = 2 * point * gain - before;
    before = gain;
    gain = next;
  }
  // One colour is a pass behind the other.
  plan.sweeps = plan.is_chequered ? passes / 2 + 1 : passes;
  plan.uses_multigrid |= plan.sweeps > MAX_SWEEPS;
  return plan;
}

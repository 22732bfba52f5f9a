// Chooses how often a substance is updated, and how many sweeps the solver makes.
#include "features/substances/settings.h"

// An upper bound on the cosine of the slowest mode along an axis. Faces that are held make it faster.
static double slowest_mode(const Substance *substance, int axis) {
  int held = (substance->faces[axis][0] != NULL) + (substance->faces[axis][1] != NULL);
  return fmax(maths_cos(held * M_PI / 2 / substance->cells[axis]), 0);
}

DiffusionPlan substance_plan(const Substance *substance, int dimensions, double dt, bool has_walls) {
  double time = dt * substance->every, all = 0, slowest = 0;
  DiffusionPlan plan = {.retention = 1 + substance->decay * time, .sweeps = 1};
  for (int axis = 0; axis < dimensions; axis++) {
    double spacing = substance->spacing.at[axis];
    plan.coupling[axis] = substance->diffusion * time / (spacing * spacing);
    all += 2 * plan.coupling[axis];
    slowest += 2 * plan.coupling[axis] * (has_walls ? 1 : slowest_mode(substance, axis));
  }
  plan.least = -all / (plan.retention + all);
  plan.most = slowest / (plan.retention + all);
  if (all == 0) return plan;
  // Each sweep divides the error by the next of Chebyshev's polynomials at this point.
  double point = (2 - plan.most - plan.least) / (plan.most - plan.least), before = 1, gain = point;
  for (; !(gain * substance->tolerance >= 1) && plan.sweeps <= MAX_SWEEPS; plan.sweeps++) {
    double next = 2 * point * gain - before;
    before = gain;
    gain = next;
  }
  return plan;
}

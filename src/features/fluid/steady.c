// Solves for a steady flow, by taking lattice steps until it no longer changes. Where one slow mode is all
// that is left, it jumps to that mode's end (Aitken's extrapolation).
#include "features/fluid/stepping.h"

#include "base/exact.h"

#include <string.h>

// The error that may be left, as a share of the peak speed or of the flow through the openings.
static const double tolerance = 5e-4;
// A flow that is slower than this share of the expected one is solved no more closely than that would be.
static const double negligible_share = 0.003;
// Below this Reynolds number every flow comes to rest.
static const double least_unsteady_reynolds = 20;
static const double least_viscosity = 0.002;
// Of a jump: the least cosine between the two changes before it, the most changes that it stands for, and the
// largest share of the peak speed.
static const double least_likeness = 0.997, longest_jump = 200, largest_jump = 0.3;

enum { CHECKS_IN_A_TIME = 4, CHECKS_IN_A_WINDOW = 10, MOST_STALLS = 3 };

// A cell's velocity at the last check, and its change since the one before.
typedef struct {
  float velocity[3], change[3];
} CellHistory;

typedef struct {
  FluidStepper *stepper;
  Drives from, to;
  double expected;      // peak speed
  uint64_t taken, ramp; // lattice steps: so far, and until the drives are `to`
  CellHistory *history;
  float *earlier;     // the populations at the last check
  unsigned checks;    // in a row that can be compared
  double step, every; // the lattice's step in those, and the steps between them
  double change, imbalance;
  double ratio, likeness; // of the last change to the one before, and the cosine between them
  double slowest;         // the highest ratio that has led to a jump
  double earlier_ratio, earlier_imbalance;
  unsigned fillings;          // checks in a row at which the imbalance has barely fallen
  double worst, worst_before; // residuals, in this window of checks and in the last
  unsigned stalls;            // windows that were no better than the one before
  bool may_lengthen;
} SteadySolve;

static double usual_step(const FluidStepper *stepper, double speed) {
  const FluidSettings *settings = fluid_settings(stepper->model);
  double spacing = settings->spacing;
  return fmin(stepper_best_viscosity(stepper) * spacing * spacing / settings->viscosity,
              USUAL_LATTICE_SPEED * spacing / speed);
}

static double speed_scale(const SteadySolve *solve) {
  return fmax(solve->stepper->clock.peak_speed, negligible_share * solve->expected) /
         stepper_units(solve->stepper).speed;
}

// In lattice steps: that of the slowest way in which the flow is likely to settle.
static double settling_time(const SteadySolve *solve) {
  const FluidStepper *stepper = solve->stepper;
  double viscous = stepper_viscous_time(stepper) / stepper->clock.step,
         carried = 10 * stepper->length / speed_scale(solve), slenderness = stepper->length / stepper->radius,
         pressure = 2.4 * stepper->solver.viscosity * slenderness * slenderness + 2 * stepper->length;
  return fmax(fmin(viscous, carried), fluid_settings(stepper->model)->opening_count > 0 ? pressure : 0);
}

// A sudden start would fill the lattice with sound, which takes long to fade.
static void ramp_drives(SteadySolve *solve) {
  double share = (double)solve->taken / (double)solve->ramp;
  Drives drives = solve->to;
  for (size_t i = 0; solve->taken < solve->ramp && i < drives_count(solve->stepper->model); i++)
    drives.at[i] =
        solve->from.at[i] + share * share * (3 - 2 * share) * (solve->to.at[i] - solve->from.at[i]);
  stepper_set_drives(solve->stepper, &drives);
}

static bool run(SteadySolve *solve, double steps, uint32_t step, Error *error) {
  FluidStepper *stepper = solve->stepper;
  uint64_t count = GAUGE_EVERY * (uint64_t)fmax(2, ceil(steps / GAUGE_EVERY));
  for (uint64_t i = 1; i <= count; i++) {
    if (++solve->taken <= solve->ramp) ramp_drives(solve);
    if (i % GAUGE_EVERY == 1) boltzmann_gauge(&stepper->solver);
    boltzmann_step(&stepper->solver);
    if ((i % WATCH_EVERY == 0 || i == count) && !stepper_watch(stepper, 1.5, step, error)) return false;
  }
  return true;
}

enum { OLD_BY_OLD, OLD_BY_NEW, NEW_BY_NEW, PRODUCTS };

// Returns the largest square of a change.
static double compare_tile(SteadySolve *solve, const FluidTile *tile, ExactSum sums[PRODUCTS]) {
  double products[PRODUCTS] = {0}, largest = 0;
  for (uint32_t cell = tile->first_cell; cell < tile->first_cell + tile->cells; cell++) {
    CellHistory *history = &solve->history[cell];
    double squared = 0;
    for (int axis = 0; axis < 3; axis++) {
      float velocity = solve->stepper->solver.moments[cell].velocity[axis];
      double old = history->change[axis], change = history->change[axis] = velocity - history->velocity[axis];
      history->velocity[axis] = velocity;
      products[OLD_BY_OLD] += old * old;
      products[OLD_BY_NEW] += old * change;
      squared += change * change;
    }
    products[NEW_BY_NEW] += squared;
    largest = greater_of(largest, squared);
  }
  for (int i = 0; i < PRODUCTS; i++) exact_add(&sums[i], products[i]);
  return largest;
}

// Collective.
static void compare_with_last(SteadySolve *solve) {
  const Boltzmann *solver = &solve->stepper->solver;
  ExactSum sums[PRODUCTS] = {0};
  double largest = 0, products[PRODUCTS];
  for (size_t row = 0; row < solver->domain.own.count; row++)
    largest = greater_of(largest, compare_tile(solve, solver->domain.own.items[row], sums));
  largest = sqrt(comm_largest(solver->comm, largest));
  for (int i = 0; i < PRODUCTS; i++) products[i] = exact_total(&sums[i], solver->comm);
  solve->checks = solve->step == solve->stepper->clock.step ? solve->checks + 1 : 1;
  solve->step = solve->stepper->clock.step;
  solve->change = solve->checks < 2 ? INFINITY : largest > 0 ? largest / speed_scale(solve) : 0;
  bool has_trend = solve->checks > 2 && products[OLD_BY_OLD] > 0 && products[NEW_BY_NEW] > 0;
  solve->earlier_ratio = solve->checks > 3 ? solve->ratio : 0;
  solve->ratio = has_trend ? sqrt(products[NEW_BY_NEW] / products[OLD_BY_OLD]) : 1;
  solve->likeness = has_trend ? products[OLD_BY_NEW] / products[OLD_BY_OLD] / solve->ratio : 0;
}

// Collective. What enters and does not leave, as a share of what passes.
static double find_imbalance(const SteadySolve *solve) {
  double inflows[MAX_OPENINGS], net = 0, gross = 0;
  readings_take_inflows(&solve->stepper->solver, inflows);
  for (size_t i = 0; i < fluid_settings(solve->stepper->model)->opening_count; i++) {
    net += inflows[i];
    gross += fabs(inflows[i]);
  }
  return net == 0 ? 0 : fabs(net) / fmax(gross / 2, speed_scale(solve));
}

// If each change is a steady share of the last, those to come add up to a geometric series.
static double changes_to_come(double ratio) {
  return ratio < longest_jump / (longest_jump + 1) ? ratio / (1 - ratio) : longest_jump;
}

static bool has_settled(SteadySolve *solve) {
  compare_with_last(solve);
  solve->earlier_imbalance = solve->imbalance;
  solve->imbalance = find_imbalance(solve);

  double ratio = fmax(fmax(solve->ratio, solve->slowest), 0.6);
  return solve->change * changes_to_come(ratio) <= tolerance && solve->imbalance <= tolerance;
}

// Collective.
static void jump_if_steadily_fading(SteadySolve *solve) {
  Boltzmann *solver = &solve->stepper->solver;
  size_t count = solver->links.first_link_slot;
  // Sound changes its ratio from check to check. A mode that grows leads away from the steady flow, and must
  // be left to show itself.
  bool is_steady = fabs(solve->ratio - solve->earlier_ratio) < 0.1 * fmax(1 - solve->ratio, 0.002);
  if (!is_steady || solve->likeness < least_likeness || solve->ratio < 0.4 || solve->ratio > 1.0005 ||
      solve->step != solve->stepper->clock.step) {
    memcpy(solve->earlier, solver->populations, count * sizeof *solve->earlier);
    return;
  }
  // Where viscosity rules, the flow is linear and a jump cannot be too large.
  double most = fmax(largest_jump, fmin(0.2 * solver->viscosity, USUAL_LATTICE_SPEED) / speed_scale(solve));
  float factor = (float)fmin(changes_to_come(solve->ratio), most / solve->change);
  for (size_t slot = 0; slot < count; slot++)
    solver->populations[slot] += factor * (solver->populations[slot] - solve->earlier[slot]);
  solve->slowest = fmax(solve->slowest, solve->ratio);
  solve->checks = 0;
}

// The first guess at the speed may have been far too high.
static void lengthen_step(SteadySolve *solve) {
  FluidStepper *stepper = solve->stepper;
  double step = usual_step(stepper, fmax(stepper->clock.peak_speed, negligible_share * solve->expected));
  if (solve->change * changes_to_come(solve->ratio) < 0.3 && step > 2 * stepper->clock.step)
    stepper_set_step(stepper, step);
}

// Behind a tight passage, pressure builds up the sooner the shorter the step is, while viscosity takes the
// longer. This makes the two take equally long.
static void shorten_step(SteadySolve *solve) {
  FluidStepper *stepper = solve->stepper;
  double ratio = solve->imbalance / solve->earlier_imbalance;
  bool is_filling = solve->checks > 2 && solve->imbalance > 2 * fmax(solve->change, 10 * tolerance) &&
                    ratio > 0.93 && ratio <= 1.0001;
  solve->fillings = is_filling ? solve->fillings + 1 : 0;
  if (solve->fillings < 3) return;
  double factor =
      fmax(sqrt(CHECKS_IN_A_TIME / changes_to_come(ratio)), least_viscosity / stepper->solver.viscosity);
  if (factor > 0.7) return;
  stepper_set_step(stepper, stepper->clock.step * factor);
  solve->may_lengthen = false;
  solve->worst_before = INFINITY;
}

// After each window of checks. Returns whether to go on.
static bool judge_progress(SteadySolve *solve, uint32_t step, Error *error) {
  FluidStepper *stepper = solve->stepper;
  const FluidSettings *settings = fluid_settings(stepper->model);
  double reynolds = 2 * stepper->radius * settings->spacing * stepper->clock.peak_speed / settings->viscosity,
         residual = solve->worst, progress = residual / solve->worst_before;
  bool is_filling = solve->imbalance > 3 * fmax(tolerance, solve->change) && solve->imbalance > residual / 2,
       may_be_unsteady =
           reynolds > least_unsteady_reynolds && !is_filling && solve->likeness < least_likeness;
  solve->worst_before = residual;
  solve->worst = 0;

  if (progress < (may_be_unsteady ? 0.93 : 0.99)) return true;
  if (++solve->stalls < MOST_STALLS) return true;
  if (residual <= 4 * tolerance) return false;
  if (is_filling)
    return error_at(
        error, settings->origin,
        "at step %u, %.0f%% of what is made to flow finds no way through to an outlet; narrow 'spacing' "
        "if the way is narrow, or give the openings pressures, under which a flow can stop",
        step, fmin(100 * solve->imbalance, 100));
  stepper->clock.never_settles = may_be_unsteady;
  return !may_be_unsteady &&
         error_at(
             error, settings->spacing_origin,
             "at step %u, the fluid finds no steady flow, although it is slow; narrow 'spacing', so that its "
             "openings and passages are some cells wide",
             step);
}

static bool iterate(SteadySolve *solve, uint32_t step, Error *error) {
  if (solve->ramp > 0 && !run(solve, (double)solve->ramp, step, error)) return false;
  for (unsigned compared = 0;;) {
    if (solve->checks < 2 || solve->step != solve->stepper->clock.step)
      solve->every = settling_time(solve) / CHECKS_IN_A_TIME;
    if (!run(solve, solve->every, step, error)) return false;
    if (has_settled(solve)) return true;
    if (solve->checks > 1) {
      solve->worst = fmax(solve->worst, fmax(solve->change, solve->imbalance));
      if (++compared % CHECKS_IN_A_WINDOW == 0 && !judge_progress(solve, step, error))
        return error->status == STATUS_OK;
    }
    shorten_step(solve);
    jump_if_steadily_fading(solve);
    if (solve->may_lengthen) lengthen_step(solve);
  }
}

bool steady_solve(FluidStepper *stepper, const Drives *drives, uint32_t step, Error *error) {
  FluidClock *clock = &stepper->clock;
  SteadySolve solve = {stepper, clock->drives, *drives, stepper_expected_speed(stepper, drives, 0),
                       .worst_before = INFINITY};
  bool is_new =
      clock->step == 0 || clock->follows != 0 || drives_change(stepper->model, &solve.from, drives) > 0.1;
  double wanted = usual_step(stepper, fmax(solve.expected, clock->peak_speed));
  clock->follows = false;
  if (is_new && wanted != clock->step) stepper_set_step(stepper, wanted);
  if (solve.expected == 0) solve.expected = fmax(clock->peak_speed, clock->largest_speed);
  if (is_new)
    solve.ramp = (uint64_t)(8 * stepper->length);
  else
    stepper_set_drives(stepper, drives);
  stepper->solves++;
  solve.may_lengthen = is_new;
  solve.history = NEW(CellHistory, stepper->solver.domain.own_cells);
  solve.earlier = NEW(float, stepper->solver.links.first_link_slot);
  bool is_solved = iterate(&solve, step, error) && stepper_watch(stepper, 1, step, error);
  free(solve.history);
  free(solve.earlier);
  return is_solved;
}

// Solves for a steady flow, by taking lattice steps until it no longer changes.
#include "features/fluid/stepping.h"

#include <string.h>

// The error that may be left, as a share of the peak speed or of the flow through the openings.
static const double tolerance = 5e-4;
// A flow that is slower than this share of the expected one is solved no more closely than that would be.
static const double negligible_share = 0.003;
// Below this Reynolds number every flow comes to rest.
static const double least_unsteady_reynolds = 20;
static const double least_viscosity = 0.002;

enum { CHECKS_IN_A_TIME = 4, PATIENCE = 5 * CHECKS_IN_A_TIME };

typedef struct {
  FluidStepper *stepper;
  Drives from, to;
  double expected;                 // peak speed
  uint64_t taken, ramp;            // lattice steps: so far, and until the drives are `to`
  CellMoments *earlier;            // at the last check
  double earlier_step;             // the lattice's, then; or 0
  double change, imbalance, least; // the last is the residual that is to be bettered
  unsigned stalled;                // checks since it was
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

// Collective. Of any cell's velocity since the last call; infinite if they cannot be compared.
static double change_since_last(SteadySolve *solve) {
  const FluidStepper *stepper = solve->stepper;
  const Boltzmann *solver = &stepper->solver;
  double largest = 0;
  for (uint32_t cell = 0; cell < solver->domain.own_cells; cell++) {
    Vec change = vec_sub(moments_velocity(&solver->moments[cell]), moments_velocity(&solve->earlier[cell]));
    largest = greater_of(largest, vec_dot(change, change));
    solve->earlier[cell] = solver->moments[cell];
  }
  largest = sqrt(comm_largest(solver->comm, largest));
  bool is_comparable = solve->earlier_step == stepper->clock.step;
  solve->earlier_step = stepper->clock.step;
  return !is_comparable ? INFINITY : largest > 0 ? largest / speed_scale(solve) : 0;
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
static bool has_settled(SteadySolve *solve) {
  double change = change_since_last(solve), ratio = isfinite(solve->change) ? change / solve->change : 1;
  solve->change = change;
  solve->imbalance = find_imbalance(solve);
  double residual = fmax(change, solve->imbalance);
  if (residual < 0.8 * solve->least || !isfinite(residual)) {
    solve->least = residual;
    solve->stalled = 0;
  } else {
    solve->stalled++;
  }
  ratio = fmin(fmax(ratio, 0.7), 0.97);
  return change * ratio / (1 - ratio) <= tolerance && solve->imbalance <= tolerance;
}

// The first guess at the speed may have been far too high.
static void lengthen_step(SteadySolve *solve) {
  FluidStepper *stepper = solve->stepper;
  double step = usual_step(stepper, fmax(stepper->clock.peak_speed, negligible_share * solve->expected));
  if (solve->change < 0.03 && step > 2 * stepper->clock.step) stepper_set_step(stepper, step);
}

// Returns whether to go on. Behind a tight passage, pressure builds up the sooner the shorter the step is.
static bool handle_stall(SteadySolve *solve, uint32_t step, Error *error) {
  FluidStepper *stepper = solve->stepper;
  const FluidSettings *settings = fluid_settings(stepper->model);
  double reynolds = 2 * stepper->radius * settings->spacing * stepper->clock.peak_speed / settings->viscosity;
  bool is_filling = solve->imbalance > fmax(tolerance, solve->change);
  if (is_filling && stepper->solver.viscosity > 2 * least_viscosity) {
    stepper_set_step(stepper, stepper->clock.step / 2);
    return true;
  }
  if (is_filling && solve->imbalance > 10 * tolerance)
    return error_at(
        error, settings->origin,
        "at step %u, %.0f%% of what is made to flow finds no way through to an outlet; narrow 'spacing' "
        "if the way is narrow, or give the openings pressures, under which a flow can stop",
        step, fmin(100 * solve->imbalance, 100));
  stepper->clock.never_settles = reynolds > least_unsteady_reynolds && solve->change > tolerance;
  return false;
}

static bool iterate(SteadySolve *solve, bool may_lengthen, uint32_t step, Error *error) {
  if (solve->ramp > 0 && !run(solve, (double)solve->ramp, step, error)) return false;
  for (;;) {
    if (!run(solve,
             isfinite(solve->least) || solve->earlier_step > 0 ? settling_time(solve) / CHECKS_IN_A_TIME : 0,
             step, error))
      return false;
    if (has_settled(solve)) return true;
    if (may_lengthen) lengthen_step(solve);
    if (solve->stalled < PATIENCE) continue;
    may_lengthen = false;
    if (!handle_stall(solve, step, error)) return error->status == STATUS_OK;
  }
}

bool steady_solve(FluidStepper *stepper, const Drives *drives, uint32_t step, Error *error) {
  FluidClock *clock = &stepper->clock;
  SteadySolve solve = {stepper,
                       clock->drives,
                       *drives,
                       stepper_expected_speed(stepper, drives, 0),
                       .change = INFINITY,
                       .least = INFINITY};
  bool is_new =
      clock->step == 0 || clock->follows != 0 || drives_change(stepper->model, &solve.from, drives) > 0.1;
  double wanted = usual_step(stepper, fmax(solve.expected, clock->peak_speed));
  if (is_new && wanted != clock->step) stepper_set_step(stepper, wanted);
  if (solve.expected == 0) solve.expected = clock->peak_speed;
  if (is_new)
    solve.ramp = (uint64_t)(8 * stepper->length);
  else
    stepper_set_drives(stepper, drives);
  stepper->solves++;
  solve.earlier = NEW(CellMoments, stepper->solver.domain.own_cells);
  bool is_solved = iterate(&solve, is_new, step, error) && stepper_watch(stepper, 1, step, error);
  free(solve.earlier);
  return is_solved;
}

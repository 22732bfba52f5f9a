// Follows a flow in time, with a step that is short enough for what drives it.
#include "features/fluid/stepping.h"

#include "base/exact.h"

enum { SAMPLES = 256, SAMPLES_IN_A_STEP = 8 };

// The drives are looked at for so many viscous times ahead.
static const double times_ahead = 4;
// A flow keeps up with drives that change by less than this share in a viscous time.
static const double slow_change = 0.01;

// An abrupt change is spread over this share of the model's step. That step has so many of the lattice's for
// each cell of the fluid's length, in which sound crosses it 23 times.
static const double ramp_share = 0.2, lengths_in_a_jolt = 40;
// A flow is quiet once its speed changes by less than this share in a viscous time.
static const double quiet_change = 5e-4;

// Samples fall between steps, where nothing jumps, and in step with no period.
static double sample_time(double start, double span, int sample) {
  return start + span * (sample + fmod(0.618034 * (sample + 1), 1)) / SAMPLES;
}

static Drives relative_at(FluidStepper *stepper, double step) {
  return drives_relative(stepper->model, drives_at(&stepper->source, step));
}

// The fastest rate at which a drive changes, as a share of its size: the angular frequency of a sine.
static double find_frequency(FluidStepper *stepper, double start, double span) {
  const double interval = 1e-4;
  Drives sizes = {0}, slopes = {0};
  for (int sample = 0; sample < SAMPLES; sample++) {
    double at = sample_time(start, span, sample);
    Drives before = relative_at(stepper, at - interval), now = relative_at(stepper, at),
           after = relative_at(stepper, at + interval);
    for (size_t i = 0; i < drives_count(stepper->model); i++) {
      if (!isfinite(after.at[i])) continue;
      sizes.at[i] = fmax(sizes.at[i], fabs(now.at[i]));
      slopes.at[i] = fmax(slopes.at[i], fmin(fabs(after.at[i] - now.at[i]), fabs(now.at[i] - before.at[i])));
    }
  }
  double frequency = 0;
  for (size_t i = 0; i < drives_count(stepper->model); i++)
    if (sizes.at[i] > 0) frequency = fmax(frequency, slopes.at[i] / sizes.at[i]);
  return frequency / (interval * stepper->model->dt);
}

bool unsteady_reverses(FluidStepper *stepper, uint32_t step) {
  double span = times_ahead * stepper_viscous_time(stepper) / stepper->model->dt;
  if (find_frequency(stepper, step, span) == 0) return false;
  Drives first = relative_at(stepper, step);
  for (int sample = 0; sample < SAMPLES; sample++) {
    Drives later = relative_at(stepper, sample_time(step, span, sample));
    for (size_t i = 0; i < drives_count(stepper->model); i++)
      if (drive_pushes(stepper->model, i) && first.at[i] * later.at[i] < 0) return true;
  }
  return false;
}

// The lattice's fluid can be compressed. Between openings, pressure must therefore cross it well before
// either the drives or viscosity have changed anything.
static double longest_step(const FluidStepper *stepper, double speed, double frequency) {
  const FluidSettings *settings = fluid_settings(stepper->model);
  double spacing = settings->spacing, per_viscosity = spacing * spacing / settings->viscosity,
         step = fmin(fmin(USUAL_LATTICE_SPEED * spacing / speed, per_viscosity / 6), 0.007 / frequency);
  if (settings->opening_count == 0) return step;
  double by_sound = 0.09 / (frequency * stepper->length),
         by_friction = stepper->radius / stepper->length * sqrt(0.003 * per_viscosity / frequency);
  return fmin(
      fmin(step, fmin(stepper_best_viscosity(stepper) / 5, MOST_UNSTEADY_VISCOSITY / 1.3) * per_viscosity),
      fmin(by_sound, by_friction));
}

void unsteady_plan(FluidStepper *stepper, uint32_t step) {
  FluidClock *clock = &stepper->clock;
  double dt = stepper->model->dt, time = stepper_viscous_time(stepper),
         span = fmax(times_ahead * time / dt, SAMPLES), frequency = find_frequency(stepper, step, span),
         speed = clock->peak_speed;
  clock->plan_until = step + span / 2;
  clock->is_slow = 5 * time <= dt && frequency * time <= slow_change;

  for (int sample = 0; sample < SAMPLES; sample++) {
    Drives drives = drives_at(&stepper->source, sample_time(step, span, sample));
    speed = fmax(speed, stepper_expected_speed(stepper, &drives, frequency));
  }
  // A faster flow is refused when it comes, which may be after the run's end.
  const FluidSettings *settings = fluid_settings(stepper->model);
  clock->planned_step = longest_step(
      stepper, fmin(speed, MOST_CELL_REYNOLDS * settings->viscosity / settings->spacing), frequency);
}

static double root_mean_square_speed(const FluidStepper *stepper) {
  const Boltzmann *solver = &stepper->solver;
  ExactSum sum = {0};
  for (uint32_t cell = 0; cell < solver->domain.own_cells; cell++)
    exact_add(&sum,
              vec_dot(moments_velocity(&solver->moments[cell]), moments_velocity(&solver->moments[cell])));
  return sqrt(exact_total(&sum, solver->comm) / (double)solver->domain.cells) * stepper_units(stepper).speed;
}

bool unsteady_is_quiet(FluidStepper *stepper, uint32_t step) {
  FluidClock *clock = &stepper->clock;
  if ((step - fmax(clock->changed_at, clock->checked_at)) * stepper->model->dt <
      stepper_viscous_time(stepper))
    return false;
  bool has_earlier = clock->checked_at > clock->changed_at;
  double speed = root_mean_square_speed(stepper), change = fabs(speed - clock->checked_speed);
  clock->largest_speed = fmax(has_earlier ? clock->largest_speed : 0, speed);
  clock->checked_speed = speed;
  clock->checked_at = step;
  return has_earlier && change <= quiet_change * clock->largest_speed;
}

static Drives drives_near(FluidStepper *stepper, uint32_t step, int sample) {
  return relative_at(stepper, step - 1 + (double)sample / SAMPLES_IN_A_STEP);
}

// At a jump or a kink, a second difference stands far above those around it.
bool unsteady_is_abrupt(FluidStepper *stepper, uint32_t step) {
  enum { MARGIN = 3, COUNT = SAMPLES_IN_A_STEP + 2 * MARGIN };
  Drives samples[COUNT];
  for (int i = 0; i < COUNT; i++) samples[i] = drives_near(stepper, step, i - MARGIN);
  for (size_t drive = 0; drive < drives_count(stepper->model); drive++) {
    double bends[COUNT];
    for (int i = 1; i < COUNT - 1; i++)
      bends[i] = fabs(samples[i - 1].at[drive] - 2 * samples[i].at[drive] + samples[i + 1].at[drive]);
    for (int i = MARGIN; i < COUNT - MARGIN; i++)
      if (bends[i] > 4 * fmax(bends[i - 2], bends[i + 2]) + 1e-9 * fabs(samples[i].at[drive])) return true;
  }
  return false;
}

// Takes the place of drives that change abruptly in a step: it leads smoothly to their course at its end.
typedef struct {
  Drives from, end, slope; // the last is for a step
} DriveRamp;

static DriveRamp ramp_for(FluidStepper *stepper, uint32_t step) {
  const double interval = 1e-4;
  DriveRamp ramp = {stepper->clock.drives, .end = drives_at(&stepper->source, step)};
  Drives before = drives_at(&stepper->source, step - interval),
         after = drives_at(&stepper->source, step + interval);
  for (size_t i = 0; i < drives_count(stepper->model); i++) {
    double behind = ramp.end.at[i] - before.at[i], ahead = after.at[i] - ramp.end.at[i];
    ramp.slope.at[i] = (fabs(behind) < fabs(ahead) ? behind : ahead) / interval;
  }
  return ramp;
}

// `left` is the share of the step that is still to come.
static Drives drives_on_ramp(const Model *model, const DriveRamp *ramp, double left) {
  double x = fmin(fmax((1 - left) / ramp_share, 0), 1), share = x * x * x * (10 - 15 * x + 6 * x * x);
  Drives drives = {0};
  for (size_t i = 0; i < drives_count(model); i++)
    drives.at[i] = (1 - share) * ramp->from.at[i] + share * (ramp->end.at[i] - left * ramp->slope.at[i]);
  return drives;
}

// After an abrupt change, the flow changes at about the inverse of the time since. Returns whether the step
// is new.
static bool adapt_step(FluidStepper *stepper, uint32_t step) {
  FluidClock *clock = &stepper->clock;
  const FluidSettings *settings = fluid_settings(stepper->model);
  double wanted = fmin(clock->planned_step, USUAL_LATTICE_SPEED * settings->spacing / clock->peak_speed);
  if (clock->jolted_at > 0)
    wanted = fmin(wanted, fmax(step - clock->jolted_at, 1) * stepper->model->dt /
                              (lengths_in_a_jolt * stepper->length));
  bool changes = wanted < 0.8 * clock->step || wanted > 1.9 * clock->step ||
                 (wanted == clock->planned_step && wanted > 1.25 * clock->step);
  if (changes) stepper_set_step(stepper, wanted);
  return changes;
}

bool unsteady_follow(FluidStepper *stepper, uint32_t step, Error *error) {
  FluidClock *clock = &stepper->clock;
  double dt = stepper->model->dt;
  bool is_jolted = clock->jolted_at == step;
  if (is_jolted) clock->owed = 0;
  bool is_rescaled = adapt_step(stepper, step);
  clock->owed += dt / clock->step;
  if (clock->owed > MOST_LATTICE_STEPS)
    return error_at(
        error, stepper->model->dt_origin,
        "following the fluid through one step would take %.3g of the lattice's, and the limit is %g; "
        "shorten the time step, or let the flow be steady",
        clock->owed, MOST_LATTICE_STEPS);
  if (clock->owed < 1) return is_rescaled && stepper_watch(stepper, 1, step, error);
  DriveRamp ramp = is_jolted ? ramp_for(stepper, step) : (DriveRamp){0};
  for (uint64_t taken = 0; clock->owed >= 1;) {
    double left = (clock->owed - 0.5) * clock->step / dt;
    Drives drives =
        is_jolted ? drives_on_ramp(stepper->model, &ramp, left) : drives_at(&stepper->source, step - left);
    stepper_set_drives(stepper, &drives);
    if (taken % GAUGE_EVERY == 0) boltzmann_gauge(&stepper->solver);
    boltzmann_step(&stepper->solver);
    clock->owed -= 1;
    if ((++taken % WATCH_EVERY == 0 || clock->owed < 1) && !stepper_watch(stepper, 1, step, error))
      return false;
  }
  return true;
}

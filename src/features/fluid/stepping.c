// Turns the model's units into the lattice's, and decides in each step what the fluid has to do.
#include "features/fluid/stepping.h"

// In cells, on average.
static const double least_width = 2.9;
// A slow drive is followed in jumps of this share.
static const double least_change = 0.002;

bool stepper_init(FluidStepper *stepper, const Model *model, Comm *comm, Error *error) {
  *stepper = (FluidStepper){.model = model, .source = {.model = model}};
  if (!boltzmann_init(&stepper->solver, model, comm, error)) return false;
  const FluidDomain *domain = &stepper->solver.domain;
  stepper->length = vec_length(domain->extent);
  double area = stepper->solver.links.wall_area;
  for (size_t i = 0; i < stepper->solver.openings.faces.count; i++)
    area -= stepper->solver.openings.faces.items[i].area;
  stepper->radius = fmin(2 * stepper->solver.links.volume / fmax(area, 0), stepper->length);
  // In two dimensions the radius is a channel's whole width.
  double width = stepper->radius * (model->box.dimensions - 1);
  return width >= least_width || error_at(error, fluid_settings(model)->spacing_origin,
                                          "the fluid's passages are about %.1f cells wide, which is too few "
                                          "to carry a flow; use a 'spacing' of %.2g or less",
                                          width, fluid_settings(model)->spacing * width / 8);
}

void stepper_free(FluidStepper *stepper) {
  boltzmann_free(&stepper->solver);
  free(stepper->source.values);
}

static double face_area(const FluidStepper *stepper) {
  double spacing = stepper->solver.domain.spacing;
  return stepper->model->box.dimensions == 3 ? spacing * spacing : spacing;
}

LatticeUnits stepper_units(const FluidStepper *stepper) {
  const FluidSettings *settings = fluid_settings(stepper->model);
  double speed = settings->spacing / stepper->clock.step, pressure = settings->density * speed * speed;
  return (LatticeUnits){speed,
                        pressure,
                        speed * face_area(stepper),
                        pressure * face_area(stepper),
                        stepper->clock.step,
                        drives_base_pressure(stepper->model, &stepper->clock.drives) -
                            stepper->solver.relief / 3 * pressure};
}

void stepper_set_drives(FluidStepper *stepper, const Drives *drives) {
  const FluidSettings *settings = fluid_settings(stepper->model);
  stepper->clock.drives = *drives;
  LatticeUnits units = stepper_units(stepper);
  Drives *scaled = &stepper->solver.drives;
  *scaled = drives_relative(stepper->model, stepper->clock.drives);
  for (size_t i = 0; i < drives_count(stepper->model); i++)
    scaled->at[i] *= i < DRIVE_FACES                   ? settings->spacing / units.pressure
                     : i < DRIVE_OPENINGS              ? 1 / units.speed
                     : drive_pushes(stepper->model, i) ? 3 / units.pressure
                                                       : 1 / units.flow_rate;
  stepper->solver.is_unsteady = stepper->clock.follows != 0;
  stepper->solver.viscosity = settings->viscosity / (units.speed * settings->spacing);
}

void stepper_set_step(FluidStepper *stepper, double step) {
  if (stepper->clock.step > 0) {
    boltzmann_rescale(&stepper->solver, step / stepper->clock.step);
    stepper->clock.owed *= stepper->clock.step / step;
  }
  stepper->clock.step = step;
  Drives drives = stepper->clock.drives;
  stepper_set_drives(stepper, &drives);
}

double stepper_viscous_time(const FluidStepper *stepper) {
  const FluidSettings *settings = fluid_settings(stepper->model);
  double radius = stepper->radius * settings->spacing;
  return radius * radius / ((stepper->model->box.dimensions == 3 ? 5.8 : 9.9) * settings->viscosity);
}

// It damps the longest wave of sound critically. An opening with a flow rate doubles that wave's length.
double stepper_best_viscosity(const FluidStepper *stepper) {
  const FluidSettings *settings = fluid_settings(stepper->model);
  double viscosity = 0.45 * stepper->radius * stepper->radius / stepper->length;
  for (size_t i = 0; i < settings->opening_count; i++)
    if (!settings->openings[i].by_pressure) return fmin(viscosity / 2, 0.5);
  return fmin(settings->opening_count > 0 ? viscosity : fmax(viscosity, 0.25), 0.5);
}

// That of the moving faces, and of the openings that are given a flow rate.
static double imposed_speed(const FluidStepper *stepper, const Drives *drives) {
  const Boltzmann *solver = &stepper->solver;
  double speed = 0;
  for (int face = 0; face < BOX_FACES; face++)
    speed = fmax(speed, vec_length(drives_vector(drives, DRIVE_FACES + 3 * face)));
  for (size_t i = 0; i < solver->openings.faces.count; i++) {
    const OpeningFace *face = &solver->openings.faces.items[i];
    size_t drive = DRIVE_OPENINGS + (size_t)face->opening;
    if (!drive_pushes(stepper->model, drive))
      speed = fmax(speed, fabs(drives->at[drive]) / face_area(stepper) * face->peak /
                              solver->unit_fluxes[face->opening]);
  }
  return speed;
}

double stepper_expected_speed(const FluidStepper *stepper, const Drives *drives, double frequency) {
  const FluidSettings *settings = fluid_settings(stepper->model);
  Drives relative = drives_relative(stepper->model, *drives);
  double difference = 0, time = stepper_viscous_time(stepper);
  for (size_t i = DRIVE_OPENINGS; i < drives_count(stepper->model); i++)
    if (drive_pushes(stepper->model, i)) difference = fmax(difference, 2 * fabs(relative.at[i]));
  double gradient = difference / (stepper->length * settings->spacing) +
                    vec_length(drives_vector(drives, DRIVE_FORCE)),
         pushed = 1.4 * gradient / settings->density * time / fmax(1, frequency * time);
  // Beyond the limit there is nothing to plan for, and obstacles may well keep the fluid below it.
  return fmax(imposed_speed(stepper, drives),
              fmin(pushed, MOST_CELL_REYNOLDS * settings->viscosity / settings->spacing));
}

static bool check_speed(const FluidStepper *stepper, double speed, double allowance, uint32_t step,
                        Error *error) {
  const FluidSettings *settings = fluid_settings(stepper->model);
  double reynolds = speed * settings->spacing / settings->viscosity;
  if (reynolds <= allowance * MOST_CELL_REYNOLDS) return true;
  if (!isfinite(speed))
    return error_at(
        error, settings->spacing_origin,
        "at step %u, the fluid has become unstable, so its Reynolds number is too high for this spacing; "
        "narrow 'spacing', raise 'viscosity', or move the openings away from eddies",
        step);
  return error_at(
      error, settings->spacing_origin,
      "at step %u, the fluid reaches a speed of %.3g or more: a Reynolds number of %.3g across one cell, "
      "where the spacing can carry %g; use a 'spacing' under %.3g or a 'viscosity' over %.3g, or drive "
      "it more gently",
      step, speed, reynolds, MOST_CELL_REYNOLDS, settings->spacing * MOST_CELL_REYNOLDS / reynolds,
      settings->viscosity * reynolds / MOST_CELL_REYNOLDS);
}

bool stepper_check(const FluidStepper *stepper, const Drives *drives, uint32_t step, Error *error) {
  return drives_check(stepper->model, drives, step, error) &&
         check_speed(stepper, imposed_speed(stepper, drives), 1, step, error);
}

static double observe(FluidStepper *stepper) {
  double speed = boltzmann_observe(&stepper->solver);
  stepper->clock.peak_speed = speed < 1 ? speed * stepper_units(stepper).speed : INFINITY;
  return speed;
}

bool stepper_watch(FluidStepper *stepper, double allowance, uint32_t step, Error *error) {
  double speed = observe(stepper);
  if (!check_speed(stepper, stepper->clock.peak_speed, allowance, step, error)) return false;
  if (speed <= MOST_LATTICE_SPEED) return true;
  stepper_set_step(stepper, stepper->clock.step * USUAL_LATTICE_SPEED / speed);
  observe(stepper);
  return true;
}

void stepper_resume(FluidStepper *stepper) {
  Drives drives = stepper->clock.drives;
  stepper_set_drives(stepper, &drives);
  observe(stepper);
}

static bool settle(FluidStepper *stepper, const Drives *drives, uint32_t step, Error *error) {
  FluidClock *clock = &stepper->clock;
  if (stepper->solver.links.wall_area == 0 && !vec_is_zero(drives_vector(drives, DRIVE_FORCE)) &&
      !comm_any(stepper->solver.comm, stepper->solver.is_porous))
    return error_at(error, fluid_settings(stepper->model)->origin,
                    "at step %u, nothing holds the fluid against its 'force', so it has no steady flow; add "
                    "walls or pinned agents, or set 'steady: false'",
                    step);
  if (!steady_solve(stepper, drives, step, error)) return false;
  clock->follows = clock->never_settles;
  clock->owed = 0;
  if (clock->follows != 0) stepper_resume(stepper);
  if (clock->follows != 0 || clock->is_slow == 0) clock->plan_until = 0;
  return true;
}

bool stepper_begin(FluidStepper *stepper, uint32_t step, Error *error) {
  Drives drives = drives_at(&stepper->source, step);
  if (!stepper_check(stepper, &drives, step, error)) return false;
  if (fluid_settings(stepper->model)->starts_at_rest) {
    stepper->clock.follows = stepper->clock.never_settles = true;
    unsteady_plan(stepper, step);
    stepper_set_step(stepper, stepper->clock.planned_step);
    observe(stepper);
    return true;
  }
  stepper->clock.last = drives;
  // The steady flow at the crest of a quick oscillation is many times as fast as any that it brings about.
  bool reverses = unsteady_reverses(stepper, step);
  double base = drives_base_pressure(stepper->model, &drives);
  for (size_t i = 0; reverses && i < drives_count(stepper->model); i++)
    if (drive_pushes(stepper->model, i)) drives.at[i] = i < DRIVE_OPENINGS ? 0 : base;
  return settle(stepper, &drives, step, error);
}

static bool are_equal(const Drives *a, const Drives *b) {
  bool equal = true;
  for (size_t i = 0; i < MAX_DRIVES; i++) equal &= a->at[i] == b->at[i];
  return equal;
}

// What an event's `when` sets has one value for all the times that are asked about.
static bool is_jolted(FluidStepper *stepper, uint32_t step) {
  Drives before = drives_at(&stepper->source, step - 1.0);
  return fluid_settings(stepper->model)->opening_count > 0 &&
         (stepper->clock.follows == 0 || !are_equal(&before, &stepper->clock.last) ||
          unsteady_is_abrupt(stepper, step));
}

bool stepper_advance(FluidStepper *stepper, uint32_t step, bool obstacles_changed, Error *error) {
  FluidClock *clock = &stepper->clock;
  Drives drives = drives_at(&stepper->source, step);
  bool differs = !are_equal(&drives, &clock->drives), moves = !are_equal(&drives, &clock->last);
  if (moves && !stepper_check(stepper, &drives, step, error)) return false;
  if ((differs || clock->follows != 0) && step >= clock->plan_until) unsteady_plan(stepper, step - 1);
  bool wakes = differs && clock->follows == 0;
  if (moves || wakes) clock->changed_at = step;
  bool follows =
      clock->never_settles != 0 ||
      (clock->is_slow == 0 && (wakes || (clock->follows != 0 && !unsteady_is_quiet(stepper, step))));
  if (follows && is_jolted(stepper, step)) clock->jolted_at = step;
  clock->last = drives;
  if (follows) {
    clock->follows = true;
    return unsteady_follow(stepper, step, error) ||
           (obstacles_changed && error->status == STATUS_OK && stepper_watch(stepper, 1, step, error));
  }
  // Slow drives are followed once they have changed enough, or have stopped changing.
  bool is_due = differs && (!moves || drives_change(stepper->model, &clock->drives, &drives) > least_change);
  return (clock->follows != 0 || obstacles_changed || is_due) && settle(stepper, &drives, step, error);
}

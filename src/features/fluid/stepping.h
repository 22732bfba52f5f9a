// Runs the solver in the model's units: chooses the lattice's step, and either solves for the steady flow or
// follows it in time.
#pragma once

#include "features/fluid/drives.h"
#include "features/fluid/readings.h"

// The peak speed times the spacing, over the viscosity.
#define MOST_CELL_REYNOLDS 16.0
// In one of the model's, while the flow is followed in time.
#define MOST_LATTICE_STEPS 1e7

// The state beside the populations. It is all doubles, so that one column holds it; times are in model steps.
typedef struct {
  double step; // the lattice's, in the model's time. 0 before the first solve
  double peak_speed;
  double follows, never_settles, is_slow; // truths: the last is of drives that the flow keeps up with
  double owed;                            // the share of a lattice step by which it lags
  double planned_step, plan_until;
  double changed_at, jolted_at; // when the drives last changed, and last did so abruptly between openings
  // Since the drives last changed: when its root mean square speed was last taken, that, and the largest.
  double checked_at, checked_speed, largest_speed;
  Drives drives, last; // that the populations have felt, and those of the model's last step
} FluidClock;

typedef struct {
  Boltzmann solver;
  FluidClock clock;
  DriveSource source;
  const Model *model;
  double radius, length; // of the fluid, in cells: the first is twice its volume over its walls' area
  uint64_t solves;
} FluidStepper;

// All of these are collective, and fail on every rank alike. Those that move the fluid leave it observed.
bool stepper_init(FluidStepper *stepper, const Model *model, Comm *comm, Error *error);
void stepper_free(FluidStepper *stepper);
// Refuses drives that are sure to be too fast for the spacing.
bool stepper_check(const FluidStepper *stepper, const Drives *drives, uint32_t step, Error *error);
// From rest, to the flow with which a run begins.
bool stepper_begin(FluidStepper *stepper, uint32_t step, Error *error);
// Once the clock and the populations have been restored.
void stepper_resume(FluidStepper *stepper);
// To the time of this step. Returns whether the flow has changed.
bool stepper_advance(FluidStepper *stepper, uint32_t step, bool obstacles_changed, Error *error);
LatticeUnits stepper_units(const FluidStepper *stepper);

// These are shared by stepping.c, steady.c and unsteady.c.
// The solver's lattice speed is kept near the first and under the second; its errors grow as the square.
#define USUAL_LATTICE_SPEED 0.08
#define MOST_LATTICE_SPEED 0.14
// Lattice steps between two looks at the openings, and at the peak speed.
enum { GAUGE_EVERY = 8, WATCH_EVERY = 96 };

void stepper_set_step(FluidStepper *stepper, double step);
void stepper_set_drives(FluidStepper *stepper, const Drives *drives);
// Observes the fluid, and shortens the step if it has become too fast. It may exceed the limit by
// `allowance`.
bool stepper_watch(FluidStepper *stepper, double allowance, uint32_t step, Error *error);
// A guess at the peak speed. Pressures and forces that vary at the rate `frequency` have less effect.
double stepper_expected_speed(const FluidStepper *stepper, const Drives *drives, double frequency);
// The time in which viscosity crosses the fluid's radius.
double stepper_viscous_time(const FluidStepper *stepper);
// The lattice viscosity at which that is as quick as pressure is along the fluid's length.
double stepper_best_viscosity(const FluidStepper *stepper);
// Sets `never_settles` if the flow finds no rest.
bool steady_solve(FluidStepper *stepper, const Drives *drives, uint32_t step, Error *error);
// Looks ahead at the drives, decides whether they are slow, and plans the lattice's step.
void unsteady_plan(FluidStepper *stepper, uint32_t step);
// Whether a pressure difference or a force changes its sign before viscosity can catch up with it.
bool unsteady_reverses(FluidStepper *stepper, uint32_t step);
// Whether what is left of the drives' last change has faded.
bool unsteady_is_quiet(FluidStepper *stepper, uint32_t step);
// Whether the drives have a jump or a kink in this step.
bool unsteady_is_abrupt(FluidStepper *stepper, uint32_t step);
// Returns whether the populations have changed.
bool unsteady_follow(FluidStepper *stepper, uint32_t step, Error *error);

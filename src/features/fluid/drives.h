// What drives the fluid, at any time: a lattice step may be far shorter than the model's.
#pragma once

#include "features/fluid/settings.h"

// Start with the model, the values of its nodes in the present step by serial, and NULL.
typedef struct {
  const Model *model;
  const double *present;
  double *values; // release with free()
} DriveSource;

// `step` need not be whole. What is not a function of it keeps its present value.
Drives drives_at(DriveSource *source, double step);
bool drives_are_constant(const Model *model);
// Whether they are finite, and a fluid could obey them.
bool drives_check(const Model *model, const Drives *drives, uint32_t step, Error *error);
// The mean of the pressures that are held, or 0. Only their differences move the fluid.
double drives_base_pressure(const Model *model, const Drives *drives);
// With that taken off.
Drives drives_relative(const Model *model, Drives drives);
// The largest change of one, as a share of its size.
double drives_change(const Model *model, const Drives *before, const Drives *after);

static inline size_t drives_count(const Model *model) {
  return DRIVE_OPENINGS + fluid_settings(model)->opening_count;
}
// A pressure or a force, to which the speed responds with a lag.
static inline bool drive_pushes(const Model *model, size_t drive) {
  return drive < DRIVE_FACES ||
         (drive >= DRIVE_OPENINGS && fluid_settings(model)->openings[drive - DRIVE_OPENINGS].by_pressure);
}

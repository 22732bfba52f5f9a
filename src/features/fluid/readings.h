// What measures read of the fluid as a whole, in the model's units.
#pragma once

#include "features/fluid/boltzmann.h"

// The model's units in one of the lattice's.
typedef struct {
  double speed, pressure, flow_rate, force;
  double step;          // the unit of time
  double base_pressure; // of a cell whose density is 0
} LatticeUnits;

// Vectors are kept part by part, so that a node can name any number here by its place.
enum {
  READING_PEAK_SPEED,
  READING_MEAN_VELOCITY,
  READING_INFLOWS = READING_MEAN_VELOCITY + 3,
  READING_PRESSURES = READING_INFLOWS + MAX_OPENINGS,
  READING_LOADS = READING_PRESSURES + MAX_OPENINGS,
  READINGS = READING_LOADS + 3 * MAX_LOADED_REGIONS
};

// These are collective, and follow boltzmann_observe().
// What enters by each opening, in the lattice's units.
void readings_take_inflows(const Boltzmann *solver, double *inflows);
// All but the peak speed.
void readings_take(const Boltzmann *solver, LatticeUnits units, double readings[READINGS]);

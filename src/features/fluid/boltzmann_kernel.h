// The loops of a lattice Boltzmann step, in the lattice's units. A population is kept as its departure from
// the fluid at rest, which leaves single precision enough digits.
#pragma once

#include "features/fluid/velocity_set.h"

// What the fluid does in a cell. The density is three times the pressure.
typedef struct {
  float velocity[3], density, shear_rate;
} CellMoments;

// Arrays by cell are padded to MAX_LANES.
typedef struct {
  int dimensions;
  uint32_t first, end; // of the cells to take; the first is a multiple of MAX_LANES
  const uint32_t *sources;
  const float *populations;
  const float *leaks;      // by cell: the mass that interpolation at walls has lost
  const float *resistance; // by cell: the inverse of the permeability; or NULL
  float viscosity, force[3];

} LatticeStep;

// For each cut link, the slots of three populations: the one that leaves by it, the one that follows that,
// and the cell's own in the other direction.
typedef struct {
  uint32_t *leaving, *following, *returning;
  float *weights, *leaks;
} Bounces;

// Streams and collides.
KERNEL_DECLARE(void, boltzmann_collide, const LatticeStep *collision, float *next);
// Streams, and takes the moments of what would collide.
KERNEL_DECLARE(void, boltzmann_moments, const LatticeStep *collision, CellMoments *moments);
// Finds what comes back along the cut links from walls at rest, and how much less that is than went.
KERNEL_DECLARE(void, boltzmann_bounce, const Bounces *bounces, size_t first, size_t end,
               const float *populations, float *bounced);

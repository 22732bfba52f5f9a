// Spheres as a porous solid: the resistance that they give the cells, and the force that they feel.
#pragma once

#include "features/fluid/boltzmann.h"

// In the lattice's coordinates and units.
typedef struct {
  Vec centre;
  double radius;
} PorousSphere;

// These are collective. Each rank gives spheres of its own, anywhere. `dilute` is by cell of fluid: the
// resistance that the spheres would have if each were alone, by which a cell's force is shared among them.
void porous_deposit(Boltzmann *solver, const PorousSphere *spheres, size_t count, float *dilute);
// After boltzmann_observe().
void porous_forces(const Boltzmann *solver, const PorousSphere *spheres, size_t count, const float *dilute,
                   Vec *forces);

static inline double porous_volume(int dimensions, double radius) {
  return dimensions == 3 ? 4.1887902047863905 * radius * radius * radius : MATHS_PI * radius * radius;
}

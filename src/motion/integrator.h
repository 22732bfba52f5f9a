// Moves the agents that no body holds, under their loads, drag and the heat bath, and keeps them within
// walls.
#pragma once

#include "base/random.h"
#include "motion/forces.h"

// Rows must be as they were when the loads were begun.
void integrator_advance(World *world, const Forces *forces, Error *error);
// The same for members that have been let go since. The pair list must then be made anew.
void integrator_advance_rows(World *world, const Forces *forces, const RowList *rows, Error *error);

// Moves an agent at once, as far as walls let it, and returns the way that it has gone.
Vec integrator_displace(World *world, Row row, Vec step);

// The farthest that forces may take an agent in one step. Any farther, and it would pass through others
// unseen.
double integrator_longest_stride(const World *world);
// Reports that forces have taken something `stride` in a step.
bool integrator_blow_up(const World *world, double stride, Error *error);

enum { INTEGRATOR_BLOCK = 256 };

// What the kernel needs of the model in one step.
typedef struct {
  bool inertial, heated, uniform_drag;
  float dt, longest_stride, drag[MAX_TYPES];
  float kick[MAX_TYPES]; // a signed word times this has the variance of the thermal force
  float dither;          // this step's threshold
  RandomKey key;
} Dynamics;

// A move that the kernel leaves to the caller: too long for its arithmetic, too fast to be true, or the first
// from where the agent was put, which may lead to another round coordinate.
typedef struct {
  Row row;
  float step[3], stride;
} Leap;

// Takes up to INTEGRATOR_BLOCK rows within the faces of the box, and returns the number of leaps.
KERNEL_DECLARE(size_t, integrator_block, World *world, const Forces *forces, const Dynamics *dynamics,
               Row first, Row count, Leap *leaps);

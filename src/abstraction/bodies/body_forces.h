// Sums the forces and torques on a body's members, in fixed point.
//
// A body may coast. While the rules' pushes on its members depend on their positions alone, it keeps the last
// sum of those pushes until it has moved a short distance, and only then asks for another. The distance is
// short enough that the change in the sum would not take it off its course by the tolerance.
#pragma once

#include "abstraction/bodies/body_step.h"
#include "motion/forces.h"
#include "rules/rules.h"

// Before the loads are begun: has the members work out the pushes that are wanted in this step.
void body_forces_request(Bodies *bodies, Drive drive);
// Every rank must call this. Adds up the loads on the members that are engaged.
void body_forces_gather(Bodies *bodies, const Forces *forces);
// Puts a body and its loads in the block, and clears its force and torque. False if they were too large to
// add up.
bool body_forces_take(Bodies *bodies, Row body, BodyBlock *block);
// Notes that some point of a body has moved this far.
void body_forces_coast(Bodies *bodies, Row body, double distance);

// The rest is for the kernel.
typedef struct {
  double per_force, per_torque;
  float most_force;
} BodyForceScale;

static inline BodyForceScale body_forces_scale(const Bodies *bodies, Row row) {
  const Model *model = bodies->world->model;
  const Body *body = &bodies->body[row];
  // The force that would move a body by its own radius in one step is this many quanta.
  const double quanta_in_full_force = 0x1p40;
  double radius = greater_of(bodies->centre[row].radius, bodies->world->largest_radius);
  double full_force = body->weight * radius / model->dt / (model->physics.inertial ? model->dt : 1);
  BodyForceScale scale = {quanta_in_full_force / full_force, quanta_in_full_force / full_force / radius, 0};
  scale.most_force = (float)(lesser_of(0x1p50, 0x1p62 / (double)body->size) / scale.per_force);
  return scale;
}

KERNEL_DECLARE(void, body_forces_add, const Bodies *bodies, const Forces *forces);

// Sums the force and torque on each body from its members.
#include "abstraction/bodies/body_forces.h"

#include "abstraction/bodies/member_positions.h"

// A body coasts for this share of its radius, but no farther than the largest agent is wide, nor for more
// steps.
static const double coasting_share = 0.5, most_coasting_steps = 50;
// Coasts are shortened if one takes a member off its course by more than the first share of the tolerance,
// and lengthened if by less than the second.
static const double large_error = 0.25, small_error = 0.05;
// With so many halvings, a coast is one step.
enum { MAX_RESTRAINT = 6 };

void body_forces_request(Bodies *bodies, Drive drive) {
  const Model *model = bodies->world->model;
  Agents *agents = &bodies->world->agents;
  // With inertia, a force that lags would feed a swing.
  bodies->regime = bodies->history && drive.by_position && !model->physics.inertial ? drive.regime : 0;
  for (Row body = 0; bodies->any_moves && body < bodies->table.count; body++) {
    if (!bodies_ask_for_pushes(bodies, body)) continue;
    member_positions_catch_up(bodies, body);
    for (Row i = bodies->first_carried.items[body]; i < bodies->first_carried.items[body + 1]; i++) {
      Row row = bodies->carried.items[i];
      agents->pending[row] |= agents_triggers(agents, row)->driving;
      bodies->world->driven_members += drive.any && agents_triggers(agents, row)->driving;
    }
  }
}

static void merge_body_forces(void *into, const void *other) {
  BodyForce *a = into;
  const BodyForce *b = other;
  for (int kind = 0; kind < LOAD_KINDS; kind++)
    for (int axis = 0; axis < 3; axis++) a->sum[kind][axis] += b->sum[kind][axis];
  a->loaded |= b->loaded;
  a->overflowed |= b->overflowed;
}

void body_forces_gather(Bodies *bodies, const Forces *forces) {
  KERNEL_CALL(body_forces_add, bodies, forces);
  bodies_combine(bodies, bodies->body_forces.items, sizeof(BodyForce), merge_body_forces);
}

static double load_of(const BodyForce *body_force, int kind, int axis, double per_unit) {
  return body_force->loaded ? (double)(int64_t)body_force->sum[kind][axis] / per_unit : 0;
}

static double coasting_distance(const Bodies *bodies, Row body) {
  return lesser_of(coasting_share * bodies->centre[body].radius, 2.0 * bodies->world->largest_radius);
}

// Pushes that pull a body to some place would swing it to and fro for ever, if it overshot in every coast.
static uint32_t next_restraint(const Bodies *bodies, Row body, const BodyHistory *old,
                               const BodyHistory *fresh) {
  const Model *model = bodies->world->model;
  double radius = bodies->centre[body].radius, change = 0;
  for (int axis = 0; axis < 3; axis++) {
    // A torque moves the rim about twice as fast as a force of that moment moves the whole.
    double force = fresh->force[axis] - old->force[axis],
           torque = 2 * (fresh->torque[axis] - old->torque[axis]) / radius;
    change += force * force + torque * torque;
  }
  double error =
             sqrt(change) / bodies->body[body].weight * (fresh->summed_at - old->summed_at) * model->dt / 2,
         allowed = adhesion_settings(model)->tolerance * old->least_radius;
  if (error <= small_error * allowed) return old->restraint - (old->restraint > 0);
  return old->restraint + (error > large_error * allowed && old->restraint < MAX_RESTRAINT);
}

static void keep_pushes(Bodies *bodies, Row body, const BodyForceScale *scale) {
  const BodyForce *body_force = &bodies->body_forces.items[body];
  BodyHistory *history = &bodies->history[body], old = *history;
  for (int axis = 0; axis < 3; axis++) {
    history->force[axis] = (float)load_of(body_force, LOAD_KEPT_FORCE, axis, scale->per_force);
    history->torque[axis] = (float)load_of(body_force, LOAD_KEPT_TORQUE, axis, scale->per_torque);
  }
  history->summed_at = bodies->world->step;
  // Only a coast that ran its course tells how the pushes vary with place.
  if (old.regime == 0 && old.coasted > 0) history->restraint = next_restraint(bodies, body, &old, history);
  history->regime = bodies->regime;
  history->coasted = 0;
}

bool body_forces_take(Bodies *bodies, Row body, BodyBlock *block) {
  BodyForce *body_force = &bodies->body_forces.items[body];
  BodyForceScale scale = body_force->loaded ? body_forces_scale(bodies, body) : (BodyForceScale){0};
  if (bodies->regime && bodies_ask_for_pushes(bodies, body)) keep_pushes(bodies, body, &scale);
  if (bodies->history && !bodies->regime) bodies->history[body].regime = 0;
  size_t at = block->count++;
  block->rows[at] = body;
  for (int axis = 0; axis < 3; axis++) {
    block->force[axis][at] = load_of(body_force, LOAD_FORCE, axis, scale.per_force);
    block->torque[axis][at] = load_of(body_force, LOAD_TORQUE, axis, scale.per_torque);
    block->shove[axis][at] = bodies->regime ? 0 : load_of(body_force, LOAD_SHOVE, axis, scale.per_force);
    if (!bodies->regime) continue;
    block->force[axis][at] += bodies->history[body].force[axis];
    block->torque[axis][at] += bodies->history[body].torque[axis];
  }
  bool fits = !body_force->overflowed;
  if (body_force->loaded) *body_force = (BodyForce){0};
  return fits;
}

void body_forces_coast(Bodies *bodies, Row body, double distance) {
  if (!bodies->regime) return;
  BodyHistory *history = &bodies->history[body];
  double farthest = coasting_distance(bodies, body);
  history->coasted += (float)greater_of(distance, farthest / most_coasting_steps);
  if (history->coasted * (double)(1U << history->restraint) >= farthest) history->regime = 0;
}

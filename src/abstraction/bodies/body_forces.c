#include "abstraction/bodies/body_forces.h"

#include "abstraction/bodies/member_positions.h"

// A body coasts for this share of its radius, but no farther than the largest agent is wide, nor for more
// steps.
static const double coasting_share = 0.5, most_coasting_steps = 50;
// Coasts are shortened if one takes a member off its course by more than the first share of the tolerance,
// and lengthened if by less than the second.
static const double large_error = 0.25, small_error = 0.05;
// With so many halvings, a coast is one step.
enum { MOST_RESTRAINT = 6 };

void burdens_rouse(Bodies *bodies, Drive drive) {
  const Model *model = bodies->world->model;
  Agents *agents = &bodies->world->agents;
  // With inertia, a force that lags would feed a swing.
  bodies->regime = bodies->habit && drive.by_place && !model->physics.inertial ? drive.regime : 0;
  for (Row body = 0; bodies->any_moves && body < bodies->table.count; body++) {
    if (!bodies_ask_for_pushes(bodies, body)) continue;
    carrying_catch_up(bodies, body);
    for (Row i = bodies->first_carried.items[body]; i < bodies->first_carried.items[body + 1]; i++) {
      Row row = bodies->carried.items[i];
      agents->pending[row] |= agents_triggers(agents, row)->driving;
      bodies->world->driven_members += drive.any && agents_triggers(agents, row)->driving;
    }
  }
}

static void merge_burdens(void *into, const void *other) {
  Burden *a = into;
  const Burden *b = other;
  for (int kind = 0; kind < LOAD_KINDS; kind++)
    for (int axis = 0; axis < 3; axis++) a->sum[kind][axis] += b->sum[kind][axis];
  a->loaded |= b->loaded;
  a->overflowed |= b->overflowed;
}

void burdens_gather(Bodies *bodies, const Loads *loads) {
  KERNEL_CALL(burdens_add, bodies, loads);
  bodies_combine(bodies, bodies->burdens.items, sizeof(Burden), merge_burdens);
}

static double load_of(const Burden *burden, int kind, int axis, double per_unit) {
  return burden->loaded ? (double)(int64_t)burden->sum[kind][axis] / per_unit : 0;
}

static double coasting_distance(const Bodies *bodies, Row body) {
  return lesser_of(coasting_share * bodies->centre[body].radius, 2.0 * bodies->world->largest_radius);
}

// Pushes that pull a body to some place would swing it to and fro for ever, if it overshot in every coast.
static uint32_t next_restraint(const Bodies *bodies, Row body, const Habit *old, const Habit *fresh) {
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
  return old->restraint + (error > large_error * allowed && old->restraint < MOST_RESTRAINT);
}

static void keep_pushes(Bodies *bodies, Row body, const BurdenScale *scale) {
  const Burden *burden = &bodies->burdens.items[body];
  Habit *habit = &bodies->habit[body], old = *habit;
  for (int axis = 0; axis < 3; axis++) {
    habit->force[axis] = (float)load_of(burden, LOAD_KEPT_FORCE, axis, scale->per_force);
    habit->torque[axis] = (float)load_of(burden, LOAD_KEPT_TORQUE, axis, scale->per_torque);
  }
  habit->summed_at = bodies->world->step;
  // Only a coast that ran its course tells how the pushes vary with place.
  if (old.regime == 0 && old.coasted > 0) habit->restraint = next_restraint(bodies, body, &old, habit);
  habit->regime = bodies->regime;
  habit->coasted = 0;
}

bool burdens_unload(Bodies *bodies, Row body, BodyBlock *block) {
  Burden *burden = &bodies->burdens.items[body];
  BurdenScale scale = burden->loaded ? burdens_scale(bodies, body) : (BurdenScale){0};
  if (bodies->regime && bodies_ask_for_pushes(bodies, body)) keep_pushes(bodies, body, &scale);
  if (bodies->habit && !bodies->regime) bodies->habit[body].regime = 0;
  size_t at = block->count++;
  block->rows[at] = body;
  for (int axis = 0; axis < 3; axis++) {
    block->force[axis][at] = load_of(burden, LOAD_FORCE, axis, scale.per_force);
    block->torque[axis][at] = load_of(burden, LOAD_TORQUE, axis, scale.per_torque);
    block->shove[axis][at] = bodies->regime ? 0 : load_of(burden, LOAD_SHOVE, axis, scale.per_force);
    if (!bodies->regime) continue;
    block->force[axis][at] += bodies->habit[body].force[axis];
    block->torque[axis][at] += bodies->habit[body].torque[axis];
  }
  bool fits = !burden->overflowed;
  if (burden->loaded) *burden = (Burden){0};
  return fits;
}

void burdens_coast(Bodies *bodies, Row body, double distance) {
  if (!bodies->regime) return;
  Habit *habit = &bodies->habit[body];
  double farthest = coasting_distance(bodies, body);
  habit->coasted += (float)greater_of(distance, farthest / most_coasting_steps);
  if (habit->coasted * (double)(1U << habit->restraint) >= farthest) habit->regime = 0;
}

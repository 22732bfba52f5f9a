#include "abstraction/burdens.h"

#include "abstraction/carrying.h"

// A body coasts for this share of its radius, but no farther than the largest agent is wide, nor for more
// steps.
static const double coasting_share = 0.5, most_coasting_steps = 50;
// Coasts are shortened if the pushes change by more than the first share in one, and lengthened if by less
// than the second.
static const double large_change = 0.5, small_change = 0.2;
// A change is too slight to count if it would take a body only this share of a full coast off its course.
static const double slight_error = 1e-3;
// With so many halvings, a coast is one step.
enum { MOST_RESTRAINT = 6 };

void burdens_rouse(Bodies *bodies, Drive drive) {
  const Model *model = bodies->world->model;
  uint32_t *wakes = bodies->world->agents.wakes;
  // With inertia, a force that lags would feed a swing.
  bodies->regime = bodies->habit && drive.by_place && !model->physics.inertial ? drive.regime : 0;
  for (Row body = 0; bodies->any_moves && body < bodies->table.count; body++) {
    if (!burdens_are_asked(bodies, body)) continue;
    carrying_catch_up(bodies, body);
    for (Row i = bodies->first_carried.items[body]; i < bodies->first_carried.items[body + 1]; i++)
      wakes[bodies->carried.items[i]] = WAKES_DRIVEN;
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
  double radius = bodies->centre[body].radius, size = 0, change = 0;
  for (int axis = 0; axis < 3; axis++) {
    double force = old->force[axis], torque = old->torque[axis] / radius;
    double more_force = fresh->force[axis] - force, more_torque = fresh->torque[axis] / radius - torque;
    size += force * force + torque * torque;
    change += more_force * more_force + more_torque * more_torque;
  }
  if (change <= small_change * small_change * size) return old->restraint - (old->restraint > 0);
  double slight = slight_error * coasting_distance(bodies, body) * bodies->body[body].weight /
                  (most_coasting_steps * bodies->world->model->dt);
  if (change <= greater_of(large_change * large_change * size, slight * slight)) return old->restraint;
  return old->restraint + (old->restraint < MOST_RESTRAINT);
}

static void keep_pushes(Bodies *bodies, Row body, const BurdenScale *scale) {
  const Burden *burden = &bodies->burdens.items[body];
  Habit *habit = &bodies->habit[body], old = *habit;
  for (int axis = 0; axis < 3; axis++) {
    habit->force[axis] = (float)load_of(burden, LOAD_KEPT_FORCE, axis, scale->per_force);
    habit->torque[axis] = (float)load_of(burden, LOAD_KEPT_TORQUE, axis, scale->per_torque);
  }
  // Only a coast that ran its course tells how the pushes vary with place.
  if (old.regime == 0 && old.coasted > 0) habit->restraint = next_restraint(bodies, body, &old, habit);
  habit->regime = bodies->regime;
  habit->coasted = 0;
}

bool burdens_unload(Bodies *bodies, Row body, BodyBlock *block) {
  Burden *burden = &bodies->burdens.items[body];
  BurdenScale scale = burden->loaded ? burdens_scale(bodies, body) : (BurdenScale){0};
  if (bodies->regime && burdens_are_asked(bodies, body)) keep_pushes(bodies, body, &scale);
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

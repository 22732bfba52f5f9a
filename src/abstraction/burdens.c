#include "abstraction/burdens.h"

#include "abstraction/carrying.h"

// A body coasts for this share of its radius, but no farther than the largest agent is wide, nor for more
// steps.
static const double coasting_share = 0.5, most_coasting_steps = 50;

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

static void keep_pushes(Bodies *bodies, Row body, const BurdenScale *scale) {
  const Burden *burden = &bodies->burdens.items[body];
  Habit *habit = &bodies->habit[body];
  for (int axis = 0; axis < 3; axis++) {
    habit->force[axis] = (float)load_of(burden, LOAD_KEPT_FORCE, axis, scale->per_force);
    habit->torque[axis] = (float)load_of(burden, LOAD_KEPT_TORQUE, axis, scale->per_torque);
  }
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
  if (habit->coasted >= farthest) habit->regime = 0;
}

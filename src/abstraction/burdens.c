#include "abstraction/burdens.h"

#include "abstraction/carrying.h"

// The force that would move a body by its own radius in one step is this many quanta.
static const double quanta_in_full_force = 0x1p40;
// A body coasts for this share of its radius, but no farther than the largest agent's, nor for more steps.
static const double coasting_share = 0.25, most_coasting_steps = 40;

typedef struct {
  double per_force, per_torque;
  float most_force;
} Scale;

static Scale scale_of(const Bodies *bodies, Row row) {
  const Model *model = bodies->world->model;
  const Body *body = &bodies->body[row];
  double radius = greater_of(bodies->centre[row].radius, bodies->world->largest_radius);
  double full_force = body->weight * radius / model->dt / (model->physics.inertial ? model->dt : 1);
  Scale scale = {quanta_in_full_force / full_force, quanta_in_full_force / full_force / radius, 0};
  scale.most_force = (float)(lesser_of(0x1p50, 0x1p62 / (double)body->size) / scale.per_force);
  return scale;
}

static bool is_driven(const Bodies *bodies, Row body) {
  return !bodies->regime || bodies->habit[body].regime != bodies->regime;
}

void burdens_rouse(Bodies *bodies, Drive drive) {
  const Model *model = bodies->world->model;
  uint32_t *wakes = bodies->world->agents.wakes;
  // With inertia, a force that lags would feed a swing.
  bodies->regime = bodies->habit && drive.by_place && !model->physics.inertial ? drive.regime : 0;
  for (Row body = 0; bodies->any_moves && body < bodies->table.count; body++) {
    if (!is_driven(bodies, body)) continue;
    carrying_catch_up(bodies, body);
    for (Row i = bodies->first_carried.items[body]; i < bodies->first_carried.items[body + 1]; i++)
      wakes[bodies->carried.items[i]] = WAKES_DRIVEN;
  }
}

// In fixed point, by the bits of a sum whose last place is 1. Each part must be below 2^51.
static inline void add_load(Burden *burden, int kind, Triple load, double per_unit) {
  for (int lane = 0; lane < 4; lane++)
    burden->sum[kind][lane] += maths_bits(load[lane] * per_unit + MATHS_ROUNDER) - maths_bits(MATHS_ROUNDER);
}

static inline void add_force(Burden *burden, int kind, Triple force, const Scale *scale) {
  burden->overflowed |= !(fabsf(force[0]) + fabsf(force[1]) + fabsf(force[2]) < scale->most_force);
  add_load(burden, kind, force, scale->per_force);
  burden->loaded = true;
}

static inline Triple push_on(const Loads *loads, Row row) {
  return loads->push.items ? *(const Triple *)&loads->push.items[row] : (Triple){0};
}

static inline Triple contacts_on(const Loads *loads, Row row) {
  return __builtin_convertvector(*(const WholeTriple *)&loads->contact.items[row], Triple) *
         loads->force_quantum;
}

static void add_member(const Bodies *bodies, const Loads *loads, Member member, const Scale *scale) {
  const Model *model = bodies->world->model;
  const Agents *agents = &bodies->world->agents;
  Burden *burden = &bodies->burdens.items[member.body];
  Row row = member.row;
  Triple force = push_on(loads, row);
  if (loads->contact.items) force += contacts_on(loads, row);
  if (model->physics.inertial) {
    // The body's own drag is spread like its mass. The member's differs from its share by this, which turns
    // the body in a flow. Taking the member's own velocity here would be unstable.
    const Body *body = &bodies->body[member.body];
    double excess =
        model->types.items[agents->type[row]].drag - body->drag / body->weight * agents->motion[row].mass;
    force -= triple(body->velocity) * (float)excess;
  }
  Triple turning = force, arm = carrying_arm(agents, row, &bodies->poses.items[member.body]);
  if (loads->shift.items) {
    double weight = model->physics.inertial ? agents->motion[row].mass / model->dt
                                            : model->types.items[agents->type[row]].drag;
    Triple shove = *(const Triple *)&loads->shift.items[row] * (float)(weight / model->dt);
    add_force(burden, LOAD_SHOVE, shove, scale);
    if (!model->physics.inertial) turning += shove;
  }
  add_force(burden, LOAD_FORCE, force, scale);
  add_load(burden, LOAD_TORQUE, triple_cross(arm, turning), scale->per_torque);
}

// The pushes are summed by themselves, so that they can be kept.
static void add_coasting_member(const Bodies *bodies, const Loads *loads, Member member, const Scale *scale) {
  Burden *burden = &bodies->burdens.items[member.body];
  Triple arm = carrying_arm(&bodies->world->agents, member.row, &bodies->poses.items[member.body]);
  if (loads->contact.items && loads->contact.items[member.row].strain) {
    Triple force = contacts_on(loads, member.row);
    add_force(burden, LOAD_FORCE, force, scale);
    add_load(burden, LOAD_TORQUE, triple_cross(arm, force), scale->per_torque);
  }
  if (!is_driven(bodies, member.body)) return;
  Triple push = push_on(loads, member.row);
  add_force(burden, LOAD_KEPT_FORCE, push, scale);
  add_load(burden, LOAD_KEPT_TORQUE, triple_cross(arm, push), scale->per_torque);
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
  const World *world = bodies->world;
  Row scaled = ROW_NONE;
  Scale scale = {0};
  for (size_t i = 0; i < world->rota.awake.count; i++) {
    Row row = world->rota.awake.items[i];
    if (world->agents.held[row] != HELD_MOVING) continue;
    Member member = {row, bodies->carrier_of.items[row]};
    if (member.body != scaled) scale = scale_of(bodies, scaled = member.body);
    if (bodies->regime)
      add_coasting_member(bodies, loads, member, &scale);
    else
      add_member(bodies, loads, member, &scale);
  }
  bodies_combine(bodies, bodies->burdens.items, sizeof(Burden), merge_burdens);
}

static double load_of(const Burden *burden, int kind, int axis, double per_unit) {
  return burden->loaded ? (double)(int64_t)burden->sum[kind][axis] / per_unit : 0;
}

static double coasting_distance(const Bodies *bodies, Row body) {
  return lesser_of(coasting_share * bodies->centre[body].radius, bodies->world->largest_radius);
}

static void keep_pushes(Bodies *bodies, Row body, const Scale *scale) {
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
  Scale scale = burden->loaded ? scale_of(bodies, body) : (Scale){0};
  if (bodies->regime && is_driven(bodies, body)) keep_pushes(bodies, body, &scale);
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

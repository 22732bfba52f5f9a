#include "abstraction/bodies/body_forces.h"
#include "abstraction/bodies/member_positions.h"

// In fixed point, by the bits of a sum whose last place is 1. Each part must be below 2^51.
static inline void add_load(Burden *burden, int kind, Triple load, double per_unit) {
  WideTriple rounded = VECTOR_CONVERT(load, WideTriple) * per_unit + MATHS_ROUNDER;
  *(LongTriple *)burden->sum[kind] += (LongTriple)rounded - maths_bits(MATHS_ROUNDER);
}

static inline void add_force(Burden *burden, int kind, Triple force, const BurdenScale *scale) {
  burden->overflowed |= !(fabsf(force[0]) + fabsf(force[1]) + fabsf(force[2]) < scale->most_force);
  add_load(burden, kind, force, scale->per_force);
  burden->loaded = true;
}

static inline Triple push_on(const Loads *loads, Row row) {
  return loads->push.items ? *(const Triple *)&loads->push.items[row] : (Triple){0};
}

static inline Triple contacts_on(const Loads *loads, Row row) {
  return VECTOR_CONVERT(*(const WholeTriple *)&loads->contact.items[row], Triple) * loads->force_quantum;
}

static void add_member(const Bodies *bodies, const Loads *loads, Member member, const BurdenScale *scale) {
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
  Triple turning = force, arm = carrying_arm(&agents->arm[row], &bodies->poses.items[member.body]);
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
static void add_coasting_member(const Bodies *bodies, const Loads *loads, Member member,
                                const BurdenScale *scale) {
  Burden *burden = &bodies->burdens.items[member.body];
  Triple arm = carrying_arm(&bodies->world->agents.arm[member.row], &bodies->poses.items[member.body]);
  if (loads->contact.items && loads->contact.items[member.row].strain) {
    Triple force = contacts_on(loads, member.row);
    add_force(burden, LOAD_FORCE, force, scale);
    add_load(burden, LOAD_TORQUE, triple_cross(arm, force), scale->per_torque);
  }
  if (!bodies_ask_for_pushes(bodies, member.body)) return;
  Triple push = push_on(loads, member.row);
  add_force(burden, LOAD_KEPT_FORCE, push, scale);
  add_load(burden, LOAD_KEPT_TORQUE, triple_cross(arm, push), scale->per_torque);
}

enum { LOOK_AHEAD = 24 };

static inline void look_ahead(const Bodies *bodies, const Loads *loads, Row row) {
  __builtin_prefetch(&bodies->world->agents.arm[row]);
  __builtin_prefetch(&bodies->carrier_of.items[row]);
  if (loads->contact.items) __builtin_prefetch(&loads->contact.items[row]);
  if (loads->push.items) __builtin_prefetch(&loads->push.items[row]);
}

void KERNEL(burdens_add)(const Bodies *bodies, const Loads *loads) {
  const World *world = bodies->world;
  Row scaled = ROW_NONE;
  BurdenScale scale = {0};
  for (size_t i = 0; i < world->rota.engaged.count; i++) {
    if (i + LOOK_AHEAD < world->rota.engaged.count)
      look_ahead(bodies, loads, world->rota.engaged.items[i + LOOK_AHEAD]);
    Row row = world->rota.engaged.items[i];
    if (world->agents.held[row] != HELD_MOVING) continue;
    Member member = {row, bodies->carrier_of.items[row]};
    if (member.body != scaled) scale = burdens_scale(bodies, scaled = member.body);
    if (bodies->regime)
      add_coasting_member(bodies, loads, member, &scale);
    else
      add_member(bodies, loads, member, &scale);
  }
}

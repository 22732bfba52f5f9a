// The vector loop that adds members' forces and torques to their bodies.
#include "abstraction/bodies/body_forces.h"
#include "abstraction/bodies/member_positions.h"

// In fixed point, by the bits of a sum whose last place is 1. Each part must be below 2^51.
static inline void add_load(BodyForce *body_force, int kind, Triple load, double per_unit) {
  WideTriple rounded = VECTOR_CONVERT(load, WideTriple) * per_unit + MATHS_ROUNDER;
  *(LongTriple *)body_force->sum[kind] += (LongTriple)rounded - maths_bits(MATHS_ROUNDER);
}

static inline void add_force(BodyForce *body_force, int kind, Triple force, const BodyForceScale *scale) {
  body_force->overflowed |= !(fabsf(force[0]) + fabsf(force[1]) + fabsf(force[2]) < scale->most_force);
  add_load(body_force, kind, force, scale->per_force);
  body_force->loaded = true;
}

static inline Triple push_on(const Forces *forces, Row row) {
  return forces->push.items ? *(const Triple *)&forces->push.items[row] : (Triple){0};
}

static inline Triple contacts_on(const Forces *forces, Row row) {
  return VECTOR_CONVERT(*(const IntTriple *)&forces->contact.items[row], Triple) * forces->force_quantum;
}

static void add_member(const Bodies *bodies, const Forces *forces, BodyMember member,
                       const BodyForceScale *scale) {
  const Model *model = bodies->world->model;
  const Agents *agents = &bodies->world->agents;
  BodyForce *body_force = &bodies->body_forces.items[member.body];
  Row row = member.row;
  Triple force = push_on(forces, row);
  if (forces->contact.items) force += contacts_on(forces, row);
  if (model->physics.inertial) {
    // The body's own drag is spread like its mass. The member's differs from its share by this, which turns
    // the body in a flow. Taking the member's own velocity here would be unstable.
    const Body *body = &bodies->body[member.body];
    double excess =
        model->types.items[agents->type[row]].drag - body->drag / body->weight * agents->motion[row].mass;
    force -= triple(body->velocity) * (float)excess;
  }
  Triple turning = force, arm = member_arm(&agents->arm[row], &bodies->poses.items[member.body]);
  if (forces->shift.items) {
    double weight = model->physics.inertial ? agents->motion[row].mass / model->dt
                                            : model->types.items[agents->type[row]].drag;
    Triple shove = *(const Triple *)&forces->shift.items[row] * (float)(weight / model->dt);
    add_force(body_force, LOAD_SHOVE, shove, scale);
    if (!model->physics.inertial) turning += shove;
  }
  add_force(body_force, LOAD_FORCE, force, scale);
  add_load(body_force, LOAD_TORQUE, triple_cross(arm, turning), scale->per_torque);
}

// The pushes are summed by themselves, so that they can be kept.
static void add_coasting_member(const Bodies *bodies, const Forces *forces, BodyMember member,
                                const BodyForceScale *scale) {
  BodyForce *body_force = &bodies->body_forces.items[member.body];
  Triple arm = member_arm(&bodies->world->agents.arm[member.row], &bodies->poses.items[member.body]);
  if (forces->contact.items && forces->contact.items[member.row].strain) {
    Triple force = contacts_on(forces, member.row);
    add_force(body_force, LOAD_FORCE, force, scale);
    add_load(body_force, LOAD_TORQUE, triple_cross(arm, force), scale->per_torque);
  }
  if (!bodies_ask_for_pushes(bodies, member.body)) return;
  Triple push = push_on(forces, member.row);
  add_force(body_force, LOAD_KEPT_FORCE, push, scale);
  add_load(body_force, LOAD_KEPT_TORQUE, triple_cross(arm, push), scale->per_torque);
}

enum { LOOK_AHEAD = 24 };

static inline void look_ahead(const Bodies *bodies, const Forces *forces, Row row) {
  __builtin_prefetch(&bodies->world->agents.arm[row]);
  __builtin_prefetch(&bodies->carrier_of.items[row]);
  if (forces->contact.items) __builtin_prefetch(&forces->contact.items[row]);
  if (forces->push.items) __builtin_prefetch(&forces->push.items[row]);
}

void KERNEL(body_forces_add)(const Bodies *bodies, const Forces *forces) {
  const World *world = bodies->world;
  Row scaled = ROW_NONE;
  BodyForceScale scale = {0};
  for (size_t i = 0; i < world->active.engaged.count; i++) {
    if (i + LOOK_AHEAD < world->active.engaged.count)
      look_ahead(bodies, forces, world->active.engaged.items[i + LOOK_AHEAD]);
    Row row = world->active.engaged.items[i];
    if (world->agents.held[row] != HELD_MOVING) continue;
    BodyMember member = {row, bodies->carrier_of.items[row]};
    if (member.body != scaled) scale = body_forces_scale(bodies, scaled = member.body);
    if (bodies->regime)
      add_coasting_member(bodies, forces, member, &scale);
    else
      add_member(bodies, forces, member, &scale);
  }
}

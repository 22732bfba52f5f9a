#include "abstraction/body_motion.h"

#include "motion/integrator.h"
#include "space/walls.h"

enum { FORCE, TORQUE, SHIFT, LOAD_KINDS };

// Members are many, so each is handled as one vector of x, y, z and a spare lane.
typedef float Triple __attribute__((vector_size(16), aligned(4), may_alias));
typedef int32_t WholeTriple __attribute__((vector_size(16), aligned(4), may_alias));

// The sums over a body's members, in fixed point.
typedef struct {
  uint64_t sum[LOAD_KINDS][4];
  uint64_t overflowed;
} Burden;

// What a step works out once for each body.
typedef struct {
  Triple axes[3], velocity, spin; // the axes are those of the body's frame
  double per_force, per_torque;
  float most_force;
} Pose;

// What the members tell a body after a step.
typedef struct {
  float lowest[3], highest[3]; // of the ways out of walls
  float reach;
  uint32_t changed;
} Aftermath;

// The force that would move a body by its own radius in one step is this many quanta.
static const double quanta_in_full_force = 0x1p40;

static Triple triple(Vec vector) {
  return (Triple){(float)vector.x, (float)vector.y, (float)vector.z, 0};
}

static inline Triple triple_cross(Triple a, Triple b) {
  Triple turned =
      a * __builtin_shufflevector(b, b, 1, 2, 0, 3) - b * __builtin_shufflevector(a, a, 1, 2, 0, 3);
  return __builtin_shufflevector(turned, turned, 1, 2, 0, 3);
}

// In fixed point, by the bits of a sum whose last place is 1. Each part must be below 2^51.
static inline void add_load(Burden *burden, int kind, Triple load, double per_unit) {
  for (int lane = 0; lane < 4; lane++)
    burden->sum[kind][lane] += maths_bits(load[lane] * per_unit + MATHS_ROUNDER) - maths_bits(MATHS_ROUNDER);
}

static inline Triple arm_of(const Agents *agents, Row row, const Pose *pose) {
  const float *arm = agents->arm[row].at;
  return pose->axes[0] * arm[0] + pose->axes[1] * arm[1] + pose->axes[2] * arm[2];
}

static void set_axes(Pose *pose, Turn turn) {
  Matrix inverse = turn_matrix((Turn){-turn.w, turn.v});
  for (int axis = 0; axis < 3; axis++) pose->axes[axis] = triple(inverse.row[axis]);
}

static Pose pose_of(const Bodies *bodies, Row row) {
  const Model *model = bodies->world->model;
  const Body *body = &bodies->body[row];
  if (!body_moves(body)) return (Pose){0};
  double radius = greater_of(bodies->centre[row].radius, bodies->world->largest_radius);
  double full_force = body->weight * radius / model->dt / (model->physics.inertial ? model->dt : 1);
  Pose pose = {.per_force = quanta_in_full_force / full_force,
               .per_torque = quanta_in_full_force / full_force / radius};
  pose.most_force = (float)(lesser_of(0x1p50, 0x1p62 / (double)body->size) / pose.per_force);
  pose.velocity = triple(body->velocity);
  set_axes(&pose, body->turn);
  return pose;
}

static inline bool is_bearable(const Pose *pose, Triple force) {
  return fabsf(force[0]) + fabsf(force[1]) + fabsf(force[2]) < pose->most_force;
}

static void add_member(const Bodies *bodies, const Loads *loads, Member member, const Pose *pose,
                       Burden *burden) {
  const Model *model = bodies->world->model;
  const Agents *agents = &bodies->world->agents;
  Row row = member.row;
  Triple force = loads->push.items ? *(const Triple *)&loads->push.items[row] : (Triple){0};
  if (loads->contact.items)
    force += __builtin_convertvector(*(const WholeTriple *)&loads->contact.items[row], Triple) *
             loads->force_quantum;
  if (model->physics.inertial) {
    // The body's own drag is spread like its mass. The member's differs from its share by this, which turns
    // the body in a flow. Taking the member's own velocity here would be unstable.
    const Body *body = &bodies->body[member.body];
    double excess =
        model->types.items[agents->type[row]].drag - body->drag / body->weight * agents->motion[row].mass;
    force -= pose->velocity * (float)excess;
  }
  Triple turning = force;
  if (loads->shift.items) {
    double weight = model->physics.inertial ? agents->motion[row].mass / model->dt
                                            : model->types.items[agents->type[row]].drag;
    Triple shove = *(const Triple *)&loads->shift.items[row] * (float)(weight / model->dt);
    burden->overflowed |= !is_bearable(pose, shove);
    add_load(burden, SHIFT, shove, pose->per_force);
    if (!model->physics.inertial) turning += shove;
  }
  burden->overflowed |= !is_bearable(pose, force);
  add_load(burden, FORCE, force, pose->per_force);
  add_load(burden, TORQUE, triple_cross(arm_of(agents, row, pose), turning), pose->per_torque);
}

static void merge_burdens(void *into, const void *other) {
  Burden *a = into;
  const Burden *b = other;
  for (int kind = 0; kind < LOAD_KINDS; kind++)
    for (int axis = 0; axis < 3; axis++) a->sum[kind][axis] += b->sum[kind][axis];
  a->overflowed |= b->overflowed;
}

static Vec load_of(const Burden *burden, int kind, double per_unit) {
  Vec load;
  for (int axis = 0; axis < 3; axis++) load.at[axis] = (double)(int64_t)burden->sum[kind][axis] / per_unit;
  return load;
}

// The heat bath's force, or torque, for a drag of 1.
static Vec thermal_kick(const World *world, uint64_t id, int kind) {
  const Model *model = world->model;
  if (model->physics.temperature == 0) return vec(0, 0, 0);
  RandomBits bits = random_bits(random_key(model->seed, world->step, PURPOSE_HEAT), id, (uint64_t)kind + 1);
  Vec kick = vec(random_kick(bits.v[0]), random_kick(bits.v[1]), random_kick(bits.v[2]));
  if (world->box->dimensions == 2) kick = kind == FORCE ? vec(kick.x, kick.y, 0) : vec(0, 0, kick.z);
  return vec_scale(kick, sqrt(2 * model->physics.temperature / model->dt));
}

// One step of a momentum under a load and the body's drag, by the same scheme as for a free agent.
static Vec accelerated(const Model *model, const Body *body, Vec momentum, Vec load) {
  double half_loss = body->drag / body->weight * model->dt / 2;
  return vec_scale(vec_add_scaled(vec_scale(momentum, 1 - half_loss), load, model->dt), 1 / (1 + half_loss));
}

static void translate(Bodies *bodies, Row row, Pose *pose, const Burden *burden, Error *error) {
  const World *world = bodies->world;
  const Model *model = world->model;
  Body *body = &bodies->body[row];
  Vec force = vec_add_scaled(load_of(burden, FORCE, pose->per_force),
                             thermal_kick(world, bodies->table.id[row], FORCE), sqrt(body->drag));
  if (model->physics.inertial) {
    Vec normal = vec_unit(body->nudge);
    Vec bounced = vec_add_scaled(body->velocity, normal, -2 * lesser_of(vec_dot(body->velocity, normal), 0));
    force = accelerated(model, body, vec_scale(bounced, body->weight), force);
  }
  body->velocity = vec_scale(force, 1 / body->weight);
  Vec step = vec_add_scaled(body->nudge, body->velocity, model->dt);
  double stride = vec_length(body->velocity) * model->dt;
  Vec shift = vec_scale(load_of(burden, SHIFT, pose->per_force),
                        model->dt * (model->physics.inertial ? model->dt : 1) / body->weight);
  step = vec_add(step, shift);
  pose->velocity = triple(vec_add_scaled(body->velocity, shift, model->physics.inertial ? 0 : 1 / model->dt));
  if (burden->overflowed || !(stride <= integrator_longest_stride(world)))
    integrator_blow_up(world, burden->overflowed ? INFINITY : stride, error);
  else
    bodies->centre[row] = place_shift(bodies->centre[row], box_span(world->box, step));
}

static void rotate(Bodies *bodies, Row row, Pose *pose, const Burden *burden) {
  const Model *model = bodies->world->model;
  Body *body = &bodies->body[row];
  if (body->inertia_root.row[0].x == 0) return;
  Matrix orientation = turn_matrix(body->turn);
  Vec kick = matrix_apply(&body->inertia_root, thermal_kick(bodies->world, bodies->table.id[row], TORQUE));
  Vec turning = vec_add_scaled(load_of(burden, TORQUE, pose->per_torque), matrix_apply(&orientation, kick),
                               sqrt(body->drag / body->weight));
  if (model->physics.inertial)
    turning = body->angular_momentum = accelerated(model, body, body->angular_momentum, turning);
  Vec spin = matrix_apply(&orientation,
                          matrix_solve(&body->inertia_root, matrix_apply_transposed(&orientation, turning)));
  body->turn = turn_further(body->turn, vec_scale(spin, model->dt));
  pose->spin = triple(spin);
  set_axes(pose, body->turn);
}

// Returns where the member ends. It may sink a little into a wall, for one step; the body is then nudged out.
static Place meet_walls(World *world, Row row, Place before, Place wanted, Aftermath *aftermath) {
  const Box *box = world->box;
  Vec from = box_point(box, before), to = vec_add(from, box_offset(box, before, wanted));
  Vec reached = walls_clamp(box, to, wanted.radius);
  if (world->model->walls.count > 0) reached = walls_stop(world->model, from, reached, wanted.radius).reached;
  Vec way_out = vec_sub(reached, to);
  if (vec_is_zero(way_out)) return wanted;
  if (vec_length(way_out) > wanted.radius || !box_contains(box, to) ||
      !walls_allow(world->model, box_point(box, wanted))) {
    world->fate.items[row] |= FATE_LEAVES;
    return box_place(box, reached, wanted.radius);
  }
  for (int axis = 0; axis < 3; axis++) {
    aftermath->lowest[axis] = (float)lesser_of(way_out.at[axis], aftermath->lowest[axis]);
    aftermath->highest[axis] = (float)greater_of(way_out.at[axis], aftermath->highest[axis]);
  }
  return wanted;
}

static void carry(Bodies *bodies, Member member, const Pose *pose, bool has_walls, Aftermath *aftermath) {
  World *world = bodies->world;
  Agents *agents = &world->agents;
  const Vec *per_length = &world->box->per_length;
  Triple arm = arm_of(agents, member.row, pose), velocity = pose->velocity + triple_cross(pose->spin, arm);
  Place *place = &agents->place[member.row], before = *place;
  for (int axis = 0; axis < 3; axis++) {
    place->at[axis] =
        bodies->centre[member.body].at[axis] + (uint32_t)llrint(arm[axis] * per_length->at[axis]);
    agents->motion[member.row].at[axis] = velocity[axis];
  }
  if (has_walls) *place = meet_walls(world, member.row, before, *place, aftermath);
}

static void merge_aftermaths(void *into, const void *other) {
  Aftermath *a = into;
  const Aftermath *b = other;
  for (int axis = 0; axis < 3; axis++) {
    a->lowest[axis] = (float)lesser_of(b->lowest[axis], a->lowest[axis]);
    a->highest[axis] = (float)greater_of(b->highest[axis], a->highest[axis]);
  }
  a->reach = (float)greater_of(b->reach, a->reach);
  a->changed |= b->changed;
}

static bool has_walls(const Model *model) {
  bool walled = model->walls.count > 0;
  for (int axis = 0; axis < model->box.dimensions; axis++) walled |= !model->box.periodic[axis];
  return walled;
}

// What any member has to tell its body.
enum { NEWS_NUDGE, NEWS_REACH, NEWS_CHANGE, NEWS_KINDS };

static bool share_aftermaths(Bodies *bodies, Aftermath *aftermaths, bool *changed) {
  double news[NEWS_KINDS] = {0};
  for (Row row = 0; row < bodies->table.count; row++) {
    const Aftermath *aftermath = &aftermaths[row];
    for (int axis = 0; axis < 3; axis++)
      news[NEWS_NUDGE] += aftermath->lowest[axis] != aftermath->highest[axis];
    news[NEWS_REACH] += aftermath->reach > bodies->centre[row].radius;
    news[NEWS_CHANGE] += aftermath->changed;
  }
  comm_max(bodies->world->comm, news, NEWS_KINDS);
  if (news[NEWS_NUDGE] + news[NEWS_REACH] + news[NEWS_CHANGE] > 0)
    bodies_combine(bodies, aftermaths, sizeof *aftermaths, merge_aftermaths);
  for (Row row = 0; row < bodies->table.count; row++) {
    const Aftermath *aftermath = &aftermaths[row];
    for (int axis = 0; axis < 3; axis++)
      bodies->body[row].nudge.at[axis] = aftermath->lowest[axis] + aftermath->highest[axis];
    bodies->centre[row].radius = (float)greater_of(aftermath->reach, bodies->centre[row].radius);
    changed[row] = aftermath->changed;
  }
  bodies->reshaped |= news[NEWS_REACH] > 0;
  return news[NEWS_CHANGE] > 0;
}

static void follow_through(Bodies *bodies, const Pose *poses, Aftermath *aftermaths) {
  World *world = bodies->world;
  const Agents *agents = &world->agents;
  bool walled = has_walls(world->model);
  for (size_t i = 0; i < bodies->members.count; i++) {
    Member member = bodies->members.items[i];
    Aftermath *aftermath = &aftermaths[member.body];
    const uint8_t *fate = &world->fate.items[member.row];
    if (!agents->held[member.row]) {
      double distance =
          vec_length(box_offset(world->box, bodies->centre[member.body], agents->place[member.row]));
      aftermath->reach = (float)greater_of(distance, aftermath->reach);
    } else if (agents->held[member.row] == HELD_MOVING && !(*fate & FATE_LEAVES)) {
      carry(bodies, member, &poses[member.body], walled, aftermath);
    }
    if (*fate) aftermath->changed |= *fate != FATE_REWEIGHED || !bodies->body[member.body].standing.pinned;
  }
}

static void move_bodies(Bodies *bodies, const Loads *loads, Pose *poses, Error *error) {
  const Agents *agents = &bodies->world->agents;
  Row count = bodies->table.count;
  Burden *burdens = NEW(Burden, count);
  for (Row row = 0; row < count; row++) poses[row] = pose_of(bodies, row);
  for (size_t i = 0; i < bodies->members.count; i++) {
    Member member = bodies->members.items[i];
    if (agents->held[member.row] == HELD_MOVING)
      add_member(bodies, loads, member, &poses[member.body], &burdens[member.body]);
  }
  bodies_combine(bodies, burdens, sizeof *burdens, merge_burdens);
  for (Row row = 0; row < count; row++) {
    if (!body_moves(&bodies->body[row])) continue;
    translate(bodies, row, &poses[row], &burdens[row], error);
    rotate(bodies, row, &poses[row], &burdens[row]);
  }
  free(burdens);
}

bool body_motion_advance(Bodies *bodies, const Loads *loads, bool *changed, Error *error) {
  Pose *poses = NEW(Pose, bodies->table.count);
  Aftermath *aftermaths = NEW(Aftermath, bodies->table.count);
  if (bodies->any_moves) move_bodies(bodies, loads, poses, error);
  follow_through(bodies, poses, aftermaths);
  bool any_changed = share_aftermaths(bodies, aftermaths, changed);
  free(aftermaths);
  free(poses);
  return any_changed;
}

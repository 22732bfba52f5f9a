#include "abstraction/carrying.h"

#include "space/walls.h"

static inline void place_member(const Bodies *bodies, Member member) {
  World *world = bodies->world;
  Agents *agents = &world->agents;
  if (world->fate.items[member.row] & FATE_LEAVES) return;
  const Pose *pose = &bodies->poses.items[member.body];
  Triple arm = carrying_arm(agents, member.row, pose);
  Triple velocity = pose->at[POSE_VELOCITY] + triple_cross(pose->at[POSE_SPIN], arm);
  const Place centre = bodies->centre[member.body];
  const Vec per_length = world->box->per_length;
  Place *place = &agents->place[member.row];
  Motion *motion = &agents->motion[member.row];
  for (int axis = 0; axis < 3; axis++) {
    place->at[axis] = centre.at[axis] + (uint32_t)llrint(arm[axis] * per_length.at[axis]);
    motion->at[axis] = velocity[axis];
  }
}

void carrying_catch_up(Bodies *bodies, Row body) {
  if (!bodies->behind.items[body]) return;
  bodies->behind.items[body] = false;
  for (Row i = bodies->first_carried.items[body]; i < bodies->first_carried.items[body + 1]; i++)
    place_member(bodies, (Member){bodies->carried.items[i], body});
}

void carrying_answer(void *context, Row member) {
  Bodies *bodies = context;
  if (!bodies->any_behind) return;
  if (member != ROW_NONE) {
    if (bodies->world->agents.held[member] == HELD_MOVING)
      carrying_catch_up(bodies, bodies->carrier_of.items[member]);
    return;
  }
  for (Row body = 0; body < bodies->table.count; body++) carrying_catch_up(bodies, body);
  bodies->any_behind = false;
}

void carrying_place_exposed(Bodies *bodies) {
  for (size_t i = 0; i < bodies->exposed.count; i++)
    if (bodies->behind.items[bodies->exposed.items[i].body]) place_member(bodies, bodies->exposed.items[i]);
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

void carrying_past_walls(Bodies *bodies, Row body, Aftermath *aftermath) {
  World *world = bodies->world;
  for (Row i = bodies->first_carried.items[body]; i < bodies->first_carried.items[body + 1]; i++) {
    Row row = bodies->carried.items[i];
    if (world->fate.items[row] & FATE_LEAVES) continue;
    Place *place = &world->agents.place[row], before = *place;
    place_member(bodies, (Member){row, body});
    *place = meet_walls(world, row, before, *place, aftermath);
  }
  bodies->behind.items[body] = false;
}

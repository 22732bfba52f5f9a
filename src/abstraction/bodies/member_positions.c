// Updates members' positions from their bodies' poses, when they are asked for.
#include "abstraction/bodies/member_positions.h"

#include "world/walls.h"

void member_positions_catch_up(Bodies *bodies, Row body) {
  if (!bodies->behind.items[body]) return;
  bodies->behind.items[body] = false;
  const Row *first = bodies->first_carried.items + body;
  KERNEL_CALL(member_positions_update, bodies, bodies->carried.items + first[0], first[1] - first[0]);
}

double member_positions_drift(Bodies *bodies, Row body) {
  const World *world = bodies->world;
  double farthest = 0;
  member_positions_catch_up(bodies, body);
  for (Row i = bodies->first_carried.items[body]; i < bodies->first_carried.items[body + 1]; i++) {
    Row row = bodies->carried.items[i];
    Vec way = box_offset(world->box, anchor_of(&world->pair_list.anchors, row), world->agents.position[row]);
    farthest = greater_of(vec_dot(way, way), farthest);
  }
  bodies_anchor(bodies, body, (float)sqrt(farthest));
  return sqrt(farthest);
}

void member_positions_on_request(void *context, Row member) {
  Bodies *bodies = context;
  if (!bodies->any_behind) return;
  if (member != ROW_NONE) {
    if (bodies->world->agents.held[member] == HELD_MOVING)
      member_positions_catch_up(bodies, bodies->carrier_of.items[member]);
    return;
  }
  const Row *first = bodies->first_carried.items;
  for (Row body = 0, end; body < bodies->table.count; body = end + 1) {
    for (end = body; end < bodies->table.count && bodies->behind.items[end];)
      bodies->behind.items[end++] = false;
    KERNEL_CALL(member_positions_update, bodies, bodies->carried.items + first[body],
                first[end] - first[body]);
  }
  bodies->any_behind = false;
}

void member_positions_update_exposed(Bodies *bodies) {
  KERNEL_CALL(member_positions_update, bodies, bodies->exposed.items, bodies->exposed.count);
}

// Returns where the member ends. On the fixed schedule it may sink a little into a wall, for one step; the
// body is then nudged out.
static Position meet_walls(World *world, Row row, Position before, Position wanted, MemberReport *report) {
  const Box *box = world->box;
  Vec from = box_point(box, before), to = vec_add(from, box_offset(box, before, wanted));
  Vec reached = walls_clamp(box, to, wanted.radius);
  if (world->model->walls.count > 0) reached = walls_stop(world->model, from, reached, wanted.radius).reached;
  Vec way_out = vec_sub(reached, to);
  if (vec_is_zero(way_out)) return wanted;
  if (world->agents.is_adaptive) body_columns(&world->agents)->yield_state[row] |= YIELD_TO_WALL;
  if (world->agents.is_adaptive || vec_length(way_out) > wanted.radius || !box_contains(box, to) ||
      !walls_allow(world->model, box_point(box, wanted))) {
    world->fate.items[row] |= FATE_LEAVES;
    return box_position(box, reached, wanted.radius);
  }
  for (int axis = 0; axis < 3; axis++) {
    report->lowest[axis] = (float)lesser_of(way_out.at[axis], report->lowest[axis]);
    report->highest[axis] = (float)greater_of(way_out.at[axis], report->highest[axis]);
  }
  return wanted;
}

void member_positions_past_walls(Bodies *bodies, Row body, MemberReport *report) {
  World *world = bodies->world;
  for (Row i = bodies->first_carried.items[body]; i < bodies->first_carried.items[body + 1]; i++) {
    Row row = bodies->carried.items[i];
    if (world->fate.items[row] & FATE_LEAVES) continue;
    Position *position = &world->agents.position[row], before = *position;
    KERNEL_CALL(member_positions_update, bodies, &row, 1);
    *position = meet_walls(world, row, before, *position, report);
  }
  bodies->behind.items[body] = false;
}

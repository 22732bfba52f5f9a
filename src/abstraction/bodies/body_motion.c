// Moves the free bodies by one step, and keeps them within walls.
#include "abstraction/bodies/body_motion.h"

#include "abstraction/bodies/body_forces.h"
#include "abstraction/bodies/member_positions.h"
#include "motion/integrator.h"
#include "world/walls.h"

// What any member has to tell its body.
enum { NEWS_NUDGE, NEWS_REACH, NEWS_CHANGE, NEWS_NEAR_WALLS, NEWS_KINDS };

static bool has_walls(const Model *model) {
  bool walled = model->walls.count > 0;
  for (int axis = 0; axis < model->box.dimensions; axis++) walled |= !model->box.periodic[axis];
  return walled;
}

static void take_step(Bodies *bodies, const BodyBlock *block, size_t i, Position centre) {
  Row row = block->rows[i];
  Body *body = &bodies->body[row];
  bodies->centre[row] = centre;
  body->turn = (Quaternion){block->turn[0][i], vec(block->turn[1][i], block->turn[2][i], block->turn[3][i])};
  body->velocity = vec(block->velocity[0][i], block->velocity[1][i], block->velocity[2][i]);
  body->nudge = vec(0, 0, 0);
  for (int axis = 0; axis < 3 && bodies->world->model->physics.inertial; axis++)
    body->angular_momentum.at[axis] = block->angular_momentum[axis][i];
  for (int which = 0; which < POSE_VECTORS; which++)
    bodies->poses.items[row].at[which] =
        (Triple){block->pose[which][0][i], block->pose[which][1][i], block->pose[which][2][i], 0};
  bodies->behind.items[row] = true;
  if (!bodies->history) return;
  for (int axis = 0; axis < 3; axis++)
    bodies->history[row].pace[axis] = (float)(block->force[axis][i] / body->weight);
  bodies->history[row].has_pace = true;
}

static void move_block(Bodies *bodies, BodyBlock *block, double news[NEWS_KINDS], Error *error) {
  World *world = bodies->world;
  double longest_stride = integrator_longest_stride(world);
  bool walled = has_walls(world->model);
  KERNEL_CALL(body_step, bodies, block);
  for (size_t i = 0; i < block->count; i++) {
    Row row = block->rows[i];

    if (!(block->stride[i] <= longest_stride)) {
      integrator_blow_up(world, block->stride[i], error);
      continue;
    }
    Position centre = {{block->centre[0][i], block->centre[1][i], block->centre[2][i]},
                       bodies->centre[row].radius};
    double swept = block->swept[i];
    bool nears_wall =
        walled && !walls_are_clear(world->model, box_point(world->box, centre),
                                   (centre.radius + world->largest_radius + swept) * TOUCHING_MARGIN);
    if (nears_wall) member_positions_catch_up(bodies, row);
    take_step(bodies, block, i, centre);
    body_forces_coast(bodies, row, swept);
    if (nears_wall) {
      MemberReport *report = &bodies->member_reports.items[row];
      member_positions_past_walls(bodies, row, report);
      news[NEWS_NEAR_WALLS] += row < bodies->table.owned ? (double)bodies->body[row].size : 0;
      for (int axis = 0; axis < 3; axis++) news[NEWS_NUDGE] += report->lowest[axis] != report->highest[axis];
    }
    // The bound is loose for a thin body that spins about its length, so it must not end a list by itself.
    bool in_doubt = 2 * block->carried[i] > world->skin && 2 * world->carried <= world->skin;
    world->carried =
        greater_of(in_doubt ? member_positions_drift(bodies, row) : block->carried[i], world->carried);
  }
  block->count = 0;
}

// A body's step reads too many arrays for the processor to follow by itself.
static inline void look_ahead(const Bodies *bodies, Row row) {
  enum { LINE = 64 };
  if (row >= bodies->table.count) return;
  for (size_t byte = 0; byte < sizeof(Body); byte += LINE)
    __builtin_prefetch((const char *)&bodies->body[row] + byte);
  __builtin_prefetch(&bodies->body_forces.items[row]);
  __builtin_prefetch(&bodies->drift_anchors.items[row]);
  __builtin_prefetch(&bodies->centre[row]);
  __builtin_prefetch(&bodies->poses.items[row], 1);
  if (bodies->history) __builtin_prefetch(&bodies->history[row]);
}

static void move_bodies(Bodies *bodies, const Forces *forces, double news[NEWS_KINDS], Error *error) {
  BodyBlock block;
  block.count = 0;
  bodies->world->carried = 0;
  body_forces_gather(bodies, forces);
  for (Row row = 0; row < bodies->table.count; row++) {
    look_ahead(bodies, row + BODY_BLOCK / 2);
    if (body_moves(&bodies->body[row]) && !body_forces_take(bodies, row, &block))
      integrator_blow_up(bodies->world, INFINITY, error);
    if (block.count == BODY_BLOCK) move_block(bodies, &block, news, error);
  }
  if (block.count > 0) move_block(bodies, &block, news, error);
  bodies->any_behind = true;
  member_positions_update_exposed(bodies);
}

// A body's sphere must take in the members that are out on validation too.
static void follow_those_out(Bodies *bodies, double news[NEWS_KINDS]) {
  const World *world = bodies->world;
  for (size_t i = 0; i < bodies->out.count; i++) {
    BodyMember member = bodies->out.items[i];
    Position centre = bodies->centre[member.body];
    float distance = (float)vec_length(box_offset(world->box, centre, world->agents.position[member.row]));
    if (distance <= centre.radius) continue;
    float *reach = &bodies->member_reports.items[member.body].reach;
    *reach = fmaxf(distance, *reach);
    news[NEWS_REACH]++;
  }
}

static void hear_fates(Bodies *bodies, double news[NEWS_KINDS]) {
  const World *world = bodies->world;
  for (Row row = 0; (row = world_next_fated_member(world, row)) != ROW_NONE; row++) {
    Row body = bodies_row_of(bodies, row);
    if (world->fate.items[row] == FATE_REWEIGHED && bodies->body[body].status.pinned) continue;
    bodies->member_reports.items[body].changed = true;
    news[NEWS_CHANGE]++;
  }
}

static void merge_member_reports(void *into, const void *other) {
  MemberReport *a = into;
  const MemberReport *b = other;
  for (int axis = 0; axis < 3; axis++) {
    a->lowest[axis] = (float)lesser_of(b->lowest[axis], a->lowest[axis]);
    a->highest[axis] = (float)greater_of(b->highest[axis], a->highest[axis]);
  }
  a->reach = (float)greater_of(b->reach, a->reach);
  a->changed |= b->changed;
}

static void share_member_reports(Bodies *bodies, bool *changed) {
  bodies_combine(bodies, bodies->member_reports.items, sizeof(MemberReport), merge_member_reports);
  for (Row row = 0; row < bodies->table.count; row++) {
    MemberReport *report = &bodies->member_reports.items[row];
    for (int axis = 0; axis < 3; axis++) {
      float nudge = report->lowest[axis] + report->highest[axis];
      if (nudge != 0) bodies->body[row].nudge.at[axis] = nudge;
    }
    bodies->centre[row].radius = fmaxf(report->reach, bodies->centre[row].radius);
    changed[row] = report->changed;
    *report = (MemberReport){0};
  }
}

uint64_t body_motion_carry(Bodies *bodies, const Forces *forces, Error *error) {
  double news[NEWS_KINDS] = {0};
  if (bodies->any_moves) move_bodies(bodies, forces, news, error);
  return (uint64_t)news[NEWS_NEAR_WALLS];
}

bool body_motion_advance(Bodies *bodies, const Forces *forces, bool *changed, Error *error) {
  double news[NEWS_KINDS] = {0};
  if (bodies->any_moves) move_bodies(bodies, forces, news, error);
  const ActiveSet *active = &bodies->world->active;
  for (size_t i = 0; i < active->engaged.count; i++)
    bodies->world->agents.engagement[active->engaged.items[i]] = 0;
  follow_those_out(bodies, news);
  hear_fates(bodies, news);
  comm_max(bodies->world->comm, news, NEWS_KINDS);
  if (news[NEWS_NUDGE] + news[NEWS_REACH] + news[NEWS_CHANGE] > 0) share_member_reports(bodies, changed);
  bodies->reshaped |= news[NEWS_REACH] > 0;
  return news[NEWS_CHANGE] > 0;
}

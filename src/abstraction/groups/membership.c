// At the end of a step, drops the members that no longer follow their group.
#include "abstraction/groups/membership.h"

#include "abstraction/groups/pooling.h"
#include "features/crowds/columns.h"
#include "features/minds/settings.h"

// Those who walk as one close up to a disc with this much room each, in m², at up to this many metres a
// second.
static const double room_each = 1, closing_speed = 0.6;

static bool must_leave(const World *world, Row row) {
  const MindSettings *minds = mind_settings(world->model);
  const Agents *agents = &world->agents;
  return world->fate.items[row] & FATE_REMOVED ||
         (minds->queuers && ((const double *)agents->variable[minds->queue_fields + QUEUE_OBJECT])[row] != 0);
}

static uint8_t *walk_truths(const World *world, int field) {
  return world->agents.variable[crowd_settings(world->model)->walk_fields + field];
}

static double walk_number(const World *world, int field, Row row) {
  return ((const double *)world->agents.variable[crowd_settings(world->model)->walk_fields + field])[row];
}

Intent membership_intent(const World *world, Row row) {
  const Model *model = world->model;
  Intent intent = {.goal = walk_number(world, WALK_GOAL, row)};
  if (mind_settings(model)->task_field != NO_INDEX)
    intent.task = ((const double *)world->agents.variable[mind_settings(model)->task_field])[row];
  if (intent.goal == GOAL_POINT)
    intent.point =
        vec2_of(((const Vec *)world->agents.variable[crowd_settings(model)->walk_fields + WALK_POINT])[row]);
  return intent;
}

// On the adaptive schedule a follower has its own plans, and walks with its leader only while they agree.
static bool goes_another_way(const World *world, Row row, const Lead *lead) {
  if (!sharing_settings(world->model)->adaptive) return false;
  Intent own = membership_intent(world, row);
  return own.task != lead->intent.task || own.goal != lead->intent.goal ||
         own.point.x != lead->intent.point.x || own.point.y != lead->intent.point.y;
}

static void hear_leaders(World *world) {
  Groups *groups = groups_of(world);
  const Agents *agents = &world->agents;
  for (Row group = 0; group < groups->table.owned; group++) {
    Row row = groups->leader_rows.items[group];
    if (row == ROW_NONE) continue;
    groups->position[group] = agents->position[row];
    if (must_leave(world, row)) groups->leader[group] = 0;
    if (!walker_columns(agents)->course || sharing_settings(world->model)->steering_level == NEVER_SHARED)
      continue;
    const Course *course = &walker_columns(agents)->course[row];
    groups->lead[group] = (Lead){.velocity = {agents->motion[row].at[0], agents->motion[row].at[1]},
                                 .left = walker_columns(agents)->desired_velocity[row].left,
                                 .goal = course->goal,
                                 .target = course->target,
                                 .intent = membership_intent(world, row),
                                 .on_way = course->state == COURSE_ON_WAY,
                                 .arrived = walk_truths(world, WALK_ARRIVED)[row],
                                 .blocked = walk_truths(world, WALK_BLOCKED)[row]};
  }
  halo_refresh(&groups->halo, &groups->table, world->comm);
}

// Where any part of the destination will do, the group has chosen for its members.
static void follow_course(World *world, Row row, const Lead *lead) {
  Course *course = &walker_columns(&world->agents)->course[row];
  if (course->target == lead->target || !lead->on_way || course->state != COURSE_ON_WAY ||
      course->goal != lead->goal ||
      crowd_settings(world->model)->goals.items[course->goal - 1].choice != CHOOSE_ANY)
    return;
  course->target = lead->target;
  course->state = COURSE_REDIRECTED;
}

static void keep_pace(World *world, Row row, Row group, Vec to_leader) {
  Agents *agents = &world->agents;
  const Lead *lead = &groups_of(world)->lead[group];
  Vec2 velocity = {lead->velocity[0], lead->velocity[1]}, way = vec2_of(to_leader);
  double near_squared = room_each * groups_of(world)->size[group] / M_PI, squared = vec2_dot(way, way);
  if (squared > near_squared) {
    double closing = closing_speed * (1 - near_squared / squared) / sqrt(squared);
    velocity = (Vec2){velocity.x + closing * way.x, velocity.y + closing * way.y};
  }
  double pace = vec2_length(velocity);
  DesiredVelocity desired_velocity = {.left = INFINITY};
  if (pace > 0) {
    Vec2 unit = {velocity.x / pace, velocity.y / pace};
    desired_velocity = (DesiredVelocity){
        {(float)unit.x, (float)unit.y}, lead->left, (float)lesser_of(pace, MAX_WALKING_SPEED)};
    ((Vec *)agents->variable[world->model->heading])[row] = vec(unit.x, unit.y, 0);
  }
  walker_columns(agents)->desired_velocity[row] = desired_velocity;
  Course *course = &walker_columns(agents)->course[row];
  course->goal = lead->goal;
  course->target = lead->target;
  course->state = COURSE_REDIRECTED;
  if (sharing_settings(world->model)->adaptive) course->trip = (uint32_t)walk_number(world, WALK_TRIP, row);
  walk_truths(world, WALK_ARRIVED)[row] = lead->arrived;
  walk_truths(world, WALK_BLOCKED)[row] = lead->blocked;
}

MembershipCounts membership_update(World *world) {
  const SharingSettings *settings = sharing_settings(world->model);
  const Groups *groups = groups_of(world);
  Agents *agents = &world->agents;
  double reach_squared = groups->reach * groups->reach;
  const bool disturbed = world->disturbed;
  const Box box = *world->box;
  MembershipCounts counts = {0};
  hear_leaders(world);
  for (Row row = 0; row < agents->table.owned; row++) {
    unsigned role = agents->role[row];
    if (!role) continue;
    Row group = group_columns(agents)->slot[row];
    Vec to_leader = box_offset(&box, agents->position[row], groups->position[group]);
    bool is_carried = role >= walker_columns(agents)->carried_role &&
                      types_hold(crowd_settings(world->model)->walkers, agents->type[row]);
    // The new half of a divided member is a copy of it.
    if (!groups->leader[group] || vec_dot(to_leader, to_leader) > reach_squared || must_leave(world, row) ||
        (disturbed && agents->table.id[row] & NEWBORN) ||
        (is_carried && goes_another_way(world, row, &groups->lead[group]))) {
      pooling_release(groups, agents, row);
      counts.left++;
    } else if (is_carried) {
      keep_pace(world, row, group, to_leader);
      counts.carried++;
    } else if (!settings->adaptive && role >= (ROLE_FOLLOWS | settings->steering_level)) {
      follow_course(world, row, &groups->lead[group]);
    }
  }
  return counts;
}

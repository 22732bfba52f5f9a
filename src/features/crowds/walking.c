// Moves walkers by the collision-free speed model.
#include "features/crowds/walking.h"

#include "base/random.h"

#include <string.h>

enum { BATCH = 256 };

// A walker who is held up sways, in a new direction this often, which breaks the arches that block a door.
static const double sway_seconds = 0.5;
// One who stands gives way to a push beyond the first of these, at no more than the second share of its
// speed.
static const double steadfastness = 0.3, yielding = 0.5;

// After so many seconds stalled, a walker turns its shoulders more and more, or opposing crowds would lock.
static const float patience = 3, squeeze_rate = 0.1F, most_squeeze = 0.9F;

static void feel_walls(const World *world, int floor, Vec2 at, Walker *walker) {
  const CrowdSettings *crowd = crowd_settings(world->model);
  const Outline *outline = &world->model->building.floors.items[floor].outline;
  double radius = world->agents.position[walker->row].radius;
  for (EdgeRun run = outline_near(outline, at); run.next < run.end; run.next++) {
    const Edge2 *edge = &outline->edges.items[*run.next];
    if (!edge_faces(edge, at) || !edge_bars(edge, scene_solids(&world->scene))) continue;
    Vec2 away = vec2_sub(at, edge_nearest(edge, at)), from = vec2_sub(edge->from, at),
         to = vec2_sub(edge->to, at);
    if (vec2_dot(away, away) >= BUILDING_MARGIN * BUILDING_MARGIN) continue;
    if (walker->screen_count < MAX_SCREENS)
      walker->screens[walker->screen_count++] =
          (Screen){{(float)from.x, (float)from.y}, {(float)to.x, (float)to.y}};
    double distance = vec2_length(away), depth = (radius - distance) / crowd->gait.wall_range;
    if (depth < -8 || distance == 0) continue;
    double push = crowd->gait.wall_repulsion * maths_exp(lesser_of(depth, 0)) / distance;
    walker->urge[0] += (float)(push * away.x);
    walker->urge[1] += (float)(push * away.y);
  }
}

static void sway(const World *world, double free_speed, Walker *walker) {
  const Model *model = world->model;
  const Agents *agents = &world->agents;
  double held_up = 1 - 2 * vec2_length(vec2_of(motion_vector(agents->motion[walker->row]))) / free_speed;
  if (!(held_up > 0)) return;
  uint64_t id = agents->table.id[walker->row],
           steps = (uint64_t)ceil(lesser_of(sway_seconds / model->dt, MAX_STEPS));
  RandomBits bits =
      random_bits(random_key(model->seed, 0, PURPOSE_SWAY), id, (world->step + map_hash(id) % steps) / steps);
  for (int axis = 0; axis < 2; axis++)
    walker->urge[axis] += (float)(crowd_settings(model)->gait.noise * held_up * random_kick(bits.v[axis]));
}

static double stairs_share(const Model *model, int floor, Vec2 at, WalkerStep walker_step) {
  const Stairs *stairs = building_stairs_at(&model->building, floor, at);
  if (!stairs) return 1;
  bool climbs = vec2_dot(vec2_of(vec_sub(stairs->high, stairs->low)),
                         (Vec2){walker_step.direction[0], walker_step.direction[1]}) > 0;
  return climbs ? crowd_settings(model)->gait.upstairs : crowd_settings(model)->gait.downstairs;
}

static void walk(const World *world, Row row, const Row *others, size_t count, Vec4f *shift) {
  const CrowdSettings *crowd = crowd_settings(world->model);
  const Agents *agents = &world->agents;
  double free_speed = ((const double *)agents->variable[crowd->walk_fields + WALK_SPEED])[row],
         time_gap = ((const double *)agents->variable[crowd->walk_fields + WALK_TIME_GAP])[row];
  Vec point = box_point(world->box, agents->position[row]);
  int floor = building_floor_at(&world->model->building, point.z);
  double eagerness = vec2_length((Vec2){walker_columns(agents)->desired_velocity[row].at[0],
                                        walker_columns(agents)->desired_velocity[row].at[1]});
  Walker walker = {.row = row,
                   .squeeze = fminf((walker_columns(agents)->course[row].stalled - patience) * squeeze_rate,
                                    most_squeeze)};
  feel_walls(world, floor, vec2_of(point), &walker);
  if (eagerness > 0)
    sway(world, free_speed * eagerness, &walker);
  else
    walker.urge[0] = walker.urge[1] = 0;
  WalkerStep walker_step = KERNEL_CALL(walking_choose_step, agents, &crowd->gait, &walker, others, count);
  if (eagerness == 0) eagerness = lesser_of(walker_step.pressure - steadfastness, yielding);
  free_speed = lesser_of(free_speed, MAX_WALKING_SPEED) * eagerness *
               stairs_share(world->model, floor, vec2_of(point), walker_step);
  // With a time gap under two steps, two walkers could each take the whole gap between them.
  double speed = lesser_of(free_speed, walker_step.gap / greater_of(time_gap, 2 * world->model->dt));
  for (int axis = 0; speed > 0 && axis < 2; axis++)
    shift->at[axis] += (float)(speed * world->model->dt) * walker_step.direction[axis];
}

static void keep_pace(const World *world, Row row, Vec4f *shift) {
  DesiredVelocity desired_velocity = walker_columns(&world->agents)->desired_velocity[row];
  for (int axis = 0; axis < 2; axis++)
    shift->at[axis] += desired_velocity.pace * (float)world->model->dt * desired_velocity.at[axis];
}

// To a group that walks as one, any such group is as wide as its leader. Returns how many others are left.
static size_t drop_carried(const Agents *agents, Row row, Row *others, size_t count) {
  if (!agents->role || (agents->role[row] | ROLE_FOLLOWS) < walker_columns(agents)->carried_role)
    return count;
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    others[kept] = others[i];
    kept += !agents_carried(agents, others[kept]);
  }
  return kept;
}

void walking_step(const World *world, Neighbours *neighbours, Forces *forces) {
  const CrowdSettings *crowd = crowd_settings(world->model);
  const Agents *agents = &world->agents;
  RowList found = {0};
  for (Row next = 0; next < agents->table.owned;) {
    Row rows[BATCH + MAX_LANES] = {0};
    size_t count = 0, ends[BATCH];
    for (; count < BATCH && next < agents->table.owned; next++) {
      if (!types_hold(crowd->walkers, agents->type[next])) continue;
      if (agents_carried(agents, next))
        keep_pace(world, next, &forces->shift.items[next]);
      else
        rows[count++] = next;
    }
    if (count == 0) break;
    found.count = 0;
    neighbours_find(neighbours, crowd->walk_search, rows, count, &found, ends);
    LIST_RESERVE(found, found.count + MAX_LANES);
    memset(found.items + found.count, 0, MAX_LANES * sizeof(Row));
    for (size_t i = 0, first = 0; i < count; first = ends[i++])
      walk(world, rows[i], found.items + first,
           drop_carried(agents, rows[i], found.items + first, ends[i] - first),
           &forces->shift.items[rows[i]]);
  }
  free(found.items);
}

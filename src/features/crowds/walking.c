// Moves walkers by the collision-free speed model.
#include "features/crowds/walking.h"

#include "base/random.h"

#include <string.h>

// A walker who is held up sways, in a new direction this often, which breaks the arches that block a door.
static const double sway_seconds = 0.5;
// One who stands gives way to a push beyond the first of these, at no more than the second share of its
// speed.
static const double steadfastness = 0.3, yielding = 0.5;

// After so many seconds stalled, a walker turns its shoulders more and more, or opposing crowds would lock.
static const float patience = 3, squeeze_rate = 0.1F, most_squeeze = 0.9F;

// What stays the same between a walker's look at the walls and its step.
typedef struct {
  int floor;
  Vec2 at;
  double free_speed, eagerness;
} Stance;

// A walker of the batch, and an edge that may be near it.
typedef struct {
  const Edge2 *edge;
  size_t walker;
} WallPair;

typedef struct {
  Walkers walkers;
  Stance stances[WALKER_BATCH];
  RowList others;
  LIST(WallPair) walls;
} WalkerBatch;

static const Outline *outline_under(const World *world, const Stance *stance) {
  return &world->model->building.floors.items[stance->floor].outline;
}

// A large plan is not in the cache. In passes of their own, which have few branches, the loads overlap.
static void find_walls(const World *world, WalkerBatch *batch) {
  EdgeRun runs[WALKER_BATCH];
  size_t walkers[WALKER_BATCH], count = 0, total = 0, kept = 0;
  for (size_t i = 0; i < batch->walkers.count; i++) {
    EdgeRun run = runs[count] =
        outline_near(outline_under(world, &batch->stances[i]), batch->stances[i].at, INFINITY);
    __builtin_prefetch(run.next);
    walkers[count] = i;
    count += run.next < run.end;
    total += (size_t)(run.end - run.next);
  }
  LIST_RESERVE(batch->walls, total);
  WallPair *pairs = batch->walls.items, *next = pairs;
  for (size_t i = 0; i < count; i++) {
    const Edge2 *edges = outline_under(world, &batch->stances[walkers[i]])->edges.items;
    for (EdgeRun run = runs[i]; run.next < run.end; run.next++)
      *next++ = (WallPair){&edges[*run.next], walkers[i]};
  }
  for (size_t i = 0; i < total; i++) {
    WallPair pair = pairs[kept] = pairs[i];
    Vec2 at = batch->stances[pair.walker].at;
    bool faces = edge_faces(pair.edge, at);
    kept += faces & (edge_box_gap(pair.edge, at) < BUILDING_MARGIN);
  }
  batch->walls.count = kept;
}

static void feel_wall(const World *world, const Edge2 *edge, const Stance *stance, Walkers *walkers,
                      size_t index) {
  const Gait *gait = &crowd_settings(world->model)->gait;
  Vec2 at = stance->at, away = vec2_sub(at, edge_nearest(edge, at));
  if (vec2_dot(away, away) >= BUILDING_MARGIN * BUILDING_MARGIN ||
      !edge_bars(edge, scene_solids(&world->scene)))
    return;
  if (walkers->screen_count[index] < MAX_SCREENS) {
    Screens *screen = &walkers->screens[walkers->screen_count[index]++];
    screen->from[0][index] = (float)(edge->from.x - at.x);
    screen->from[1][index] = (float)(edge->from.y - at.y);
    screen->to[0][index] = (float)(edge->to.x - at.x);
    screen->to[1][index] = (float)(edge->to.y - at.y);
  }
  double distance = vec2_length(away),
         depth = (world->agents.position[walkers->rows[index]].radius - distance) / gait->wall_range;
  if (depth < -8 || distance == 0 || !(stance->eagerness > 0)) return;
  double push = gait->wall_repulsion * maths_exp(lesser_of(depth, 0)) / distance;
  walkers->urge[0][index] += (float)(push * away.x);
  walkers->urge[1][index] += (float)(push * away.y);
}

static void sway(const World *world, double wanted_speed, Walkers *walkers, size_t index) {
  const Model *model = world->model;
  const Agents *agents = &world->agents;
  Row row = walkers->rows[index];
  double held_up = 1 - 2 * vec2_length(vec2_of(motion_vector(agents->motion[row]))) / wanted_speed;
  if (!(held_up > 0)) return;
  uint64_t id = agents->table.id[row], steps = (uint64_t)ceil(lesser_of(sway_seconds / model->dt, MAX_STEPS));
  RandomBits bits =
      random_bits(random_key(model->seed, 0, PURPOSE_SWAY), id, (world->step + map_hash(id) % steps) / steps);
  for (int axis = 0; axis < 2; axis++)
    walkers->urge[axis][index] +=
        (float)(crowd_settings(model)->gait.noise * held_up * random_kick(bits.v[axis]));
}

static double walk_value(const World *world, int field, Row row) {
  return ((const double *)world->agents.variable[crowd_settings(world->model)->walk_fields + field])[row];
}

static Stance prepare(const World *world, Walkers *walkers, size_t index) {
  const WalkerColumns *columns = walker_columns(&world->agents);
  Row row = walkers->rows[index];
  Vec point = box_point(world->box, world->agents.position[row]);
  const float *wish = columns->desired_velocity[row].at;
  Stance stance = {building_floor_at(&world->model->building, point.z), vec2_of(point),
                   walk_value(world, WALK_SPEED, row), vec2_length((Vec2){wish[0], wish[1]})};
  float squeeze = (columns->course[row].stalled - patience) * squeeze_rate;
  walkers->squeeze[index] = (float)lesser_of(greater_of(squeeze, 0), most_squeeze);
  walkers->urge[0][index] = walkers->urge[1][index] = 0;
  return stance;
}

static double stairs_share(const Model *model, const Stance *stance, Vec2 direction) {
  const Stairs *stairs = model->building.stairs.count > 0
                             ? building_stairs_at(&model->building, stance->floor, stance->at)
                             : NULL;
  if (!stairs) return 1;
  bool climbs = vec2_dot(vec2_of(vec_sub(stairs->high, stairs->low)), direction) > 0;
  return climbs ? crowd_settings(model)->gait.upstairs : crowd_settings(model)->gait.downstairs;
}

static void take_step(const World *world, const Stance *stance, const Walkers *walkers, size_t index,
                      Vec4f *shift) {
  double dt = world->model->dt,
         eagerness = stance->eagerness != 0 ? stance->eagerness
                                            : lesser_of(walkers->pressure[index] - steadfastness, yielding),
         free_speed = lesser_of(stance->free_speed, MAX_WALKING_SPEED) * eagerness *
                      stairs_share(world->model, stance,
                                   (Vec2){walkers->direction[0][index], walkers->direction[1][index]});
  // With a time gap under two steps, two walkers could each take the whole gap between them.
  double speed =
      lesser_of(free_speed, walkers->gap[index] /
                                greater_of(walk_value(world, WALK_TIME_GAP, walkers->rows[index]), 2 * dt));
  // Or it would step to and fro across a narrow target.
  speed = lesser_of(speed, walker_columns(&world->agents)->desired_velocity[walkers->rows[index]].left / dt);
  for (int axis = 0; speed > 0 && axis < 2; axis++)
    shift->at[axis] += (float)(speed * dt) * walkers->direction[axis][index];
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

static void walk(const World *world, Neighbours *neighbours, WalkerBatch *batch, Forces *forces) {
  const CrowdSettings *crowd = crowd_settings(world->model);
  Walkers *walkers = &batch->walkers;
  Stance *stances = batch->stances;
  size_t ends[WALKER_BATCH];
  memset(walkers->rows + walkers->count, 0, MAX_LANES * sizeof(Row));
  memset(walkers->other_count, 0, sizeof walkers->other_count);
  memset(walkers->screen_count, 0, sizeof walkers->screen_count);
  batch->others.count = 0;
  neighbours_find(neighbours, crowd->walk_search, walkers->rows, walkers->count, &batch->others, ends);
  for (size_t i = 0, first = 0; i < walkers->count; first = ends[i++]) {
    walkers->first_other[i] = (uint32_t)first;
    walkers->other_count[i] = (uint32_t)drop_carried(&world->agents, walkers->rows[i],
                                                     batch->others.items + first, ends[i] - first);
    stances[i] = prepare(world, walkers, i);
  }
  find_walls(world, batch);
  for (const WallPair *pair = batch->walls.items; pair < batch->walls.items + batch->walls.count; pair++)
    feel_wall(world, pair->edge, &stances[pair->walker], walkers, pair->walker);
  for (size_t i = 0; i < walkers->count; i++)
    if (stances[i].eagerness > 0) sway(world, stances[i].free_speed * stances[i].eagerness, walkers, i);
  KERNEL_CALL(walking_choose_steps, &world->agents, &crowd->gait, walkers, batch->others.items);
  for (size_t i = 0; i < walkers->count; i++)
    take_step(world, &stances[i], walkers, i, &forces->shift.items[walkers->rows[i]]);
}

void walking_step(const World *world, Neighbours *neighbours, Forces *forces) {
  const CrowdSettings *crowd = crowd_settings(world->model);
  const Agents *agents = &world->agents;
  WalkerBatch *batch = NEW(WalkerBatch, 1);
  Walkers *walkers = &batch->walkers;
  LIST_RESERVE(batch->others, 1);
  LIST_RESERVE(batch->walls, 1);
  for (Row next = 0; next < agents->table.owned;) {
    for (walkers->count = 0; walkers->count < WALKER_BATCH && next < agents->table.owned; next++) {
      if (!types_hold(crowd->walkers, agents->type[next])) continue;
      if (agents_carried(agents, next))
        keep_pace(world, next, &forces->shift.items[next]);
      else
        walkers->rows[walkers->count++] = next;
    }
    if (walkers->count > 0) walk(world, neighbours, batch, forces);
  }
  free(batch->others.items);
  free(batch->walls.items);
  free(batch);
}

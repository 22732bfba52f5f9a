// Works out each walker's desired velocity from its goal.
#include "features/crowds/navigation.h"

#include "features/crowds/columns.h"
#include "features/crowds/delays.h"
#include "world/walls.h"

enum { MAX_SPOT_TRIES = 4 };

// In seconds: how often a walker looks at its way, scans all of its leg, weighs the queues, tries again when
// blocked, and seeks a better way. Only a share of walkers weigh the queues at once, or all would change
// exits together.
static const double look_every = 0.2, scan_every = 1, survey_every = 1, retry_every = 1, rethink_every = 10,
                    weighing_share = 0.2;
// Another target must take less than this share of the time, less these seconds.
static const double better_share = 0.85, better_by = 1;
// In metres. A point is reached within the first, and a walker slows from the second.
static const double point_reach = 0.25, slowing = 0.4, farthest_spot = 10;

// A walker is stalled below this share of its speed, and counts no more seconds of it than these.
static const float least_progress = 0.2F, longest_stall = 20;

typedef struct {
  World *world;
  const CrowdSettings *crowd;
  PathCache *path_cache;
  const Delays *delays; // NULL between surveys
  RandomKey key;
  uint32_t look, scan, retry, rethink; // in steps
  bool glances; // no way can close, so between scans a walker looks only a little ahead
} Navigation;

typedef struct {
  Row row;
  Course *course;
  int floor;
  Vec2 at;
  uint64_t id, clock; // its own count of steps, so that walkers do not all look at once
} WalkerView;

static void *field_of(const Navigation *navigation, int field) {
  return navigation->world->agents.variable[navigation->crowd->walk_fields + field];
}

static uint32_t steps_in(const World *world, double seconds) {
  return (uint32_t)greater_of(1, lesser_of(round(seconds / world->model->dt), MAX_STEPS));
}

static Leg leg_of(const Course *course) {
  return (Leg){(int)course->waypoint - 1, course->aim, course->beyond};
}

static void take_leg(Course *course, uint32_t target, Leg leg) {
  bool has_way = leg.waypoint != LEG_NONE;
  course->state = has_way ? COURSE_ON_WAY : COURSE_BLOCKED;
  course->target = target;
  course->waypoint = has_way ? (uint32_t)(leg.waypoint + 1) : 0;
  course->aim = leg.aim;
  course->beyond = leg.beyond;
}

static Leg first_leg(const Navigation *navigation, const WalkerView *walker, uint32_t target) {
  return ways_begin(path_cache_ways(navigation->path_cache, target), walker->floor, walker->at, INFINITY);
}

// In metres, with time lost in queues counted as the way that could have been walked in it.
static double cost_of(const Navigation *navigation, const WalkerView *walker, uint32_t target, double length,
                      bool weighs) {
  if (!weighs || isinf(length)) return length;
  return length + delays_ahead(&navigation->delays[target], length) *
                      ((const double *)field_of(navigation, WALK_SPEED))[walker->row];
}

static double least_length(const Navigation *navigation, const WalkerView *walker, uint32_t target) {
  return sqrt(bounds_gap_squared(&navigation->crowd->targets.items[target].outline.bounds,
                                 vec(walker->at.x, walker->at.y, 0)));
}

// Takes the cheapest target, if any costs less than `limit`. The one that looks nearest is tried first, since
// a search is dear and a short way rules most others out.
static void choose_cheapest(const Navigation *navigation, const WalkerView *walker, const Goal *goal,
                            double limit, bool weighs) {
  uint32_t likeliest = 0;
  for (uint32_t i = 1; i < goal->target_count; i++)
    if (least_length(navigation, walker, goal->first_target + i) <
        least_length(navigation, walker, goal->first_target + likeliest))
      likeliest = i;
  for (uint32_t i = 0; i < goal->target_count; i++) {
    uint32_t target = goal->first_target + (likeliest + i) % goal->target_count;
    if (!(cost_of(navigation, walker, target, least_length(navigation, walker, target), weighs) < limit))
      continue;
    Leg leg = ways_begin(path_cache_ways(navigation->path_cache, target), walker->floor, walker->at, limit);
    double cost = cost_of(navigation, walker, target, leg_length(leg, walker->at), weighs);
    if (!(cost < limit)) continue;
    limit = cost;
    take_leg(walker->course, target, leg);
  }
}

static void choose_afresh(const Navigation *navigation, const WalkerView *walker, const Goal *goal) {
  Course *course = walker->course;
  take_leg(course, goal->first_target, (Leg){.waypoint = LEG_NONE});
  if (goal->choice != CHOOSE_ANY) {
    choose_cheapest(navigation, walker, goal, INFINITY, false);
    return;
  }
  const Agents *agents = &navigation->world->agents;
  bool as_group =
      agents->role && agents->role[walker->row] % ROLE_FOLLOWS >= walker_columns(agents)->steering_level;
  uint32_t drawn = random_bits(navigation->key, as_group ? agents->parent[walker->row] : walker->id, 0).v[0] %
                   goal->target_count;
  for (uint32_t i = 0; i < goal->target_count && course->state == COURSE_BLOCKED; i++) {
    uint32_t target = goal->first_target + (drawn + i) % goal->target_count;
    take_leg(course, target, first_leg(navigation, walker, target));
  }
}

static void seek_better(const Navigation *navigation, const WalkerView *walker, const Goal *goal,
                        bool weighs) {
  const Course *course = walker->course;
  double cost = cost_of(navigation, walker, course->target, leg_length(leg_of(course), walker->at), weighs);
  choose_cheapest(navigation, walker, goal, better_share * cost - better_by, weighs);
}

static void follow_way(const Navigation *navigation, const WalkerView *walker, const Goal *goal) {
  Course *course = walker->course;
  if (navigation->glances && walker->clock % navigation->scan != 0 &&
      passages_lead_on(&navigation->path_cache->passages, walker->floor, walker->at, course->aim))
    return;
  Ways *ways = path_cache_ways(navigation->path_cache, course->target);
  Leg leg = leg_of(course);
  bool has_changed = !ways_agree(ways, leg), rethinks = walker->clock % navigation->rethink == 0;
  take_leg(course, course->target,
           has_changed || rethinks ? first_leg(navigation, walker, course->target)
                                   : ways_continue(ways, walker->floor, walker->at, leg));
  if (course->state == COURSE_BLOCKED)
    choose_afresh(navigation, walker, goal);
  else if (goal->choice != CHOOSE_ANY && goal->target_count > 1 &&
           (has_changed || (rethinks && goal->choice == CHOOSE_NEAREST)))
    seek_better(navigation, walker, goal, false);
}

// Those who stopped at its edge would keep the rest out of a target.
static void pick_spot(const Navigation *navigation, const WalkerView *walker) {
  const Target *target = &navigation->crowd->targets.items[walker->course->target];
  const Outline *plan = &navigation->world->model->building.floors.items[target->floor].outline;
  Vec at = vec(walker->at.x, walker->at.y, 0);
  Bounds near = bounds_intersection(target->outline.bounds,
                                    bounds_widen((Bounds){at, at}, vec(farthest_spot, farthest_spot, 0)));
  Vec size = bounds_size(near);
  walker->course->state = COURSE_ARRIVED;
  for (uint64_t try = 1; try <= MAX_SPOT_TRIES; try++) {
    RandomBits bits = random_bits(navigation->key, walker->id, try);
    Vec2 spot = {near.low.x + size.x * random_fraction(bits.v[0]),
                 near.low.y + size.y * random_fraction(bits.v[1])};
    if (!outline_contains(&target->outline, spot) ||
        !outline_is_clear(plan, navigation->path_cache->passages.barriers, walker->at, spot, 0))
      continue;
    walker->course->state = COURSE_ARRIVING;
    walker->course->aim = spot;
    return;
  }
}

static bool is_held_up(const Navigation *navigation, const WalkerView *walker) {
  return vec_length(motion_vector(navigation->world->agents.motion[walker->row])) <
         0.2 * ((const double *)field_of(navigation, WALK_SPEED))[walker->row];
}

static bool is_at_target(const Navigation *navigation, const WalkerView *walker) {
  return target_is_reached(&navigation->crowd->targets.items[walker->course->target], walker->floor,
                           walker->at);
}

static void pursue(const Navigation *navigation, const WalkerView *walker, const Goal *goal, bool is_new) {
  Course *course = walker->course;
  bool is_near = vec2_distance(walker->at, course->aim) < slowing,
       retries = walker->clock % navigation->retry == 0;
  if (is_new || (course->state == COURSE_BLOCKED && retries))
    choose_afresh(navigation, walker, goal);
  else if (course->state == COURSE_REDIRECTED)
    take_leg(course, course->target, first_leg(navigation, walker, course->target));
  else if (course->state == COURSE_ON_WAY && (is_near || walker->clock % navigation->look == 0))
    follow_way(navigation, walker, goal);
  else if (course->state == COURSE_ARRIVING &&
           ((is_near && is_at_target(navigation, walker)) || (retries && is_held_up(navigation, walker))))
    course->state = COURSE_ARRIVED;
  if (course->state != COURSE_ON_WAY) return;
  if (navigation->delays && goal->choice == CHOOSE_QUICKEST && goal->target_count > 1 &&
      random_fraction(random_bits(navigation->key, walker->id, 0).v[1]) < weighing_share)
    seek_better(navigation, walker, goal, true);
  if (is_at_target(navigation, walker)) pick_spot(navigation, walker);
}

static void make_for_point(const Navigation *navigation, const WalkerView *walker) {
  const Building *building = &navigation->world->model->building;
  Vec point = ((const Vec *)field_of(navigation, WALK_POINT))[walker->row];
  Course *course = walker->course;
  course->aim = vec_is_finite(point) ? vec2_of(walls_clamp(navigation->world->box, point, 0)) : walker->at;
  course->state = vec2_distance(walker->at, course->aim) < point_reach ? COURSE_ARRIVED
                  : outline_is_clear(&building->floors.items[walker->floor].outline,
                                     scene_solids(&navigation->world->scene), walker->at, course->aim, 0)
                      ? COURSE_STRAIGHT
                      : COURSE_BLOCKED;
}

// One that has been squeezed into a crack has no way from there, and first comes out. One that cannot see its
// point goes on towards it, along the wall.
static Vec2 desired_velocity_of(const Navigation *navigation, const WalkerView *walker, double goal) {
  const Course *course = walker->course;
  Vec2 aim = course->aim;
  if (course->state == COURSE_NONE || course->state == COURSE_ARRIVED) return (Vec2){0};
  if (course->state == COURSE_BLOCKED && goal != GOAL_POINT &&
      !(outline_distance(&navigation->world->model->building.floors.items[walker->floor].room_outline,
                         walker->at, INFINITY, &aim) > 0.01))
    return (Vec2){0};
  Vec2 way = vec2_sub(aim, walker->at);
  double length = greater_of(vec2_length(way), goal == GOAL_POINT ? slowing : 1e-9);
  return (Vec2){way.x / length, way.y / length};
}

static void turn_head(const Navigation *navigation, Row row, Vec2 desired_velocity) {
  if (desired_velocity.x == 0 && desired_velocity.y == 0) return;
  desired_velocity = vec2_unit(desired_velocity);
  ((Vec *)navigation->world->agents.variable[navigation->world->model->heading])[row] =
      vec(desired_velocity.x, desired_velocity.y, 0);
}

// Before the wish is renewed.
static float time_stalled(const Navigation *navigation, Row row) {
  const Agents *agents = &navigation->world->agents;
  const DesiredVelocity *desired_velocity = &walker_columns(agents)->desired_velocity[row];
  const float *velocity = agents->motion[row].at;
  if (desired_velocity->pace <= 0) return 0;
  float progress = (velocity[0] * desired_velocity->at[0] + velocity[1] * desired_velocity->at[1]) /
                   desired_velocity->pace;
  return fmaxf(0, fminf(walker_columns(agents)->course[row].stalled +
                            (1 - progress / least_progress) * (float)navigation->world->model->dt,
                        longest_stall));
}

static void steer(const Navigation *navigation, Row row) {
  World *world = navigation->world;
  Agents *agents = &world->agents;
  Vec point = box_point(world->box, agents->position[row]);
  uint64_t id = agents->table.id[row];
  WalkerView walker = {row,
                       &walker_columns(agents)->course[row],
                       building_floor_at(&navigation->world->model->building, point.z),
                       vec2_of(point),
                       id,
                       (uint64_t)world->step + map_hash(id)};
  Course *course = walker.course;
  double goal = ((const double *)field_of(navigation, WALK_GOAL))[row];
  uint32_t trip = (uint32_t)((const double *)field_of(navigation, WALK_TRIP))[row];
  bool is_new = goal != course->goal || trip != course->trip;
  float stalled = time_stalled(navigation, row);
  if (is_new) *course = (Course){.goal = goal > 0 ? (uint32_t)goal : 0, .trip = trip};
  course->stalled = stalled;
  if (goal > 0) pursue(navigation, &walker, &navigation->crowd->goals.items[course->goal - 1], is_new);
  if (goal == GOAL_POINT) make_for_point(navigation, &walker);
  if (goal == GOAL_NONE) course->state = COURSE_NONE;
  ((uint8_t *)field_of(navigation, WALK_ARRIVED))[row] =
      course->state == COURSE_ARRIVING || course->state == COURSE_ARRIVED;
  ((uint8_t *)field_of(navigation, WALK_BLOCKED))[row] = course->state == COURSE_BLOCKED;
  Vec2 desired_velocity = desired_velocity_of(navigation, &walker, goal);
  bool stands = desired_velocity.x == 0 && desired_velocity.y == 0;
  double left = vec2_distance(walker.at, course->aim) + course->beyond,
         pace = ((const double *)field_of(navigation, WALK_SPEED))[row];
  walker_columns(agents)->desired_velocity[row] =
      stands ? (DesiredVelocity){.left = INFINITY}
             : (DesiredVelocity){{(float)desired_velocity.x, (float)desired_velocity.y},
                                 (float)left,
                                 (float)lesser_of(pace, MAX_WALKING_SPEED)};
  turn_head(navigation, row, desired_velocity);
}

static bool has_choices(const CrowdSettings *crowd) {
  bool has = false;
  for (size_t i = 0; i < crowd->goals.count; i++)
    has |= crowd->goals.items[i].choice == CHOOSE_QUICKEST && crowd->goals.items[i].target_count > 1;
  return has;
}

void navigation_steer(World *world, PathCache *path_cache) {
  const CrowdSettings *crowd = crowd_settings(world->model);
  if (crowd->goals.count > 0) path_cache_refresh(path_cache);
  Delays *delays =
      has_choices(crowd) && world->step % steps_in(world, survey_every) == 0 ? delays_survey(world) : NULL;
  uint32_t look = steps_in(world, look_every);
  const Navigation navigation = {world,
                                 crowd,
                                 path_cache,
                                 delays,
                                 random_key(world->model->seed, world->step, PURPOSE_WAY),
                                 look,
                                 look * (uint32_t)(scan_every / look_every),
                                 steps_in(world, retry_every),
                                 look * (uint32_t)(rethink_every / look_every),
                                 path_cache->is_lasting};
  for (Row row = 0; row < world->agents.table.owned; row++)
    if (types_hold(crowd->walkers, world->agents.type[row]) && !agents_carried(&world->agents, row))
      steer(&navigation, row);
  free(delays);
}

// Ways and lines of sight on random floor plans, against searches that try everything.
#include "geometry/ways.h"

#include "base/maths.h"
#include "base/random.h"

#include <check.h>
#include <string.h>

enum { PILLARS, STREETS, SLANTED_STREETS, RUBBLE, KINDS, MOST_OBSTACLES = 200 };

static const double clearance = 0.2;

static Building building;
static Waypoints waypoints;
static Target target;
static bool blocks[MOST_OBSTACLES];
static uint64_t draws;

static double uniform(double low, double high) {
  return low + (high - low) * random_fraction(random_bits((RandomKey){0}, draws++, 0).v[0]);
}

static Vec2 turned_by(Vec2 point, double angle) {
  return vec2_add_scaled(vec2_add_scaled((Vec2){0}, point, maths_cos(angle)), vec2_left(point),
                         maths_sin(angle));
}

// Plans are long and narrow, so that much is in sight from afar.
static Polygons *obstacle_shape(int kind, int index, double angle) {
  int column = index / 4;
  Vec2 at = {6 + 6.0 * column, 4 + 6.0 * (index % 4)};
  if (kind != RUBBLE) {
    double half = kind == PILLARS ? 0.3 : 2;
    return polygons_strip(turned_by((Vec2){at.x - half, at.y}, angle),
                          turned_by((Vec2){at.x + half, at.y}, angle), half);
  }
  at.x += uniform(-3, 3);
  at.y += uniform(-3, 3);
  if (index % 16 == 0) return polygons_disc(at, uniform(0.2, 1));
  Vec2 along = turned_by((Vec2){uniform(0.2, 3), 0}, uniform(0, 7));
  return polygons_strip(at, vec2_add_scaled(at, along, 1), uniform(0.05, 0.6));
}

// One obstacle in five can be taken away.
static void draw_plan(int seed) {
  int kind = seed % KINDS, count = kind == RUBBLE ? 100 : 140;
  double angle = kind == SLANTED_STREETS ? 0.3 + seed : 0;
  draws = (uint64_t)seed << 32;
  building = (Building){.clearance = clearance, .fixed = NEW(bool, (size_t)count)};
  Polygons *plan =
      polygons_strip(turned_by((Vec2){0, 13}, angle), turned_by((Vec2){1.5 * count + 6, 13}, angle), 13);
  LIST_PUSH(building.floors, (Floor){.plan = plan});
  for (int i = 0; i < count; i++) {
    Polygons *shape = obstacle_shape(kind, i, angle);
    LIST_PUSH(building.obstacles, (Obstacle){shape, 0});
    building.fixed[i] = i % 5 != 0;
    blocks[i] = true;
  }
  building_draw(&building);
  waypoints = (Waypoints){0};
  ck_assert(waypoints_create(&waypoints, &building));
  Polygons *exit = polygons_disc(turned_by((Vec2){1, uniform(1, 25)}, angle), 0.01);
  target = (Target){polygons_outline(exit), 0, polygons_inner_point(exit), 0.05};
  polygons_free(exit);
}

static void free_plan(void) {
  outline_free(&target.outline);
  waypoints_free(&waypoints);
  building_free(&building);
}

static double side_of(Vec2 from, Vec2 to, Vec2 point) {
  return vec2_cross(vec2_sub(to, from), vec2_sub(point, from));
}

// Whether a line enters no wall, and keeps the margin from every corner.
static bool passes(Vec2 from, Vec2 to, double margin) {
  const Edges2 *edges = &building.floors.items[0].outline.edges;
  Edge2 line = {.from = from, .to = to};
  double left = lesser_of(from.x, to.x) - 1, right = greater_of(from.x, to.x) + 1;
  for (const Edge2 *edge = edges->items; edge < edges->items + edges->count; edge++) {
    if (greater_of(edge->from.x, edge->to.x) < left || lesser_of(edge->from.x, edge->to.x) > right ||
        (edge->owner != NO_OWNER && !blocks[edge->owner]))
      continue;
    if (side_of(edge->from, edge->to, from) > 0 && side_of(edge->from, edge->to, to) < 0 &&
        side_of(from, to, edge->from) * side_of(from, to, edge->to) < 0)
      return false;
    if (vec2_distance(edge_nearest(&line, edge->from), edge->from) < margin) return false;
  }
  return true;
}

static Vec2 free_point(void) {
  const Outline *outline = &building.floors.items[0].outline;
  for (;;) {
    Vec2 point = {uniform(outline->bounds.low.x, outline->bounds.high.x), 0};
    point.y = uniform(outline->bounds.low.y, outline->bounds.high.y);
    bool is_free = outline_contains(outline, point) &&
                   building_room_at(&building, 0, (Barriers){blocks, NO_OWNER}, point) > clearance;
    for (size_t i = 0; is_free && i < building.obstacles.count; i++)
      is_free = polygons_part_at(building.obstacles.items[i].shape, point) < 0;
    if (is_free) return point;
  }
}

// Dijkstra's search over every pair of open waypoints. The target counts as a point.
static double *shortest_lengths(const bool *is_open) {
  size_t count = waypoints.points.count;
  const Waypoint *points = waypoints.points.items;
  double *lengths = NEW(double, count);
  bool *is_done = NEW(bool, count);
  for (size_t i = 0; i < count; i++) lengths[i] = INFINITY;
  Vec2 reached = target.inner;
  for (double length = 0; isfinite(length);) {
    size_t nearest = count;
    for (size_t i = 0; i < count; i++) {
      if (is_done[i] || !is_open[i]) continue;
      double by_it = length + vec2_distance(points[i].at, reached);
      if (by_it < lengths[i] - 1e-9 && passes(points[i].at, reached, LINK_MARGIN * clearance))
        lengths[i] = by_it;
      if (nearest == count || lengths[i] < lengths[nearest]) nearest = i;
    }
    if (nearest == count) break;
    is_done[nearest] = true;
    reached = points[nearest].at;
    length = lengths[nearest];
  }
  free(is_done);
  return lengths;
}

static double shortest_from(Vec2 point, const double *lengths) {
  double best = passes(point, target.inner, 0.95 * clearance) ? vec2_distance(point, target.inner) : INFINITY;
  for (size_t i = 0; i < waypoints.points.count; i++) {
    Vec2 at = waypoints.points.items[i].at;
    double length = vec2_distance(point, at) + lengths[i];
    if (length < best && passes(point, at, 0.95 * clearance)) best = length;
  }
  return best;
}

START_TEST(ways_are_the_shortest_over_all_pairs_of_waypoints) {
  draw_plan(_i);
  for (size_t i = 0; _i % 2 && i < building.obstacles.count; i += 10) blocks[i] = false;
  Passages passages = passages_create(&building, &waypoints, blocks);
  Ways ways = ways_create(&passages, &target);
  double *lengths = shortest_lengths(passages.point_is_open);
  for (int i = 0; i < 100; i++) {
    Vec2 point = free_point();
    Leg leg = ways_begin(&ways, 0, point, INFINITY);
    double expected = shortest_from(point, lengths);
    ck_assert(isfinite(expected) == (leg.waypoint != LEG_NONE));
    if (isinf(expected)) continue;
    ck_assert_double_le(leg_length(leg, point), 1.002 * expected + 0.01);
    // One who is at a waypoint already may cut its corner.
    bool is_by_corner = building_room_at(&building, 0, passages.barriers, point) < BUILDING_MARGIN;
    ck_assert_double_ge(leg_length(leg, point), expected - (is_by_corner ? 0.6 : 0.02));
    ck_assert(passes(point, leg.aim, 0.25 * clearance));
  }
  free(lengths);
  ways_free(&ways);
  passages_free(&passages);
}
END_TEST

// Ranks and restarts differ in what they have asked before.
START_TEST(no_way_depends_on_earlier_questions_or_layouts) {
  draw_plan(_i);
  Passages used = passages_create(&building, &waypoints, blocks);
  for (int change = 0; change < 5; change++) {
    blocks[5 * (size_t)uniform(0, (double)building.obstacles.count / 5)] ^= true;
    passages_update(&used, blocks);
    Passages fresh = passages_create(&building, &waypoints, blocks);
    Ways old = ways_create(&used, &target);
    for (int i = 0; i < 10; i++) {
      Vec2 point = free_point();
      Ways first = ways_create(&fresh, &target);
      Leg leg = ways_begin(&old, 0, point, INFINITY), expected = ways_begin(&first, 0, point, INFINITY);
      ck_assert(leg.waypoint == expected.waypoint && leg.beyond == expected.beyond);
      ck_assert(ways_agree(&first, leg));
      ck_assert(ways_begin(&old, 0, point, leg_length(leg, point) + 1).waypoint == leg.waypoint);
      ways_free(&first);
    }
    for (size_t i = 0; i < waypoints.points.count; i++)
      ck_assert_uint_eq(passages_links(&used, i)->count, passages_links(&fresh, i)->count);
    ways_free(&old);
    passages_free(&fresh);
  }
  passages_free(&used);
}
END_TEST

START_TEST(a_point_is_in_sight_if_no_wall_is_between) {
  draw_plan(_i);
  for (size_t i = 0; i < building.obstacles.count; i += 10) blocks[i] = false;
  for (int viewer = 0; viewer < 100; viewer++) {
    Vec2 from = free_point();
    for (int i = 0; i < 50; i++) {
      double range = i % 10 ? 8 : 60;
      Vec2 to = {from.x + uniform(-range, range), 0};
      to.y = from.y + uniform(-range, range);
      if (building_in_sight(&building, (Barriers){blocks, NO_OWNER}, vec(from.x, from.y, 0),
                            vec(to.x, to.y, 0)) != passes(from, to, 0))
        ck_abort_msg("viewer %d is wrong about point %d", viewer, i);
    }
  }
}
END_TEST

START_TEST(every_edge_within_a_distance_is_near) {
  draw_plan(_i);
  const Outline *outline = &building.floors.items[0].outline;
  for (int i = 0; i < 2000; i++) {
    uint32_t index = (uint32_t)uniform(0, (double)outline->edges.count);
    const Edge2 *edge = &outline->edges.items[index];
    Vec2 on = vec2_add_scaled(edge->from, vec2_sub(edge->to, edge->from), i % 2 ? uniform(0, 1) : 0);
    double distance = i % 3 ? uniform(0, outline->margin) : 0.999 * outline->margin;
    EdgeRun run = outline_near(outline, vec2_add_scaled(on, turned_by((Vec2){1, 0}, uniform(0, 7)), distance),
                               distance + 1e-9);
    while (run.next < run.end && *run.next != index) run.next++;
    if (run.next == run.end) ck_abort_msg("point %d misses edge %u", i, index);
  }
}
END_TEST

START_TEST(the_grid_of_obstacles_misses_none) {
  draw_plan(_i);
  for (int i = 0; i < 300; i++) {
    Vec2 point = free_point();
    bool is_listed[MOST_OBSTACLES] = {0};
    for (BoundsRun run = bounds_grid_near(&building.obstacle_grid, point); run.next < run.end; run.next++)
      is_listed[*run.next] = true;
    for (size_t k = 0; k < building.obstacles.count; k++)
      if (!is_listed[k])
        is_listed[k] = bounds_gap_squared(&building.obstacle_reach[k], vec(point.x, point.y, 0)) > 0;
    ck_assert_ptr_null(memchr(is_listed, false, building.obstacles.count));
  }
}
END_TEST

// A sharp corner reaches up to twice the distance ahead, and less than the distance to the side.
START_TEST(a_plan_grows_and_shrinks_by_the_distance) {
  draw_plan(_i);
  Polygons *plan = building_walkable(&building, 0);
  Outline before = polygons_outline(plan);
  for (int sign = -1; sign <= 1; sign += 2) {
    double by = sign < 0 ? 0.7 : 0.1;
    Polygons *grown = polygons_grown(polygons_copy(plan), sign * by);
    Outline after = polygons_outline(grown);
    for (int i = 0; i < 3000; i++) {
      Vec2 point = before.edges.items[(size_t)i % before.edges.count].from;
      point = vec2_add_scaled(point, (Vec2){uniform(-3, 3), uniform(-3, 3)}, by);
      double beyond = sign * outline_distance(&before, point, INFINITY, NULL);
      if (beyond < 0.98 * by || beyond > sqrt(5) * by)
        ck_assert(outline_contains(&after, point) == (sign * (beyond - by) < 0));
    }
    outline_free(&after);
    polygons_free(grown);
  }
  outline_free(&before);
  polygons_free(plan);
}
END_TEST

Suite *ways_suite(void);
Suite *ways_suite(void) {
  Suite *suite = suite_create("ways");
  TCase *cases = tcase_create("ways");
  tcase_add_checked_fixture(cases, NULL, free_plan);
  tcase_add_loop_test(cases, ways_are_the_shortest_over_all_pairs_of_waypoints, 0, 2 * KINDS);
  tcase_add_loop_test(cases, no_way_depends_on_earlier_questions_or_layouts, 0, KINDS);
  tcase_add_loop_test(cases, a_point_is_in_sight_if_no_wall_is_between, 0, KINDS);
  tcase_add_loop_test(cases, every_edge_within_a_distance_is_near, 0, KINDS);
  tcase_add_loop_test(cases, the_grid_of_obstacles_misses_none, SLANTED_STREETS, KINDS);
  tcase_add_loop_test(cases, a_plan_grows_and_shrinks_by_the_distance, 0, 2 * KINDS);
  suite_add_tcase(suite, cases);
  return suite;
}

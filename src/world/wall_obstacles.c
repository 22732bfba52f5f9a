// Answers for all of a model's walls what the cutting of cells asks.
#include "world/wall_obstacles.h"

#include "world/walls.h"

enum { MAX_HALVINGS = 4 };

typedef struct {
  const Model *model;
  Cuts cuts; // of one region, kept for its memory
} WallQueries;

static const Region *shape(const WallQueries *queries, int region) {
  return queries->model->regions.items[region].shape;
}

static double distance_to_walls(void *context, Vec point, double limit, Vec *towards) {
  const WallQueries *queries = context;
  SolidCursor nearby = walls_within(queries->model, point, limit);
  for (const Wall *wall; (wall = walls_next(queries->model, &nearby));) {
    Vec outward = {0};
    double distance = region_underestimate(shape(queries, wall->region), point, limit, &outward);
    if (!(fabs(distance) < limit)) continue;
    limit = fabs(distance);
    if (towards) *towards = vec_scale(outward, distance < 0 ? 1 : -1);
  }
  return limit;
}

static bool is_open(void *context, Vec point) {
  const WallQueries *queries = context;
  SolidCursor nearby = walls_within(queries->model, point, 0);
  for (const Wall *wall; (wall = walls_next(queries->model, &nearby));)
    if (wall->except == NO_INDEX &&
        region_contains(shape(queries, wall->region), point) != wall->keeps_inside)
      return false;
  return true;
}

// Whether the distances of its ends, `first` and `last`, or of a few points between, show that a segment
// stays on one side of a surface. That is far cheaper than its crossings with a mesh.
static bool keeps_away(const Region *region, Vec from, Vec to, double first, double last, int halvings) {
  if (!(first * last > 0)) return false;
  if (0.999 * fabs(first + last) > vec_length(vec_sub(to, from))) return true;
  if (halvings == 0) return false;
  Vec middle = vec_scale(vec_add(from, to), 0.5);
  double between = region_estimate(region, middle);
  return keeps_away(region, from, middle, first, between, halvings - 1) &&
         keeps_away(region, middle, to, between, last, halvings - 1);
}

// The ends are asked about too, since a crossing within rounding of one is not reported.
static bool passes_wall(WallQueries *queries, const Wall *wall, Vec from, Vec to) {
  const Region *region = shape(queries, wall->region);
  double first = region_estimate(region, from);
  if (keeps_away(region, from, to, first, region_estimate(region, to), MAX_HALVINGS))
    return wall->except != NO_INDEX || (first < 0) == wall->keeps_inside;
  bool starts_inside = region_contains(region, from), ends_inside = region_contains(region, to);
  if (wall->except == NO_INDEX && (starts_inside != wall->keeps_inside || ends_inside != wall->keeps_inside))
    return false;
  Vec way = vec_sub(to, from);
  Cuts *cuts = &queries->cuts;
  bool is_inside = vec_is_zero(way) ? starts_inside : region_crossings(region, from, way, cuts);
  if (vec_is_zero(way)) cuts->count = 0;
  bool misses_end = (is_inside != (cuts->count % 2 == 1)) != ends_inside;
  if (is_inside != starts_inside) LIST_PUSH(*cuts, 0);
  if (misses_end) LIST_PUSH(*cuts, 1);
  for (size_t i = 0; i < cuts->count; i++)
    if (wall->except == NO_INDEX ||
        !region_contains(shape(queries, wall->except), vec_add_scaled(from, way, cuts->items[i])))
      return false;
  return true;
}

static SolidCursor walls_along(const WallQueries *queries, Vec from, Vec way) {
  return walls_within(queries->model, vec_add_scaled(from, way, 0.5), 0.501 * vec_length(way));
}

static bool is_clear(void *context, Vec from, Vec to) {
  WallQueries *queries = context;
  SolidCursor nearby = walls_along(queries, from, vec_sub(to, from));
  for (const Wall *wall; (wall = walls_next(queries->model, &nearby));)
    if (!passes_wall(queries, wall, from, to)) return false;
  return true;
}

static void add_crossings(WallQueries *queries, int region, Vec from, Vec way, Cuts *cuts) {
  const Region *solid = shape(queries, region);
  Vec to = vec_add(from, way);
  if (keeps_away(solid, from, to, region_estimate(solid, from), region_estimate(solid, to), MAX_HALVINGS))
    return;
  region_crossings(solid, from, way, &queries->cuts);
  for (size_t i = 0; i < queries->cuts.count; i++) LIST_PUSH(*cuts, queries->cuts.items[i]);
}

static void add_cuts(void *context, Vec from, Vec way, Cuts *cuts) {
  WallQueries *queries = context;
  SolidCursor nearby = walls_along(queries, from, way);
  for (const Wall *wall; (wall = walls_next(queries->model, &nearby));) {
    add_crossings(queries, wall->region, from, way, cuts);
    if (wall->except != NO_INDEX) add_crossings(queries, wall->except, from, way, cuts);
  }
}

static double finest_width(void *context, Vec point, double reach) {
  const WallQueries *queries = context;
  double finest = INFINITY;
  SolidCursor nearby = walls_within(queries->model, point, reach);
  for (const Wall *wall; (wall = walls_next(queries->model, &nearby));) {
    finest = lesser_of(finest, region_finest_width(shape(queries, wall->region), point, reach));
    if (wall->except != NO_INDEX)
      finest = lesser_of(finest, region_finest_width(shape(queries, wall->except), point, reach));
  }
  return finest;
}

Obstacles wall_obstacles_create(const Model *model) {
  WallQueries *queries = NEW(WallQueries, 1);
  queries->model = model;
  return (Obstacles){
      queries, model->box.dimensions, distance_to_walls, is_open, is_clear, add_cuts, finest_width, NULL};
}

void wall_obstacles_free(Obstacles *obstacles) {
  WallQueries *queries = obstacles->context;
  if (queries) free(queries->cuts.items);
  free(queries);
}

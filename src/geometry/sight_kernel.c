// Tests the lines from one point to many against a building's walls, a vector of them at a time.
#include "base/simd_doubles.h"
#include "geometry/sight.h"

// With more cells than this, tracing each line is quicker than listing the edges among them.
enum { MAX_SIGHT_CELLS = 64 };

// In metres. Points within this of the viewer's height are level with it.
static const double tolerance = 1e-3;

SIMD unsigned first_lanes(size_t remaining) {
  return (1U << (remaining < DOUBLES ? remaining : DOUBLES)) - 1;
}

// The ways to a vector of the points, and zeros beyond the last.
SIMD Doubles ways_along(const Points *points, size_t first, int axis, Vec from) {
  const Doubles lanes = doubles_load((const double[MAX_LANES / 2]){0, 1, 2, 3, 4, 5, 6, 7});
  return doubles_choose((Longs)(lanes < (double)(int)(points->count - first)),
                        doubles_load(points->at[axis] + first) - from.at[axis], doubles_of(0));
}

// The box that holds the viewer and the points, from the viewer. False unless all are finite and level.
SIMD bool find_extent(Vec from, const Points *points, double low[2], double high[2]) {
  Doubles least[2] = {0}, most[2] = {0};
  unsigned are_level = first_lanes(DOUBLES);
  for (size_t i = 0; i < points->count; i += DOUBLES) {
    Doubles rise = ways_along(points, i, 2, from);
    for (int axis = 0; axis < 2; axis++) {
      Doubles way = ways_along(points, i, axis, from);
      least[axis] = doubles_choose((Longs)(way < least[axis]), way, least[axis]);
      most[axis] = doubles_choose((Longs)(way > most[axis]), way, most[axis]);
      rise += way * 0; // not a number unless the way is finite
    }
    are_level &= doubles_below(rise * rise, doubles_of(tolerance * tolerance));
  }
  for (int axis = 0; axis < 2; axis++) {
    low[axis] = high[axis] = 0;
    for (int lane = 0; lane < DOUBLES; lane++) {
      low[axis] = lesser_of(low[axis], least[axis][lane]);
      high[axis] = greater_of(high[axis], most[axis][lane]);
    }
    low[axis] -= tolerance;
    high[axis] += tolerance;
  }
  return are_level == first_lanes(DOUBLES);
}

// False if there are too many.
static bool keep_edges(Sight *sight, int floor, CellRange cells) {
  const Outline *outline = &sight->building->floors.items[floor].outline;
  if ((double)(cells.last[0] - cells.first[0] + 1) * (cells.last[1] - cells.first[1] + 1) > MAX_SIGHT_CELLS)
    return false;
  // An edge is in several cells. This catches most repeats, and the rest do no harm.
  uint32_t latest[MAX_SIGHT_EDGES] = {0};
  size_t count = 0;
  sight->floor = -1;
  for (int y = cells.first[1]; y <= cells.last[1]; y++)
    for (EdgeRun run = outline_row(outline, cells, y); run.next < run.end; run.next++) {
      const Edge2 *edge = &outline->edges.items[*run.next];
      sight->from[0][count] = edge->from.x;
      sight->from[1][count] = edge->from.y;
      sight->to[0][count] = edge->to.x;
      sight->to[1][count] = edge->to.y;
      count += (latest[*run.next % MAX_SIGHT_EDGES] != *run.next + 1) & edge_bars(edge, sight->barriers);
      latest[*run.next % MAX_SIGHT_EDGES] = *run.next + 1;
      if (count > MAX_SIGHT_EDGES) return false;
    }
  sight->floor = floor;
  sight->cells = cells;
  sight->count = count;
  return true;
}

// A bit for each kept edge that faces the viewer and meets the box.
SIMD uint64_t choose_edges(const Sight *sight, Vec from, const double low[2], const double high[2]) {
  uint64_t chosen = 0;
  for (size_t i = 0; i < sight->count; i += DOUBLES) {
    Doubles first[2], second[2];
    unsigned misses = 0;
    for (int axis = 0; axis < 2; axis++) {
      Doubles least = doubles_of(low[axis]), most = doubles_of(high[axis]);
      first[axis] = doubles_load(sight->from[axis] + i) - from.at[axis];
      second[axis] = doubles_load(sight->to[axis] + i) - from.at[axis];
      misses |= (doubles_below(first[axis], least) & doubles_below(second[axis], least)) |
                (doubles_below(most, first[axis]) & doubles_below(most, second[axis]));
    }
    misses |= doubles_below(first[0] * second[1] - first[1] * second[0], doubles_of(0));
    chosen |= (uint64_t)(~misses & first_lanes(sight->count - i)) << i;
  }
  return chosen;
}

// As edge_is_left(), with its roundings.
SIMD void hide_behind(const Sight *sight, uint64_t edges, Vec from, const Points *points, double *results) {
  for (size_t i = 0; edges && i < points->count; i += DOUBLES) {
    Doubles x = doubles_load(points->at[0] + i) - from.x, y = doubles_load(points->at[1] + i) - from.y,
            zero = doubles_of(0);
    unsigned hidden = 0;
    for (uint64_t rest = edges; rest; rest &= rest - 1) {
      int k = __builtin_ctzll(rest);
      Vec2 first = {sight->from[0][k] - from.x, sight->from[1][k] - from.y},
           second = {sight->to[0][k] - from.x, sight->to[1][k] - from.y}, along = vec2_sub(second, first);
      hidden |= ~doubles_below(zero, x * first.y - y * first.x) &
                doubles_below(zero, x * second.y - y * second.x) &
                doubles_below(doubles_of(vec2_cross(first, second)), x * along.y - y * along.x);
    }
    for (hidden &= first_lanes(points->count - i); hidden; hidden &= hidden - 1)
      results[i + (size_t)__builtin_ctz(hidden)] = 0;
  }
}

// False if the lines must be traced.
SIMD bool test_level_points(Sight *sight, Vec from, const Points *points, double *results) {
  int floor = building_floor_at(sight->building, from.z - tolerance);
  double low[2], high[2];
  if (!find_extent(from, points, low, high) ||
      floor != building_floor_at(sight->building, from.z + tolerance))
    return false;
  CellRange cells = outline_cells(
      &sight->building->floors.items[floor].outline,
      (Bounds){vec(from.x + low[0], from.y + low[1], 0), vec(from.x + high[0], from.y + high[1], 0)});
  bool are_kept = sight->floor == floor && cell_range_holds(sight->cells, cells.first[0], cells.first[1]) &&
                  cell_range_holds(sight->cells, cells.last[0], cells.last[1]);
  if (!are_kept && !keep_edges(sight, floor, cells)) return false;
  hide_behind(sight, choose_edges(sight, from, low, high), from, points, results);
  return true;
}

void KERNEL(sight_hide_points)(Sight *sight, Vec from, const Points *points, double *results) {
  if (test_level_points(sight, from, points, results)) return;
  for (size_t i = 0; i < points->count; i++)
    if (!vec_is_finite(points_get(points, i)) ||
        !building_in_sight(sight->building, sight->barriers, from, points_get(points, i)))
      results[i] = 0;
}

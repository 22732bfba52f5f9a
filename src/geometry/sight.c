// Tests the lines from one point to many against a building's walls.
#include "geometry/sight.h"

// Below the first of these, tracing each line is quicker than listing the edges among them.
enum { FEW_POINTS = 4, MAX_EDGES = 64 };

// Returns how many could hide any point within the bounds, or more than MAX_EDGES.
static size_t find_edges(const Outline *outline, Barriers barriers, Vec2 from, Bounds bounds,
                         uint32_t *found) {
  size_t count = 0;
  CellRange cells = outline_cells(outline, bounds);
  if ((cells.last[0] - cells.first[0] + 1) * (cells.last[1] - cells.first[1] + 1) > MAX_EDGES)
    return MAX_EDGES + 1;
  for (int y = cells.first[1]; y <= cells.last[1]; y++)
    for (EdgeRun run = outline_row(outline, cells, y); run.next < run.end; run.next++) {
      const Edge2 *edge = &outline->edges.items[*run.next];
      if (vec2_cross(vec2_sub(edge->from, from), vec2_sub(edge->to, from)) < 0 ||
          !edge_bars(edge, barriers) || lesser_of(edge->from.x, edge->to.x) > bounds.high.x ||
          greater_of(edge->from.x, edge->to.x) < bounds.low.x ||
          lesser_of(edge->from.y, edge->to.y) > bounds.high.y ||
          greater_of(edge->from.y, edge->to.y) < bounds.low.y)
        continue;
      size_t at = 0;
      while (at < count && found[at] != *run.next) at++;
      if (at == MAX_EDGES) return MAX_EDGES + 1;
      if (at == count) found[count++] = *run.next;
    }
  return count;
}

void sight_of_points(const Building *building, Barriers barriers, Vec from, const Points *points,
                     double *results) {
  const Outline *outline = &building->floors.items[building_floor_at(building, from.z)].outline;
  Bounds bounds = {from, from};
  bool are_level = points->count >= FEW_POINTS;
  for (size_t i = 0; are_level && i < points->count; i++) {
    bounds = bounds_include(bounds, points_get(points, i));
    are_level = fabs(points->at[2][i] - from.z) < 1e-3 && vec_is_finite(points_get(points, i));
  }
  are_level =
      are_level && building_floor_at(building, bounds.low.z) == building_floor_at(building, bounds.high.z);
  uint32_t edges[MAX_EDGES];
  size_t count = are_level ? find_edges(outline, barriers, vec2_of(from),
                                        bounds_widen(bounds, vec(1e-3, 1e-3, 0)), edges)
                           : MAX_EDGES + 1;
  for (size_t i = 0; i < points->count; i++)
    results[i] = count <= MAX_EDGES || (vec_is_finite(points_get(points, i)) &&
                                        building_in_sight(building, barriers, from, points_get(points, i)));
  for (size_t k = 0; count <= MAX_EDGES && k < count; k++) {
    const Edge2 edge = outline->edges.items[edges[k]];
    for (size_t i = 0; i < points->count; i++)
      results[i] =
          edge_is_left(&edge, vec2_of(from), (Vec2){points->at[0][i] - from.x, points->at[1][i] - from.y})
              ? 0
              : results[i];
  }
}

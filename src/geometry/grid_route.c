// Computes the direction of the shortest path to a goal at each node of a uniform grid.
#include "geometry/grid_route.h"

#include "base/memory.h"
#include "geometry/marching.h"

// The front is slower in a layer along the wall, so that ways keep clear of the inside of a bend. The layer
// is a share of the grid's radius, and the delay is what is added at the wall itself.
static const double WALL_LAYER = 0.35, WALL_DELAY = 0.3;
// In spacings: far enough that a goal of any size has a node this near.
static const double GOAL_REACH = 1.75;
// Nodes beyond the wall count for little, because the wall may be thin and have another way behind it.
static const float OUTER_WEIGHT = 0.125f;

// Within the goal, times fall on towards its middle, so that agents do not stop at its edge.
static bool start_at_goal(const WayGrid *grid, const Region *goal, double *times) {
  double spacing = grid->layout.spacing, reach = GOAL_REACH * spacing;
  bool overlaps = false;
  for (size_t node = 0; node < grid->layout.total; node++) {
    if (!grid->links[node]) continue;
    Vec point = way_grid_position(grid, node), outward;
    double distance = region_distance(goal, point, reach, &outward);
    if (distance >= reach) continue;
    if (distance <= -reach) distance = region_distance(goal, point, INFINITY, NULL);
    if (distance >= 0 && !way_grid_is_clear(grid, node, vec_scale(outward, -1), distance + 1e-3 * spacing))
      continue;
    times[node] = distance / spacing;
    overlaps = true;
  }
  return overlaps;
}

static float *create_delays(const WayGrid *grid) {
  float *delays = NEW(float, grid->layout.total);
  double layer = WALL_LAYER * grid->radius;
  for (size_t node = 0; node < grid->layout.total; node++) {
    if (!grid->links[node]) continue;
    double depth =
        greater_of(1 + region_distance(grid->region, way_grid_position(grid, node), layer, NULL) / layer, 0);
    delays[node] = (float)(1 + WALL_DELAY * depth * depth);
  }
  return delays;
}

// Hands headings on from the nodes of one layer to the next. Layer 1 is what the front reached.
static void extend(Heading *headings, const WayGrid *grid, uint8_t *layers, uint8_t layer) {
  for (size_t node = 0; node < grid->layout.total; node++) {
    for (int link = 0; layers[node] == layer && link < 2 * grid->layout.dimensions; link++) {
      size_t next = way_neighbour(&grid->layout, node, link / 2, link % 2);
      if (grid->clearances[next] >= 1 || (layers[next] > 0 && layers[next] <= layer)) continue;
      layers[next] = (uint8_t)(layer + 1);
      for (int axis = 0; axis < 3; axis++)
        headings[next].at[axis] =
            (int16_t)(headings[next].at[axis] + lrintf(headings[node].at[axis] * OUTER_WEIGHT));
    }
  }
}

static Heading *headings_from_times(const WayGrid *grid, const double *times) {
  Heading *headings = NEW(Heading, grid->layout.total);
  uint8_t *layers = NEW(uint8_t, grid->layout.total);
  for (size_t node = 0; node < grid->layout.total; node++) {
    if (isinf(times[node])) continue;
    Vec upwind = marching_upwind(grid, times, node);
    for (int axis = 0; axis < 3; axis++)
      headings[node].at[axis] = (int16_t)lrint(upwind.at[axis] * HEADING_UNIT);
    layers[node] = 1;
  }
  for (int layer = 1; layer < WAY_GRID_MARGIN; layer++) extend(headings, grid, layers, (uint8_t)layer);
  free(layers);
  return headings;
}

Headings grid_route_create(const Region *through, const Region *goal, const WayLayout *layout) {
  WayGrid grid = way_grid_create(through, layout);
  double *times = marching_create_times(&grid);
  Headings headings = {*layout, NULL};
  if (start_at_goal(&grid, goal, times)) {
    float *delays = create_delays(&grid);
    marching_spread(&grid, delays, times);
    free(delays);
    headings.at = headings_from_times(&grid, times);
  }
  free(times);
  way_grid_free(&grid);
  return headings;
}

// Prefers a node with room around it, since one in a crevice may be cut off from the rest. Returns the number
// of nodes if none is in the region.
static size_t find_nearest_node(const WayGrid *grid, Vec point) {
  size_t nearest = grid->layout.total;
  double least = INFINITY;
  for (size_t node = 0; node < grid->layout.total; node++) {
    if (!grid->links[node]) continue;
    double distance = vec_length(vec_sub(way_grid_position(grid, node), point));
    if (grid->clearances[node] < 0.5f) distance += 2 * grid->layout.spacing;
    if (distance >= least) continue;
    least = distance;
    nearest = node;
  }
  return nearest;
}

static size_t find_farthest_node(const WayGrid *grid, size_t start) {
  double *times = marching_create_times(grid);
  times[start] = 0;
  marching_spread(grid, NULL, times);
  size_t farthest = start;
  for (size_t node = 0; node < grid->layout.total; node++)
    if (isfinite(times[node]) && times[node] > times[farthest]) farthest = node;
  free(times);
  return farthest;
}

Vec grid_route_farthest_point(const Region *through, const WayLayout *layout, Vec start) {
  WayGrid grid = way_grid_create(through, layout);
  if (grid.layout.dimensions == 2) start.z = 0;
  size_t nearest = find_nearest_node(&grid, start);
  Vec farthest =
      nearest < grid.layout.total ? way_grid_position(&grid, find_farthest_node(&grid, nearest)) : start;
  way_grid_free(&grid);
  return farthest;
}

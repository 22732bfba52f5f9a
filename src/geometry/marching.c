// The fast marching method on a grid of links.
#include "geometry/marching.h"

#include "base/heap.h"

static double neighbour_time(const WayGrid *grid, const double *times, size_t node, int axis, int side) {
  return grid->links[node] & way_link(axis, side) ? times[way_neighbour(&grid->layout, node, axis, side)]
                                                  : (double)INFINITY;
}

// Solves the eikonal equation at a node, with the axes whose neighbours are early enough to matter.
static double solve_arrival(const WayGrid *grid, const double *times, size_t node, double delay) {
  double early[3];
  for (int axis = 0; axis < 3; axis++)
    early[axis] =
        lesser_of(neighbour_time(grid, times, node, axis, 0), neighbour_time(grid, times, node, axis, 1));
  double low = lesser_of(early[0], early[1]), high = greater_of(early[0], early[1]);
  double first = lesser_of(low, early[2]), second = greater_of(low, lesser_of(high, early[2])) - first,
         third = greater_of(high, early[2]) - first;
  if (delay <= second) return first + delay;
  double wait = (second + sqrt(2 * delay * delay - second * second)) / 2;
  if (wait <= third) return first + wait;
  double sum = second + third, squares = second * second + third * third;
  return first + (sum + sqrt(sum * sum - 3 * (squares - delay * delay))) / 3;
}

double *marching_create_times(const WayGrid *grid) {
  double *times = NEW(double, grid->layout.total);
  for (size_t node = 0; node < grid->layout.total; node++) times[node] = INFINITY;
  return times;
}

// Only settled nodes have finite times; the others' estimates are in the front, perhaps more than once.
static void front_advance(Heap *front, const WayGrid *grid, const float *delays, const double *times,
                          size_t node) {
  for (int link = 0; link < 6; link++) {
    if (!(grid->links[node] & way_link(link / 2, link % 2))) continue;
    size_t next = way_neighbour(&grid->layout, node, link / 2, link % 2);
    if (isinf(times[next]))
      heap_push(front, (HeapItem){solve_arrival(grid, times, next, delays ? delays[next] : 1), next});
  }
}

void marching_spread(const WayGrid *grid, const float *delays, double *times) {
  Heap front = {0};
  for (size_t node = 0; node < grid->layout.total; node++)
    if (isfinite(times[node])) front_advance(&front, grid, delays, times, node);
  while (front.count > 0) {
    HeapItem arrival = heap_pop(&front);
    if (isfinite(times[arrival.index])) continue;
    times[arrival.index] = arrival.key;
    front_advance(&front, grid, delays, times, arrival.index);
  }
  free(front.items);
}

Vec marching_upwind(const WayGrid *grid, const double *times, size_t node) {
  Vec direction;
  for (int axis = 0; axis < 3; axis++) {
    double below = neighbour_time(grid, times, node, axis, 0),
           above = neighbour_time(grid, times, node, axis, 1);
    direction.at[axis] = greater_of(times[node] - lesser_of(below, above), 0) * (above < below ? 1 : -1);
  }
  return vec_unit(direction);
}

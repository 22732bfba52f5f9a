// Lists boxes by the cells of a grid that they overlap.
#include "geometry/bounds_grid.h"

// The grid is coarsened until the boxes overlap no more cells than this on average.
enum { MOST_CELLS_EACH = 16 };

static size_t cell_along(const BoundsGrid *grid, int axis, double coordinate) {
  double share = (coordinate - grid->bounds.low.at[axis]) / bounds_size(grid->bounds).at[axis];
  return share > 0 ? (size_t)lesser_of(share * grid->side, grid->side - 1) : 0;
}

static size_t count_cells(const BoundsGrid *grid, const Bounds *boxes, size_t count) {
  size_t cells = 0;
  for (const Bounds *box = boxes; box < boxes + count; box++)
    if (box->low.x <= box->high.x)
      cells += (cell_along(grid, 0, box->high.x) - cell_along(grid, 0, box->low.x) + 1) *
               (cell_along(grid, 1, box->high.y) - cell_along(grid, 1, box->low.y) + 1);
  return cells;
}

// Counts the box in its cells or, once there is a list, enters it. `first` is one place late meanwhile.
static void enter_box(BoundsGrid *grid, const Bounds *box, uint32_t index) {
  if (!(box->low.x <= box->high.x)) return;
  for (size_t y = cell_along(grid, 1, box->low.y); y <= cell_along(grid, 1, box->high.y); y++)
    for (size_t x = cell_along(grid, 0, box->low.x); x <= cell_along(grid, 0, box->high.x); x++) {
      uint32_t *first = grid->first + y * (size_t)grid->side + x;
      if (grid->listed)
        grid->listed[first[1]++] = index;
      else
        first[2]++;
    }
}

BoundsGrid bounds_grid_create(const Bounds *boxes, size_t count) {
  BoundsGrid grid = {.bounds = bounds_empty(), .side = 1 + (int)sqrt(4 * (double)count)};
  for (size_t i = 0; i < count; i++) grid.bounds = bounds_union(grid.bounds, boxes[i]);
  while (count_cells(&grid, boxes, count) > MOST_CELLS_EACH * count) grid.side /= 2;
  size_t cells = (size_t)grid.side * (size_t)grid.side;
  grid.first = NEW(uint32_t, cells + 2);
  for (uint32_t i = 0; i < count; i++) enter_box(&grid, &boxes[i], i);
  for (size_t i = 2; i < cells + 2; i++) grid.first[i] += grid.first[i - 1];
  grid.listed = NEW(uint32_t, grid.first[cells + 1]);
  for (uint32_t i = 0; i < count; i++) enter_box(&grid, &boxes[i], i);
  return grid;
}

void bounds_grid_free(BoundsGrid *grid) {
  free(grid->first);
  free(grid->listed);
}

BoundsRun bounds_grid_near(const BoundsGrid *grid, Vec2 point) {
  const uint32_t *first =
      grid->first + cell_along(grid, 1, point.y) * (size_t)grid->side + cell_along(grid, 0, point.x);
  return (BoundsRun){grid->listed + first[0], grid->listed + first[1]};
}

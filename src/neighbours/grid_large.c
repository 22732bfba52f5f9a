// Searches a grid around a sphere that reaches past the neighbouring cells.
#include "neighbours/grid.h"

// From `low` up to `end`; or, if it wraps, all but those from `end` up to `low`.
typedef struct {
  int32_t low, end;
  bool wraps;
} Interval;

static int32_t slot_at(const GridAxis *axis, uint32_t coordinate) {
  return grid_bin(axis, coordinate) < axis->end ? grid_slot(axis, coordinate) : (int32_t)axis->slots - 1;
}

static Interval slots_within(const Grid *grid, int index, uint32_t centre, double reach) {
  const GridAxis *axis = &grid->axis[index];
  uint32_t quanta = box_reach(grid->box, index, reach), low = centre - quanta, high = centre + quanta;
  if (quanta > INT32_MAX) return (Interval){0, (int32_t)axis->slots, false};
  return (Interval){slot_at(axis, low), slot_at(axis, high) + 1, high - axis->origin < low - axis->origin};
}

static int32_t length_of(Interval interval, int32_t all) {
  int32_t length = interval.end - interval.low + (interval.wraps ? all : 0);
  return length < all ? length : all;
}

static void search_pencil(const Grid *grid, Pencil pencil, Interval slots, Position sphere, RowList *found) {
  const Row *start = grid->cell_start.items, first = start[pencil.first_cell];
  int32_t count = (int32_t)(start[pencil.first_cell + (Row)pencil.cells] - first);
  Interval run = {(int32_t)(start[pencil_cell(pencil, slots.low, 0)] - first),
                  (int32_t)(start[pencil_cell(pencil, slots.end - 1, 1)] - first), slots.wraps};
  for (int32_t i = run.low, end = run.low + length_of(run, count); i < end; i++) {
    Row entry = first + (Row)(i < count ? i : i - count);
    Position other = {{grid->at[0].items[entry], grid->at[1].items[entry], grid->at[2].items[entry]}, 0};
    Vec way = box_offset(grid->box, sphere, other);
    double reach = sphere.radius + grid->radius.items[entry];
    if (vec_dot(way, way) < reach * reach) LIST_PUSH(*found, grid->row.items[entry]);
  }
}

void grid_touching_large(const Grid *grid, Position sphere, float gap, float largest, RowList *found) {
  sphere.radius += gap;
  Interval slots[3];
  for (int axis = 0; axis < 3; axis++)
    slots[axis] = slots_within(grid, axis, sphere.at[axis], sphere.radius + largest);
  int32_t across = (int32_t)grid->axis[1].slots, up = (int32_t)grid->axis[2].slots;
  for (int32_t z = slots[2].low; z < slots[2].low + length_of(slots[2], up); z++)
    for (int32_t y = slots[1].low; y < slots[1].low + length_of(slots[1], across); y++)
      search_pencil(grid, grid->pencils.items[z % up * across + y % across], slots[0], sphere, found);
}

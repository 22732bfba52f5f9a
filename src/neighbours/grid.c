// Sorts agents into a grid of cells, for the search for neighbours.
#include "neighbours/grid.h"

#include <string.h>

enum {
  CELLS_PER_AGENT = 3,
  EVEN_CELLS_PER_AGENT = 4,
  FREE_BINS = 1 << 16,
  MAX_BINS = 1 << 22,
  LOOK_AHEAD = 32,
  ENTRIES_PER_LOOK = 2,
  PENCILS_IN_BAND = 16
};

// How far the agents lie to each side of a place, the short way round.
typedef int32_t Extents __attribute__((vector_size(16), aligned(4), may_alias));

static void find_spread(Spheres input, Position from, Extents *lowest, Extents *highest) {
  typedef uint32_t Coordinates __attribute__((vector_size(16), aligned(4), may_alias));
  Extents low = {0}, high = {0};
  for (Row i = 0; i < input.count; i++) {
    Extents way = (Extents)(*(const Coordinates *)&input.positions[spheres_row(input, i)] -
                            *(const Coordinates *)&from);
    low ^= (low ^ way) & (way < low);
    high ^= (high ^ way) & (way > high);
  }
  *lowest = low;
  *highest = high;
}

// The agents lie from `lowest` over `span` quanta.
static void cut_into_bins(GridAxis *axis, const Box *box, int index, double reach, uint32_t lowest,
                          uint64_t span, Row count) {
  uint64_t quanta = box_reach(box, index, reach), padded = span + 2 * quanta;
  bool goes_round = padded >= UINT32_MAX;
  axis->periodic = goes_round && box->periodic[index];
  axis->origin = goes_round ? 0 : lowest - (uint32_t)quanta;
  axis->last = goes_round ? UINT32_MAX : (uint32_t)padded;
  uint64_t split = index == 0 ? GRID_SPLIT : 1, bins = index < box->dimensions ? (split << 32) / quanta : 1;
  uint64_t most = FREE_BINS + GRID_SPLIT * (uint64_t)count;
  most = ((most < MAX_BINS ? most : MAX_BINS) << 32) / ((uint64_t)axis->last + 1);
  bins = bins < most ? bins : most;
  axis->bins = bins < UINT32_MAX ? (uint32_t)bins : UINT32_MAX;
  LIST_RESIZE(axis->slot_of, (size_t)grid_bin(axis, axis->origin + axis->last) + 1);
  memset(axis->slot_of.items, 0, axis->slot_of.count * sizeof(uint32_t));
}

// Turns the marks on occupied bins into slots.
static void number_slots(GridAxis *axis) {
  uint32_t *slot_of = axis->slot_of.items, slots = 0;
  for (uint32_t bin = 0; bin < axis->slot_of.count; bin++) {
    uint32_t occupied = slot_of[bin];
    slot_of[bin] = slots;
    slots += occupied;
    axis->end = occupied ? bin + 1 : axis->end;
  }
  axis->slots = slots ? slots : 1;
  for (size_t bin = axis->slot_of.count; bin-- > 0 && slot_of[bin] == axis->slots;)
    slot_of[bin] = axis->periodic ? 0 : axis->slots - 1;
}

static void merge_slots_in_twos(GridAxis *axis) {
  for (uint32_t bin = 0; bin < axis->slot_of.count; bin++) axis->slot_of.items[bin] /= 2;
  axis->slots = (axis->slots + 1) / 2;
}

static void lay_out_axes(Grid *grid, Spheres input, double reach) {
  GridAxis *axes = grid->axis;
  Position from = input.count > 0 ? input.positions[spheres_row(input, 0)] : (Position){0};
  Extents low, high;
  find_spread(input, from, &low, &high);
  for (int index = 0; index < 3; index++)
    cut_into_bins(&axes[index], grid->box, index, reach, from.at[index] + (uint32_t)low[index],
                  (uint64_t)((int64_t)high[index] - low[index]), input.count);
  const GridAxis x = axes[0], y = axes[1], z = axes[2];
  for (Row i = 0; i < input.count; i++) {
    Position position = input.positions[spheres_row(input, i)];
    x.slot_of.items[grid_bin(&x, position.at[0])] = 1;
    y.slot_of.items[grid_bin(&y, position.at[1])] = 1;
    z.slot_of.items[grid_bin(&z, position.at[2])] = 1;
  }
  for (int index = 0; index < 3; index++) number_slots(&axes[index]);
  while ((uint64_t)axes[1].slots * axes[2].slots > 1 + (uint64_t)input.count)
    merge_slots_in_twos(&axes[axes[1].slots > axes[2].slots ? 1 : 2]);
}

// A band of a few pencils goes through all of z before the next. What lies near an agent is then near it in
// memory too, however large the box is.
static void order_pencils(Grid *grid) {
  uint32_t across = grid->axis[1].slots, up = grid->axis[2].slots;
  LIST_RESIZE(grid->pencils, (size_t)across * up);
  LIST_RESIZE(grid->sequence, grid->pencils.count);
  uint32_t *next = grid->sequence.items;
  for (uint32_t band = 0; band < across; band += PENCILS_IN_BAND)
    for (uint32_t z = 0; z < up; z++)
      for (uint32_t y = band; y < across && y < band + PENCILS_IN_BAND; y++) *next++ = z * across + y;
}

// Leaves each agent's pencil in cell_of, and returns the number of cells.
static size_t lay_out_pencils(Grid *grid, Spheres input) {
  const GridAxis x = grid->axis[0], y = grid->axis[1], z = grid->axis[2];

  Pencil *pencils = grid->pencils.items;
  // For now, first_cell counts the agents and `cells` is the highest slot.
  for (size_t i = 0; i < grid->pencils.count; i++) pencils[i] = (Pencil){.low = INT32_MAX};
  for (Row i = 0; i < input.count; i++) {
    Position position = input.positions[spheres_row(input, i)];
    uint32_t index =
        (uint32_t)grid_slot(&z, position.at[2]) * y.slots + (uint32_t)grid_slot(&y, position.at[1]);
    int32_t slot = grid_slot(&x, position.at[0]);
    Pencil *pencil = &pencils[grid->cell_of.items[i] = index];
    pencil->first_cell++;
    pencil->low = slot < pencil->low ? slot : pencil->low;
    pencil->cells = slot > pencil->cells ? slot : pencil->cells;
  }
  uint32_t cells = 0;
  for (size_t i = 0; i < grid->pencils.count; i++) {
    Pencil *pencil = &pencils[grid->sequence.items[i]];
    int64_t most = (int64_t)pencil->first_cell * CELLS_PER_AGENT;
    int32_t low = most ? pencil->low : 0, length = pencil->cells - low, shift = 0;
    while (most && length >> shift >= most) shift++;
    *pencil = (Pencil){cells, low, most ? (length >> shift) + 1 : 0, shift};
    cells += (uint32_t)pencil->cells;
  }
  return cells;
}

// Where agents fill the slots well, every pencil can have them all, which saves a pass.
static size_t find_even_cells(Grid *grid, Spheres input) {
  const GridAxis x = grid->axis[0], y = grid->axis[1], z = grid->axis[2];

  Pencil *pencils = grid->pencils.items;
  for (uint32_t i = 0; i < grid->pencils.count; i++)
    pencils[grid->sequence.items[i]] = (Pencil){.first_cell = i * x.slots, .cells = (int32_t)x.slots};

  uint32_t *cell_of = grid->cell_of.items;
  for (Row i = 0; i < input.count; i++) {
    const uint32_t *at = input.positions[spheres_row(input, i)].at;
    uint32_t pencil = (uint32_t)grid_slot(&z, at[2]) * y.slots + (uint32_t)grid_slot(&y, at[1]);
    cell_of[i] = pencils[pencil].first_cell + (uint32_t)grid_slot(&x, at[0]);
  }
  return grid->pencils.count * x.slots;
}

static size_t find_fitted_cells(Grid *grid, Spheres input) {
  const GridAxis x = grid->axis[0];
  size_t cells = lay_out_pencils(grid, input);
  uint32_t *cell_of = grid->cell_of.items;
  for (Row i = 0; i < input.count; i++) {
    Pencil pencil = grid->pencils.items[cell_of[i]];
    int32_t slot = grid_slot(&x, input.positions[spheres_row(input, i)].at[0]);
    cell_of[i] = pencil.first_cell + (uint32_t)((slot - pencil.low) >> pencil.shift);
  }
  return cells;
}

// Leaves cell_start one place late, for fill_entries() to advance.
static void count_cells(Grid *grid, size_t cells) {
  LIST_RESIZE(grid->cell_start, cells + 2);
  Row *counts = (Row *)memset(grid->cell_start.items, 0, (cells + 2) * sizeof(Row)) + 2, total = 0;
  uint32_t *cell_of = grid->cell_of.items;
  memset(cell_of + grid->count, 0, 2 * LOOK_AHEAD * sizeof *cell_of);
  for (size_t i = 0, count = grid->count; i < count; i++) {
    __builtin_prefetch(&counts[cell_of[i + LOOK_AHEAD]], 1);
    counts[cell_of[i]]++;
  }
  for (size_t cell = 0; cell < cells; cell++) counts[cell] = total += counts[cell];
}

static void fill_entries(Grid *grid, Spheres input) {
  size_t padded = (size_t)input.count + MAX_LANES;
  for (int axis = 0; axis < 3; axis++) LIST_RESERVE(grid->at[axis], padded);
  LIST_RESERVE(grid->radius, padded);
  LIST_RESERVE(grid->row, padded);
  grid->group.count = 0;
  if (input.groups) LIST_RESIZE(grid->group, padded);
  uint32_t *x = grid->at[0].items, *y = grid->at[1].items, *z = grid->at[2].items,
           *groups = grid->group.items;
  Row *rows = grid->row.items, *next = grid->cell_start.items + 1;
  const uint32_t *cell_of = grid->cell_of.items;
  float *radius = grid->radius.items;
  for (Row i = 0; i < input.count; i++) {
    __builtin_prefetch(&next[cell_of[i + 2 * LOOK_AHEAD]], 1);
    if (i % ENTRIES_PER_LOOK == 0) {
      Row ahead = next[cell_of[i + LOOK_AHEAD]];
      const void *lines[] = {x + ahead,      y + ahead,    z + ahead,
                             radius + ahead, rows + ahead, groups ? groups + ahead : x};
      for (size_t k = 0; k < LENGTH(lines); k++) __builtin_prefetch(lines[k], 1);
    }
    Row row = spheres_row(input, i), entry = next[cell_of[i]]++;
    Position position = input.positions[row];
    x[entry] = position.at[0];
    y[entry] = position.at[1];
    z[entry] = position.at[2];
    radius[entry] = position.radius;
    rows[entry] = row;
    if (input.groups) groups[entry] = input.groups[row];
  }
}

static void find_cells(Grid *grid, const Box *box, Spheres input, double reach) {
  grid->box = box;
  grid->count = input.count;
  grid->reach = reach;
  LIST_RESERVE(grid->cell_of, (size_t)input.count + 2 * LOOK_AHEAD);
  lay_out_axes(grid, input, reach);
  order_pencils(grid);
  uint64_t slots = (uint64_t)grid->axis[0].slots * grid->axis[1].slots * grid->axis[2].slots;
  bool is_even = slots <= (uint64_t)EVEN_CELLS_PER_AGENT * input.count && slots <= INT32_MAX;
  count_cells(grid, is_even ? find_even_cells(grid, input) : find_fitted_cells(grid, input));
}

void grid_build(Grid *grid, const Box *box, Spheres input, double reach) {
  find_cells(grid, box, input, reach);
  fill_entries(grid, input);
}

Row *grid_order(const Box *box, Spheres input, double reach) {
  Grid grid = {0};
  find_cells(&grid, box, input, reach);
  Row *order = memory_resize(NULL, input.count, sizeof(Row)), *next = grid.cell_start.items + 1;
  const uint32_t *cell_of = grid.cell_of.items;
  for (Row i = 0; i < input.count; i++) {
    __builtin_prefetch(&next[cell_of[i + 2 * LOOK_AHEAD]], 1);
    __builtin_prefetch(&order[next[cell_of[i + LOOK_AHEAD]]], 1);
    order[next[cell_of[i]]++] = spheres_row(input, i);
  }
  grid_free(&grid);
  return order;
}

void grid_free(Grid *grid) {
  for (int axis = 0; axis < 3; axis++) {
    free(grid->axis[axis].slot_of.items);
    free(grid->at[axis].items);
  }
  free(grid->pencils.items);
  free(grid->sequence.items);
  free(grid->cell_start.items);
  free(grid->group.items);
  free(grid->radius.items);
  free(grid->row.items);
  free(grid->cell_of.items);
}

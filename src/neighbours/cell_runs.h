// For kernels: the runs of grid cells that each of a vector of agents must search, wherever they are.
#pragma once

#include "base/simd.h"
#include "neighbours/grid.h"

// Each of nine pencils has one run of cells, or two at the periodic seam.
enum { MAX_CELL_RUNS = 18 };

// So that rounding never narrows a search.
static const float cell_margin = 1e-3F;

// Runs of cells, for a seeker in each lane.
typedef struct {
  int count;
  Words begin[MAX_CELL_RUNS], end[MAX_CELL_RUNS];
} CellRuns;

// Where seekers are along an axis. The gaps to the faces of their bins are shares of a bin, rounded down.
typedef struct {
  Ints slot;
  Floats below, above;
} AxisBin;

// A slot along y or z, and the least squared distance to anything in it.
typedef struct {
  Ints slot;
  Floats gap;
} GridLayer;

SIMD float bin_width(const Grid *grid, int index) {
  const GridAxis *axis = &grid->axis[index];
  return grid->box->narrow_quantum[index] * 0x1p32F / (float)axis->bins;
}

SIMD AxisBin station_on(const GridAxis *axis, Words coordinates) {
  Words bin, within, offset = coordinates - axis->origin, inside = (Words)(offset < axis->last);
  simd_multiply_wide((offset & inside) | (axis->last & ~inside), axis->bins, &bin, &within);
  return (AxisBin){(Ints)simd_gather(axis->slot_of.items, bin), simd_signed_to_floats(within >> 8) * 0x1p-24F,
                   simd_signed_to_floats(~within >> 8) * 0x1p-24F};
}

// The seekers' own layer and those beside it. One that does not exist is infinitely far.
SIMD void find_layers(const Grid *grid, int index, Words coordinates, GridLayer layers[3]) {
  const GridAxis *axis = &grid->axis[index];
  AxisBin at = station_on(axis, coordinates);
  int32_t slots = (int32_t)axis->slots, wraps = -(axis->periodic && slots > 2);
  // Of two slots in a ring, each is on both sides of the other.
  float width = axis->periodic && !wraps ? 0 : bin_width(grid, index);
  Ints first = at.slot == 0, last = at.slot == slots - 1;
  Floats below = at.below * width, above = at.above * width, never = simd_floats(INFINITY);
  layers[0] = (GridLayer){at.slot - 1 + (first & slots), simd_choose(first & ~wraps, never, below * below)};
  layers[1] = (GridLayer){.slot = at.slot};
  layers[2] = (GridLayer){(at.slot + 1) & ~last, simd_choose(last & ~wraps, never, above * above)};
}

// Pencils, one in each lane.
typedef struct {
  Words first_cell;
  Ints low, cells, shift;
} Pencils;

SIMD Pencils pencils_at(const Grid *grid, Ints indices) {
  uint32_t listed[LANES];
  simd_store(listed, (Words)indices);
  Quads found = simd_gather_quads(grid->pencils.items, listed);
  return (Pencils){found.at[0], (Ints)found.at[1], (Ints)found.at[2], (Ints)found.at[3]};
}

SIMD Ints cell_at(Pencils pencils, Ints slot, int32_t further) {
  Ints cell = ((slot - pencils.low) >> pencils.shift) + further;
  return simd_ints_min(simd_ints_max(cell, (Ints){0}), pencils.cells);
}

SIMD void add_run(CellRuns *runs, Pencils pencils, Ints wanted, Ints begin, Ints end) {
  runs->begin[runs->count] = (pencils.first_cell + (Words)begin) & (Words)wanted;
  runs->end[runs->count] = (pencils.first_cell + (Words)end) & (Words)wanted;
  runs->count++;
}

// For the slots from `low` to `high`, which may lie beyond the ends of the axis.
SIMD void add_window(CellRuns *runs, const GridAxis *x, Pencils pencils, Ints wanted, Ints low, Ints high) {
  int32_t slots = (int32_t)x->slots;
  Ints under = low < 0, over = (high >= slots) & ~under, split = (under | over) & wanted;
  if (!x->periodic || !simd_bits(split)) {
    add_run(runs, pencils, wanted, cell_at(pencils, low, 0), cell_at(pencils, high, 1));
    return;
  }
  Ints end = cell_at(pencils, high - (over & slots), 1);
  add_run(runs, pencils, wanted, cell_at(pencils, low & ~over, 0), end);
  add_run(runs, pencils, split, simd_ints_max(cell_at(pencils, low + (under & slots), 0), end),
          pencils.cells);
}

// The further a pencil is to the side, the less of its length is within reach.
SIMD void cell_runs_find(const Grid *grid, const Quads *seekers, size_t count, Floats reach, CellRuns *runs) {
  const GridAxis *x = &grid->axis[0];
  AxisBin along = station_on(x, seekers->at[0]);
  GridLayer ys[3], zs[3];
  find_layers(grid, 1, seekers->at[1], ys);
  find_layers(grid, 2, seekers->at[2], zs);
  Floats limit = reach * reach * (1 + cell_margin);
  float per_bin = 1 / bin_width(grid, 0);
  runs->count = 0;
  for (const GridLayer *z = zs; z < zs + 3; z++)
    for (const GridLayer *y = ys; y < ys + 3; y++) {
      Floats room = limit - (y->gap + z->gap);
      Ints wanted = (room > 0) & simd_first(count);
      if (!simd_bits(wanted)) continue;
      Floats bins = simd_sqrt(simd_keep(wanted, room)) * per_bin + cell_margin;
      bins = simd_min(bins, simd_floats((float)x->slots));
      add_window(runs, x, pencils_at(grid, z->slot * (int32_t)grid->axis[1].slots + y->slot), wanted,
                 along.slot - simd_truncate(bins + along.above),
                 along.slot + simd_truncate(bins + along.below));
    }
}

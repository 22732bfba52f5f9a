// First a vector of seekers works out which cells each must look in. Then each in turn tests their entries, a
// vector at a time.
#include "base/simd.h"
#include "space/near.h"

// Each of nine pencils has one run of cells, or two at the periodic seam.
enum { MOST_RUNS = 18, STRIDES_AT_ONCE = 8, AHEAD = 32, LOOK_EVERY = 8 };

// So that rounding never narrows a search.
static const float margin = 1e-3F;

// Runs of cells, for a seeker in each lane.
typedef struct {
  int count;
  Words begin[MOST_RUNS], end[MOST_RUNS];
} Runs;

// Where seekers are along an axis. The gaps to the faces of their bins are shares of a bin, rounded down.
typedef struct {
  Ints slot;
  Floats below, above;
} Station;

// A slot along y or z, and the least squared distance to anything in it.
typedef struct {
  Ints slot;
  Floats gap;
} Layer;

SIMD float bin_width(const Grid *grid, int index) {
  const GridAxis *axis = &grid->axis[index];
  return grid->box->narrow_quantum[index] * (float)(UINT64_C(1) << axis->bits) / (float)axis->bins;
}

SIMD Station station_on(const GridAxis *axis, Words coordinates) {
  Words bin, within;
  simd_multiply_wide(coordinates << (32 - axis->bits), axis->bins, &bin, &within);
  return (Station){(Ints)simd_gather(axis->slot_of.items, bin), simd_signed_to_floats(within >> 8) * 0x1p-24F,
                   simd_signed_to_floats(~within >> 8) * 0x1p-24F};
}

// The seekers' own layer and those beside it. One that does not exist is infinitely far.
SIMD void find_layers(const Grid *grid, int index, Words coordinates, Layer layers[3]) {
  const GridAxis *axis = &grid->axis[index];
  Station at = station_on(axis, coordinates);
  int32_t slots = (int32_t)axis->slots, wraps = -(axis->periodic && slots > 2);
  // Of two slots in a ring, each is on both sides of the other.
  float width = axis->periodic && !wraps ? 0 : bin_width(grid, index);
  Ints first = at.slot == 0, last = at.slot == slots - 1;
  Floats below = at.below * width, above = at.above * width, never = simd_floats(INFINITY);
  layers[0] = (Layer){at.slot - 1 + (first & slots), simd_choose(first & ~wraps, never, below * below)};
  layers[1] = (Layer){.slot = at.slot};
  layers[2] = (Layer){(at.slot + 1) & ~last, simd_choose(last & ~wraps, never, above * above)};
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

SIMD void add_run(Runs *runs, Pencils pencils, Ints wanted, Ints begin, Ints end) {
  runs->begin[runs->count] = (pencils.first_cell + (Words)begin) & (Words)wanted;
  runs->end[runs->count] = (pencils.first_cell + (Words)end) & (Words)wanted;
  runs->count++;
}

// For the slots from `low` to `high`, which may lie beyond the ends of the axis.
SIMD void add_window(Runs *runs, const GridAxis *x, Pencils pencils, Ints wanted, Ints low, Ints high) {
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
SIMD void find_runs(const Grid *grid, const Quads *seekers, size_t count, float reach, Runs *runs) {
  const GridAxis *x = &grid->axis[0];
  Station along = station_on(x, seekers->at[0]);
  Layer ys[3], zs[3];
  find_layers(grid, 1, seekers->at[1], ys);
  find_layers(grid, 2, seekers->at[2], zs);
  float limit = reach * reach * (1 + margin), per_bin = 1 / bin_width(grid, 0);
  runs->count = 0;
  for (const Layer *z = zs; z < zs + 3; z++)
    for (const Layer *y = ys; y < ys + 3; y++) {
      Floats room = limit - (y->gap + z->gap);
      Ints wanted = (room > 0) & simd_first(count);
      if (!simd_bits(wanted)) continue;
      Floats bins = simd_sqrt(simd_keep(wanted, room)) * per_bin + margin;
      bins = simd_min(bins, simd_floats((float)x->slots));
      add_window(runs, x, pencils_at(grid, z->slot * (int32_t)grid->axis[1].slots + y->slot), wanted,
                 along.slot - __builtin_convertvector(bins + along.above, Ints),
                 along.slot + __builtin_convertvector(bins + along.below, Ints));
    }
}

// What the inner loop reads, copied so that its stores cannot seem to change it.
typedef struct {
  const uint32_t *at[3];
  const Row *row;
  Words centre[3], self;
  Floats quantum[3], limit;
} Probe;

// A vector of entries, with the number from its first to the end of its run.
typedef struct {
  Row first, left;
} Stride;

SIMD Row *add_near(const Probe *probe, const Stride *stride, Row *next) {
  size_t first = stride->first;
  Floats d[3];
  for (int axis = 0; axis < 3; axis++)
    d[axis] = simd_signed_to_floats(probe->centre[axis] - simd_load(probe->at[axis] + first)) *
              probe->quantum[axis];
  Words rows = simd_load(probe->row + first);
  Mask wanted = simd_mask_unequal(simd_mask_first((int32_t)stride->left), rows, probe->self);
  unsigned bits = simd_mask_bits(simd_mask_below(wanted, simd_dot(d, d), probe->limit));
  simd_store(next, simd_compress(rows, bits));
  return next + __builtin_popcount(bits);
}

// Lists STRIDES_AT_ONCE, whether or not the run has so many.
SIMD void list_strides(Stride *strides, Stride run) {
  typedef uint64_t Strides __attribute__((vector_size(sizeof(Words))));
  uint64_t both;
  memcpy(&both, &run, sizeof both);
  Words index = (Words)simd_lanes() >> 1, step = LANES - ((Words)simd_lanes() & 1) * (2 * LANES);
  for (uint32_t i = 0; i < STRIDES_AT_ONCE; i += LANES / 2)
    simd_store(strides + i, (Words)((Strides){0} + both) + (index + i) * step);
}

// A loop over each short run would end where the processor cannot foresee, so they are joined in one list.
SIMD void search_runs(const Probe *probe, const Row *cell_start, const Runs *runs, size_t lane,
                      RowList *found) {
  Stride strides[MOST_RUNS * STRIDES_AT_ONCE];
  size_t count = 0;
  for (int i = 0; i < runs->count; i++) {
    Row begin = cell_start[runs->begin[i][lane]];
    Stride run = {begin, cell_start[runs->end[i][lane]] - begin};
    if (__builtin_expect(run.left > STRIDES_AT_ONCE * LANES, false)) {
      LIST_RESERVE(*found, found->count + run.left + LANES);
      Row *next = found->items + found->count;
      for (; run.left > STRIDES_AT_ONCE * LANES; run.first += LANES, run.left -= LANES)
        next = add_near(probe, &run, next);
      found->count = (size_t)(next - found->items);
    }
    list_strides(strides + count, run);
    count += (run.left + LANES - 1) / LANES;
  }
  LIST_RESERVE(*found, found->count + count * LANES);
  Row *next = found->items + found->count;
  for (size_t i = 0; i < count; i++) next = add_near(probe, &strides[i], next);
  found->count = (size_t)(next - found->items);
}

// Rows are roughly in order along x, so later seekers will want what lies further along these runs. There are
// too many such streams for the processor to follow by itself.
SIMD void look_ahead(const Grid *grid, const Runs *runs, size_t lane) {
  for (int i = 0; i < runs->count; i++) {
    size_t cell = runs->end[i][lane], entry = (size_t)grid->cell_start.items[cell] + AHEAD;
    if (entry >= grid->count || cell + AHEAD >= grid->cell_start.count) continue;
    __builtin_prefetch(grid->cell_start.items + cell + AHEAD);
    __builtin_prefetch(grid->row.items + entry);
    for (int axis = 0; axis < 3; axis++) __builtin_prefetch(grid->at[axis].items + entry);
  }
}

// For up to LANES seekers.
static void search(const Grid *grid, const Quads *seekers, const Row *selves, size_t count, float reach,
                   RowList *found, size_t *ends) {
  Runs runs;
  find_runs(grid, seekers, count, reach, &runs);
  Probe probe = {.row = grid->row.items, .limit = simd_floats(reach * reach)};
  for (int axis = 0; axis < 3; axis++) {
    probe.at[axis] = grid->at[axis].items;
    probe.quantum[axis] = simd_floats(grid->box->narrow_quantum[axis]);
  }
  for (size_t lane = 0; lane < count; lane++) {
    for (int axis = 0; axis < 3; axis++) probe.centre[axis] = simd_words(seekers->at[axis][lane]);
    if (lane % LOOK_EVERY == LOOK_EVERY - 1) look_ahead(grid, &runs, lane);
    probe.self = simd_words(selves[lane]);
    search_runs(&probe, grid->cell_start.items, &runs, lane, found);
    ends[lane] = found->count;
  }
}

void KERNEL(grid_near_each)(const Grid *grid, const Place *places, const Row *rows, size_t count, float reach,
                            RowList *found, size_t *ends) {
  for (size_t i = 0; i < count; i += LANES) {
    Quads seekers = simd_gather_quads(places, rows + i);
    search(grid, &seekers, rows + i, count - i < LANES ? count - i : LANES, reach, found, ends + i);
  }
}

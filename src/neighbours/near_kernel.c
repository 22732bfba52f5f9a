// The vector loops of the search within a radius. First they work out, for a vector of agents, which cells
// each must look in. Then each agent in turn tests those cells' entries, a vector at a time.
#include "neighbours/cell_runs.h"
#include "neighbours/near.h"

enum { STRIDES_AT_ONCE = 8, AHEAD = 32, LOOK_EVERY = 8 };

// What the inner loop reads, copied so that its stores cannot seem to change it.
typedef struct {
  const uint32_t *at[3];
  const Row *row;
  const float *radius; // NULL if it is centres that must be within reach
  Words centre[3], self;
  Floats quantum[3], reach;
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
  Floats reach = probe->radius ? probe->reach + (Floats)simd_load(probe->radius + first) : probe->reach;
  unsigned bits = simd_mask_bits(simd_mask_below(wanted, simd_dot(d, d), reach * reach));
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
SIMD void search_runs(const Probe *probe, const Row *cell_start, const CellRuns *runs, size_t lane,
                      RowList *found) {
  Stride strides[MAX_CELL_RUNS * STRIDES_AT_ONCE];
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
SIMD void look_ahead(const Grid *grid, const CellRuns *runs, size_t lane) {
  for (int i = 0; i < runs->count; i++) {
    size_t cell = runs->end[i][lane], entry = (size_t)grid->cell_start.items[cell] + AHEAD;
    if (entry >= grid->count || cell + AHEAD >= grid->cell_start.count) continue;
    __builtin_prefetch(grid->cell_start.items + cell + AHEAD);
    __builtin_prefetch(grid->row.items + entry);
    for (int axis = 0; axis < 3; axis++) __builtin_prefetch(grid->at[axis].items + entry);
  }
}

// With `by_surfaces`, the reach is from one surface to another, and no entry is larger than `largest`.
SIMD void search(const Grid *grid, const Position *positions, const Row *rows, size_t count, float reach,
                 bool by_surfaces, float largest, RowList *found, size_t *ends) {
  Probe probe = {.row = grid->row.items, .reach = simd_floats(reach)};
  for (int axis = 0; axis < 3; axis++) {
    probe.at[axis] = grid->at[axis].items;
    probe.quantum[axis] = simd_floats(grid->box->narrow_quantum[axis]);
  }
  if (by_surfaces) probe.radius = grid->radius.items;
  for (size_t first = 0; first < count; first += LANES) {
    Quads seekers = simd_gather_quads(positions, rows + first);
    Floats reaches = by_surfaces ? (Floats)seekers.at[3] + reach : simd_floats(reach);
    size_t lanes = count - first < LANES ? count - first : LANES;
    CellRuns runs;
    cell_runs_find(grid, &seekers, lanes, reaches + largest, &runs);
    for (size_t lane = 0; lane < lanes; lane++) {
      for (int axis = 0; axis < 3; axis++) probe.centre[axis] = simd_words(seekers.at[axis][lane]);
      if (by_surfaces) probe.reach = simd_floats(reaches[lane]);
      if (lane % LOOK_EVERY == LOOK_EVERY - 1) look_ahead(grid, &runs, lane);
      probe.self = simd_words(rows[first + lane]);
      if (by_surfaces || found->count <= MAX_FOUND_AT_ONCE)
        search_runs(&probe, grid->cell_start.items, &runs, lane, found);
      ends[first + lane] = found->count;
    }
  }
}

void KERNEL(grid_near_each)(const Grid *grid, const Position *positions, const Row *rows, size_t count,
                            float reach, RowList *found, size_t *ends) {
  search(grid, positions, rows, count, reach, false, 0, found, ends);
}

void KERNEL(grid_touching_each)(const Grid *grid, const Position *positions, const Row *rows, size_t count,
                                float gap, float largest, RowList *found, size_t *ends) {
  search(grid, positions, rows, count, gap, true, largest, found, ends);
}

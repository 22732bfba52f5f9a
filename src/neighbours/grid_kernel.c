// Finds pairs in passes, so that few branches depend on the data: list the runs in which each entry's
// partners may be, test one run at a time, and turn the hits into pairs of rows.
#include "neighbours/cell_runs.h"

enum { RUN_BATCH = 256, MAX_RUNS = RUN_BATCH + (MAX_CELL_RUNS + 1) * LANES };

// Entries from `begin` up to `end` that may be partners of the seeker, which is an entry of that grid or
// another.
typedef struct {
  Row seeker[MAX_RUNS], begin[MAX_RUNS], end[MAX_RUNS];
  Row seeker_row[MAX_RUNS];
  uint32_t hits[MAX_RUNS]; // a bit for each entry of the run's first vector
  size_t count;
} Runs;

// Slots along x, both ends included. A window that crosses the periodic seam has a second part, from `seam`
// on.
typedef struct {
  Ints low, high, seam;
} Windows;

// The distinct slots next to `slot`, and itself.
SIMD int slots_around(const GridAxis *axis, uint32_t slot, uint32_t around[3]) {
  int count = 0;
  bool wraps = axis->periodic && axis->slots > 2;
  if (slot > 0 || wraps) around[count++] = (slot ? slot : axis->slots) - 1;
  around[count++] = slot;
  if (slot + 1 < axis->slots || wraps) around[count++] = slot + 1 < axis->slots ? slot + 1 : 0;
  return count;
}

// The occupied pencils around one, that come after it.
SIMD int pencils_after(const Grid *grid, uint32_t index, Pencil around[9]) {
  uint32_t across = grid->axis[1].slots, ys[3], zs[3];
  int y_count = slots_around(&grid->axis[1], index % across, ys),
      z_count = slots_around(&grid->axis[2], index / across, zs), count = 0;
  for (int k = 0; k < z_count; k++)
    for (int j = 0; j < y_count; j++) {
      uint32_t other = zs[k] * across + ys[j];
      around[count] = grid->pencils.items[other];
      count += (other > index) & (around[count].cells > 0);
    }
  return count;
}

SIMD Ints choose_ints(Ints mask, Ints yes, Ints no) {
  return (Ints)simd_choose(mask, (Floats)yes, (Floats)no);
}

SIMD Windows windows_at(const GridAxis *x, Words coordinates) {
  Ints slot = station_on(x, coordinates).slot;
  Windows windows = {slot - GRID_SPLIT, slot + GRID_SPLIT, {0}};
  int32_t slots = (int32_t)x->slots;
  if (!x->periodic) return windows;
  if (slots <= 2 * GRID_SPLIT + 1) return (Windows){.high = (Ints)simd_words(x->slots)};
  Ints under = windows.low < 0, over = windows.high >= slots;
  return (Windows){windows.low & ~over, windows.high - (over & slots),
                   choose_ints(under, windows.low + slots, windows.low & over)};
}

SIMD Ints entries_before(const Grid *grid, const Pencil *pencil, Ints cell) {
  cell = simd_ints_min(simd_ints_max(cell, (Ints){0}), (Ints)simd_words((uint32_t)pencil->cells));
  return (Ints)simd_gather(grid->cell_start.items + pencil->first_cell, (Words)cell);
}

SIMD Ints cells_of(const Pencil *pencil, Ints slot) {
  return (slot - pencil->low) >> pencil->shift;
}

SIMD void add_runs(Runs *runs, size_t *count, Ints seekers, Ints begin, Ints end, unsigned lanes) {
  lanes &= simd_ints_below(begin, end);
  simd_store(runs->seeker + *count, simd_compress((Words)seekers, lanes));
  simd_store(runs->begin + *count, simd_compress((Words)begin, lanes));
  simd_store(runs->end + *count, simd_compress((Words)end, lanes));
  *count += (size_t)__builtin_popcount(lanes);
}

// The first pencil is the seekers' own.
SIMD void list_runs(const Grid *grid, const Pencil *pencils, int pencil_count, Row first, Row end_of_own,
                    Runs *runs) {
  Ints seekers = (Ints)((Words)simd_lanes() + first);
  unsigned lanes = simd_first_bits(end_of_own - first);
  Windows windows = windows_at(&grid->axis[0], simd_load(grid->at[0].items + first));
  unsigned at_seam = lanes & simd_unequal((Words)windows.seam, (Words){0});
  size_t count = runs->count;
  for (const Pencil *pencil = pencils; pencil < pencils + pencil_count; pencil++) {
    Ints begin =
        pencil == pencils ? seekers + 1 : entries_before(grid, pencil, cells_of(pencil, windows.low));
    Ints end = entries_before(grid, pencil, cells_of(pencil, windows.high) + 1);
    add_runs(runs, &count, seekers, begin, end, lanes);
    if (!at_seam) continue;
    begin = simd_ints_max(entries_before(grid, pencil, cells_of(pencil, windows.seam)),
                          simd_ints_max(end, begin));
    end = (Ints)simd_words(grid->cell_start.items[pencil->first_cell + (uint32_t)pencil->cells]);
    add_runs(runs, &count, seekers, begin, end, at_seam);
  }
  runs->count = count;
}

SIMD void test_runs(const Grid *seekers, const Grid *grid, Runs *restrict runs, float skin, bool grouped) {
  const uint32_t *from[3] = {seekers->at[0].items, seekers->at[1].items, seekers->at[2].items};
  const uint32_t *own_group = seekers->group.items, *groups = grid->group.items;
  const uint32_t *at[3] = {grid->at[0].items, grid->at[1].items, grid->at[2].items};
  const float *own_radius = seekers->radius.items, *radius = grid->radius.items;
  const Row *rows = seekers->row.items;
  Floats quantum[3];
  for (int axis = 0; axis < 3; axis++) quantum[axis] = simd_floats(grid->box->narrow_quantum[axis]);
  for (size_t i = 0, count = runs->count; i < count; i++) {
    Row seeker = runs->seeker[i], begin = runs->begin[i];
    Floats d[3], reach = simd_floats(own_radius[seeker]) + skin + (Floats)simd_load(radius + begin);
    for (int axis = 0; axis < 3; axis++)
      d[axis] = simd_signed_to_floats(simd_load(at[axis] + begin) - from[axis][seeker]) * quantum[axis];
    unsigned hits = simd_below(simd_dot(d, d), reach * reach);
    if (grouped)
      hits &=
          simd_unequal(simd_load(groups + begin), simd_words(own_group[seeker] - (own_group[seeker] == 0)));
    runs->hits[i] = hits;
    runs->seeker_row[i] = rows[seeker];
  }
}

// The second of each pair is left as an entry.
SIMD size_t list_hits(const Runs *runs, Row *restrict firsts, Row *restrict seconds) {
  size_t total = 0;
  for (size_t i = 0; i < runs->count; i += LANES) {
    Words rows = simd_load(runs->seeker_row + i), begin = simd_load(runs->begin + i);
    Ints length = simd_ints_min((Ints)(simd_load(runs->end + i) - begin), (Ints)simd_words(LANES)) &
                  simd_first(runs->count - i);
    Words hits = simd_load(runs->hits + i) & ((simd_words(1) << (Words)length) - 1);
    for (unsigned lanes; (lanes = simd_unequal(hits, (Words){0})); hits &= hits - 1) {
      // The exponent of a power of two is the place of its bit.
      Words lowest = ((Words)simd_signed_to_floats(hits & -hits) >> 23) - 127;
      simd_store(firsts + total, simd_compress(rows, lanes));
      simd_store(seconds + total, simd_compress(begin + lowest, lanes));
      total += (size_t)__builtin_popcount(lanes);
    }
  }
  return total;
}

SIMD void add_pairs(const Grid *grid, const Runs *runs, PairSearch search, Pairs *pairs) {
  size_t before = pairs->first.count, kept = 0;
  LIST_RESERVE(pairs->first, before + (runs->count + 1) * LANES);
  LIST_RESERVE(pairs->second, before + (runs->count + 1) * LANES);
  Row *firsts = pairs->first.items + before, *seconds = pairs->second.items + before;
  const Row *rows = grid->row.items;
  size_t count = list_hits(runs, firsts, seconds);
  for (size_t i = 0; i < count; i++) seconds[i] = rows[seconds[i]];
  for (size_t i = 0; search.has_ghosts && i < count; i += LANES) {
    Words first = simd_load(firsts + i), second = simd_load(seconds + i);
    unsigned lanes = simd_first_bits(count - i) & simd_ints_below(simd_ints_min((Ints)first, (Ints)second),
                                                                  (Ints)simd_words(search.owned));
    simd_store(firsts + kept, simd_compress(first, lanes));
    simd_store(seconds + kept, simd_compress(second, lanes));
    kept += (size_t)__builtin_popcount(lanes);
  }
  pairs->first.count = pairs->second.count = before + (search.has_ghosts ? kept : count);
}

SIMD void shorten_runs(Runs *runs) {
  size_t kept = 0;
  for (size_t i = 0; i < runs->count; i += LANES) {
    Ints begin = (Ints)(simd_load(runs->begin + i) + LANES), end = (Ints)simd_load(runs->end + i);
    add_runs(runs, &kept, (Ints)simd_load(runs->seeker + i), begin, end, simd_first_bits(runs->count - i));
  }
  runs->count = kept;
}

// Works until fewer than `left` runs are, or there are too many pairs.
static void work_off(const Grid *seekers, const Grid *grid, Runs *runs, size_t left, PairSearch search,
                     Pairs *pairs) {
  while (runs->count >= left && pairs->first.count <= search.most) {
    if (grid->group.count)
      test_runs(seekers, grid, runs, search.skin, true);
    else
      test_runs(grid, grid, runs, search.skin, false);
    add_pairs(grid, runs, search, pairs);
    shorten_runs(runs);
  }
}

bool KERNEL(grid_pairs)(const Grid *grid, PairSearch search, Pairs *pairs) {
  Runs runs = {0};
  for (size_t i = 0; i < grid->sequence.count; i++) {
    uint32_t index = grid->sequence.items[i];
    Pencil pencils[1 + 9];
    pencils[0] = grid->pencils.items[index];
    const Row *start = grid->cell_start.items + pencils[0].first_cell;
    Row end = start[pencils[0].cells];
    if (start[0] == end) continue;
    int count = 1 + pencils_after(grid, index, pencils + 1);
    for (Row first = start[0]; first < end; first += LANES) {
      list_runs(grid, pencils, count, first, end, &runs);
      work_off(grid, grid, &runs, RUN_BATCH, search, pairs);
      if (pairs->first.count > search.most) return false;
    }
  }
  work_off(grid, grid, &runs, 1, search, pairs);
  return pairs->first.count <= search.most;
}

bool KERNEL(grid_pairs_across)(const Grid *seekers, const RowList *entries, const Grid *grid, float largest,
                               PairSearch search, Pairs *pairs) {
  Runs runs = {0};
  for (size_t i = 0; i < entries->count && pairs->first.count <= search.most; i += LANES) {
    size_t left = entries->count - i, count = runs.count;
    Words own = simd_load(entries->items + i) & (Words)simd_first(left);
    Quads positions;
    for (int axis = 0; axis < 3; axis++) positions.at[axis] = simd_gather(seekers->at[axis].items, own);
    CellRuns cells;
    cell_runs_find(grid, &positions, left,
                   (Floats)simd_gather(seekers->radius.items, own) + (search.skin + largest), &cells);
    for (int k = 0; k < cells.count; k++)
      add_runs(&runs, &count, (Ints)own, (Ints)simd_gather(grid->cell_start.items, cells.begin[k]),
               (Ints)simd_gather(grid->cell_start.items, cells.end[k]), simd_first_bits(left));
    runs.count = count;
    work_off(seekers, grid, &runs, RUN_BATCH, search, pairs);
  }
  work_off(seekers, grid, &runs, 1, search, pairs);
  return pairs->first.count <= search.most;
}

// Pairs agents with the entries of a grid, in passes, so that few branches depend on the data: list the runs
// in which each one's partners may be, test one run at a time, and turn the hits into pairs of rows.
#include "neighbours/cell_runs.h"
#include "neighbours/hits.h"

enum { LOOK_AHEAD = 12, RUN_BATCH = 256, MAX_RUNS = RUN_BATCH + (MAX_CELL_RUNS + 1) * LANES };

// Entries from `begin` up to `end` that may be partners of the seeker, which is a row.
typedef struct {
  Row seeker[MAX_RUNS], begin[MAX_RUNS], end[MAX_RUNS];
  uint32_t hits[MAX_RUNS]; // a bit for each entry of the run's first vector
  size_t count;
} Runs;

SIMD void add_runs(Runs *runs, size_t *count, Words seekers, Ints begin, Ints end, unsigned lanes) {
  lanes &= simd_ints_below(begin, end);
  simd_store(runs->seeker + *count, simd_compress(seekers, lanes));
  simd_store(runs->begin + *count, simd_compress((Words)begin, lanes));
  simd_store(runs->end + *count, simd_compress((Words)end, lanes));
  *count += (size_t)__builtin_popcount(lanes);
}

SIMD void test_runs(Spheres seekers, const Grid *grid, Runs *restrict runs, float skin) {
  const uint32_t *at[3] = {grid->at[0].items, grid->at[1].items, grid->at[2].items},
                 *groups = grid->group.items;
  const float *radius = grid->radius.items;
  Floats quantum[3];
  for (int axis = 0; axis < 3; axis++) quantum[axis] = simd_floats(grid->box->narrow_quantum[axis]);
  for (size_t i = 0, count = runs->count; i < count; i++) {
    Row ahead = runs->begin[i + LOOK_AHEAD < count ? i + LOOK_AHEAD : i];
    const void *lines[] = {at[0] + ahead, at[1] + ahead, at[2] + ahead, radius + ahead,
                           grid->row.items + ahead};
    for (size_t k = 0; k < LENGTH(lines); k++) __builtin_prefetch(lines[k]);
    const Position *seeker = &seekers.positions[runs->seeker[i]];
    uint32_t begin = runs->begin[i], group = seekers.groups ? seekers.groups[runs->seeker[i]] : 0;
    Floats d[3], reach = simd_floats(seeker->radius) + skin + (Floats)simd_load(radius + begin);
    for (int axis = 0; axis < 3; axis++)
      d[axis] = simd_signed_to_floats(simd_load(at[axis] + begin) - seeker->at[axis]) * quantum[axis];
    runs->hits[i] = simd_below(simd_dot(d, d), reach * reach);
    if (group != 0 && grid->group.count > 0)
      runs->hits[i] &= simd_unequal(simd_load(groups + begin), simd_words(group));
  }
}

SIMD void add_pairs(const Grid *grid, const Runs *runs, Pairs *pairs) {
  size_t before = pairs->first.count, count = before;
  LIST_RESERVE(pairs->first, before + (runs->count + 1) * LANES);
  LIST_RESERVE(pairs->second, before + (runs->count + 1) * LANES);
  Row *firsts = pairs->first.items, *seconds = pairs->second.items;
  for (size_t i = 0; i < runs->count; i += LANES) {
    Words begin = simd_load(runs->begin + i);
    Ints length = simd_ints_min((Ints)(simd_load(runs->end + i) - begin), (Ints)simd_words(LANES)) &
                  simd_first(runs->count - i);
    count =
        hits_list(simd_load(runs->seeker + i), begin,
                  simd_load(runs->hits + i) & ((simd_words(1) << (Words)length) - 1), firsts, seconds, count);
  }
  for (size_t i = before; i < count; i++) seconds[i] = grid->row.items[seconds[i]];
  pairs->first.count = pairs->second.count = count;
}

SIMD void shorten_runs(Runs *runs) {
  size_t kept = 0;
  for (size_t i = 0; i < runs->count; i += LANES) {
    Ints begin = (Ints)(simd_load(runs->begin + i) + LANES), end = (Ints)simd_load(runs->end + i);
    add_runs(runs, &kept, simd_load(runs->seeker + i), begin, end, simd_first_bits(runs->count - i));
  }
  runs->count = kept;
}

// Works until fewer than `left` runs are, or there are too many pairs.
static void work_off(Spheres seekers, const Grid *grid, Runs *runs, size_t left, PairSearch search,
                     Pairs *pairs) {
  while (runs->count >= left && pairs->first.count <= search.most) {
    test_runs(seekers, grid, runs, search.skin);
    add_pairs(grid, runs, pairs);
    shorten_runs(runs);
  }
}

bool KERNEL(grid_pairs_with)(const Grid *grid, float largest, Spheres seekers, PairSearch search,
                             Pairs *pairs) {
  Runs runs = {0};
  for (size_t i = 0; i < seekers.count && pairs->first.count <= search.most; i += LANES) {
    size_t left = seekers.count - i, count = runs.count;
    Quads positions = simd_gather_quads(seekers.positions, seekers.rows + i);
    CellRuns cells;
    cell_runs_find(grid, &positions, left, (Floats)positions.at[3] + (search.skin + largest), &cells);
    for (int k = 0; k < cells.count; k++)
      add_runs(&runs, &count, simd_load(seekers.rows + i),
               (Ints)simd_gather(grid->cell_start.items, cells.begin[k]),
               (Ints)simd_gather(grid->cell_start.items, cells.end[k]), simd_first_bits(left));
    runs.count = count;
    work_off(seekers, grid, &runs, RUN_BATCH, search, pairs);
  }
  work_off(seekers, grid, &runs, 1, search, pairs);
  return pairs->first.count <= search.most;
}

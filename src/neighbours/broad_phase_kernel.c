// The vector loops of the broad phase. A pencil's entries are sorted by where they begin along x. A vector of
// them is then compared with the next vector but one entry, with the next but two, and so on.
#include "neighbours/broad_phase.h"
#include "neighbours/hits.h"
#include "neighbours/packed_pairs.h"

enum {
  ENTERED_AT_ONCE = 128,
  OFFSETS_AT_ONCE = 31,
  LOOK_AHEAD = 64,
  PACKED_AT_ONCE = 1024,
  PENCILS_IN_BAND = 4
};

// Two spheres may share several pencils, and are paired in the one where the later begins. One that covers
// half a circle could meet another at both ends, so it covers all, and begins only for its like, in cell 0.
// These flags ride in the last places of an entry's radius, for y, then for z.
enum { CONTINUES = 1, BEGINS_ALL_ROUND = 2, Z_FLAGS = 2, IS_GHOST = 16, FLAG_BITS = 31 };

// The cells that spheres reach: the first, and how many more.
typedef struct {
  Ints first, more, all_round;
} Arcs;

SIMD Arcs arcs_on(FoldedAxis axis, Words at, Floats radius) {
  Floats quanta = simd_min(radius * axis.quanta_per_length + 2, simd_floats(0x1.fffffep30F));
  Words first, within;
  simd_multiply_wide((at - (Words)simd_truncate(quanta)) * axis.folds, axis.cells, &first, &within);
  Floats end = simd_signed_to_floats(within >> 8) * 0x1p-24F + 1e-5F + quanta * (2 * axis.cells_per_quantum);
  Ints more = simd_truncate(simd_min(end, simd_floats((float)axis.cells)));
  Ints all_round = more + more >= (int32_t)axis.cells;
  return (Arcs){(Ints)first & ~all_round, (more & ~all_round) | (((int32_t)axis.cells - 1) & all_round),
                all_round};
}

SIMD Ints next_cell(FoldedAxis axis, Ints cell) {
  return (cell + 1) & (cell + 1 != (int32_t)axis.cells);
}

SIMD void enter(Row list, Row row, Row *next, Row *entries) {
  Row at = next[list]++;
  if (entries) entries[at] = row;
}

static void enter_large(const BroadPhase *phase, const Arcs *y, const Arcs *z, int lane, Row row, Row *next,
                        Row *entries) {
  for (int32_t k = z->first[lane]; k <= z->first[lane] + z->more[lane]; k++)
    for (int32_t j = y->first[lane]; j <= y->first[lane] + y->more[lane]; j++)
      enter(((Row)k % phase->z.cells * phase->y.cells + (Row)j % phase->y.cells) * PENCIL_LISTS, row, next,
            entries);
}

typedef struct {
  Row lists[4 * ENTERED_AT_ONCE + LANES], rows[4 * ENTERED_AT_ONCE + LANES];
} Entering;

SIMD size_t add_entering(Entering *entering, size_t count, Ints pencils, Words rows, unsigned lanes,
                         bool fills) {
  simd_store(entering->lists + count,
             simd_compress((Words)pencils * PENCIL_LISTS + (Words)simd_lanes() % PENCIL_LISTS, lanes));
  if (fills) simd_store(entering->rows + count, simd_compress(rows, lanes));
  return count + (size_t)__builtin_popcount(lanes);
}

SIMD Quads fetch_spheres(Spheres spheres, Row index, Words *rows) {
  if (!spheres.rows) {
    *rows = spheres.first + index + (Words)simd_lanes();
    return simd_load_quads(spheres.positions + spheres.first + index);
  }
  Row listed[LANES] = {0};
  memcpy(listed, spheres.rows + index,
         (spheres.count - index < LANES ? spheres.count - index : LANES) * sizeof(Row));
  *rows = simd_load(listed);
  return simd_gather_quads(spheres.positions, listed);
}

SIMD void enter_all(const BroadPhase *phase, Spheres spheres, float skin, Row *next, Row *entries) {
  const FoldedAxis across = phase->y, up = phase->z;
  Entering entering;
  for (Row index = 0; index < spheres.count;) {
    size_t count = 0;
    for (Row end = index + ENTERED_AT_ONCE; index < end && index < spheres.count; index += LANES) {
      Words rows;
      Quads at = fetch_spheres(spheres, index, &rows);
      Floats radius = (Floats)at.at[3] + skin / 2;
      Arcs y = arcs_on(across, at.at[1], radius), z = arcs_on(up, at.at[2], radius);
      unsigned lanes = simd_first_bits(spheres.count - index),
               large = lanes & simd_ints_below((Ints)simd_words(1), y.more | z.more);
      for (lanes &= ~large; large; large &= large - 1) {
        const Arcs copies[] = {y, z};
        enter_large(phase, &copies[0], &copies[1], __builtin_ctz(large), rows[__builtin_ctz(large)], next,
                    entries);
      }
      unsigned two_across = lanes & simd_unequal((Words)y.more, (Words){0}),
               two_up = lanes & simd_unequal((Words)z.more, (Words){0});
      Ints beside = next_cell(across, y.first), layer = z.first * (int32_t)across.cells,
           above = next_cell(up, z.first) * (int32_t)across.cells;
      count = add_entering(&entering, count, layer + y.first, rows, lanes, entries);
      count = add_entering(&entering, count, layer + beside, rows, two_across, entries);
      count = add_entering(&entering, count, above + y.first, rows, two_up, entries);
      count = add_entering(&entering, count, above + beside, rows, two_across & two_up, entries);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) enter(entering.lists[i], entering.rows[i], next, entries);
  }
}

void KERNEL(broad_phase_enter)(const BroadPhase *phase, Spheres spheres, float skin, Row *next,
                               Row *entries) {
  if (entries)
    enter_all(phase, spheres, skin, next, entries);
  else
    enter_all(phase, spheres, skin, next, NULL);
}

// One pencil's entries in order. Those that reach round the circle find the first ones again after the last.
typedef struct {
  FoldedAxis x;
  Row count, y, z;
  uint32_t *at[3], *radius, *group, *row;
  uint32_t *ahead;    // how many of the next entries begin before this one ends
  uint32_t *bin_ends; // those that reach all round come first, in a bin of their own
} SortedPencil;

SIMD void make_room(BroadPhase *phase, SortedPencil *run) {
  uint32_t **lists[] = {&run->at[0], &run->at[1], &run->at[2], &run->radius,
                        &run->group, &run->row,   &run->ahead};
  // An odd number of vectors keeps the lists from sharing the sets of the cache.
  size_t each = ((2 * (size_t)run->count / MAX_LANES + 3) | 1) * MAX_LANES;
  LIST_RESERVE(phase->run, LENGTH(lists) * each + run->x.cells + 3 + MAX_LANES);
  uint32_t *next = phase->run.items + -(uintptr_t)phase->run.items % sizeof(Words) / sizeof(uint32_t);
  for (size_t i = 0; i < LENGTH(lists); i++, next += each) *lists[i] = next;
  run->bin_ends = next;
}

// `entries` go on for `known`, into the next pencils.
SIMD void sort_entries(const SortedPencil *run, const Position *positions, const Row *entries, size_t known,
                       float skin) {
  const FoldedAxis x = run->x;
  uint32_t *restrict bins = run->ahead, *restrict ends = run->bin_ends, *restrict rows = run->row, total = 0;
  size_t count = run->count;
  memset(ends, 0, ((size_t)x.cells + 2) * sizeof *ends);
  for (size_t i = 0; i < count; i += LANES) {
    for (size_t lane = 0; i + LOOK_AHEAD + LANES <= known && lane < LANES; lane++)
      __builtin_prefetch(positions + entries[i + LOOK_AHEAD + lane]);
    Quads at = simd_gather_quads(positions, entries + i);
    Arcs arcs = arcs_on(x, at.at[0], (Floats)at.at[3] + skin / 2);
    simd_store(bins + i, (Words)((arcs.first + 1) & ~arcs.all_round));
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) ends[bins[i] + 1]++;
#pragma GCC unroll 4
  for (size_t bin = 1; bin <= x.cells; bin++) ends[bin] = total += ends[bin];
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) rows[ends[bins[i]]++] = entries[i];
  simd_store(rows + count, (Words){0});
}

SIMD Words flags_on(FoldedAxis axis, Row cell, Words at, Floats radius) {
  Arcs arcs = arcs_on(axis, at, radius);
  Ints begins = arcs.first == (int32_t)cell;
  return (Words)((~begins & CONTINUES) | (begins & arcs.all_round & BEGINS_ALL_ROUND));
}

// Returns the end of the entries that are compared.
SIMD size_t fill_entries(const BroadPhase *phase, const SortedPencil *whole, Spheres spheres,
                         PairSearch search) {
  const SortedPencil run = *whole;
  const FoldedAxis across = phase->y, up = phase->z;
  int32_t count = (int32_t)run.count, cells = (int32_t)run.x.cells, lap = count - (int32_t)run.bin_ends[0];
  Ints farthest = {0};
  for (int32_t i = 0; i < count; i += LANES) {
    Quads at = simd_gather_quads(spheres.positions, run.row + i);
    Floats radius = (Floats)at.at[3] + search.skin / 2;
    Arcs arcs = arcs_on(run.x, at.at[0], radius);
    Ints last = arcs.first + arcs.more + 1, wraps = last > cells, present = simd_first((size_t)(count - i));
    Ints end = ((Ints)simd_gather(run.bin_ends, (Words)(last - (wraps & cells))) + (wraps & lap)) & present;
    farthest = simd_ints_max(farthest, end);
    simd_store(run.ahead + i, (Words)((end - (simd_lanes() + (i + 1))) & present));
    Words flags = flags_on(across, run.y, at.at[1], radius) |
                  flags_on(up, run.z, at.at[2], radius) << Z_FLAGS |
                  ((Words)(simd_load(run.row + i) >= search.owned) & IS_GHOST);
    simd_store(run.radius + i, (((Words)radius | FLAG_BITS) + 1) | flags);
    for (int axis = 0; axis < 3; axis++) simd_store(run.at[axis] + i, at.at[axis]);
  }
  for (int32_t i = 0; spheres.groups && i < count; i++) run.group[i] = spheres.groups[run.row[i]];
  return (size_t)simd_largest(farthest, 0);
}

SIMD void repeat_first_entries(const SortedPencil *run, size_t end, bool grouped) {
  uint32_t *lists[] = {run->at[0], run->at[1], run->at[2], run->radius, run->row, run->group};
  for (size_t k = 0; k < LENGTH(lists) - !grouped; k++) {
    if (end > run->count)
      memcpy(lists[k] + run->count, lists[k] + run->bin_ends[0], (end - run->count) * sizeof(Row));
    simd_store(lists[k] + end, (Words){0});
  }
}

// A vector of entries. A partner has none of the `barred` flags, and is not of the group.
typedef struct {
  Words at[3], barred, group;
  Floats radius;
} Seekers;

SIMD Seekers seekers_at(const SortedPencil *run, size_t first, bool grouped) {
  const uint32_t each_axis = CONTINUES | CONTINUES << Z_FLAGS;
  Words radius = simd_load(run->radius + first), group = grouped ? simd_load(run->group + first) : (Words){0};
  Words continues = radius & each_axis;
  return (Seekers){
      {simd_load(run->at[0] + first), simd_load(run->at[1] + first), simd_load(run->at[2] + first)},
      continues | continues << 1 | (radius >> 1 & each_axis) | (radius & IS_GHOST),
      group | (Words)(group == 0),
      (Floats)radius};
}

// Bit k of each lane tells whether its seeker is near the entry that is k after the lane's place from
// `first`.
SIMD Words compare(const SortedPencil *run, const Seekers *seekers, const float quantum[3], size_t first,
                   size_t offsets, int dimensions, bool grouped) {
  Words hits = {0}, bit = simd_words(1);
  for (size_t at = first; at < first + offsets; at++, bit += bit) {
    Words radius = simd_load(run->radius + at), barred = radius & seekers->barred;
    Floats reach = seekers->radius + (Floats)radius, squared = {0};
#pragma GCC unroll 3
    for (int axis = 0; axis < dimensions; axis++) {
      Floats d = simd_signed_to_floats(simd_load(run->at[axis] + at) - seekers->at[axis]) * quantum[axis];
      squared = axis == 0 ? d * d : squared + d * d;
    }
    Ints near = (squared < reach * reach) & (barred == 0);
    if (grouped) near &= simd_load(run->group + at) != seekers->group;
    hits |= (Words)near & bit;
  }
  return hits;
}

// Stops once there are over `most` pairs. Returns the number of vectors that it compared.
SIMD uint64_t sweep_run(const SortedPencil *whole, const Box *box, size_t most, int dimensions, bool grouped,
                        Pairs *pairs) {
  const SortedPencil run = *whole;
  const float quantum[3] = {box->narrow_quantum[0], box->narrow_quantum[1], box->narrow_quantum[2]};
  size_t before = pairs->first.count, count = before;
  uint64_t compared = 0;
  for (size_t first = 0; first < run.count && count <= most; first += LANES) {
    Seekers seekers = seekers_at(&run, first, grouped);
    Ints ahead = (Ints)simd_load(run.ahead + first);
    size_t longest = (size_t)simd_largest(ahead, 0);
    for (size_t done = 0; done < longest; done += OFFSETS_AT_ONCE, ahead -= OFFSETS_AT_ONCE) {
      size_t offsets = longest - done < OFFSETS_AT_ONCE ? longest - done : OFFSETS_AT_ONCE,
             next = first + 1 + done;
      Ints wanted = simd_ints_max(simd_ints_min(ahead, (Ints)simd_words(OFFSETS_AT_ONCE)), (Ints){0});
      Words hits = compare(&run, &seekers, quantum, next, offsets, dimensions, grouped) &
                   ((simd_words(1) << (Words)wanted) - 1);
      LIST_RESERVE(pairs->first, count + (OFFSETS_AT_ONCE + 1) * LANES);
      LIST_RESERVE(pairs->second, count + (OFFSETS_AT_ONCE + 1) * LANES);
      count = hits_list(simd_load(run.row + first), (Words)simd_lanes() + (uint32_t)next, hits,
                        pairs->first.items, pairs->second.items, count);
    }
    compared += longest;
  }
  Row *restrict seconds = pairs->second.items;
#pragma GCC unroll 4
  for (size_t i = before; i < count; i++) seconds[i] = run.row[seconds[i]];
  pairs->first.count = pairs->second.count = count;
  return compared;
}

static uint64_t sweep_any_run(const SortedPencil *run, const Box *box, size_t most, bool grouped,
                              Pairs *pairs) {
  if (box->dimensions == 2)
    return grouped ? sweep_run(run, box, most, 2, true, pairs) : sweep_run(run, box, most, 2, false, pairs);
  return grouped ? sweep_run(run, box, most, 3, true, pairs) : sweep_run(run, box, most, 3, false, pairs);
}

bool KERNEL(broad_phase_sweep)(BroadPhase *phase, const Box *box, Spheres spheres, PairSearch search,
                               Pairs *pairs) {
  // A band of pencils goes through all of z before the next, so that the cache still holds those beneath.
  for (Row band = 0; band < phase->y.cells; band += PENCILS_IN_BAND)
    for (Row z = 0; z < phase->z.cells; z++)
      for (Row y = band;
           y < band + PENCILS_IN_BAND && y < phase->y.cells && pairs->first.count <= search.most; y++) {
        const Row *start = phase->starts.items + ((size_t)z * phase->y.cells + y) * PENCIL_LISTS;
        Row count = start[PENCIL_LISTS] - start[0];
        if (count < 2) continue;
        SortedPencil run = {.x = folded_axis(box, 0, phase->bins, count), .count = count, .y = y, .z = z};
        make_room(phase, &run);
        sort_entries(&run, spheres.positions, phase->entries.items + start[0],
                     phase->entries.count - start[0], search.skin);
        repeat_first_entries(&run, fill_entries(phase, &run, spheres, search), spheres.groups);
        phase->compared += LANES * sweep_any_run(&run, box, search.most, spheres.groups, pairs);
        if (!search.packed || pairs->first.count < PACKED_AT_ONCE || pairs->first.count > search.most)
          continue;
        search.most -= pairs->first.count;
        KERNEL(packed_pairs_take)(search.packed, pairs);
      }
  return pairs->first.count <= search.most;
}

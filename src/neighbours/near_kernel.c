// The vector loops of the search within a radius. Seekers that lie close together share one list of
// candidates. For scattered ones, the cells to look in are worked out for a vector of seekers at once. Either
// way, each seeker in turn then tests a vector of entries at a time.
#include "neighbours/near.h"
#include "neighbours/packets.h"

enum { STRIDES_AT_ONCE = 8, AHEAD = 32, LOOK_EVERY = 8, MAX_CANDIDATES = 1024 };
// Packets pay if they have this many seekers on average, after a start that is not counted.
enum { FEWEST_IN_PACKET = 3, TRIAL_SEEKERS = 16 };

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
SIMD void look_ahead(const Grid *grid, size_t cell) {
  size_t entry = (size_t)grid->cell_start.items[cell] + AHEAD;
  if (entry >= grid->count || cell + AHEAD >= grid->cell_start.count) return;
  __builtin_prefetch(grid->cell_start.items + cell + AHEAD);
  __builtin_prefetch(grid->row.items + entry);
  for (int axis = 0; axis < 3; axis++) __builtin_prefetch(grid->at[axis].items + entry);
}

SIMD Probe probe_of(const Grid *grid, float reach) {
  Probe probe = {.row = grid->row.items, .reach = simd_floats(reach)};
  for (int axis = 0; axis < 3; axis++) {
    probe.at[axis] = grid->at[axis].items;
    probe.quantum[axis] = simd_floats(grid->box->narrow_quantum[axis]);
  }
  return probe;
}

// With `by_surfaces`, the reach is from one surface to another, and no entry is larger than `largest`.
SIMD void search(const Grid *grid, const Position *positions, const Row *rows, size_t count, float reach,
                 bool by_surfaces, float largest, RowList *found, size_t *ends) {
  Probe probe = probe_of(grid, reach);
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
      for (int i = 0; lane % LOOK_EVERY == LOOK_EVERY - 1 && i < runs.count; i++)
        look_ahead(grid, runs.end[i][lane]);
      probe.self = simd_words(rows[first + lane]);
      if (by_surfaces || found->count <= MAX_FOUND_AT_ONCE)
        search_runs(&probe, grid->cell_start.items, &runs, lane, found);
      ends[first + lane] = found->count;
    }
  }
}

// The entries that are within reach of a packet's bounding box.
typedef struct {
  _Alignas(Words) uint32_t at[3][MAX_CANDIDATES + LANES];
  Row row[MAX_CANDIDATES + LANES];
  Row count;
} Candidates;

SIMD void sift_strides(const Probe *entries, const Packet *packet, const Stride *strides, size_t count,
                       Candidates *candidates) {
  Words middle[3];
  Floats half[3], limit = entries->reach * entries->reach * (1 + cell_margin);
  for (int axis = 0; axis < 3; axis++) {
    int32_t half_width = packet->widths[axis] / 2;
    middle[axis] = simd_words(packet->corner[axis] + (uint32_t)half_width);
    half[axis] = simd_floats((float)half_width + 1);
  }
  size_t kept = 0;
  for (const Stride *stride = strides; stride < strides + count; stride++) {
    Words at[3], rows = simd_load(entries->row + stride->first);
    Floats gap[3];
    for (int axis = 0; axis < 3; axis++) {
      at[axis] = simd_load(entries->at[axis] + stride->first);
      gap[axis] =
          (simd_max(simd_abs(simd_signed_to_floats(at[axis] - middle[axis])), half[axis]) - half[axis]) *
          entries->quantum[axis];
    }
    unsigned bits =
        simd_mask_bits(simd_mask_below(simd_mask_first((int32_t)stride->left), simd_dot(gap, gap), limit));
    for (int axis = 0; axis < 3; axis++)
      simd_store(candidates->at[axis] + kept, simd_compress(at[axis], bits));
    simd_store(candidates->row + kept, simd_compress(rows, bits));
    kept += (size_t)__builtin_popcount(bits);
  }
  candidates->count = (Row)kept;
}

// False if there might be too many.
SIMD bool find_candidates(const Grid *grid, const Probe *entries, const Packet *packet,
                          const uint32_t reaches[3], Candidates *candidates) {
  PacketRuns runs;
  if (!packet_find_runs(grid, packet, reaches, &runs)) return false;
  Stride strides[MAX_CANDIDATES / LANES + PACKET_RUNS + STRIDES_AT_ONCE];
  size_t count = 0, total = 0;
  for (int i = 0; i < runs.count; i++) {
    Row begin = grid->cell_start.items[runs.begin[i]];
    Stride run = {begin, grid->cell_start.items[runs.end[i]] - begin};
    if ((total += run.left) > MAX_CANDIDATES) return false;
    for (; run.left > STRIDES_AT_ONCE * LANES; run.left -= STRIDES_AT_ONCE * LANES) {
      list_strides(strides + count, run);
      count += STRIDES_AT_ONCE;
      run.first += STRIDES_AT_ONCE * LANES;
    }
    list_strides(strides + count, run);
    count += (run.left + LANES - 1) / LANES;
    look_ahead(grid, runs.end[i]);
  }
  sift_strides(entries, packet, strides, count, candidates);
  return true;
}

// All are tested before any is listed, so that no load waits for the address of a store.
SIMD void search_candidates(const Probe *probe, const Candidates *candidates, const Position *positions,
                            const Row *rows, size_t count, RowList *found, size_t *ends) {
  Row total = candidates->count, vectors = (total + LANES - 1) / LANES;
  uint16_t hits[PACKET_SEEKERS][MAX_CANDIDATES / LANES];
  Floats limit = probe->reach * probe->reach;
  for (Row k = 0; k < vectors; k++) {
    Words at[3], others = simd_load(candidates->row + k * LANES);
    for (int axis = 0; axis < 3; axis++) at[axis] = simd_load(candidates->at[axis] + k * LANES);
    Mask listed = simd_mask_first((int32_t)(total - k * LANES));
    for (size_t i = 0; i < count; i++) {
      Floats d[3];
      for (int axis = 0; axis < 3; axis++)
        d[axis] = simd_signed_to_floats(positions[rows[i]].at[axis] - at[axis]) * probe->quantum[axis];
      Mask wanted = simd_mask_unequal(listed, others, simd_words(rows[i]));
      hits[i][k] = (uint16_t)simd_mask_bits(simd_mask_below(wanted, simd_dot(d, d), limit));
    }
  }
  LIST_RESERVE(*found, found->count + count * total + LANES);
  Row *const items = found->items, *next = items + found->count;
  for (size_t i = 0; i < count; i++) {
    for (Row k = 0; k < vectors; k++) {
      simd_store(next, simd_compress(simd_load(candidates->row + k * LANES), hits[i][k]));
      next += __builtin_popcount(hits[i][k]);
    }
    ends[i] = (size_t)(next - items);
  }
  found->count = (size_t)(next - items);
}

static void search_singly(const Grid *grid, const Position *positions, const Row *rows, size_t count,
                          float reach, RowList *found, size_t *ends) {
  search(grid, positions, rows, count, reach, false, 0, found, ends);
}

void KERNEL(grid_near_each)(const Grid *grid, const Position *positions, const Row *rows, size_t count,
                            float reach, RowList *found, size_t *ends) {
  const Probe entries = probe_of(grid, reach);
  PacketWidths widest = packet_widest(grid, reach);
  uint32_t reaches[3];
  for (int axis = 0; axis < 3; axis++) reaches[axis] = box_reach(grid->box, axis, reach);
  Candidates candidates;
  size_t done = 0;
  for (size_t packets = 0; done < count && packets * FEWEST_IN_PACKET <= done + TRIAL_SEEKERS; packets++) {
    Packet packet = packet_take(positions, rows + done, count - done, widest);
    if (found->count > MAX_FOUND_AT_ONCE || !find_candidates(grid, &entries, &packet, reaches, &candidates))
      break;
    search_candidates(&entries, &candidates, positions, rows + done, packet.count, found, ends + done);
    done += packet.count;
  }
  search_singly(grid, positions, rows + done, count - done, reach, found, ends + done);
}

void KERNEL(grid_touching_each)(const Grid *grid, const Position *positions, const Row *rows, size_t count,
                                float gap, float largest, RowList *found, size_t *ends) {
  search(grid, positions, rows, count, gap, true, largest, found, ends);
}

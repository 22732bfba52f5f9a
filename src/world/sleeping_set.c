#include "world/sleeping_set.h"

#include <string.h>

enum { AGENTS_PER_WORD = 2, ROWS_AT_ONCE = 256 };

void resting_free(Resting *resting) {
  grid_free(&resting->grid);
  pairs_free(&resting->contacts);
  shipment_free(&resting->border);
  free(resting->entry_of.items);
  free(resting->vicinity.items);
  free(resting->visitors.items);
  *resting = (Resting){0};
}

static inline uint64_t cube_bit(const Resting *resting, uint32_t x, uint32_t y, uint32_t z) {
  const int *bits = resting->cube_bits;
  uint32_t hash = (x >> bits[0]) * 0x9e3779b1U + (y >> bits[1]) * 0x85ebca6bU + (z >> bits[2]) * 0xc2b2ae35U;
  return (uint64_t)hash * resting->vicinity.count >> (32 - 6);
}

// A cube is at least twice the width, so that the corners of an agent's reach lie in all that it overlaps.
static void mark_vicinity(Resting *resting, const Agents *agents) {
  uint32_t reach[3];
  for (int axis = 0; axis < 3; axis++) {
    reach[axis] = box_reach(agents->box, axis, resting->width);
    if (reach[axis] > 1U << 30) reach[axis] = 1U << 30;
    resting->cube_bits[axis] = 32 - __builtin_clz(2 * reach[axis] - 1);
  }
  LIST_RESIZE(resting->vicinity, resting->count / AGENTS_PER_WORD + 1);
  memset(resting->vicinity.items, 0, resting->vicinity.count * sizeof(uint64_t));
  for (Row row = 0; row < resting->count; row++)
    for (unsigned corner = 0; corner < 1U << agents->box->dimensions; corner++) {
      uint32_t at[3] = {[2] = agents->place[row].at[2]};
      for (int axis = 0; axis < 3 && axis < agents->box->dimensions; axis++)
        at[axis] = agents->place[row].at[axis] + (corner >> axis & 1 ? reach[axis] : 0 - reach[axis]);
      uint64_t bit = cube_bit(resting, at[0], at[1], at[2]);
      resting->vicinity.items[bit / 64] |= UINT64_C(1) << bit % 64;
    }
}

void resting_settle(Resting *resting, const Agents *agents, const uint32_t *groups, Row count, double width) {
  resting->count = count;
  resting->width = width;
  resting->largest_radius = agents_largest_radius(agents, 0, count);
  resting->contacts.first.count = resting->contacts.second.count = 0;
  grid_build(&resting->grid, agents->box, (GridInput){agents->place, NULL, groups, count, 0}, width);
  // Rounding must not hide a contact.
  PairSearch search = {.skin = (float)(1e-4 * width), .owned = count, .most = SIZE_MAX};
  KERNEL_CALL(grid_pairs, &resting->grid, search, &resting->contacts);
  mark_vicinity(resting, agents);
  LIST_RESIZE(resting->entry_of, count);
  for (Row entry = 0; entry < count; entry++) resting->entry_of.items[resting->grid.row.items[entry]] = entry;
}

void resting_keep_border(Resting *resting, Shipment border, double halo_reach) {
  for (size_t i = 0; i < border.rows.count; i++)
    border.rows.items[i] = resting->entry_of.items[border.rows.items[i]];
  resting->border = border;
  resting->halo_reach = halo_reach;
}

void resting_add_border(const Resting *resting, Shipment *copies) {
  for (size_t i = 0; i < resting->border.rows.count; i++) {
    Row entry = resting->border.rows.items[i];
    if (!isnan(resting->grid.radius.items[entry]))
      shipment_add(copies, resting->grid.row.items[entry], resting->border.ranks.items[i]);
  }
}

static RowList list_leavers(const Resting *resting, const Agents *agents) {
  RowList leavers = {0};
  for (Row first = 0, end; first < resting->count; first = end) {
    end = resting->count - first < ROWS_AT_ONCE ? resting->count : first + ROWS_AT_ONCE;
    uint8_t least = HELD_PINNED;
    for (Row row = first; row < end; row++) least = agents->held[row] < least ? agents->held[row] : least;
    for (Row row = first; least < HELD_PINNED && row < end; row++)
      if (!agents_are_at_rest(agents, row)) LIST_PUSH(leavers, row);
  }
  return leavers;
}

static void evict(Resting *resting, Agents *agents, uint8_t *fates, Row row) {
  Row last = --resting->count, *entry_of = resting->entry_of.items, entry = entry_of[row];
  uint8_t fate = fates[row];
  table_swap_rows(&agents->table, row, last);
  fates[row] = fates[last];
  fates[last] = fate;
  resting->grid.row.items[entry_of[row] = entry_of[last]] = row;
  resting->grid.radius.items[entry] = NAN;
}

// The search ends at the first that is as large as before.
static float find_largest_radius(const Resting *resting, const Agents *agents) {
  float largest = 0;
  for (Row row = 0; row < resting->count && largest < resting->largest_radius; row++)
    largest = fmaxf(agents->place[row].radius, largest);
  return largest;
}

bool resting_evict(Resting *resting, Agents *agents, uint8_t *fates) {
  if (resting->regrouped) return false;
  RowList leavers = list_leavers(resting, agents);
  // Only the fixed schedule has contacts between resting rows, and tables that refer to rows.
  bool can = leavers.count == 0 ||
             (agents->is_adaptive && 2 * (resting->count - leavers.count) > resting->grid.count);
  bool held_largest = false;
  for (size_t i = leavers.count; can && i-- > 0;) {
    held_largest |=
        resting->grid.radius.items[resting->entry_of.items[leavers.items[i]]] == resting->largest_radius;
    evict(resting, agents, fates, leavers.items[i]);
  }
  if (held_largest) resting->largest_radius = find_largest_radius(resting, agents);
  free(leavers.items);
  return can;
}

bool resting_add_pairs(Resting *resting, const Grid *others, PairSearch search, Pairs *pairs) {
  if (resting->count == 0) return true;
  for (size_t i = 0; i < resting->contacts.first.count; i++)
    pairs_add(pairs, resting->contacts.first.items[i], resting->contacts.second.items[i]);
  LIST_RESERVE(resting->visitors, (size_t)others->count + MOST_LANES);
  Row *restrict visitors = resting->visitors.items;
  size_t count = 0;
  for (Row entry = 0, end = others->count; entry < end; entry++) {
    uint64_t bit =
        cube_bit(resting, others->at[0].items[entry], others->at[1].items[entry], others->at[2].items[entry]);
    visitors[count] = entry;
    count += resting->vicinity.items[bit / 64] >> bit % 64 & 1;
  }
  resting->visitors.count = count;
  search.has_ghosts = false; // every resting agent is owned
  return KERNEL_CALL(grid_pairs_across, others, &resting->visitors, &resting->grid, resting->largest_radius,
                     search, pairs);
}

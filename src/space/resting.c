#include "space/resting.h"

#include <string.h>

enum { AGENTS_PER_WORD = 2 };

void resting_free(Resting *resting) {
  grid_free(&resting->grid);
  pairs_free(&resting->contacts);
  shipment_free(&resting->border);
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
    for (unsigned corner = 0; corner < 8; corner++) {
      uint32_t at[3];
      for (int axis = 0; axis < 3; axis++)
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
}

bool resting_is_intact(const Resting *resting, const Agents *agents, const uint8_t *fates) {
  uint8_t changed = resting->regrouped;
  for (Row row = 0, count = resting->count; row < count; row++)
    changed |= (uint8_t)((agents->held[row] ^ HELD_PINNED) | (fates[row] & FATE_REMOVED));
  return !changed;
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

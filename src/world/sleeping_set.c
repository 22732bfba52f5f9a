// Keeps the members of bodies at rest out of the rebuilding of lists.
#include "world/sleeping_set.h"
#include "neighbours/broad_phase.h"

#include <string.h>

enum { AGENTS_PER_WORD = 2, ROWS_AT_ONCE = 256 };

void sleeping_set_free(SleepingSet *sleeping) {
  grid_free(&sleeping->grid);
  pairs_free(&sleeping->contacts);
  send_list_free(&sleeping->border);
  free(sleeping->entry_of.items);
  free(sleeping->vicinity.items);
  free(sleeping->visitors.items);
  *sleeping = (SleepingSet){0};
}

static inline uint64_t cube_bit(const SleepingSet *sleeping, uint32_t x, uint32_t y, uint32_t z) {
  const int *bits = sleeping->cube_bits;
  uint32_t hash = (x >> bits[0]) * 0x9e3779b1U + (y >> bits[1]) * 0x85ebca6bU + (z >> bits[2]) * 0xc2b2ae35U;
  return (uint64_t)hash * sleeping->vicinity.count >> (32 - 6);
}

// A cube is at least twice the width, so that the corners of an agent's reach lie in all that it overlaps.
static void mark_vicinity(SleepingSet *sleeping, const Agents *agents) {
  uint32_t reach[3];
  for (int axis = 0; axis < 3; axis++) {
    reach[axis] = box_reach(agents->box, axis, sleeping->width);
    if (reach[axis] > 1U << 30) reach[axis] = 1U << 30;
    sleeping->cube_bits[axis] = 32 - __builtin_clz(2 * reach[axis] - 1);
  }
  LIST_RESIZE(sleeping->vicinity, sleeping->count / AGENTS_PER_WORD + 1);
  memset(sleeping->vicinity.items, 0, sleeping->vicinity.count * sizeof(uint64_t));
  for (Row row = 0; row < sleeping->count; row++)
    for (unsigned corner = 0; corner < 1U << agents->box->dimensions; corner++) {
      uint32_t at[3] = {[2] = agents->position[row].at[2]};
      for (int axis = 0; axis < 3 && axis < agents->box->dimensions; axis++)
        at[axis] = agents->position[row].at[axis] + (corner >> axis & 1 ? reach[axis] : 0 - reach[axis]);
      uint64_t bit = cube_bit(sleeping, at[0], at[1], at[2]);
      sleeping->vicinity.items[bit / 64] |= UINT64_C(1) << bit % 64;
    }
}

void sleeping_set_fill(SleepingSet *sleeping, const Agents *agents, const uint32_t *groups, Row count,
                       double width) {
  sleeping->count = count;
  sleeping->width = width;
  sleeping->largest_radius = agents_largest_radius(agents, 0, count);
  sleeping->contacts.first.count = sleeping->contacts.second.count = 0;
  Spheres spheres = {.positions = agents->position, .groups = groups, .count = count};
  grid_build(&sleeping->grid, agents->box, spheres, width);
  // Rounding must not hide a contact.
  PairSearch search = {.skin = (float)(1e-4 * width), .owned = count, .most = SIZE_MAX};
  BroadPhase phase = {0};
  if (!agents->is_adaptive) broad_phase_find(&phase, agents->box, spheres, search, &sleeping->contacts);
  broad_phase_free(&phase);
  mark_vicinity(sleeping, agents);
  LIST_RESIZE(sleeping->entry_of, count);
  for (Row entry = 0; entry < count; entry++)
    sleeping->entry_of.items[sleeping->grid.row.items[entry]] = entry;
}

void sleeping_set_keep_border(SleepingSet *sleeping, SendList border, double halo_reach) {
  for (size_t i = 0; i < border.rows.count; i++)
    border.rows.items[i] = sleeping->entry_of.items[border.rows.items[i]];
  sleeping->border = border;
  sleeping->halo_reach = halo_reach;
}

void sleeping_set_add_border(const SleepingSet *sleeping, SendList *copies) {
  for (size_t i = 0; i < sleeping->border.rows.count; i++) {
    Row entry = sleeping->border.rows.items[i];
    if (!isnan(sleeping->grid.radius.items[entry]))
      send_list_add(copies, sleeping->grid.row.items[entry], sleeping->border.ranks.items[i]);
  }
}

static RowList list_leavers(const SleepingSet *sleeping, const Agents *agents) {
  RowList leavers = {0};
  for (Row first = 0, end; first < sleeping->count; first = end) {
    end = sleeping->count - first < ROWS_AT_ONCE ? sleeping->count : first + ROWS_AT_ONCE;
    uint8_t least = HELD_PINNED;
    for (Row row = first; row < end; row++) least = agents->held[row] < least ? agents->held[row] : least;
    for (Row row = first; least < HELD_PINNED && row < end; row++)
      if (!agents_are_at_rest(agents, row)) LIST_PUSH(leavers, row);
  }
  return leavers;
}

static void evict(SleepingSet *sleeping, Agents *agents, uint8_t *fates, Row row) {
  Row last = --sleeping->count, *entry_of = sleeping->entry_of.items, entry = entry_of[row];
  uint8_t fate = fates[row];
  table_swap_rows(&agents->table, row, last);
  fates[row] = fates[last];
  fates[last] = fate;
  sleeping->grid.row.items[entry_of[row] = entry_of[last]] = row;
  sleeping->grid.radius.items[entry] = NAN;
}

// The search ends at the first that is as large as before.
static float find_largest_radius(const SleepingSet *sleeping, const Agents *agents) {
  float largest = 0;
  for (Row row = 0; row < sleeping->count && largest < sleeping->largest_radius; row++)
    largest = fmaxf(agents->position[row].radius, largest);
  return largest;
}

bool sleeping_set_evict(SleepingSet *sleeping, Agents *agents, uint8_t *fates) {
  if (sleeping->regrouped) return false;
  RowList leavers = list_leavers(sleeping, agents);
  // Contacts between sleeping rows, which the fixed schedule has, refer to rows. So do child tables.
  bool can = leavers.count == 0 || (agents->is_adaptive && !table_has_children(&agents->table) &&
                                    2 * (sleeping->count - leavers.count) > sleeping->grid.count);
  bool held_largest = false;
  for (size_t i = leavers.count; can && i-- > 0;) {
    held_largest |=
        sleeping->grid.radius.items[sleeping->entry_of.items[leavers.items[i]]] == sleeping->largest_radius;
    evict(sleeping, agents, fates, leavers.items[i]);
  }
  if (held_largest) sleeping->largest_radius = find_largest_radius(sleeping, agents);
  free(leavers.items);
  return can;
}

static void add_pairs_of_large(const SleepingSet *sleeping, Spheres spheres, Row row, float skin,
                               Pairs *pairs) {
  RowList near = {0};
  grid_touching_large(&sleeping->grid, spheres.positions[row], skin, sleeping->largest_radius, &near);
  for (size_t i = 0; i < near.count; i++)
    if (spheres.groups[near.items[i]] != spheres.groups[row]) pairs_add(pairs, row, near.items[i]);
  free(near.items);
}

bool sleeping_set_add_pairs(SleepingSet *sleeping, Spheres others, PairSearch search, Pairs *pairs) {
  if (sleeping->count == 0) return true;
  for (size_t i = 0; i < sleeping->contacts.first.count; i++)
    pairs_add(pairs, sleeping->contacts.first.items[i], sleeping->contacts.second.items[i]);
  LIST_RESERVE(sleeping->visitors, (size_t)others.count + MAX_LANES);
  Row *restrict visitors = sleeping->visitors.items, count = 0;
  double ordinary = sleeping->width - sleeping->largest_radius - search.skin;
  for (Row row = others.first; row < others.first + others.count; row++) {
    const Position *other = &others.positions[row];
    uint64_t bit = cube_bit(sleeping, other->at[0], other->at[1], other->at[2]);
    visitors[count] = row;
    if (other->radius > ordinary)
      add_pairs_of_large(sleeping, others, row, search.skin, pairs);
    else
      count += sleeping->vicinity.items[bit / 64] >> bit % 64 & 1;
  }
  memset(visitors + count, 0, MAX_LANES * sizeof *visitors);
  return KERNEL_CALL(grid_pairs_with, &sleeping->grid, sleeping->largest_radius,
                     (Spheres){others.positions, visitors, others.groups, count, 0}, search, pairs);
}

// Keeps spheres that do not move out of the rebuilding of lists.
#include "neighbours/stationary.h"

#include <string.h>

enum { AGENTS_PER_WORD = 2, ROWS_AT_ONCE = 64 };

// So that a skin or radii that grow a little need no new grid.
static const float margin = 1.15F;

void stationary_free(Stationary *stationary) {
  grid_free(&stationary->grid);
  pairs_free(&stationary->pairs);
  void *lists[] = {stationary->place.items,    stationary->group.items,   stationary->entry_of.items,
                   stationary->is_loose.items, stationary->loose.items,   stationary->vicinity.items,
                   stationary->others.items,   stationary->visitors.items};
  for (size_t i = 0; i < LENGTH(lists); i++) free(lists[i]);
  *stationary = (Stationary){0};
}

static inline uint64_t cube_bit(const Stationary *stationary, uint32_t x, uint32_t y, uint32_t z) {
  const int *bits = stationary->cube_bits;
  uint32_t hash = (x >> bits[0]) * 0x9e3779b1U + (y >> bits[1]) * 0x85ebca6bU + (z >> bits[2]) * 0xc2b2ae35U;
  return (uint64_t)hash * stationary->vicinity.count >> (32 - 6);
}

// A cube is at least twice the reach, so that the corners of a sphere's reach lie in all that it overlaps.
static void mark_vicinity(Stationary *stationary) {
  const Grid *grid = &stationary->grid;
  int dimensions = grid->box->dimensions;
  uint32_t reach[3];
  for (int axis = 0; axis < 3; axis++) {
    reach[axis] = box_reach(grid->box, axis, grid->reach);
    if (reach[axis] > 1U << 30) reach[axis] = 1U << 30;
    stationary->cube_bits[axis] = 32 - __builtin_clz(2 * reach[axis] - 1);
  }
  if (dimensions == 2) reach[2] = 0;
  LIST_RESIZE(stationary->vicinity, grid->count / AGENTS_PER_WORD + 1);
  uint64_t *words = memset(stationary->vicinity.items, 0, stationary->vicinity.count * sizeof *words);
  for (Row entry = 0; entry < grid->count; entry++) {
    uint32_t at[3][2];
    for (int axis = 0; axis < 3; axis++) {
      at[axis][0] = grid->at[axis].items[entry] - reach[axis];
      at[axis][1] = grid->at[axis].items[entry] + reach[axis];
    }
    for (unsigned corner = 0; corner < 1U << dimensions; corner++) {
      uint64_t bit = cube_bit(stationary, at[0][corner & 1], at[1][corner >> 1 & 1], at[2][corner >> 2]);
      words[bit / 64] |= UINT64_C(1) << bit % 64;
    }
  }
}

static void remember(Stationary *stationary, Spheres spheres, float ordinary) {
  Row end = stationary->end = spheres.count;
  LIST_RESIZE(stationary->place, end);
  LIST_RESIZE(stationary->group, end);
  LIST_RESIZE(stationary->entry_of, end);
  LIST_RESIZE(stationary->is_loose, end);
  for (Row row = 0; row < end; row++) {
    Position place = stationary->place.items[row] = spheres.positions[row];
    stationary->group.items[row] = spheres.groups ? spheres.groups[row] : 0;
    stationary->is_loose.items[row] = place.radius > ordinary;
    if (place.radius > ordinary) {
      LIST_PUSH(stationary->loose, row);
    } else {
      LIST_PUSH(stationary->others, row);
      stationary->largest = place.radius > stationary->largest ? place.radius : stationary->largest;
    }
  }
  stationary->unpaired = stationary->loose.count;
}

bool stationary_fill(Stationary *stationary, const Box *box, Spheres spheres, float ordinary,
                     PairSearch search) {
  stationary_free(stationary);
  remember(stationary, spheres, ordinary);
  spheres.rows = stationary->others.items;
  spheres.count = (Row)stationary->others.count;
  stationary->skin = search.skin *= margin;
  search.packed = NULL;
  BroadPhase phase = {0};
  bool fits = spheres.count > 0 && broad_phase_find(&phase, box, spheres, search, &stationary->pairs);
  broad_phase_free(&phase);
  if (!fits) {
    stationary_free(stationary);
    return false;
  }
  grid_build(&stationary->grid, box, spheres, stationary->largest + ordinary * margin + search.skin);
  for (Row entry = 0; entry < spheres.count; entry++)
    stationary->entry_of.items[stationary->grid.row.items[entry]] = entry;
  mark_vicinity(stationary);
  return true;
}

bool stationary_serves(const Stationary *stationary, float ordinary, float skin) {
  return skin <= stationary->skin && stationary->largest + ordinary + skin <= stationary->grid.reach;
}

void stationary_release(Stationary *stationary, Row row) {
  if (row >= stationary->end || stationary->is_loose.items[row]) return;
  stationary->is_loose.items[row] = true;
  stationary->grid.radius.items[stationary->entry_of.items[row]] = NAN;
  LIST_PUSH(stationary->loose, row);
}

static bool are_unchanged(const Stationary *stationary, Spheres spheres, Row first, size_t count) {
  static const uint32_t no_groups[ROWS_AT_ONCE];
  const void *places = stationary->place.items + first;
  return memcmp(places, (const void *)(spheres.positions + first), count * sizeof(Position)) == 0 &&
         memcmp(stationary->group.items + first, spheres.groups ? spheres.groups + first : no_groups,
                count * sizeof(uint32_t)) == 0;
}

void stationary_review(Stationary *stationary, Spheres spheres, Row first, Row owned) {
  Row end = stationary->end < owned ? stationary->end : owned;
  for (Row next; first < end; first = next) {
    next = end - first < ROWS_AT_ONCE ? end : first + ROWS_AT_ONCE;
    if (are_unchanged(stationary, spheres, first, next - first)) continue;
    for (Row row = first; row < next; row++)
      if (!are_unchanged(stationary, spheres, row, 1)) stationary_release(stationary, row);
  }
  for (Row row = end; row < stationary->end; row++) stationary_release(stationary, row);
}

static void drop_pairs_of_loose(Stationary *stationary) {
  Row *firsts = stationary->pairs.first.items, *seconds = stationary->pairs.second.items;
  const bool *is_loose = stationary->is_loose.items;
  size_t kept = 0;
  for (size_t i = 0, count = stationary->pairs.first.count; i < count; i++) {
    Row first = firsts[kept] = firsts[i], second = seconds[kept] = seconds[i];
    kept += !is_loose[first] & !is_loose[second];
  }
  stationary->pairs.first.count = stationary->pairs.second.count = kept;
  stationary->unpaired = stationary->loose.count;
}

static void add_kept_pairs(Stationary *stationary, Pairs *pairs) {
  if (stationary->unpaired < stationary->loose.count) drop_pairs_of_loose(stationary);
  size_t before = pairs->first.count, count = stationary->pairs.first.count;
  if (count == 0) return;
  LIST_RESIZE(pairs->first, before + count);
  LIST_RESIZE(pairs->second, before + count);
  memcpy(pairs->first.items + before, stationary->pairs.first.items, count * sizeof(Row));
  memcpy(pairs->second.items + before, stationary->pairs.second.items, count * sizeof(Row));
}

static Spheres list_loose(Stationary *stationary, Spheres all) {
  Row later = all.count > stationary->end ? all.count - stationary->end : 0, count = 0;
  LIST_RESERVE(stationary->others, stationary->loose.count + later + 1);
  Row *rows = stationary->others.items;
  for (size_t i = 0; i < stationary->loose.count; i++)
    count += (rows[count] = stationary->loose.items[i]) < all.count;
  for (Row i = 0; i < later; i++) rows[count++] = stationary->end + i;
  stationary->others.count = count;
  return (Spheres){all.positions, rows, all.groups, count, 0};
}

static void add_pairs_of_large(const Stationary *stationary, Spheres spheres, Row row, float skin,
                               Pairs *pairs) {
  RowList near = {0};
  uint32_t group = spheres.groups ? spheres.groups[row] : 0;
  grid_touching_large(&stationary->grid, spheres.positions[row], skin, stationary->largest, &near);
  for (size_t i = 0; i < near.count; i++)
    if (group == 0 || spheres.groups[near.items[i]] != group) pairs_add(pairs, row, near.items[i]);
  free(near.items);
}

static bool add_pairs_across(Stationary *stationary, Spheres loose, PairSearch search, Pairs *pairs) {
  LIST_RESERVE(stationary->visitors, (size_t)loose.count + MAX_LANES);
  Row *restrict visitors = stationary->visitors.items, count = 0;
  double ordinary = stationary->grid.reach - stationary->largest - search.skin;
  for (Row first = 0; first < loose.count; first += ROWS_AT_ONCE) {
    const Row *rows = loose.rows + first;
    Row batch = loose.count - first < ROWS_AT_ONCE ? loose.count - first : ROWS_AT_ONCE;
    uint64_t near = 0;
    for (Row i = 0; i < batch; i++) {
      const Position *other = &loose.positions[rows[i]];
      uint64_t bit = cube_bit(stationary, other->at[0], other->at[1], other->at[2]);
      if (other->radius > ordinary)
        add_pairs_of_large(stationary, loose, rows[i], search.skin, pairs);
      else
        near |= (stationary->vicinity.items[bit / 64] >> bit % 64 & 1) << i;
    }
    for (; near; near &= near - 1) visitors[count++] = rows[__builtin_ctzll(near)];
  }
  memset(visitors + count, 0, MAX_LANES * sizeof *visitors);
  stationary->visitors.count = count;
  return KERNEL_CALL(grid_pairs_with, &stationary->grid, stationary->largest,
                     (Spheres){loose.positions, visitors, loose.groups, count, 0}, search, pairs);
}

bool stationary_find_pairs(Stationary *stationary, BroadPhase *phase, Spheres spheres, PairSearch search,
                           Pairs *pairs) {
  Spheres loose = list_loose(stationary, spheres);
  if (!broad_phase_find(phase, stationary->grid.box, loose, search, pairs)) return false;
  add_kept_pairs(stationary, pairs);
  return add_pairs_across(stationary, loose, search, pairs);
}

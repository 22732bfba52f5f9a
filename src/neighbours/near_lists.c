// Decides when a search keeps its lists of candidates, and fills them as seekers ask.
#include "neighbours/near_lists.h"

#include <string.h>

// In steps: the life for which a list pays, and the wait between trials.
enum { SHORTEST_LIFE = 10, TRIAL_EVERY = 32 };
enum { SEEKERS_AT_ONCE = 256 };

// Infinite unless the rows are as many, and of the same types.
static double largest_move(const NearLists *lists, const NearRows *rows) {
  if (rows->count != lists->anchors.count || memcmp(lists->types.items, rows->types, rows->count) != 0)
    return INFINITY;
  Vec way;
  KERNEL_CALL(near_lists_drift, lists->anchors.items, rows->positions, rows->count, way.at);
  for (int axis = 0; axis < 3; axis++) way.at[axis] *= rows->box->quantum.at[axis];
  return vec_length(way);
}

static void anchor(NearLists *lists, const NearRows *rows) {
  LIST_RESERVE(lists->anchors, (size_t)rows->count + MAX_LANES);
  LIST_RESERVE(lists->types, rows->count);
  lists->anchors.count = rows->count;
  memcpy(lists->anchors.items, rows->positions, rows->count * sizeof(Position));
  memcpy(lists->types.items, rows->types, rows->count);
  lists->age = 0;
}

static void begin_lists(NearLists *lists, const NearRows *rows) {
  anchor(lists, rows);
  LIST_RESIZE(lists->lists, rows->count);
  memset(lists->lists.items, 0, rows->count * sizeof(NearList));
  LIST_RESIZE(lists->candidates, 1);
  lists->are_kept = true;
}

static void give_up(NearLists *lists, bool are_too_long) {
  near_lists_free(lists);
  *lists = (NearLists){.are_too_long = are_too_long, .wait = TRIAL_EVERY};
}

bool near_lists_review(NearLists *lists, const NearRows *rows, bool are_wanted) {
  if (lists->anchors.count == 0) {
    lists->wait -= lists->wait > 0;
    if (lists->wait == 0 && are_wanted && !lists->are_too_long && rows->count > 0) anchor(lists, rows);
    return false;
  }
  double moved = largest_move(lists, rows), closing = 2 * moved / ++lists->age;
  if (lists->are_kept && 2 * moved <= lists->skin) return true;
  // This skin costs about as much in idle tests as in new lists. A leap means that the rows were rearranged,
  // which says nothing of how fast agents move.
  bool has_leapt = moved > rows->reach;
  if (!has_leapt) lists->skin = sqrt(closing * rows->reach);
  bool lasts = has_leapt ? lists->age >= SHORTEST_LIFE : lists->skin >= SHORTEST_LIFE * closing;
  if (!are_wanted || !lasts || rows->count == 0) {
    give_up(lists, false);
    return false;
  }
  begin_lists(lists, rows);
  return false;
}

double near_lists_reach(const NearLists *lists, const NearRows *rows) {
  return lists->skin > 0 ? (rows->reach + lists->skin) * (1 + 4 * DISTANCE_ROUNDING) : rows->reach;
}

// False if there are then too many candidates.
static bool list_new_seekers(NearLists *lists, const Grid *grid, const NearRows *rows, const Row *seekers,
                             size_t count) {
  Row fresh[SEEKERS_AT_ONCE + MAX_LANES];
  size_t taken = 0, bounds[1 + SEEKERS_AT_ONCE];
  for (size_t i = 0; i < count; i++) {
    fresh[taken] = seekers[i];
    taken += lists->lists.items[seekers[i]].begin == 0;
  }
  if (taken == 0) return true;
  memset(fresh + taken, 0, MAX_LANES * sizeof(Row));
  RowList *candidates = &lists->candidates;
  bounds[0] = candidates->count;
  KERNEL_CALL(grid_near_each, grid, lists->anchors.items, fresh, taken, (float)near_lists_reach(lists, rows),
              candidates, bounds + 1);
  LIST_RESERVE(*candidates, candidates->count + MAX_LANES);
  memset(candidates->items + candidates->count, 0, MAX_LANES * sizeof(Row));
  for (size_t i = 0; i < taken; i++)
    lists->lists.items[fresh[i]] = (NearList){(uint32_t)bounds[i], (uint32_t)(bounds[i + 1] - bounds[i]), 0};
  if (candidates->count > MAX_KEPT_CANDIDATES) return false;
  KERNEL_CALL(near_lists_split, lists, rows, fresh, taken);
  return true;
}

bool near_lists_find(NearLists *lists, const Grid *grid, const NearRows *rows, const Row *seekers,
                     size_t count, RowList *found, size_t *ends) {
  for (size_t first = 0; first < count; first += SEEKERS_AT_ONCE)
    if (!list_new_seekers(lists, grid, rows, seekers + first,
                          count - first < SEEKERS_AT_ONCE ? count - first : SEEKERS_AT_ONCE)) {
      give_up(lists, true);
      return false;
    }
  size_t most = found->count;
  for (size_t i = 0; i < count; i++) most += lists->lists.items[seekers[i]].count;
  LIST_RESERVE(*found, most + MAX_LANES);
  KERNEL_CALL(near_lists_filter, lists, rows, seekers, count, found, ends);
  return true;
}

void near_lists_free(NearLists *lists) {
  free(lists->anchors.items);
  free(lists->types.items);
  free(lists->lists.items);
  free(lists->candidates.items);
  free(lists->scratch.items);
}

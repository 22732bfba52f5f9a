// The vector loops that check a search's lists of candidates, and filter them.
#include "base/simd.h"
#include "neighbours/near_lists.h"

void KERNEL(near_lists_drift)(const Position *anchors, const Position *positions, Row count,
                              double farthest[3]) {
  Ints low = {0}, high = {0};
  for (size_t row = 0; row < count; row += LANES / 4) {
    Ints way = (Ints)(simd_load(positions + row) - simd_load(anchors + row)) & simd_first(4 * (count - row));
    low = simd_ints_min(low, way);
    high = simd_ints_max(high, way);
  }
  for (int axis = 0; axis < 3; axis++) {
    farthest[axis] = 0;
    for (int lane = axis; lane < LANES; lane += 4)
      farthest[axis] = fmax(farthest[axis], fmax(-(double)low[lane], high[lane]));
  }
}

// What tests a distance, as grid_near_each() does.
typedef struct {
  const Position *positions;
  Floats quantum[3], limit;
} ReachTest;

SIMD ReachTest reach_test(const Box *box, const Position *positions, double reach) {
  ReachTest test = {positions, .limit = simd_floats((float)reach) * (float)reach};
  for (int axis = 0; axis < 3; axis++) test.quantum[axis] = simd_floats(box->narrow_quantum[axis]);
  return test;
}

// A bit for each of a vector of others, of which `count` are left, that is within reach.
SIMD unsigned find_within(const ReachTest *test, Row seeker, const Row *others, uint32_t count) {
  Quads at = simd_gather_quads(test->positions, others);
  Floats d[3];
  for (int axis = 0; axis < 3; axis++)
    d[axis] = simd_signed_to_floats(test->positions[seeker].at[axis] - at.at[axis]) * test->quantum[axis];
  return simd_mask_bits(simd_mask_below(simd_mask_first((int32_t)count), simd_dot(d, d), test->limit));
}

SIMD Row *add_chosen(Row *next, const Row *others, unsigned bits) {
  simd_store(next, simd_compress(simd_load(others), bits));
  return next + __builtin_popcount(bits);
}

void KERNEL(near_lists_split)(NearLists *lists, const NearRows *rows, const Row *seekers, size_t count) {
  const ReachTest test =
      reach_test(rows->box, lists->anchors.items, (rows->reach - lists->skin) * (1 - 4 * DISTANCE_ROUNDING));
  for (size_t i = 0; i < count; i++) {
    NearList *list = &lists->lists.items[seekers[i]];
    list->sure = list->count;
    if (lists->skin == 0) continue; // nothing may move
    LIST_RESERVE(lists->scratch, 2 * ((size_t)list->count + LANES));
    Row *others = lists->candidates.items + list->begin, *const sure = lists->scratch.items,
        *const unsure = sure + list->count + LANES, *next_sure = sure, *next_unsure = unsure;
    for (uint32_t done = 0; done < list->count; done += LANES) {
      unsigned bits = find_within(&test, seekers[i], others + done, list->count - done);
      next_sure = add_chosen(next_sure, others + done, bits);
      next_unsure = add_chosen(next_unsure, others + done, ~bits & simd_first_bits(list->count - done));
    }
    list->sure = (uint32_t)(next_sure - sure);
    memcpy(others, sure, list->sure * sizeof(Row));
    memcpy(others + list->sure, unsure, (list->count - list->sure) * sizeof(Row));
  }
}

void KERNEL(near_lists_filter)(const NearLists *lists, const NearRows *rows, const Row *seekers, size_t count,
                               RowList *found, size_t *ends) {
  const ReachTest test = reach_test(rows->box, rows->positions, rows->reach);
  const NearList *list_of = lists->lists.items;
  const Row *candidates = lists->candidates.items;
  Row *const items = found->items, *next = items + found->count;
  for (size_t i = 0; i < count; i++) {
    NearList list = list_of[seekers[i]];
    const Row *others = candidates + list.begin;
    for (uint32_t done = 0; done < list.sure; done += LANES)
      simd_store(next + done, simd_load(others + done));
    next += list.sure;
    for (uint32_t done = list.sure; done < list.count; done += LANES)
      next =
          add_chosen(next, others + done, find_within(&test, seekers[i], others + done, list.count - done));
    ends[i] = (size_t)(next - items);
  }
  found->count = (size_t)(next - items);
}

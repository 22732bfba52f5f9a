// Gives each asker the count of its group.
#include "features/keys/group_counts.h"

// The blocks to come will want the groups of the rows that follow.
static void fetch_next_groups(const KeyIndex *index, const Frame *frame) {
  size_t first = frame->rows[0], last = frame->rows[frame->count - 1];
  if (last - first > 4 * frame->count) return;
  for (size_t row = last + BLOCK; row <= 2 * last - first + BLOCK && row < index->group_of.count;
       row += CACHE_LINE / sizeof(uint32_t))
    __builtin_prefetch(index->group_of.items + row);
}

void KERNEL(key_counts_answer)(const KeyCounts *counts, const KeyInputs *inputs, const Frame *frame,
                               double *restrict out) {
  const uint32_t *group_of = inputs->index->group_of.items;
  const uint8_t *remainders = counts->remainders.items, *is_among = inputs->candidates->is_among.items;
  const Row *rows = frame->rows;
  size_t count = frame->count;
  int32_t others[BLOCK];
  fetch_next_groups(inputs->index, frame);
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) others[i] = remainders[group_of[rows[i]]] - is_among[rows[i]];
  // One that is in no group is marked like any other, but not counted.
  if (counts->bulks.count == 0)
    for (size_t i = 0; i < count; i++) out[i] = others[i] > 0 ? others[i] : 0;
  else
    for (size_t i = 0; i < count; i++)
      out[i] = greater_of(others[i] + counts->bulks.items[group_of[rows[i]]], 0);
}

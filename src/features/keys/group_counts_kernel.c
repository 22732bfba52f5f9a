// Gives each asker the count of its group.
#include "base/simd_doubles.h"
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
  fetch_next_groups(inputs->index, frame);
  for (size_t i = 0; i < count; i += LANES) {
    Row padded[LANES];
    uint32_t groups[LANES];
    simd_store(padded, (Words)simd_choose(simd_first(count - i), (Floats)simd_load(rows + i), (Floats)simd_words(rows[count - 1])));
    simd_store(groups, simd_gather_words(group_of, padded));
    Ints others = (Ints)(simd_gather_bytes(remainders, groups) - simd_gather_bytes(is_among, padded));
    // One that is in no group is marked like any other, but not counted.
    if (counts->bulks.count == 0) others = simd_ints_max(others, (Ints){0});
    for (int half = 0; half < 2; half++) doubles_store(out + i + half * DOUBLES, doubles_from_ints(simd_half((Words)others, half)));
  }
  for (size_t i = 0; counts->bulks.count > 0 && i < count; i++)
    out[i] = greater_of(out[i] + counts->bulks.items[group_of[rows[i]]], 0);
}

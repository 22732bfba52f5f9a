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

// The last row stands in for those that a vector lacks.
SIMD void pad_rows(const Frame *frame, size_t first, Row padded[LANES]) {
  simd_store(padded,
             (Words)simd_choose(simd_first(frame->count - first), (Floats)simd_load(frame->rows + first),
                                (Floats)simd_words(frame->rows[frame->count - 1])));
}

SIMD void store_counts(double *out, Words counts) {
  for (int half = 0; half < 2; half++)
    doubles_store(out + half * DOUBLES, doubles_from_ints(simd_half(counts, half)));
}

void KERNEL(key_counts_answer)(const KeyCounts *counts, const KeyInputs *inputs, const Frame *frame,
                               double *restrict out) {
  const uint32_t *group_of = inputs->index->group_of.items;
  const uint8_t *answers = counts->answers.items, *is_among = inputs->candidates->is_among.items;
  Row rows[LANES];
  if (counts->answers.count > 0) {
    for (size_t i = 0; i < frame->count; i += LANES) {
      pad_rows(frame, i, rows);
      store_counts(out + i, simd_gather_bytes(answers, rows));
    }
    return;
  }
  fetch_next_groups(inputs->index, frame);
  for (size_t i = 0; i < frame->count; i++)
    out[i] = greater_of(key_count(counts, group_of[frame->rows[i]]) - is_among[frame->rows[i]], 0);
}

// Sorts items into one segment of a buffer for each destination rank.
#include "partition/segments.h"

#include "base/map.h"

#include <string.h>

static int by_rank(const void *a, const void *b) {
  return ((const Segment *)a)->rank - ((const Segment *)b)->rank;
}

bool segments_sort(Segments *segments) {
  bool in_order = true;
  for (size_t i = 1; i < segments->count; i++)
    in_order &= segments->items[i - 1].rank < segments->items[i].rank;
  if (!in_order) qsort(segments->items, segments->count, sizeof(Segment), by_rank);
  return in_order;
}

const Segment *segments_find(const Segments *segments, int rank) {
  const Segment *low = segments->items;
  for (size_t count = segments->count; count > 1; count -= count / 2)
    if (low[count / 2].rank <= rank) low += count / 2;
  return low;
}

static size_t run_length(const int *ranks, size_t first, size_t count) {
  size_t end = first + 1;
  while (end < count && ranks[end] == ranks[first]) end++;
  return end - first;
}

bool segments_plan(Segments *segments, const int *ranks, size_t count) {
  Map segment_of = {0};
  size_t runs = 0;
  segments->count = 0;
  LIST_RESERVE(*segments, 1);
  for (size_t i = 0, length; i < count; i += length, runs++) {
    length = run_length(ranks, i, count);
    uint32_t at = map_add(&segment_of, (uint64_t)ranks[i] + 1, (uint32_t)segments->count);
    if (at == segments->count) LIST_PUSH(*segments, (Segment){.rank = ranks[i]});
    segments->items[at].count += length;
  }
  map_free(&segment_of);
  bool in_order = segments_sort(segments);
  for (size_t i = 1; i < segments->count; i++)
    segments->items[i].first = segments->items[i - 1].first + segments->items[i - 1].count;
  return in_order && runs == segments->count;
}

void segments_fill(const Segments *segments, const int *ranks, size_t count, const void *items, size_t size,
                   void *sorted) {
  size_t *filled = NEW(size_t, segments->count);
  for (size_t i = 0, length; i < count; i += length) {
    length = run_length(ranks, i, count);
    const Segment *segment = segments_find(segments, ranks[i]);
    size_t *done = &filled[segment - segments->items];
    memcpy((char *)sorted + (segment->first + *done) * size, (const char *)items + i * size, length * size);
    *done += length;
  }
  free(filled);
}

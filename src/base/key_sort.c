// A radix sort from the highest bits down, which suits both random keys and runs of ids.
#include "base/key_sort.h"

#include <string.h>

enum { FEW_KEYS = 24, MOST_BUCKET_BITS = 11 };

static void sort_few(KeyedRow *items, size_t count) {
  for (size_t i = 1; i < count; i++) {
    KeyedRow item = items[i];
    size_t at = i;
    for (; at > 0 && items[at - 1].key > item.key; at--) items[at] = items[at - 1];
    items[at] = item;
  }
}

// A radix sort from the highest bits in which the keys differ. It leaves short runs to sort_few(), and
// `unsorted` in disorder.
static void sort_roughly(KeyedRow *unsorted, KeyedRow *sorted, size_t count) {
  uint64_t least = UINT64_MAX, most = 0;
  for (size_t i = 0; i < count; i++) {
    least = unsorted[i].key < least ? unsorted[i].key : least;
    most = unsorted[i].key > most ? unsorted[i].key : most;
  }
  int bits = 65 - __builtin_clzll(count | 1), span = 64 - __builtin_clzll((most - least) | 1);
  bits = bits < MOST_BUCKET_BITS ? bits : MOST_BUCKET_BITS;
  int shift = span > bits ? span - bits : 0;
  uint32_t starts[(1 << MOST_BUCKET_BITS) + 1], buckets = UINT32_C(1) << bits, fullest = 0;
  memset(starts, 0, (buckets + 1) * sizeof *starts);
  for (size_t i = 0; i < count; i++) starts[((unsorted[i].key - least) >> shift) + 1]++;
  for (uint32_t i = 1, sum = 0; i <= buckets; i++) {
    fullest = starts[i] > fullest ? starts[i] : fullest;
    starts[i] = sum += starts[i];
  }
  for (size_t i = 0; i < count; i++) sorted[starts[(unsorted[i].key - least) >> shift]++] = unsorted[i];
  for (uint32_t i = 0, first = 0; fullest > FEW_KEYS && least < most && i < buckets; first = starts[i++]) {
    size_t run = starts[i] - first;
    if (run > FEW_KEYS)
      sort_roughly(memcpy(unsorted, sorted + first, run * sizeof *sorted), sorted + first, run);
  }
}

void key_sort(KeyedRow *unsorted, KeyedRow *sorted, size_t count) {
  if (count > 0) sort_roughly(unsorted, sorted, count);
  sort_few(sorted, count);
}

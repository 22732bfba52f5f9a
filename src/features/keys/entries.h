// Entries that are sorted by group, level and tie, in linear time.
#pragma once

#include "base/maths.h"
#include "base/memory.h"

typedef struct {
  uint64_t level, tie;
  uint32_t group, item; // the item has no part in the order
} KeyEntry;

typedef LIST(KeyEntry) KeyEntries;

// A word that sorts as the number does.
static inline uint64_t key_level(double number) {
  uint64_t bits = maths_bits(number + 0);
  return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

static inline bool key_precedes(const KeyEntry *a, const KeyEntry *b) {
  return a->group != b->group   ? a->group < b->group
         : a->level != b->level ? a->level < b->level
                                : a->tie < b->tie;
}

void key_entries_sort(KeyEntry *entries, size_t count);
// Of sorted entries: how many precede this one.
size_t key_entries_before(const KeyEntry *entries, size_t count, KeyEntry bound);
// Of sorted entries of one group: where those below a level end, and those equal to it, and those above.
void key_entries_divide(const KeyEntry *entries, size_t count, double threshold, size_t ends[3]);

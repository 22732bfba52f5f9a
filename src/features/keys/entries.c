// Sorts entries by radix, from the most significant digit in which they differ.
#include "features/keys/entries.h"

#include <string.h>

enum { FEW_ENTRIES = 24, DIGIT_BITS = 11, WORDS = 3 };

static void sort_by_insertion(KeyEntry *entries, size_t count) {
  for (size_t i = 1; i < count; i++) {
    KeyEntry entry = entries[i];
    size_t at = i;
    for (; at > 0 && key_precedes(&entry, &entries[at - 1]); at--) entries[at] = entries[at - 1];
    entries[at] = entry;
  }
}

static uint64_t word_of(const KeyEntry *entry, int word) {
  return word == 0 ? entry->group : word == 1 ? entry->level : entry->tie;
}

static int bit_length(uint64_t positive) {
  return 64 - __builtin_clzll(positive);
}

// The entries agree in the words before this one.
static void sort_by_radix(KeyEntry *entries, KeyEntry *spare, size_t count, int word) {
  uint64_t least = 0, most = 0;
  for (word--; count > FEW_ENTRIES && least == most;) {
    if (++word == WORDS) return;
    least = most = word_of(entries, word);
    for (size_t i = 1; i < count; i++) {
      uint64_t value = word_of(&entries[i], word);
      least = value < least ? value : least;
      most = value > most ? value : most;
    }
  }
  if (count <= FEW_ENTRIES) {
    sort_by_insertion(entries, count);
    return;
  }
  int bits = bit_length(count) < DIGIT_BITS ? bit_length(count) : DIGIT_BITS,
      shift = bit_length(most - least) > bits ? bit_length(most - least) - bits : 0;
  size_t digits = (size_t)((most - least) >> shift) + 1;
  uint32_t next[(1 << DIGIT_BITS) + 1];
  memset(next, 0, (digits + 1) * sizeof *next);
  for (size_t i = 0; i < count; i++) next[((word_of(&entries[i], word) - least) >> shift) + 1]++;
  for (size_t digit = 0; digit < digits; digit++) next[digit + 1] += next[digit];
  for (size_t i = 0; i < count; i++)
    spare[next[(word_of(&entries[i], word) - least) >> shift]++] = entries[i];
  memcpy(entries, spare, count * sizeof *entries);
  for (size_t digit = 0, first = 0; digit < digits; first = next[digit++])
    if (next[digit] - first > 1) sort_by_radix(entries + first, spare, next[digit] - first, word);
}

void key_entries_sort(KeyEntry *entries, size_t count) {
  if (count <= FEW_ENTRIES) {
    sort_by_insertion(entries, count);
    return;
  }
  size_t sorted = 1;
  while (sorted < count && !key_precedes(&entries[sorted], &entries[sorted - 1])) sorted++;
  if (sorted == count) return;
  KeyEntry *spare = memory_resize(NULL, count, sizeof *spare);
  sort_by_radix(entries, spare, count, 0);
  free(spare);
}

size_t key_entries_before(const KeyEntry *entries, size_t count, KeyEntry bound) {
  size_t low = 0;
  for (size_t high = count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (key_precedes(&entries[middle], &bound))
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

void key_entries_divide(const KeyEntry *entries, size_t count, double threshold, size_t ends[3]) {
  KeyEntry bound = {.level = key_level(threshold), .group = count > 0 ? entries->group : 0};
  ends[0] = key_entries_before(entries, count, bound);
  bound.level++;
  ends[1] = ends[0] + key_entries_before(entries + ends[0], count - ends[0], bound);
  ends[2] = count;
}

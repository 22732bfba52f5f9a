// Counts the members of a set of cells, and selects among them.
#include "features/patches/cell_set.h"

#include <assert.h>
#include <string.h>

static size_t length_of_level(const CellSet *set, int level) {
  return (set->word_count >> CELL_SET_FAN_BITS * (level + 1)) + 1;
}

CellSet cell_set_create(uint32_t cells) {
  CellSet set = {.word_count = (cells + (size_t)63) / 64};
  set.words = NEW(uint64_t, set.word_count);
  for (int level = 0; level < CELL_SET_LEVELS; level++)
    set.counts[level] = NEW(uint32_t, length_of_level(&set, level));
  return set;
}

void cell_set_free(CellSet *set) {
  free(set->words);
  for (int level = 0; level < CELL_SET_LEVELS; level++) free(set->counts[level]);
}

void cell_set_recount(CellSet *set) {
  for (int level = 0; level < CELL_SET_LEVELS; level++)
    memset(set->counts[level], 0, length_of_level(set, level) * sizeof(uint32_t));
  set->count = 0;
  for (size_t word = 0; word < set->word_count; word++) {
    uint32_t members = (uint32_t)__builtin_popcountll(set->words[word]);
    set->count += members;
    for (int level = 0; level < CELL_SET_LEVELS; level++)
      set->counts[level][word >> CELL_SET_FAN_BITS * (level + 1)] += members;
  }
}

Cell cell_set_nth(const CellSet *set, uint32_t n) {
  assert(n < set->count);
  size_t at = 0;
  for (int level = CELL_SET_LEVELS; level-- > 0; at <<= CELL_SET_FAN_BITS)
    while (n >= set->counts[level][at]) n -= set->counts[level][at++];
  for (uint32_t members; n >= (members = (uint32_t)__builtin_popcountll(set->words[at])); at++) n -= members;
  uint64_t word = set->words[at];
  while (n-- > 0) word &= word - 1;
  return (Cell)(at * 64 + (size_t)__builtin_ctzll(word));
}

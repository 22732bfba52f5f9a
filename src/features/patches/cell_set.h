// A set of the world's cells, at a bit each, with counts by which its n-th member is quickly found.
#pragma once

#include "features/patches/tiling.h"

enum { CELL_SET_LEVELS = 3, CELL_SET_FAN_BITS = 6 };

// All zeros is one that has not been made.
typedef struct {
  uint64_t *words;
  size_t word_count;
  uint32_t *counts[CELL_SET_LEVELS]; // in each 64 words, in each 64 of those, and so on
  uint32_t count;
} CellSet;

// An empty one.
CellSet cell_set_create(uint32_t cells);
void cell_set_free(CellSet *set);
// Call after changing the words themselves.
void cell_set_recount(CellSet *set);
// `n` counts from 0, and is below the count.
Cell cell_set_nth(const CellSet *set, uint32_t n);

static inline bool cell_set_holds(const CellSet *set, Cell cell) {
  return set->words[cell / 64] >> cell % 64 & 1;
}
static inline void cell_set_put(CellSet *set, Cell cell, bool is_member) {
  if (cell_set_holds(set, cell) == is_member) return;
  uint32_t change = is_member ? 1 : UINT32_MAX;
  set->words[cell / 64] ^= UINT64_C(1) << cell % 64;
  set->count += change;
  for (int level = 0; level < CELL_SET_LEVELS; level++)
    set->counts[level][cell >> CELL_SET_FAN_BITS * (level + 2)] += change;
}

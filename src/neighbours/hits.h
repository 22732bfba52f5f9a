// For kernels: turns the results of comparisons into a list of pairs.
#pragma once

#include "base/simd.h"
#include "state/table.h"

// Bit k of a lane stands for the pair of its row with the entry that is k after its own. Puts these after the
// first `count` pairs, and returns the new count. The lists need room for a vector more.
SIMD size_t hits_list(Words rows, Words entries, Words hits, Row *restrict firsts, Row *restrict seconds,
                      size_t count) {
  for (unsigned lanes; (lanes = simd_unequal(hits, (Words){0})); hits &= hits - 1) {
    // The exponent of a power of two is the place of its bit.
    Words lowest = ((Words)simd_signed_to_floats(hits & -hits) >> 23) - 127;
    simd_store(firsts + count, simd_compress(rows, lanes));
    simd_store(seconds + count, simd_compress(entries + lowest, lanes));
    count += (size_t)__builtin_popcount(lanes);
  }
  return count;
}

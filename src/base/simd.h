// SIMD vectors for kernels. Arithmetic uses C's operators, and the other operations are here.
#pragma once

#include "base/kernel.h"
#include "base/random.h"
#include "base/shuffle.h"

#include <math.h>
#include <string.h>

// No result may depend on this.
#ifdef __AVX512F__
enum { LANES = 16 };
#elif defined WITH_NEON
// GCC compares and shuffles a vector that is wider than a register one lane at a time.
enum { LANES = 4 };
#else
enum { LANES = 8 };
#endif

typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef int32_t Ints __attribute__((vector_size(4 * LANES))); // also masks: -1 or 0
typedef uint32_t Words __attribute__((vector_size(4 * LANES)));
typedef uint32_t Quad __attribute__((vector_size(16), aligned(4), may_alias)); // one record of four words

// Records of four words each, turned so that a vector holds one word of them all.
typedef struct {
  Words at[4];
} Quads;

// A choice of lanes, in the form that the instruction set narrows most cheaply.
#ifdef __AVX512F__
typedef uint16_t Mask;
#else
typedef Ints Mask;
#endif

#define SIMD static inline __attribute__((always_inline))

SIMD Words simd_load(const void *source) {
  Words words;
  memcpy(&words, source, sizeof words);
  return words;
}
SIMD void simd_store(void *target, Words words) {
  memcpy(target, &words, sizeof words);
}
SIMD Floats simd_floats(float value) {
  return value - (Floats){0};
}
SIMD Words simd_words(uint32_t value) {
  return (Words){0} + value;
}
SIMD Ints simd_lanes(void) {
  return (Ints)simd_load((const int32_t[MAX_LANES]){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
}
// The lanes that are left when `remaining` items are.
SIMD Ints simd_first(size_t remaining) {
  return simd_lanes() < (int32_t)(remaining < LANES ? remaining : LANES);
}
SIMD unsigned simd_first_bits(size_t remaining) {
  return (1U << (remaining < LANES ? remaining : LANES)) - 1;
}
SIMD Floats simd_choose(Ints mask, Floats yes, Floats no) {
  return (Floats)((mask & (Ints)yes) | (~mask & (Ints)no));
}
SIMD Floats simd_keep(Ints mask, Floats value) {
  return (Floats)(mask & (Ints)value);
}
SIMD Floats simd_abs(Floats value) {
  return (Floats)((Ints)value & INT32_MAX);
}
// The largest lane, or `least` if that is larger.
SIMD int32_t simd_largest(Ints values, int32_t least) {
  int32_t lanes[LANES];
  memcpy(lanes, &values, sizeof lanes);
  for (int i = 0; i < LANES; i++) least = lanes[i] > least ? lanes[i] : least;
  return least;
}
SIMD Floats simd_dot(const Floats a[3], const Floats b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

// What each instruction set does in its own way.
// A bit for each lane: of a mask, or in which a < b, or a != b.
SIMD unsigned simd_bits(Ints mask);
SIMD unsigned simd_below(Floats a, Floats b);
SIMD unsigned simd_ints_below(Ints a, Ints b);
SIMD unsigned simd_unequal(Words a, Words b);
SIMD Ints simd_ints_min(Ints a, Ints b);
SIMD Ints simd_ints_max(Ints a, Ints b);
// The first `count` lanes; those of a mask in which a < b, or a != b; and a bit for each.
SIMD Mask simd_mask_first(int32_t count);
SIMD Mask simd_mask_below(Mask mask, Floats a, Floats b);
SIMD Mask simd_mask_unequal(Mask mask, Words a, Words b);
SIMD unsigned simd_mask_bits(Mask mask);
// These give b if either is not a number.
SIMD Floats simd_min(Floats a, Floats b);
SIMD Floats simd_max(Floats a, Floats b);
SIMD Floats simd_sqrt(Floats value);
SIMD Floats simd_signed_to_floats(Words words);
// To the nearest signed word, or to the next towards zero. It must exist.
SIMD Words simd_round(Floats value);
SIMD Ints simd_truncate(Floats value);
SIMD Words simd_load_bytes(const uint8_t *bytes);
// The indices are below 2^31.
SIMD Words simd_gather(const void *words, Words indices);
// Moves the chosen lanes to the front.
SIMD Words simd_compress(Words words, unsigned bits);
SIMD void simd_multiply_wide(Words words, uint32_t factor, Words *high, Words *low);
SIMD void simd_unzip(Words front, Words back, Words *even, Words *odd);
SIMD Quads simd_gather_quads(const void *records, const uint32_t rows[LANES]);
SIMD Quads simd_load_quads(const void *records);
SIMD void simd_store_quads(void *records, Quads in);

#if defined __AVX512F__
#include "base/simd_avx512.h"
#else
#if defined __AVX2__
#include "base/simd_avx2.h"
#elif defined WITH_NEON
#include "base/simd_neon.h"
#else
#include "base/simd_portable.h"
#endif
SIMD unsigned simd_below(Floats a, Floats b) {
  return simd_bits(a < b);
}
SIMD unsigned simd_ints_below(Ints a, Ints b) {
  return simd_bits(a < b);
}
SIMD unsigned simd_unequal(Words a, Words b) {
  return simd_bits(a != b);
}
SIMD Mask simd_mask_first(int32_t count) {
  return simd_lanes() < count;
}
SIMD Mask simd_mask_below(Mask mask, Floats a, Floats b) {
  return mask & (a < b);
}
SIMD Mask simd_mask_unequal(Mask mask, Words a, Words b) {
  return mask & ~(a == b);
}
SIMD unsigned simd_mask_bits(Mask mask) {
  return simd_bits(mask);
}
#endif
#if !defined __AVX512F__ && !defined WITH_NEON
SIMD void simd_unzip(Words front, Words back, Words *even, Words *odd) {
  *even = VECTOR_SHUFFLE(front, back, 0, 2, 4, 6, 8, 10, 12, 14);
  *odd = VECTOR_SHUFFLE(front, back, 1, 3, 5, 7, 9, 11, 13, 15);
}
SIMD Quads simd_load_quads(const void *records) {
  return simd_gather_quads(records, (const uint32_t[]){0, 1, 2, 3, 4, 5, 6, 7});
}
#endif

#ifdef __AVX512F__
// If the rows lie within two vectors from the first to the last, a bit for each item there; or else 0.
SIMD uint32_t simd_window(const uint32_t rows[LANES], __m512i *places) {
  uint32_t last = rows[LANES - 1] - rows[0];
  *places = (__m512i)(simd_load(rows) - rows[0]);
  return last >= 2 * LANES || _mm512_cmpgt_epu32_mask(*places, (__m512i)simd_words(last)) ? 0
                                                                                          : (2U << last) - 1;
}
#endif

// It is quick for rows that lie close together, as those do that most agents of a block have.
SIMD Words simd_gather_bytes(const uint8_t *column, const uint32_t rows[LANES]) {
  if (!simd_unequal(simd_load(rows), rows[0] + (Words)simd_lanes())) return simd_load_bytes(column + rows[0]);
#ifdef __AVX512F__
  __m512i places;
  uint32_t window = simd_window(rows, &places);
  if (window) {
    __m256i bytes = _mm256_maskz_loadu_epi8(window, column + rows[0]);
    return (Words)_mm512_permutex2var_epi32(_mm512_cvtepu8_epi32(_mm256_castsi256_si128(bytes)), places,
                                            _mm512_cvtepu8_epi32(_mm256_extracti128_si256(bytes, 1)));
  }
#endif
  uint8_t found[MAX_LANES] = {0};
#pragma GCC unroll 16
  for (int lane = 0; lane < LANES; lane++) found[lane] = column[rows[lane]];
  return simd_load_bytes(found);
}

// random_bits() for a counter in each lane. A `second` of NULL stands for zeros.
SIMD Quads simd_random_bits(RandomKey key, const uint64_t first[LANES], const uint64_t *second) {
  Quads counter = {0};
  simd_unzip(simd_load(first), simd_load(first + LANES / 2), &counter.at[0], &counter.at[1]);
  if (second) simd_unzip(simd_load(second), simd_load(second + LANES / 2), &counter.at[2], &counter.at[3]);
  for (int round = 0; round < PHILOX_ROUNDS; round++) {
    Words high0, low0, high1, low1;
    simd_multiply_wide(counter.at[0], philox_factors[0], &high0, &low0);
    simd_multiply_wide(counter.at[2], philox_factors[1], &high1, &low1);
    counter = (Quads){{high1 ^ counter.at[1] ^ key.v[0], low1, high0 ^ counter.at[3] ^ key.v[1], low0}};
    key = philox_next_key(key);
  }
  return counter;
}

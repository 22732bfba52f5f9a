// Eight-lane vectors for kernels. Arithmetic uses C's operators; what those cannot say is here.
#pragma once

#include "base/kernel.h"
#include "base/random.h"

#include <math.h>
#include <string.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

typedef float Floats __attribute__((vector_size(32)));
typedef int32_t Ints __attribute__((vector_size(32))); // also masks: -1 or 0
typedef uint32_t Words __attribute__((vector_size(32)));
typedef uint32_t Quad __attribute__((vector_size(16), aligned(4), may_alias)); // one record of four words

// Eight records of four words each, turned so that a vector holds one word of them all.
typedef struct {
  Words at[4];
} Quads;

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
  return (Floats){value, value, value, value, value, value, value, value};
}
SIMD Words simd_words(uint32_t value) {
  return (Words){0} + value;
}
SIMD Ints simd_lanes(void) {
  return (Ints){0, 1, 2, 3, 4, 5, 6, 7};
}
// The lanes that are left when `remaining` items are.
SIMD Ints simd_first(size_t remaining) {
  return simd_lanes() < (int32_t)(remaining < LANES ? remaining : LANES);
}
SIMD Floats simd_signed_to_floats(Words words) {
  return __builtin_convertvector((Ints)words, Floats);
}
SIMD Floats simd_choose(Ints mask, Floats yes, Floats no) {
  return (Floats)((mask & (Ints)yes) | (~mask & (Ints)no));
}
SIMD Floats simd_keep(Ints mask, Floats value) {
  return (Floats)(mask & (Ints)value);
}
SIMD Floats simd_min(Floats a, Floats b) {
  return simd_choose(a < b, a, b);
}
SIMD Floats simd_max(Floats a, Floats b) {
  return simd_choose(a > b, a, b);
}
SIMD Floats simd_abs(Floats value) {
  return (Floats)((Ints)value & INT32_MAX);
}
SIMD Floats simd_dot(const Floats a[3], const Floats b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

#ifdef __AVX2__

SIMD unsigned simd_bits(Ints mask) {
  return (unsigned)_mm256_movemask_ps((__m256)mask);
}
SIMD Floats simd_sqrt(Floats value) {
  return _mm256_sqrt_ps(value);
}
SIMD Words simd_round(Floats value) {
  return (Words)_mm256_cvtps_epi32(value);
}
SIMD Words simd_compress(Words words, unsigned bits) {
  __m256i lanes = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)&kernel_selected_lanes[bits]));
  return (Words)_mm256_permutevar8x32_epi32((__m256i)words, lanes);
}
SIMD void simd_multiply_wide(Words words, uint32_t factor, Words *high, Words *low) {
  __m256i even = _mm256_mul_epu32((__m256i)words, (__m256i)simd_words(factor));
  __m256i odd = _mm256_mul_epu32(_mm256_srli_epi64((__m256i)words, 32), (__m256i)simd_words(factor));
  *high = (Words)_mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xaa);
  *low = (Words)_mm256_blend_epi32(even, _mm256_slli_epi64(odd, 32), 0xaa);
}
// Transposes the two halves of four vectors, each half by itself.
SIMD Quads simd_transpose(Quads in) {
  __m256i low01 = _mm256_unpacklo_epi32((__m256i)in.at[0], (__m256i)in.at[1]);
  __m256i high01 = _mm256_unpackhi_epi32((__m256i)in.at[0], (__m256i)in.at[1]);
  __m256i low23 = _mm256_unpacklo_epi32((__m256i)in.at[2], (__m256i)in.at[3]);
  __m256i high23 = _mm256_unpackhi_epi32((__m256i)in.at[2], (__m256i)in.at[3]);
  return (Quads){{(Words)_mm256_unpacklo_epi64(low01, low23), (Words)_mm256_unpackhi_epi64(low01, low23),
                  (Words)_mm256_unpacklo_epi64(high01, high23),
                  (Words)_mm256_unpackhi_epi64(high01, high23)}};
}
SIMD Quads simd_gather_quads(const void *records, const uint32_t rows[LANES]) {
  const __m128i *quads = records;
  Quads halves;
  for (int i = 0; i < 4; i++) halves.at[i] = (Words)_mm256_loadu2_m128i(quads + rows[i + 4], quads + rows[i]);
  return simd_transpose(halves);
}
SIMD void simd_store_quads(void *records, Quads in) {
  __m128i *quads = records;
  Quads halves = simd_transpose(in);
  for (int i = 0; i < 4; i++) _mm256_storeu2_m128i(quads + i + 4, quads + i, (__m256i)halves.at[i]);
}

#else

SIMD unsigned simd_bits(Ints mask) {
  unsigned bits = 0;
  for (int i = 0; i < LANES; i++) bits |= (unsigned)mask[i] & 1U << i;
  return bits;
}
SIMD Floats simd_sqrt(Floats value) {
  for (int i = 0; i < LANES; i++) value[i] = sqrtf(value[i]);
  return value;
}
SIMD Words simd_round(Floats value) {
  Words words = {0};
  for (int i = 0; i < LANES; i++) words[i] = (uint32_t)lrintf(value[i]);
  return words;
}
SIMD Words simd_compress(Words words, unsigned bits) {
  Words kept = {0};
  for (int i = 0; i < LANES; i++) kept[i] = words[kernel_selected_lanes[bits] >> 8 * i & 7];
  return kept;
}
SIMD void simd_multiply_wide(Words words, uint32_t factor, Words *high, Words *low) {
  *low = words * factor;
  for (int i = 0; i < LANES; i++) words[i] = (uint32_t)((uint64_t)words[i] * factor >> 32);
  *high = words;
}
SIMD Quads simd_gather_quads(const void *records, const uint32_t rows[LANES]) {
  Quads out = {0};
  for (int i = 0; i < LANES; i++)
    for (int k = 0; k < 4; k++) out.at[k][i] = ((const Quad *)records)[rows[i]][k];
  return out;
}
SIMD void simd_store_quads(void *records, Quads in) {
  for (int i = 0; i < LANES; i++)
    ((Quad *)records)[i] = (Quad){in.at[0][i], in.at[1][i], in.at[2][i], in.at[3][i]};
}

#endif

SIMD Quads simd_load_quads(const void *records) {
  return simd_gather_quads(records, (const uint32_t[]){0, 1, 2, 3, 4, 5, 6, 7});
}

// Splits eight 64-bit values into their low and high words.
SIMD void simd_split(const uint64_t values[LANES], Words *low, Words *high) {
  Words front = simd_load(values), back = simd_load(values + LANES / 2);
  *low = __builtin_shufflevector(front, back, 0, 2, 4, 6, 8, 10, 12, 14);
  *high = __builtin_shufflevector(front, back, 1, 3, 5, 7, 9, 11, 13, 15);
}

// random_bits() for eight counters at once. A `second` of NULL stands for zeros.
SIMD Quads simd_random_bits(RandomKey key, const uint64_t first[LANES], const uint64_t *second) {
  Quads counter = {0};
  simd_split(first, &counter.at[0], &counter.at[1]);
  if (second) simd_split(second, &counter.at[2], &counter.at[3]);
  for (int round = 0; round < PHILOX_ROUNDS; round++) {
    Words high0, low0, high1, low1;
    simd_multiply_wide(counter.at[0], PHILOX_M4x32_0, &high0, &low0);
    simd_multiply_wide(counter.at[2], PHILOX_M4x32_1, &high1, &low1);
    counter = (Quads){{high1 ^ counter.at[1] ^ key.v[0], low1, high0 ^ counter.at[3] ^ key.v[1], low0}};
    key.v[0] += PHILOX_W32_0;
    key.v[1] += PHILOX_W32_1;
  }
  return counter;
}

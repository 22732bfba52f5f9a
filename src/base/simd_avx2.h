// The operations of simd.h, with AVX2. That file says what each does.
#pragma once

#include <immintrin.h>

SIMD unsigned simd_bits(Ints mask) {
  return (unsigned)_mm256_movemask_ps((__m256)mask);
}
SIMD Floats simd_sqrt(Floats value) {
  return _mm256_sqrt_ps(value);
}
SIMD Floats simd_signed_to_floats(Words words) {
  return _mm256_cvtepi32_ps((__m256i)words);
}
SIMD Ints simd_truncate(Floats value) {
  return (Ints)_mm256_cvttps_epi32(value);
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
  for (int i = 0; i < 4; i++) {
    __m256i low = _mm256_castsi128_si256(_mm_loadu_si128(quads + rows[i]));
    halves.at[i] = (Words)_mm256_insertf128_si256(low, _mm_loadu_si128(quads + rows[i + 4]), 1);
  }
  return simd_transpose(halves);
}
SIMD void simd_store_quads(void *records, Quads in) {
  __m128i *quads = records;
  Quads halves = simd_transpose(in);
  for (int i = 0; i < 4; i++) {
    _mm_storeu_si128(quads + i, _mm256_castsi256_si128((__m256i)halves.at[i]));
    _mm_storeu_si128(quads + i + 4, _mm256_extractf128_si256((__m256i)halves.at[i], 1));
  }
}
SIMD Ints simd_ints_min(Ints a, Ints b) {
  return (Ints)_mm256_min_epi32((__m256i)a, (__m256i)b);
}
SIMD Ints simd_ints_max(Ints a, Ints b) {
  return (Ints)_mm256_max_epi32((__m256i)a, (__m256i)b);
}
SIMD Floats simd_min(Floats a, Floats b) {
  return _mm256_min_ps(a, b);
}
SIMD Floats simd_max(Floats a, Floats b) {
  return _mm256_max_ps(a, b);
}
SIMD Words simd_load_bytes(const uint8_t *bytes) {
  return (Words)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)bytes));
}
SIMD Words simd_gather(const void *words, Words indices) {
  return (Words)_mm256_i32gather_epi32(words, (__m256i)indices, 4);
}

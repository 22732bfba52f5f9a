// The operations of simd.h, with AVX-512. That file says what each does.
#pragma once

#include <immintrin.h>

SIMD unsigned simd_bits(Ints mask) {
  return _mm512_movepi32_mask((__m512i)mask);
}
SIMD unsigned simd_below(Floats a, Floats b) {
  return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}
SIMD unsigned simd_ints_below(Ints a, Ints b) {
  return _mm512_cmplt_epi32_mask((__m512i)a, (__m512i)b);
}
SIMD unsigned simd_unequal(Words a, Words b) {
  return _mm512_cmpneq_epi32_mask((__m512i)a, (__m512i)b);
}
SIMD Mask simd_mask_first(int32_t count) {
  return _mm512_cmplt_epi32_mask((__m512i)simd_lanes(), _mm512_set1_epi32(count));
}
SIMD Mask simd_mask_below(Mask mask, Floats a, Floats b) {
  return _mm512_mask_cmp_ps_mask(mask, a, b, _CMP_LT_OQ);
}
SIMD Mask simd_mask_unequal(Mask mask, Words a, Words b) {
  return _mm512_mask_cmpneq_epi32_mask(mask, (__m512i)a, (__m512i)b);
}
SIMD unsigned simd_mask_bits(Mask mask) {
  return mask;
}
SIMD Ints simd_ints_min(Ints a, Ints b) {
  return (Ints)_mm512_min_epi32((__m512i)a, (__m512i)b);
}
SIMD Ints simd_ints_max(Ints a, Ints b) {
  return (Ints)_mm512_max_epi32((__m512i)a, (__m512i)b);
}
SIMD Floats simd_min(Floats a, Floats b) {
  return _mm512_min_ps(a, b);
}
SIMD Floats simd_max(Floats a, Floats b) {
  return _mm512_max_ps(a, b);
}
SIMD Floats simd_sqrt(Floats value) {
  return _mm512_sqrt_ps(value);
}
SIMD Floats simd_signed_to_floats(Words words) {
  return _mm512_cvtepi32_ps((__m512i)words);
}
SIMD Ints simd_truncate(Floats value) {
  return (Ints)_mm512_cvttps_epi32(value);
}
SIMD Words simd_round(Floats value) {
  return (Words)_mm512_cvtps_epi32(value);
}
SIMD Words simd_load_bytes(const uint8_t *bytes) {
  return (Words)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)bytes));
}
SIMD Words simd_gather(const void *words, Words indices) {
  return (Words)_mm512_i32gather_epi32((__m512i)indices, words, 4);
}
SIMD Words simd_compress(Words words, unsigned bits) {
  // The zeroing form waits for its destination on some processors.
  return (Words)_mm512_mask_compress_epi32((__m512i)words, (__mmask16)bits, (__m512i)words);
}
SIMD void simd_multiply_wide(Words words, uint32_t factor, Words *high, Words *low) {
  __m512i factors = _mm512_set1_epi32((int)factor), even = _mm512_mul_epu32((__m512i)words, factors);
  __m512i odd = _mm512_mul_epu32(_mm512_srli_epi64((__m512i)words, 32), factors);
  *high = (Words)_mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_CDAB);
  *low = (Words)_mm512_mask_shuffle_epi32(even, 0xaaaa, odd, _MM_PERM_CDAB);
}
SIMD void simd_unzip(Words front, Words back, Words *even, Words *odd) {
  *even = VECTOR_SHUFFLE(front, back, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
  *odd = VECTOR_SHUFFLE(front, back, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
}
SIMD void simd_zip(Words even, Words odd, Words *front, Words *back) {
  *front = VECTOR_SHUFFLE(even, odd, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  *back = VECTOR_SHUFFLE(even, odd, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
}
SIMD Quads simd_gather_quads(const void *records, const uint32_t rows[LANES]) {
  const __m128i *quads = records;
  __m512i in[4];
  for (int i = 0; i < 4; i++) {
    __m256i low = _mm256_castsi128_si256(_mm_loadu_si128(quads + rows[i]));
    in[i] = _mm512_castsi256_si512(_mm256_insertf128_si256(low, _mm_loadu_si128(quads + rows[i + 4]), 1));
    in[i] = _mm512_inserti32x4(in[i], _mm_loadu_si128(quads + rows[i + 8]), 2);
    in[i] = _mm512_inserti32x4(in[i], _mm_loadu_si128(quads + rows[i + 12]), 3);
  }
  __m512i low01 = _mm512_unpacklo_epi32(in[0], in[1]), high01 = _mm512_unpackhi_epi32(in[0], in[1]);
  __m512i low23 = _mm512_unpacklo_epi32(in[2], in[3]), high23 = _mm512_unpackhi_epi32(in[2], in[3]);
  return (Quads){{(Words)_mm512_unpacklo_epi64(low01, low23), (Words)_mm512_unpackhi_epi64(low01, low23),
                  (Words)_mm512_unpacklo_epi64(high01, high23),
                  (Words)_mm512_unpackhi_epi64(high01, high23)}};
}
SIMD Quads simd_load_quads(const void *records) {
  const Quad *quads = records;
  Words even[2], odd[2];
  Quads out;
  for (size_t i = 0; i < 2; i++)
    simd_unzip(simd_load(quads + 8 * i), simd_load(quads + 8 * i + 4), &even[i], &odd[i]);
  simd_unzip(even[0], even[1], &out.at[0], &out.at[2]);
  simd_unzip(odd[0], odd[1], &out.at[1], &out.at[3]);
  return out;
}
SIMD void simd_store_quads(void *records, Quads in) {
  Words even[2], odd[2], front, back;
  simd_zip(in.at[0], in.at[2], &even[0], &even[1]);
  simd_zip(in.at[1], in.at[3], &odd[0], &odd[1]);
  for (size_t i = 0; i < 2; i++) {
    simd_zip(even[i], odd[i], &front, &back);
    simd_store((Quad *)records + 8 * i, front);
    simd_store((Quad *)records + 8 * i + 4, back);
  }
}

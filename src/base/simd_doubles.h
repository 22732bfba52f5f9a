// Vectors of doubles, for kernels. They are as wide as those of simd.h, and so have half the lanes.
#pragma once

#include "base/simd.h"

enum { DOUBLES = LANES / 2 };

typedef double Doubles __attribute__((vector_size(8 * DOUBLES)));
typedef uint64_t Longs __attribute__((vector_size(8 * DOUBLES)));
typedef int32_t HalfInts __attribute__((vector_size(4 * DOUBLES)));
typedef float HalfFloats __attribute__((vector_size(4 * DOUBLES)));

SIMD Doubles doubles_load(const double *source) {
  return (Doubles)simd_load(source);
}
SIMD void doubles_store(double *target, Doubles values) {
  simd_store(target, (Words)values);
}
SIMD Doubles doubles_of(double value) {
  return value - (Doubles){0};
}
SIMD Doubles doubles_choose(Longs mask, Doubles yes, Doubles no) {
  return (Doubles)((mask & (Longs)yes) | (~mask & (Longs)no));
}

// The first half of a vector's lanes, or the second.
SIMD HalfInts simd_half(Words words, int half);
SIMD Doubles doubles_from_ints(HalfInts ints);
SIMD Doubles doubles_from_floats(HalfFloats floats);
SIMD Floats doubles_to_floats(Doubles front, Doubles back);
SIMD Doubles doubles_sqrt(Doubles values);
// A bit for each lane in which a < b, or a != b.
SIMD unsigned doubles_below(Doubles a, Doubles b);
SIMD unsigned doubles_unequal(Doubles a, Doubles b);
// Moves the chosen lanes to the front.
SIMD Doubles doubles_compress(Doubles values, unsigned bits);
// Zeros follow the first `count` lanes, of which there are no more than DOUBLES. All may be read.
SIMD Doubles doubles_load_first(const double *source, size_t count);
// In each lane, the second number if the choice has the bit of value 2, or else the first.
SIMD Doubles doubles_pick(double first, double second, Longs choice);
// In each lane, `odd` if the choice is, or else `even`.
SIMD Doubles doubles_by_parity(Longs choice, Doubles even, Doubles odd);

// Items of eight bytes. Up to 2 * DOUBLES are read from the first row on, which is quick where all lie so
// near.
SIMD Longs longs_gather(const void *column, const uint32_t rows[DOUBLES]) {
  enum { AHEAD = 512 };
  const char *items = column;
  Longs found = {0};
#if defined __AVX512F__
  __m256i places =
      _mm256_sub_epi32(_mm256_loadu_si256((const __m256i *)rows), _mm256_set1_epi32((int)rows[0]));
  if (_mm256_testz_si256(places, _mm256_set1_epi32(-2 * DOUBLES))) {
    items += rows[0] * sizeof(uint64_t);
    __builtin_prefetch((
        const void *)((uintptr_t)items +
                      AHEAD * sizeof(uint64_t))); // NOLINT(performance-no-int-to-ptr): it may be past the end
    return (Longs)_mm512_permutex2var_epi64(_mm512_loadu_si512(items), _mm512_cvtepu32_epi64(places),
                                            _mm512_loadu_si512(items + sizeof found));
  }
#endif
#pragma GCC unroll 8
  for (int lane = 0; lane < DOUBLES; lane++) {
    uint64_t item;
    memcpy(&item, items + rows[lane] * sizeof item, sizeof item);
    found[lane] = item;
  }
  return found;
}

#if defined __AVX512F__
SIMD HalfInts simd_half(Words words, int half) {
  return (HalfInts)(half ? _mm512_extracti32x8_epi32((__m512i)words, 1)
                         : _mm512_castsi512_si256((__m512i)words));
}
SIMD Doubles doubles_from_ints(HalfInts ints) {
  return _mm512_cvtepi32_pd((__m256i)ints);
}
SIMD Doubles doubles_from_floats(HalfFloats floats) {
  return _mm512_cvtps_pd(floats);
}
SIMD Floats doubles_to_floats(Doubles front, Doubles back) {
  return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(front)), _mm512_cvtpd_ps(back), 1);
}
SIMD Doubles doubles_sqrt(Doubles values) {
  return _mm512_sqrt_pd(values);
}
SIMD unsigned doubles_below(Doubles a, Doubles b) {
  return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ);
}
SIMD unsigned doubles_unequal(Doubles a, Doubles b) {
  return _mm512_cmp_pd_mask(a, b, _CMP_NEQ_UQ);
}
SIMD Doubles doubles_compress(Doubles values, unsigned bits) {
  return _mm512_mask_compress_pd(values, (__mmask8)bits, values);
}
SIMD Doubles doubles_load_first(const double *source, size_t count) {
  return _mm512_maskz_loadu_pd((__mmask8)((1U << count) - 1), source);
}
SIMD Doubles doubles_by_parity(Longs choice, Doubles even, Doubles odd) {
  return _mm512_mask_blend_pd(_mm512_test_epi64_mask((__m512i)choice, _mm512_set1_epi64(1)), even, odd);
}
SIMD Doubles doubles_pick(double first, double second, Longs choice) {
  return _mm512_permutevar_pd((Doubles){first, second, first, second, first, second, first, second},
                              (__m512i)choice);
}
#else
SIMD Doubles doubles_compress(Doubles values, unsigned bits) {
  static const uint8_t each_twice[] = {0x00, 0x03, 0x0c, 0x0f, 0x30, 0x33, 0x3c, 0x3f,
                                       0xc0, 0xc3, 0xcc, 0xcf, 0xf0, 0xf3, 0xfc, 0xff};
  return (Doubles)simd_compress((Words)values, each_twice[bits]);
}
SIMD Doubles doubles_load_first(const double *source, size_t count) {
  static const int64_t masks[8] = {-1, -1, -1, -1};
  return (Doubles)(simd_load(source) & simd_load(masks + 4 - count));
}
#if defined __AVX2__
SIMD HalfInts simd_half(Words words, int half) {
  return (HalfInts)(half ? _mm256_extracti128_si256((__m256i)words, 1)
                         : _mm256_castsi256_si128((__m256i)words));
}
SIMD Floats doubles_to_floats(Doubles front, Doubles back) {
  return _mm256_insertf128_ps(_mm256_castps128_ps256(_mm256_cvtpd_ps(front)), _mm256_cvtpd_ps(back), 1);
}
SIMD Doubles doubles_from_ints(HalfInts ints) {
  return _mm256_cvtepi32_pd((__m128i)ints);
}
SIMD Doubles doubles_from_floats(HalfFloats floats) {
  return _mm256_cvtps_pd(floats);
}
SIMD Doubles doubles_sqrt(Doubles values) {
  return _mm256_sqrt_pd(values);
}
SIMD unsigned doubles_below(Doubles a, Doubles b) {
  return (unsigned)_mm256_movemask_pd((Doubles)(a < b));
}
SIMD unsigned doubles_unequal(Doubles a, Doubles b) {
  return (unsigned)_mm256_movemask_pd((Doubles)(a != b));
}
SIMD Doubles doubles_by_parity(Longs choice, Doubles even, Doubles odd) {
  return _mm256_blendv_pd(even, odd, (Doubles)(choice << 63));
}
SIMD Doubles doubles_pick(double first, double second, Longs choice) {
  return _mm256_permutevar_pd((Doubles){first, second, first, second}, (__m256i)choice);
}
#elif defined WITH_NEON
SIMD HalfInts simd_half(Words words, int half) {
  return (HalfInts)(half ? vget_high_u32((uint32x4_t)words) : vget_low_u32((uint32x4_t)words));
}
SIMD Floats doubles_to_floats(Doubles front, Doubles back) {
  return (Floats)vcvt_high_f32_f64(vcvt_f32_f64((float64x2_t)front), (float64x2_t)back);
}
SIMD Doubles doubles_from_ints(HalfInts ints) {
  return (Doubles)vcvtq_f64_s64(vmovl_s32((int32x2_t)ints));
}
SIMD Doubles doubles_from_floats(HalfFloats floats) {
  return (Doubles)vcvt_f64_f32((float32x2_t)floats);
}
SIMD Doubles doubles_sqrt(Doubles values) {
  return (Doubles)vsqrtq_f64((float64x2_t)values);
}
SIMD unsigned doubles_below(Doubles a, Doubles b) {
  return (unsigned)vaddvq_u64((uint64x2_t)((Longs)(a < b) & (Longs){1, 2}));
}
SIMD unsigned doubles_unequal(Doubles a, Doubles b) {
  return (unsigned)vaddvq_u64((uint64x2_t)((Longs)(a != b) & (Longs){1, 2}));
}
SIMD Doubles doubles_by_parity(Longs choice, Doubles even, Doubles odd) {
  return (Doubles)vbslq_f64(vtstq_u64((uint64x2_t)choice, vdupq_n_u64(1)), (float64x2_t)odd,
                            (float64x2_t)even);
}
SIMD Doubles doubles_pick(double first, double second, Longs choice) {
  return doubles_by_parity(choice >> 1, doubles_of(first), doubles_of(second));
}
#else
SIMD HalfInts simd_half(Words words, int half) {
  HalfInts ints;
  memcpy(&ints, (const uint32_t *)&words + (half ? DOUBLES : 0), sizeof ints);
  return ints;
}
SIMD Floats doubles_to_floats(Doubles front, Doubles back) {
  HalfFloats a = VECTOR_CONVERT(front, HalfFloats), b = VECTOR_CONVERT(back, HalfFloats);
  return (Floats){a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]};
}
SIMD Doubles doubles_from_ints(HalfInts ints) {
  return VECTOR_CONVERT(ints, Doubles);
}
SIMD Doubles doubles_from_floats(HalfFloats floats) {
  return VECTOR_CONVERT(floats, Doubles);
}
SIMD Doubles doubles_sqrt(Doubles values) {
  for (int i = 0; i < DOUBLES; i++) values[i] = sqrt(values[i]);
  return values;
}
SIMD unsigned doubles_below(Doubles a, Doubles b) {
  unsigned bits = 0;
  for (int i = 0; i < DOUBLES; i++) bits |= (unsigned)(a[i] < b[i]) << i;
  return bits;
}
SIMD unsigned doubles_unequal(Doubles a, Doubles b) {
  unsigned bits = 0;
  for (int i = 0; i < DOUBLES; i++) bits |= (unsigned)(a[i] != b[i]) << i;
  return bits;
}
SIMD Doubles doubles_by_parity(Longs choice, Doubles even, Doubles odd) {
  Longs is_odd = 0 - (choice & 1);
  return (Doubles)(((Longs)odd & is_odd) | ((Longs)even & ~is_odd));
}
SIMD Doubles doubles_pick(double first, double second, Longs choice) {
  return doubles_by_parity(choice >> 1, doubles_of(first), doubles_of(second));
}
#endif
#endif

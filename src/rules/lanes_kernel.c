// Arithmetic and filters, which need nothing but registers.
#include "base/simd_doubles.h"
#include "rules/lanes.h"

#define LOOP(name, formula)                                                                                  \
  static void each_##name(const double *first, const double *second, const double *third,                    \
                          double *restrict out, size_t count) {                                              \
    if (op_vectorises(OP_##name)) count = (count + LANES - 1) / LANES * LANES;                               \
    for (size_t i = 0; i < count; i++) {                                                                     \
      __attribute__((unused)) double a = first[i], b = second[i], c = third[i];                              \
      out[i] = (formula);                                                                                    \
    }                                                                                                        \
  }
ARITHMETIC(LOOP)

void KERNEL(lanes_calculate)(Op op, const double *const in[], double *out, size_t count) {
#define LOOP_NAME(name, formula) each_##name,
  static void (*const loops[])(const double *, const double *, const double *, double *,
                               size_t) = {ARITHMETIC(LOOP_NAME)};
  loops[op](in[0], in[1] ? in[1] : in[0], in[2] ? in[2] : in[0], out, count);
}

// What follows is maths_turned_sin(), less the work that cannot change a bit: a moderate angle has few
// quarter turns, and each lane needs only one of the two series.

// Returns false, having done nothing of use, unless all the angles are moderate, and none is -0.
SIMD bool reduce_angles(const double *angles, size_t count, double *reduced, double *shifts) {
  Ints highest = {0}, lowest = {0};
  for (size_t i = 0; i < count; i += DOUBLES) {
    Doubles x = count - i < DOUBLES ? doubles_load_first(angles + i, count - i) : doubles_load(angles + i);
    Doubles shifted = x * (2 / MATHS_PI) + MATHS_ROUNDER;
    Doubles quarters = shifted - MATHS_ROUNDER;
    highest = simd_ints_max(highest, (Ints)((Longs)x & MATHS_EXPONENT_BITS));
    lowest = simd_ints_min(lowest, (Ints)x);
    for (int piece = 0; piece < 4; piece++) x -= quarters * maths_quarter_turn[piece];
    doubles_store(reduced + i, x);
    doubles_store(shifts + i, shifted);
  }
  // Only the high words, in the odd lanes, tell.
  unsigned large = simd_ints_below((Ints)doubles_of(0x1p23), highest);
  unsigned minus_zero = simd_ints_below(lowest, (Ints){0} + (INT32_MIN + 1));
  return ((large | minus_zero) & 0xaaaa) == 0;
}

SIMD Doubles series_term(int index, Longs choice) {
  return doubles_pick(maths_sine_terms[index], maths_cosine_terms[index], choice);
}

SIMD Doubles sine_in_quadrant(Doubles angle, Longs quadrant) {
  Longs choice = quadrant + quadrant;
  Doubles square = angle * angle, fourth = square * square;
  Doubles even = series_term(6, choice), odd = series_term(7, choice);
#pragma GCC unroll 3
  for (int i = 4; i >= 0; i -= 2) {
    even = even * fourth + series_term(i, choice);
    odd = odd * fourth + series_term(i + 1, choice);
  }
  Doubles first = doubles_by_parity(quadrant, angle, doubles_of(1));
  Doubles size = first + first * square * (even + odd * square);
  return (Doubles)((Longs)size ^ (quadrant << 62 & UINT64_C(1) << 63));
}

void KERNEL(lanes_sine)(const double *angles, bool cosine, double *out, size_t count) {
  // In two passes, each chain of operations is short enough for the processor to overlap several.
  _Alignas(Doubles) double shifts[BLOCK];
  if (!reduce_angles(angles, count, out, shifts)) {
    (cosine ? each_COS : each_SIN)(angles, angles, angles, out, count);
    return;
  }
  for (size_t i = 0; cosine && i < count; i += DOUBLES)
    doubles_store(out + i, sine_in_quadrant(doubles_load(out + i), (Longs)doubles_load(shifts + i) + 1));
  for (size_t i = 0; !cosine && i < count; i += DOUBLES)
    doubles_store(out + i, sine_in_quadrant(doubles_load(out + i), (Longs)doubles_load(shifts + i)));
}

void KERNEL(lanes_fill)(double value, double *out, size_t count) {
  for (size_t i = 0; i < count; i += DOUBLES) doubles_store(out + i, doubles_of(value));
}

// Sizes are in the order of their high words, which lie in the odd lanes.
double KERNEL(lanes_largest_size)(const double *values, size_t count) {
  Ints highest = {0};
  for (size_t i = 0; i < count; i += DOUBLES) {
    Doubles next = count - i < DOUBLES ? doubles_load_first(values + i, count - i) : doubles_load(values + i);
    highest = simd_ints_max(highest, (Ints)next & INT32_MAX);
  }
  int32_t word = 0;
  for (int lane = 1; lane < LANES; lane += 2) word = highest[lane] > word ? highest[lane] : word;
  uint64_t bits = (uint64_t)word << 32 | UINT32_MAX;
  double size;
  memcpy(&size, &bits, sizeof size);
  return size;
}

// A bit for each lane that passes, a vector of words to an item.
typedef uint16_t Passes[BLOCK / LANES];

// Returns how many pass.
SIMD size_t test_lanes(const double *a, const double *b, size_t count, Passes passes) {
  size_t kept = 0;
  for (size_t i = 0; i < count; i += LANES) {
    unsigned bits = 0;
    for (size_t at = 0; at < LANES; at += DOUBLES) {
      Doubles value = doubles_load(a + i + at);
      bits |= (b ? doubles_below(value, doubles_load(b + i + at)) : doubles_unequal(value, (Doubles){0}))
              << at;
    }
    if (count - i < LANES) bits &= simd_first_bits(count - i);
    passes[i / LANES] = (uint16_t)bits;
    kept += (size_t)__builtin_popcount(bits);
  }
  return kept;
}

SIMD void compact_words(uint32_t *words, const Passes passes, size_t count) {
  uint32_t *next = words;
  for (size_t i = 0; i < count; i += LANES) {
    simd_store(next, simd_compress(simd_load(words + i), passes[i / LANES]));
    next += __builtin_popcount(passes[i / LANES]);
  }
}

SIMD void compact_doubles(double *values, const Passes passes, size_t count) {
  double *next = values;
  for (size_t i = 0; i < count; i += LANES)
    for (size_t at = 0; at < LANES; at += DOUBLES) {
      unsigned bits = (unsigned)passes[i / LANES] >> at & simd_first_bits(DOUBLES);
      doubles_store(next, doubles_compress(doubles_load(values + i + at), bits));
      next += __builtin_popcount(bits);
    }
}

SIMD void keep_lanes(const Instruction *instruction, const Passes passes, size_t kept, bool has_others,
                     Frame *frame) {
  size_t count = frame->count;
  frame->count = kept;
  if (frame->count == count || frame->count == 0) return;
  frame->is_rearranged = true;
  compact_words(frame->rows, passes, count);
  compact_words(frame->slots, passes, count);
  if (has_others) compact_words(frame->others, passes, count);
  for (size_t i = 0; i < instruction->live.count; i++)
    compact_doubles(instruction->live.items[i], passes, count);
}

void KERNEL(lanes_filter)(const Instruction *instruction, bool has_others, Frame *frame) {
  const double *const *in = instruction->in;
  Passes passes;
  size_t count = frame->count,
         kept = in[1] ? test_lanes(in[0], in[1], count, passes) : test_lanes(in[0], NULL, count, passes);
  keep_lanes(instruction, passes, kept, has_others, frame);
}

void KERNEL(lanes_filter_bytes)(const Instruction *instruction, const uint8_t *column, const Row *rows,
                                bool has_others, Frame *frame) {
  Words value = simd_words(instruction->byte_test.value);
  unsigned flip = instruction->byte_test.is_equal ? simd_first_bits(LANES) : 0;
  Passes passes;
  size_t kept = 0;
  for (size_t i = 0, count = frame->count; i < count; i += LANES) {
    unsigned bits = simd_unequal(simd_gather_bytes(column, rows + i), value) ^ flip;
    if (count - i < LANES) bits &= simd_first_bits(count - i);
    passes[i / LANES] = (uint16_t)bits;
    kept += (size_t)__builtin_popcount(bits);
  }
  keep_lanes(instruction, passes, kept, has_others, frame);
}

// The loops that spread agents into pairs, and sum what the pairs give.
#include "base/simd_doubles.h"
#include "rules/lanes.h"

SIMD void put_pairs(Frame *pairs, size_t at, Row row, uint32_t lane, const Row *others, size_t count) {
  for (size_t i = 0; i < count; i += LANES) {
    simd_store(pairs->rows + at + i, simd_words(row));
    simd_store(pairs->slots + at + i, simd_words(lane));
    simd_store(pairs->others + at + i, simd_load(others + i));
  }
}

void KERNEL(lanes_add_pairs)(Frame *pairs, Row row, uint32_t lane, const Row *others, size_t count) {
  put_pairs(pairs, pairs->count, row, lane, others, count);
  pairs->count += count;
}

size_t KERNEL(lanes_fill_pairs)(const Frame *askers, const uint32_t *lanes, size_t count, const Row *others,
                                const Range *ranges, Frame *pairs, TermRuns *runs) {
  size_t taken = 0, total = runs->starts[0] = 0;
  for (; taken < count; taken++) {
    uint32_t lane = lanes[taken];
    Range range = ranges[askers->slots[lane]];
    if (total + range.count > BLOCK) break;
    put_pairs(pairs, total, askers->rows[lane], lane, others + range.begin, range.count);
    runs->lanes[taken] = lane;
    runs->starts[taken + 1] = (uint32_t)(total += range.count);
  }
  pairs->count = total;
  return runs->count = taken;
}

// An agent has many pairs in a row, so a vector of them seldom has more than two agents.
void KERNEL(lanes_spread)(const double *values, Frame *pairs, double *out) {
  size_t count = pairs->count;
  simd_store(pairs->slots + count, simd_words(pairs->slots[count - 1]));
  for (size_t i = 0; i < count; i += DOUBLES) {
    const uint32_t *slots = pairs->slots + i;
    uint32_t front = slots[0], back = slots[DOUBLES - 1];
    if (back - front > 1) {
      for (size_t lane = 0; lane < DOUBLES; lane++) out[i + lane] = values[slots[lane]];
      continue;
    }
    HalfInts listed;
    memcpy(&listed, slots, sizeof listed);
    Longs is_back = (Longs)(doubles_from_ints(listed) > front);
    doubles_store(out + i, doubles_choose(is_back, doubles_of(values[back]), doubles_of(values[front])));
  }
}

void KERNEL(lanes_find_runs)(const Frame *pairs, TermRuns *runs) {
  size_t count = pairs->count, found = count > 0;
  runs->starts[0] = 0;
  for (uint32_t i = 1; i < count; i += LANES) {
    unsigned bits = simd_unequal(simd_load(pairs->slots + i), simd_load(pairs->slots + i - 1)) &
                    simd_first_bits(count - i);
    simd_store(runs->starts + found, simd_compress(i + (Words)simd_lanes(), bits));
    found += (size_t)__builtin_popcount(bits);
  }
  for (size_t run = 0; run < found; run++) runs->lanes[run] = pairs->slots[runs->starts[run]];
  runs->starts[found] = (uint32_t)count;
  runs->count = found;
}

// A number for each part of a sum, and one to spare.
typedef double PartValues __attribute__((vector_size(32)));
typedef uint64_t PartBits __attribute__((vector_size(32)));
typedef int32_t PartInts __attribute__((vector_size(32)));

#ifdef WITH_NEON
// The sum of each vector's lanes, or else the greater of exponents that have no other bits.
SIMD PartBits folded(const Longs vectors[3], bool adds) {
  uint64_t parts[3];
  for (int part = 0; part < 3; part++)
    parts[part] =
        adds ? vaddvq_u64((uint64x2_t)vectors[part]) : (uint64_t)vmaxvq_u32((uint32x4_t)vectors[part]) << 32;
  return (PartBits){parts[0], parts[1], parts[2], parts[2]};
}
#else
// The sums of both, or else the greater of exponents that have no other bits.
SIMD PartBits merged(PartBits a, PartBits b, bool adds) {
  if (adds) return a + b;
  PartInts x = (PartInts)a, y = (PartInts)b;
#ifdef __AVX2__
  return (PartBits)_mm256_max_epi32((__m256i)x, (__m256i)y);
#else
  return (PartBits)simd_ints_max(x, y);
#endif
}

// Merges all the lanes of each vector.
SIMD PartBits folded(const Longs vectors[3], bool adds) {
  PartBits v[3];
  for (int part = 0; part < 3; part++) {
#ifdef __AVX512F__
    Words words = (Words)vectors[part];
    v[part] = merged((PartBits)simd_half(words, 0), (PartBits)simd_half(words, 1), adds);
#else
    v[part] = vectors[part];
#endif
  }
  PartBits xy = merged(VECTOR_SHUFFLE(v[0], v[1], 0, 4, 2, 6), VECTOR_SHUFFLE(v[0], v[1], 1, 5, 3, 7), adds);
  PartBits zz = merged(v[2], VECTOR_SHUFFLE(v[2], v[2], 1, 0, 3, 2), adds);
  return merged(VECTOR_SHUFFLE(xy, zz, 0, 1, 4, 5), VECTOR_SHUFFLE(xy, zz, 2, 3, 6, 7), adds);
}
#endif

// Adding such a number to a term rounds it to the last place that the whole sum can have.
SIMD PartValues find_rounders(const double *const terms[3], int parts, size_t begin, size_t count) {
  size_t whole = (count - 1) / DOUBLES * DOUBLES;
  Longs highest[3] = {0};
  for (int part = 0; part < parts; part++)
    highest[part] =
        (Longs)doubles_load_first(terms[part] + begin + whole, count - whole) & MATHS_EXPONENT_BITS;
  for (size_t i = begin; i < begin + whole; i += DOUBLES)
    for (int part = 0; part < parts; part++)
      highest[part] = (Longs)simd_ints_max(
          (Ints)highest[part], (Ints)((Longs)doubles_load(terms[part] + i) & MATHS_EXPONENT_BITS));
  PartValues bound = (PartValues)folded(highest, false) * (2 * (double)count);
  return 6 * (PartValues)((PartBits)bound & MATHS_EXPONENT_BITS);
}

// Within one binade, a double's bits count its last places, so rounded terms add exactly.
SIMD PartValues add_rounded(const double *const terms[3], int parts, size_t begin, size_t count,
                            const double rounders[4]) {
  size_t whole = (count - 1) / DOUBLES * DOUBLES;
  Longs positions[3] = {0};
  Doubles rounder[3];
  for (int part = 0; part < parts; part++) {
    rounder[part] = doubles_of(rounders[part]);
    positions[part] = (Longs)(doubles_load_first(terms[part] + begin + whole, count - whole) + rounder[part]);
  }
  for (size_t i = begin; i < begin + whole; i += DOUBLES)
    for (int part = 0; part < parts; part++)
      positions[part] += (Longs)(doubles_load(terms[part] + i) + rounder[part]);
  // Each lane of each vector has brought the rounder's bits with it, and one lot of them must stay.
  PartValues all;
  memcpy(&all, rounders, sizeof all);
  return (PartValues)(folded(positions, true) - (PartBits)all * (whole + DOUBLES - 1)) - all;
}

// Two terms have only one order. Near to overflowing, only the terms that have done so count.
static double unrounded_sum(const double *terms, size_t count) {
  if (count <= 2) return count == 2 ? terms[0] + terms[1] : terms[0];
  double sum = 0;
  for (size_t i = 0; i < count; i++)
    sum += isnan(terms[i]) || fabs(terms[i]) > 0x1p960 ? terms[i] * INFINITY : 0;
  return sum;
}

SIMD void sum_parts(const TermRuns *runs, const double *const terms[3], double *const out[3], int parts) {
  // Finding all the rounders first gives the processor independent work to overlap.
  _Alignas(PartValues) double rounders[BLOCK][4];
  for (size_t run = 0; run < runs->count; run++) {
    size_t begin = runs->starts[run], count = runs->starts[run + 1] - begin;
    PartValues found = find_rounders(terms, parts, begin, count);
    memcpy(rounders[run], &found, sizeof found);
  }
  for (size_t run = 0; run < runs->count; run++) {
    size_t begin = runs->starts[run], count = runs->starts[run + 1] - begin;
    PartValues sums = add_rounded(terms, parts, begin, count, rounders[run]);
#pragma GCC unroll 3
    for (int part = 0; part < parts; part++) {
      bool rounds = count > 2 && rounders[run][part] <= DBL_MAX;
      out[part][runs->lanes[run]] = rounds ? sums[part] : unrounded_sum(terms[part] + begin, count);
    }
  }
}

void KERNEL(lanes_sum)(const TermRuns *runs, double *const out[]) {
  const double *terms[3] = {0};
  double *sums[3] = {0};
  int parts = 0;
  for (int part = 0; part < 3; part++) {
    terms[parts] = runs->values[part];
    sums[parts] = out[part];
    parts += out[part] != NULL;
  }
  if (parts == 1) sum_parts(runs, terms, sums, 1);
  if (parts == 2) sum_parts(runs, terms, sums, 2);
  if (parts == 3) sum_parts(runs, terms, sums, 3);
}

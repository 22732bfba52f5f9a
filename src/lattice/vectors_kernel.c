// The vector loops of conjugate gradients.
#include "base/simd_doubles.h"
#include "lattice/vectors.h"

#include <math.h>

// So many whole numbers of UNIT_SUM_BITS fit in 63 bits.
enum { CHUNK = 1 << 16 };

SIMD Doubles product_at(const double *a, const double *b, size_t i, size_t count) {
  return i + DOUBLES <= count ? doubles_load(a + i) * doubles_load(b + i)
                              : doubles_load_first(a + i, count - i) * doubles_load_first(b + i, count - i);
}

UnitSum KERNEL(vectors_sum_products)(const double *a, const double *b, size_t count, double per_unit) {
  // Adding this leaves the nearest whole number in the low bits.
  const Doubles offset = doubles_of(0x1.8p52);
  UnitSum sum = {0};
  Doubles most = {0};
  Longs is_nan = {0};
  for (size_t first = 0; first < count; first += CHUNK) {
    Longs lanes = {0};
    for (size_t i = first, end = first + CHUNK < count ? first + CHUNK : count; i < end; i += DOUBLES) {
      Doubles product = product_at(a, b, i, count), size = (Doubles)((Longs)product & (UINT64_MAX >> 1));
      lanes += (Longs)(product * per_unit + offset) - (Longs)offset;
      is_nan |= ~(Longs)(size >= 0);
      most = doubles_choose((Longs)(size > most), size, most);
    }
    uint64_t chunk = 0;
    for (int lane = 0; lane < DOUBLES; lane++) chunk += lanes[lane];
    sum.high += (uint64_t)((int64_t)chunk >> 32);
    sum.low += chunk & UINT32_MAX;
  }
  for (int lane = 0; lane < DOUBLES; lane++)
    sum.largest = is_nan[lane] ? INFINITY : fmax(sum.largest, most[lane]);
  return sum;
}

void KERNEL(vectors_combine)(double *restrict target, double kept, const double *restrict source,
                             double added, size_t count) {
  for (size_t i = 0; i < count; i++) target[i] = kept * target[i] + added * source[i];
}

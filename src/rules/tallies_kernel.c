// Plain loops, which the compiler turns into vector code.
#include "rules/tallies.h"

#include <string.h>

// With more, a binary search for each value takes less than a comparison with each edge.
enum { MAX_SCANNED_BINS = 48 };

void KERNEL(tallies_calculate)(ByteOp op, const uint8_t *restrict a, const uint8_t *restrict b, uint8_t value,
                               uint8_t *restrict out, size_t count) {
  switch (op) {
  case BYTES_EQUAL:
    for (size_t i = 0; i < count; i++) out[i] = a[i] == value;
    break;
  case BYTES_FILL: memset(out, value, count); break;
  case BYTES_NOT:
    for (size_t i = 0; i < count; i++) out[i] = a[i] ^ 1;
    break;
  case BYTES_AND:
    for (size_t i = 0; i < count; i++) out[i] = a[i] & b[i];
    break;
  case BYTES_OR:
    for (size_t i = 0; i < count; i++) out[i] = a[i] | b[i];
    break;
  }
}

uint32_t KERNEL(tallies_count)(const uint8_t *truths, size_t count) {
  uint16_t sum = 0;
  for (size_t i = 0; i < count; i++) sum = (uint16_t)(sum + truths[i]);
  return sum;
}

static double search_bins(double value, const double *edges, size_t bins) {
  size_t first = 0;
  for (size_t left = bins; left > 1; left -= left / 2)
    first += edges[first + left / 2] <= value ? left / 2 : 0;
  return (double)first;
}

void KERNEL(tallies_find_bins)(const double *restrict values, const double *restrict edges, size_t bins,
                               double *restrict out, size_t count) {
  memset(out, 0, count * sizeof *out);
  for (size_t i = 0; bins > MAX_SCANNED_BINS && i < count; i++) out[i] = search_bins(values[i], edges, bins);
  for (size_t edge = 1; bins <= MAX_SCANNED_BINS && edge < bins; edge++)
    for (size_t i = 0; i < count; i++) out[i] += edges[edge] <= values[i] ? 1 : 0;
  double least = edges[0], most = edges[bins];
  for (size_t i = 0; i < count; i++) out[i] = ((values[i] >= least) & (values[i] <= most)) ? out[i] : -1;
}

void KERNEL(tallies_subdivide)(const double *restrict level, uint32_t levels, int32_t *restrict groups,
                               size_t count) {
  for (size_t i = 0; i < count; i++) {
    int32_t own = (int32_t)(((level[i] >= 0) & (level[i] < levels)) ? level[i] : -1);
    groups[i] = (own | groups[i]) < 0 ? -1 : groups[i] * (int32_t)levels + own;
  }
}

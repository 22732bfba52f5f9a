#include "base/simd.h"
#include "partition/chart.h"

SIMD unsigned coastal_lanes(const Chart *chart, const Place *places) {
  Quads at = simd_load_quads(places);
  Ints is_off = {0};
  Words square = {0};
#pragma GCC unroll 3
  for (int axis = 2; axis >= 0; axis--) {
    Words offset = at.at[axis] - chart->frame.low[axis];
    is_off |= offset > chart->frame.last[axis];
    // In two, since the shift may be a whole word.
    int half = chart->shift[axis] / 2;
    square = square << chart->bits[axis] | offset >> half >> (chart->shift[axis] - half);
  }
  square &= ~(Words)is_off;
  return simd_bits(is_off) |
         simd_unequal(simd_gather(chart->is_coastal, square / 4) >> square % 4 * 8 & 1, (Words){0});
}

void KERNEL(chart_list_coastal)(const Chart *shared, const Place *places, Row count, RowList *coastal) {
  const Chart chart = *shared;
  Place last[LANES] = {0};
  for (Row row = 0; row < count; row += LANES) {
    bool is_whole = count - row >= LANES;
    if (!is_whole) memcpy(last, places + row, (count - row) * sizeof *places);
    unsigned lanes = coastal_lanes(&chart, is_whole ? places + row : last) & simd_first_bits(count - row);
    LIST_RESERVE(*coastal, coastal->count + LANES);
    simd_store(coastal->items + coastal->count, simd_compress((Words)simd_lanes() + row, lanes));
    coastal->count += (size_t)__builtin_popcount(lanes);
  }
}

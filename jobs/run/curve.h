// A time series in memory: a fixed number of values for each row of a run's series.
#pragma once

#include "base/memory.h"

// All zeros is an empty curve.
typedef struct {
  size_t columns;
  LIST(uint32_t) steps;
  LIST(double) values; // row by row
} Curve;

void curve_append(Curve *curve, uint32_t step, const double *values, size_t columns);
void curve_free(Curve *curve);

// Past its end, a curve keeps its last values. The series of one model have the same steps but for their last
// rows, so their curves may be compared row by row.
static inline double curve_at(const Curve *curve, size_t row, size_t column) {
  size_t last = curve->steps.count - 1;
  return curve->values.items[(row < last ? row : last) * curve->columns + column];
}

// Keeps rows of numbers, one for each row of a run's series.
#include "jobs/run/curve.h"

void curve_append(Curve *curve, uint32_t step, const double *values, size_t columns) {
  curve->columns = columns;
  LIST_PUSH(curve->steps, step);
  for (size_t i = 0; i < columns; i++) LIST_PUSH(curve->values, values[i]);
}

void curve_free(Curve *curve) {
  free(curve->steps.items);
  free(curve->values.items);
}

#include "jobs/allocation.h"

#include <math.h>

double allocation_seconds_left(void) {
  return INFINITY;
}

// The arithmetic of conjugate gradients, on arrays with room for a kernel to overrun the end.
#pragma once

#include "base/kernel.h"

#include <stddef.h>

// A sum of products that are rounded to whole numbers of a unit, so that no order changes it.
typedef struct {
  uint64_t high, low; // the first counts 2^32 units, and is signed. Sums over ranks may wrap
  double largest;     // of the products' sizes; INFINITY if one is not a number
} UnitSum;

// The sum means nothing if a product is more than this power of two times the unit.
enum { UNIT_SUM_BITS = 44 };

KERNEL_DECLARE(UnitSum, vectors_sum_products, const double *a, const double *b, size_t count,
               double per_unit);
// Sets `target` to kept * target + added * source.
KERNEL_DECLARE(void, vectors_combine, double *target, double kept, const double *source, double added,
               size_t count);

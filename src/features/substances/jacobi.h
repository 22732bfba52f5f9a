// One pass of the diffusion solver over a rank's cells.
#pragma once

#include "base/kernel.h"

#include <stddef.h>

// Jacobi's value for a cell is source_term + weight * the coupled neighbours. The cell moves `momentum` times
// as far as that.
typedef struct {
  double *values;
  const double *source_term, *weight;
  const double *below[3], *above[3]; // each cell's neighbours, which are in another array
  size_t first, end;
  double coupling[3], momentum;
} JacobiPass;

KERNEL_DECLARE(void, jacobi_pass, const JacobiPass *pass);
KERNEL_DECLARE(void, jacobi_interleave, const double *even, const double *odd, size_t count, double *all);

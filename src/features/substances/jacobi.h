// One pass of the diffusion solver over a rank's cells.
#pragma once

#include "base/kernel.h"

#include <stddef.h>

// Jacobi's value for a cell is supply + weight * (the coupled neighbours + sealed * its own). It is blended
// with the last two values, and the result replaces the earlier of those.
typedef struct {
  const double *last, *source_term, *weight;
  const double *sealed; // the coupling of the faces that walls close; NULL if there are none
  double *earlier;
  size_t first, end, stride[3];
  double coupling[3], jacobi_share, last_share, earlier_share;
} JacobiPass;

KERNEL_DECLARE(void, sweep_cells, const JacobiPass *sweep);

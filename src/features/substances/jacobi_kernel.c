// The vector loop of one pass of the diffusion solver.
#include "features/substances/jacobi.h"

#include "base/simd_doubles.h"

// Adding this and taking it away again leaves no subnormal numbers, which are a hundred times slower.
static const double negligible = 1e-200;

void KERNEL(jacobi_pass)(const JacobiPass *given) {
  const JacobiPass pass = *given;
  for (size_t i = pass.first; i < pass.end; i += DOUBLES) {
    Doubles flows[3];
    for (int axis = 0; axis < 3; axis++)
      flows[axis] =
          pass.coupling[axis] * (doubles_load(pass.below[axis] + i) + doubles_load(pass.above[axis] + i));
    Doubles jacobi = doubles_load(pass.source_term + i) +
                     doubles_load(pass.weight + i) * (flows[0] + flows[1] + flows[2]),
            next = pass.momentum * jacobi + (1 - pass.momentum) * doubles_load(pass.values + i);
    doubles_store(pass.values + i, (next + negligible) - negligible);
  }
}

void KERNEL(jacobi_interleave)(const double *restrict even, const double *restrict odd, size_t count,
                               double *restrict all) {
  for (size_t i = 0; i < count; i++) {
    all[2 * i] = even[i];
    all[2 * i + 1] = odd[i];
  }
}

// The vector loop of one pass of the diffusion solver.
#include "features/substances/jacobi.h"

#include "base/simd_doubles.h"

// Adding this and taking it away again leaves no subnormal numbers, which are a hundred times slower.
static const double negligible = 1e-200;

// The sum of the cells to each side along x. The widest vectors would span two lines of the cache there, so
// they are pieced together from whole ones.
SIMD Doubles sum_beside(const double *cells) {
#ifdef __AVX512F__
  Doubles before = doubles_load(cells - DOUBLES), own = doubles_load(cells),
          after = doubles_load(cells + DOUBLES);
  return (Doubles)VECTOR_SHUFFLE((Longs)before, (Longs)own, 7, 8, 9, 10, 11, 12, 13, 14) +
         (Doubles)VECTOR_SHUFFLE((Longs)own, (Longs)after, 1, 2, 3, 4, 5, 6, 7, 8);
#else
  return doubles_load(cells - 1) + doubles_load(cells + 1);
#endif
}

SIMD void sweep_all(JacobiPass sweep, bool has_walls) {
  for (size_t i = sweep.first; i < sweep.end; i += DOUBLES) {
    const double *last = sweep.last + i;
    Doubles own = doubles_load(last), inflow = sweep.coupling[0] * sum_beside(last);
    for (int axis = 1; axis < 3; axis++)
      inflow += sweep.coupling[axis] *
                (doubles_load(last - sweep.stride[axis]) + doubles_load(last + sweep.stride[axis]));
    if (has_walls) inflow += doubles_load(sweep.sealed + i) * own;
    Doubles jacobi = doubles_load(sweep.source_term + i) + doubles_load(sweep.weight + i) * inflow,
            next = sweep.jacobi_share * jacobi + sweep.last_share * own +
                   sweep.earlier_share * doubles_load(sweep.earlier + i);
    doubles_store(sweep.earlier + i, (next + negligible) - negligible);
  }
}

void KERNEL(sweep_cells)(const JacobiPass *sweep) {
  if (sweep->sealed)
    sweep_all(*sweep, true);
  else
    sweep_all(*sweep, false);
}

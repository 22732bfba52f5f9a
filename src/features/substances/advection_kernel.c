// Reconstructs concentrations on faces, with Koren's limiter, and moves them by the upwind fluxes.
#include "features/substances/advection_kernel.h"

#include "base/simd_doubles.h"

// Adding this and taking it away again leaves no subnormal numbers, which are a hundred times slower.
static const double negligible = 1e-200;

SIMD Doubles least(Doubles a, Doubles b) {
  return doubles_choose((Longs)(a < b), a, b);
}

SIMD Doubles greatest(Doubles a, Doubles b) {
  return doubles_choose((Longs)(a > b), a, b);
}

// Of third order on the downstream face, and never beyond a neighbour on either. A face without flux may be a
// wall, so a cell that has one is flat along that axis.
SIMD Doubles limited_rise(const double *values, const double *flux, size_t stride) {
  Doubles here = doubles_load(values), below = here - doubles_load(values - stride),
          above = doubles_load(values + stride) - here, lower = doubles_load(flux),
          upper = doubles_load(flux + stride), zero = {0};
  Doubles smooth = (below + above + doubles_choose((Longs)(lower + upper > 0), above, below)) * (1.0 / 6),
          low = least(greatest(below, above), zero), high = greatest(least(below, above), zero);
  return doubles_choose((Longs)(lower != 0) & (Longs)(upper != 0), greatest(least(smooth, high), low), zero);
}

void KERNEL(advection_find_rises)(const AdvectionStage *given) {
  const AdvectionStage stage = *given;
  for (size_t run = 0; run < stage.run_count; run++)
    for (size_t i = stage.runs[run].first, end = i + stage.runs[run].count; i < end; i += DOUBLES)
      for (int axis = 0; axis < stage.dimensions; axis++)
        doubles_store(stage.rise[axis] + i,
                      limited_rise(stage.values + i, stage.flux[axis] + i, stage.stride[axis]));
}

// Through the lower face. The cells on both sides work it out alike, so nothing is lost.
SIMD Doubles carried(const AdvectionStage *stage, int axis, size_t index) {
  const double *values = stage->values + index, *rise = stage->rise[axis] + index;
  size_t stride = stage->stride[axis];
  Doubles flux = doubles_load(stage->flux[axis] + index);
  return flux * doubles_choose((Longs)(flux > 0), doubles_load(values - stride) + doubles_load(rise - stride),
                               doubles_load(values) - doubles_load(rise));
}

void KERNEL(advection_step)(const AdvectionStage *given) {
  const AdvectionStage stage = *given;
  for (size_t run = 0; run < stage.run_count; run++)
    for (size_t i = stage.runs[run].first, end = i + stage.runs[run].count; i < end; i += DOUBLES) {
      Doubles gain = {0};
      for (int axis = 0; axis < stage.dimensions; axis++)
        gain += carried(&stage, axis, i) - carried(&stage, axis, i + stage.stride[axis]);
      Doubles next = doubles_load(stage.values + i) + doubles_load(stage.weight + i) * gain;
      doubles_store(stage.next + i, (next + negligible) - negligible);
    }
}

void KERNEL(advection_average)(const AdvectionStage *given, double *start) {
  const AdvectionStage stage = *given;
  for (size_t run = 0; run < stage.run_count; run++)
    for (size_t i = stage.runs[run].first, end = i + stage.runs[run].count; i < end; i += DOUBLES)
      doubles_store(start + i, (doubles_load(start + i) + doubles_load(stage.values + i)) * 0.5);
}

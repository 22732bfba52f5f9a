// Answers a region's queries for many points, by estimates where those suffice.
#include "geometry/batch.h"

#include "geometry/estimates.h"

#include <float.h>

// Returns a bit for each point that its estimate does not settle.
static uint64_t screen(const Region *region, const Points *batch, const double *limits, double *estimates) {
  Bounds bounds = region->bounds;
  if (region->dimensions == 2) bounds = bounds_widen(bounds, vec(0, 0, INFINITY));
  // A batch mostly lies together, so its first point tells whether this is worth a try.
  if (!region->is_periodic && bounds_gap_squared(&bounds, points_get(batch, 0)) > 0 &&
      KERNEL_CALL(estimates_all_far, &bounds, batch, limits, estimates))
    return 0;
  region_estimate_batch(region, batch, limits, estimates);
  return KERNEL_CALL(estimates_in_doubt, batch, estimates, limits);
}

void batch_contains(const Region *region, const Points *points, double *truths) {
  static const double no_limits[POINTS_BATCH] = {0};
  for (size_t first = 0; first < points->count; first += POINTS_BATCH) {
    Points batch = points_batch(points, first);
    uint64_t doubts = screen(region, &batch, no_limits, truths + first);
    KERNEL_CALL(estimates_to_truths, truths + first, batch.count);
    for (; doubts; doubts &= doubts - 1) {
      size_t i = first + (size_t)__builtin_ctzll(doubts);
      Vec point = points_get(points, i);
      truths[i] = vec_is_finite(point) && region_contains(region, point);
    }
  }
}

void batch_distances(const Region *region, const Points *points, const double *limits, double *distances) {
  for (size_t first = 0; first < points->count; first += POINTS_BATCH) {
    Points batch = points_batch(points, first);
    uint64_t doubts = screen(region, &batch, limits + first, distances + first);
    for (; doubts; doubts &= doubts - 1) {
      size_t i = first + (size_t)__builtin_ctzll(doubts);
      Vec point = points_get(points, i);
      distances[i] = vec_is_finite(point)
                         ? region_distance(region, point, greater_of(fabs(limits[i]), DBL_MIN), NULL)
                         : NAN;
    }
  }
}

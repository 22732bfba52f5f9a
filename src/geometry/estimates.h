// The loops behind region_estimate_batch, each over one batch of points.
#pragma once

#include "base/kernel.h"
#include "geometry/points.h"
#include "geometry/solid.h"

// Turns an estimate for the home image into one for them all, given a point's coordinate along one axis.
static inline double estimate_among_images(const Images *images, int axis, double at, double estimate) {
  double to_next = images->stride.at[axis] +
                   lesser_of(images->piece.low.at[axis] - at, at - images->piece.high.at[axis]),
         to_cut = lesser_of(at - images->window.low.at[axis], images->window.high.at[axis] - at);
  return greater_of(lesser_of(estimate, greater_of(to_next, 0)), lesser_of(-to_cut, 0));
}

KERNEL_DECLARE(void, estimates_of_ball, const Ball *ball, const Points *points, double *restrict estimates);
KERNEL_DECLARE(void, estimates_of_box, const Bounds *box, int dimensions, const Points *points,
               double *restrict estimates);
KERNEL_DECLARE(void, estimates_of_cylinder, const Cylinder *cylinder, const Points *points,
               double *restrict estimates);
KERNEL_DECLARE(void, estimates_of_voxels, const Voxels *voxels, const Points *points,
               double *restrict estimates);
// Whether each point is finite, and beyond the bounds by more than its limit. `gaps` gets the most by which
// it is so along any axis.
KERNEL_DECLARE(bool, estimates_all_far, const Bounds *bounds, const Points *points, const double *limits,
               double *restrict gaps);
// Moves coordinates by whole periods, to lie nearest to `home`.
KERNEL_DECLARE(void, estimates_move_home, const double *at, double home, double period, size_t count,
               double *restrict moved);
KERNEL_DECLARE(void, estimates_among_images, const Images *images, int axis, const Points *points,
               double *restrict estimates);

// Whether each estimate, times `sign`, is beyond its limit.
KERNEL_DECLARE(bool, estimates_all_beyond, const double *estimates, double sign, const double *limits,
               size_t count);
// Takes in the others, times `other_sign`: keeps the greater if `sign` is 1, and the lesser if it is -1.
KERNEL_DECLARE(void, estimates_merge, double *restrict estimates, double sign, const double *others,
               double other_sign, size_t count);
// A bit for each point that is not finite, or whose estimate is no greater in size than its limit.
KERNEL_DECLARE(uint64_t, estimates_in_doubt, const Points *points, const double *estimates,
               const double *limits);
// 1 for each that is negative, and otherwise 0.
KERNEL_DECLARE(void, estimates_to_truths, double *estimates, size_t count);

// The vector loops that bound the distance from many points to a region.
#include "base/simd.h"
#include "geometry/estimates.h"
#include "geometry/solid_index.h"

void KERNEL(estimates_of_ball)(const Ball *ball, const Points *points, double *restrict estimates) {
  for (size_t i = 0; i < points_padded(points->count); i++)
    estimates[i] = ball_distance(ball, points_get(points, i), NULL);
}

void KERNEL(estimates_of_box)(const Bounds *box, int dimensions, const Points *points,
                              double *restrict estimates) {
  Bounds prism = *box;
  if (dimensions == 2) prism = bounds_widen(prism, vec(0, 0, INFINITY));
  for (size_t i = 0; i < points_padded(points->count); i++)
    estimates[i] = box_distance(&prism, 3, points_get(points, i), NULL);
}

void KERNEL(estimates_of_cylinder)(const Cylinder *cylinder, const Points *points,
                                   double *restrict estimates) {
  for (size_t i = 0; i < points_padded(points->count); i++)
    estimates[i] = cylinder_distance(cylinder, points_get(points, i), NULL);
}

SIMD Floats low_halves(Words words) {
  return simd_signed_to_floats((Words)((Ints)(words << 16) >> 16));
}
SIMD Floats high_halves(Words words) {
  return simd_signed_to_floats((Words)((Ints)words >> 16));
}

// slab_estimate() for the slabs with which these records begin.
SIMD Floats estimate_slabs(Quads records, const Floats offset[3]) {
  _Static_assert(sizeof(VoxelRecord) == sizeof(Quad) && offsetof(VoxelRecord, slab.slope) == 4 &&
                     __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
                 "records are unpacked by hand");
  Floats slope[] = {low_halves(records.at[1]), high_halves(records.at[1]), low_halves(records.at[2])};
  Floats rise = simd_dot(slope, offset) * ((float)SLAB_LENGTH_UNIT / SLAB_SLOPE_UNIT), none = {0};
  return (simd_max(low_halves(records.at[0]) + rise, none) -
          simd_max(high_halves(records.at[0]) - rise, none)) *
         (1.0F / SLAB_LENGTH_UNIT);
}

// A point beyond the grid is moved onto it, which brings it no farther from any part of the surface.
void KERNEL(estimates_of_voxels)(const Voxels *voxels, const Points *points, double *restrict estimates) {
  size_t count = points_padded(points->count);
  uint32_t indices[POINTS_BATCH] = {0};
  float offsets[3][POINTS_BATCH], spacings[POINTS_BATCH];
  for (int axis = 2; axis >= 0; axis--) {
    const double *at = points->at[axis], low = voxels->low.at[axis], last = voxels->counts[axis] - 1e-7;
    for (size_t i = 0; i < count; i++) {
      double position = lesser_of(greater_of((at[i] - low) * voxels->inverse_spacing, 0), last);
      int whole = (int)position;
      offsets[axis][i] = (float)(position - whole) - 0.5F;
      indices[i] = indices[i] * (uint32_t)voxels->counts[axis] + (uint32_t)whole;
    }
  }
  // Apart from the next loop, so that many cache misses are under way at once.
  for (size_t i = 0; i < count; i += LANES)
    simd_store(indices + i, simd_gather(voxels->record_of, simd_load(indices + i)));
  for (size_t i = 0; i < count; i += LANES) {
    Floats offset[3];
    for (int axis = 0; axis < 3; axis++) offset[axis] = (Floats)simd_load(offsets[axis] + i);
    simd_store(spacings + i,
               (Words)estimate_slabs(simd_gather_quads(voxels->records.items, indices + i), offset));
  }
  for (size_t i = 0; i < count; i++) estimates[i] = spacings[i] * voxels->spacing;
}

SIMD Floats hull_gaps(Quads hulls, const Floats offset[3]) {
  const Floats at[] = {(Floats)hulls.at[0], (Floats)hulls.at[1], (Floats)hulls.at[2]},
               apart[] = {offset[0] - at[0], offset[1] - at[1], offset[2] - at[2]};
  return simd_choose((Ints)hulls.at[3] < 0, simd_dot(at, offset) + ((Floats)hulls.at[3] + (float)HULL_BIAS),
                     simd_sqrt(simd_dot(apart, apart)) - (Floats)hulls.at[3]);
}

// As for voxels, a point beyond the bounds is moved onto them.
void KERNEL(solid_table_gaps)(const SolidIndex *index, const Points *points, double *restrict gaps) {
  size_t count = points_padded(points->count);
  uint32_t slots[POINTS_BATCH] = {0};
  float offsets[3][POINTS_BATCH], least[POINTS_BATCH];
  double spacing = 1 / index->inverse_spacing;
  for (size_t i = 0; i < count; i++) gaps[i] = offsets[2][i] = 0;
  for (int axis = index->dimensions; axis-- > 0;) {
    const double *at = points->at[axis], low = index->bounds.low.at[axis],
                 size = bounds_size(index->bounds).at[axis], period = index->period.at[axis],
                 inverse = period > 0 ? 1 / period : 0;
    for (size_t i = 0; i < count; i++) {
      double along = at[i] - low - period * period_round((at[i] - low) * inverse - 0.5),
             kept = lesser_of(greater_of(along, 0), size), position = kept * index->inverse_spacing;
      int whole = (int)position;
      gaps[i] = greater_of(fabs(along - kept) - 1e-9 * size, gaps[i]);
      offsets[axis][i] = (float)(position - whole) - 0.5F;
      slots[i] = slots[i] * (uint32_t)index->counts[axis] + (uint32_t)whole;
    }
  }
  for (size_t i = 0; i < count; i += LANES) {
    Floats offset[3], others = (Floats)simd_gather(index->other_gaps, simd_load(slots + i));
    for (int axis = 0; axis < 3; axis++) offset[axis] = (Floats)simd_load(offsets[axis] + i);
    simd_store(least + i,
               (Words)simd_min(hull_gaps(simd_gather_quads(index->hulls, slots + i), offset), others));
  }
  for (size_t i = 0; i < count; i++) gaps[i] = greater_of(least[i] * spacing, gaps[i]);
}

bool KERNEL(estimates_all_far)(const Bounds *bounds, const Points *points, const double *limits,
                               double *restrict gaps) {
  const Vec low = bounds->low, high = bounds->high;
  uint64_t near = 0;
  for (size_t i = 0; i < points_padded(points->count); i++) {
    Vec point = points_get(points, i), below = vec_sub(low, point), above = vec_sub(point, high);
    gaps[i] = greater_of(greater_of(greater_of(below.x, above.x), greater_of(below.y, above.y)),
                         greater_of(below.z, above.z));
    double zero_if_finite = 0 * (point.x + point.y + point.z);
    near |= (uint64_t)((i < points->count) & !(gaps[i] * (1 - 1e-9) + zero_if_finite > fabs(limits[i])));
  }
  return !near;
}

void KERNEL(estimates_move_home)(const double *at, double home, double period, size_t count,
                                 double *restrict moved) {
  double inverse = 1 / period;
  for (size_t i = 0; i < points_padded(count); i++)
    moved[i] = at[i] - period * period_round((at[i] - home) * inverse);
}

void KERNEL(estimates_among_images)(const Images *images, int axis, const Points *points,
                                    double *restrict estimates) {
  const Images kept = *images;
  const double *at = points->at[axis];
  for (size_t i = 0; i < points_padded(points->count); i++)
    estimates[i] = estimate_among_images(&kept, axis, at[i], estimates[i]);
}

bool KERNEL(estimates_all_beyond)(const double *estimates, double sign, const double *limits, size_t count) {
  uint64_t short_of = 0;
  for (size_t i = 0; i < points_padded(count); i++)
    short_of |= (uint64_t)((i < count) & !(sign * estimates[i] > fabs(limits[i])));
  return !short_of;
}

void KERNEL(estimates_merge)(double *restrict estimates, double sign, const double *others, double other_sign,
                             size_t count) {
  for (size_t i = 0; i < points_padded(count); i++)
    estimates[i] = sign * greater_of(sign * estimates[i], sign * other_sign * others[i]);
}

uint64_t KERNEL(estimates_in_doubt)(const Points *points, const double *estimates, const double *limits) {
  int32_t doubts[POINTS_BATCH] = {0};
  for (size_t i = 0; i < points_padded(points->count); i++) {
    double zero_if_finite = 0 * (points->at[0][i] + points->at[1][i] + points->at[2][i]);
    doubts[i] = fabs(estimates[i]) + zero_if_finite > fabs(limits[i]) ? 0 : -1;
  }
  uint64_t bits = 0;
  for (size_t i = 0; i < POINTS_BATCH; i += LANES)
    bits |= (uint64_t)simd_bits((Ints)simd_load(doubts + i)) << i;
  return bits & points_mask(points->count);
}

void KERNEL(estimates_to_truths)(double *estimates, size_t count) {
  for (size_t i = 0; i < points_padded(count); i++) estimates[i] = estimates[i] < 0 ? 1 : 0;
}

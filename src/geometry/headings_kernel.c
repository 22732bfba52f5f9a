// The vector loop that interpolates a grid of directions.
#include "base/simd.h"
#include "geometry/headings.h"

// The cells of the grid in which some points lie.
typedef struct {
  uint32_t corners[POINTS_BATCH]; // the lowest node of each; some cell's for a point that is astray
  int32_t astray[POINTS_BATCH];
  float shares[3][POINTS_BATCH];
} Cells;

SIMD double just_below(double positive) {
  return positive * (1 - 0x1p-53);
}

SIMD void locate(const WayLayout *layout, const Points *points, Cells *restrict cells) {
  memset(cells->corners, 0, sizeof cells->corners);
  memset(cells->astray, 0, sizeof cells->astray);
  double inverse_spacing = 1 / layout->spacing;
  for (int axis = 0; axis < layout->dimensions; axis++) {
    const double *at = points->at[axis], low = layout->low.at[axis],
                 last = just_below((double)layout->counts[axis] - 1);
    uint32_t stride = (uint32_t)layout->strides[axis];
    for (size_t i = 0; i < points_padded(points->count); i++) {
      double position = (at[i] - low) * inverse_spacing, kept = lesser_of(greater_of(position, 0), last);
      cells->astray[i] |= kept == position ? 0 : -1;
      int whole = (int)kept;
      cells->shares[axis][i] = (float)(kept - whole);
      cells->corners[i] += (uint32_t)whole * stride;
    }
  }
}

typedef struct {
  Floats at[3];
} Blends;

SIMD Blends blend(Blends a, Blends b, Floats share) {
  for (int axis = 0; axis < 3; axis++) a.at[axis] += (b.at[axis] - a.at[axis]) * share;
  return a;
}

SIMD Blends unpack(Words xy, Words z) {
  return (Blends){{simd_signed_to_floats((Words)((Ints)(xy << 16) >> 16)),
                   simd_signed_to_floats((Words)((Ints)xy >> 16)),
                   simd_signed_to_floats((Words)((Ints)(z << 16) >> 16))}};
}

// A pair of nodes may start halfway through a quad, where no gather could. The compiler leaves out the copy.
SIMD Blends blend_row(const Heading *first, const uint32_t *corners, Floats x) {
  Quad pairs[LANES];
#pragma GCC unroll 16
  for (int lane = 0; lane < LANES; lane++) pairs[lane] = *(const Quad *)(first + corners[lane]);
  Quads row = simd_gather_quads(
      pairs, (const uint32_t[MAX_LANES]){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
  return blend(unpack(row.at[0], row.at[1]), unpack(row.at[2], row.at[3]), x);
}

SIMD Blends blend_square(const Heading *first, size_t row, const Cells *cells, size_t at) {
  Floats x = (Floats)simd_load(cells->shares[0] + at);
  return blend(blend_row(first, cells->corners + at, x), blend_row(first + row, cells->corners + at, x),
               (Floats)simd_load(cells->shares[1] + at));
}

SIMD Blends blend_cells(const Headings *headings, const Cells *cells, size_t at) {
  const size_t *strides = headings->layout.strides;
  Blends lower = blend_square(headings->at, strides[1], cells, at);
  if (headings->layout.dimensions == 2) return lower;
  return blend(lower, blend_square(headings->at + strides[2], strides[1], cells, at),
               (Floats)simd_load(cells->shares[2] + at));
}

bool KERNEL(headings_blend)(const Headings *headings, const Points *points, const double *radii,
                            double widest, double *const directions[3]) {
  size_t count = points_padded(points->count);
  Cells cells;
  float parts[3][POINTS_BATCH];
  double scales[POINTS_BATCH];
  locate(&headings->layout, points, &cells);
  uint64_t doubts = 0;
  for (size_t i = 0; i < count; i += LANES) {
    Blends sum = blend_cells(headings, &cells, i);
    Floats squared = simd_dot(sum.at, sum.at);
    Ints has_way = (squared > 1e-30F) & ~(Ints)simd_load(cells.astray + i);
    Floats scale = 1 / simd_sqrt(squared);
    for (int axis = 0; axis < 3; axis++)
      simd_store(parts[axis] + i, (Words)simd_keep(has_way, sum.at[axis] * scale));
    doubts |= (uint64_t)simd_bits(~has_way) << i;
  }
  doubts &= points_mask(points->count);
  // One of Newton's steps gives the length double precision.
  for (size_t i = 0; i < count; i++) {
    Vec rough = vec(parts[0][i], parts[1][i], parts[2][i]);
    scales[i] = 1.5 - 0.5 * vec_dot(rough, rough);
    doubts |= (uint64_t)((i < points->count) & (radii[i] > widest));
  }
  for (int axis = 0; axis < 3; axis++)
    for (size_t i = 0; i < count; i++) directions[axis][i] = parts[axis][i] * scales[i];
  return doubts;
}

// Fits two parallel planes around the surface within a voxel.
#include "geometry/slab.h"

// Rounds down, with room to spare for a query in single precision.
static int16_t to_units(double spacings) {
  return (int16_t)greater_of(lesser_of(floor(spacings * SLAB_LENGTH_UNIT - 0.5), INT16_MAX), INT16_MIN);
}

Slab slab_flat(bool is_inside, double clearance) {
  Slab slab = SLAB_UNKNOWN;
  *(is_inside ? &slab.inside : &slab.outside) = to_units(clearance);
  return slab;
}

// A linear function about the voxel's centre.
typedef struct {
  double value;
  Vec slope;
} Plane;

// The value of the highest plane of this slope that is nowhere in the voxel above the given one.
static double value_below(Plane plane, Vec slope, double half_side) {
  Vec tilt = vec_sub(plane.slope, slope);
  return plane.value - half_side * (fabs(tilt.x) + fabs(tilt.y) + fabs(tilt.z));
}

// The distance to a facet is convex, so it is nowhere below its tangent plane.
static Plane tangent_plane(const SlabSite *site, const Facet *facet) {
  Vec offset = facet_offset(facet, site->centre);
  double distance = vec_length(offset);
  return distance > 1e-3 * site->spacing ? (Plane){distance, vec_scale(offset, 1 / distance)} : (Plane){0};
}

// The mean normal of the facets, by how much of the voxel each is likely to be the nearest to. Across a
// crease, that halves the error of taking either side's.
static Vec mean_normal(const SlabSite *site) {
  double least = sqrt(facet_distance_squared(&site->facets[site->list[0]], site->centre));
  Vec sum = vec(0, 0, 0);
  for (size_t i = 0; i < site->count; i++) {
    const Facet *facet = &site->facets[site->list[i]];
    double excess = (sqrt(facet_distance_squared(facet, site->centre)) - least) / site->spacing;
    double weight = greater_of(1 - 4 * excess, 0);
    sum = vec_add_scaled(sum, facet->normal, weight * weight);
  }
  return vec_unit(sum);
}

Slab slab_fit(const SlabSite *site) {
  Slab slab;
  Vec outward = mean_normal(site);
  for (int axis = 0; axis < 3; axis++) {
    slab.slope[axis] = (int16_t)(outward.at[axis] * SLAB_SLOPE_UNIT);
    outward.at[axis] = (double)slab.slope[axis] / SLAB_SLOPE_UNIT;
  }
  Vec inward = vec_scale(outward, -1);
  double half_side = 0.5 * site->spacing + site->slack, outside = INFINITY, inside = INFINITY;
  for (size_t i = 0; i < site->count; i++) {
    const Facet *facet = &site->facets[site->list[i]];
    // Nor is the distance below the height over the facet, or the depth under it.
    Plane tangent = tangent_plane(site, facet), height = {facet_height(facet, site->centre), facet->normal};
    Plane depth = {-height.value, vec_scale(height.slope, -1)};
    outside = lesser_of(outside, greater_of(value_below(tangent, outward, half_side),
                                            value_below(height, outward, half_side)));
    inside = lesser_of(
        inside, greater_of(value_below(tangent, inward, half_side), value_below(depth, inward, half_side)));
  }
  slab.outside = to_units((outside - 4 * site->slack) / site->spacing);
  slab.inside = to_units((inside - 4 * site->slack) / site->spacing);
  return slab;
}

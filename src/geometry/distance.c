// Signed distances to plain shapes, and to their unions, intersections and differences.
#include "geometry/estimates.h"
#include "geometry/solid.h"
#include "geometry/solid_index.h"

// Joins a distance within the plane to that from the prism's top or bottom.
static double with_height(const Region *region, double z, double across, Vec *outward) {
  if (region->dimensions == 2) return across;
  double below = region->drawn.low.z - z, above = z - region->drawn.high.z, along = greater_of(below, above);
  double beyond[] = {greater_of(across, 0), greater_of(along, 0)};
  Vec upward = vec(0, 0, above > below ? 1 : -1);
  if (outward && along > 0)
    *outward = vec_unit(vec_add_scaled(vec_scale(*outward, beyond[0]), upward, along));
  if (outward && along <= 0 && along > across) *outward = upward;
  return across > 0 && along > 0 ? sqrt(beyond[0] * beyond[0] + beyond[1] * beyond[1])
                                 : greater_of(across, along);
}

static double prism_distance(const Region *region, Vec point, double limit, Vec *outward) {
  Vec2 nearest = vec2_of(point);
  double across = outline_distance(&region->prism.outline, vec2_of(point), limit, &nearest);
  Vec2 away = vec2_unit(across < 0 ? vec2_sub(nearest, vec2_of(point)) : vec2_sub(vec2_of(point), nearest));
  if (outward) *outward = vec(away.x, away.y, 0);
  return with_height(region, point.z, across, outward);
}

double solid_distance(const Region *shape, Vec point, double limit, Vec *outward) {
  switch (shape->kind) {
  case SOLID_MESH: return mesh_distance(shape->mesh, &point, limit, outward);
  case SOLID_PRISM: return prism_distance(shape, point, limit, outward);
  case SOLID_BALL: return ball_distance(&shape->ball, solid_flatten(shape, point), outward);
  case SOLID_BOX: return box_distance(&shape->box, shape->dimensions, solid_flatten(shape, point), outward);
  default: return cylinder_distance(&shape->cylinder, solid_flatten(shape, point), outward);
  }
}

static inline double gap_squared(const Region *region, Vec point) {
  if (region->is_periodic)
    point = vec_add(bounds_centre(region->bounds),
                    period_shortest(&region->period, vec_sub(point, bounds_centre(region->bounds))));
  return bounds_gap_squared(&region->bounds, solid_flatten(region, point));
}

double solid_gap(const Region *region, Vec point) {
  return sqrt(gap_squared(region, point));
}

static double periodic_distance(const Region *shape, Vec point, double limit, Vec *outward) {
  double least = period_image_distance(shape, period_home_shift(shape, point), point, limit, outward);
  if (least < 0 && !shape->hides_within) return least;
  Vec shifts[MAX_NEAR_IMAGES], normal = {0};
  int count = period_near_images(shape, point, shifts);
  for (int i = 1; i < count; i++) {
    double gap = bounds_gap_squared(&shape->images.piece, solid_flatten(shape, vec_sub(point, shifts[i]))),
           reach = greater_of(lesser_of(least, limit), 0);
    if (gap > reach * reach) {
      if (least > limit) least = lesser_of(least, sqrt(gap));
      continue;
    }
    double distance = period_image_distance(shape, shifts[i], point, limit, outward ? &normal : NULL);
    if (distance >= least) continue;
    least = distance;
    if (outward) *outward = normal;
  }
  return least;
}

// Bounds spare most of a large union, if its nearer half comes first.
static double large_union_distance(const RegionCombination *parts, Vec point, double limit, Vec *outward) {
  double gaps[] = {gap_squared(parts->first, point), gap_squared(parts->second, point)},
         least = lesser_of(gaps[0], gaps[1]), most = greater_of(gaps[0], gaps[1]);
  if (least > limit * limit) return greater_of(sqrt(least), limit);
  bool swaps = gaps[1] < gaps[0];
  double nearer = region_underestimate(swaps ? parts->second : parts->first, point, limit, outward),
         reach = greater_of(lesser_of(nearer, limit), 0);
  if (most > reach * reach)
    return nearer <= limit ? nearer : greater_of(lesser_of(nearer, sqrt(most)), limit);
  Vec normal = {0};
  double farther =
      region_underestimate(swaps ? parts->first : parts->second, point, limit, outward ? &normal : NULL);
  if (farther < nearer && outward) *outward = normal;
  return lesser_of(farther, nearer);
}

static double indexed_union_distance(const RegionCombination *parts, Vec point, double limit, Vec *outward) {
  const NearSolid *near = solid_index_nearest(parts->index, point);
  double least = INFINITY;
  for (; near->gap <= greater_of(lesser_of(least, limit), 0); near++) {
    if (near->solid == NO_SOLID) return large_union_distance(parts, point, limit, outward);
    Vec normal = {0};
    double distance = region_underestimate(parts->index->solids.items[near->solid].region, point, limit,
                                           outward ? &normal : NULL);
    if (distance < least && outward) *outward = normal;
    least = lesser_of(distance, least);
  }
  return lesser_of(least, near->gap);
}

static double combination_distance(const Region *region, Vec point, double limit, Vec *outward) {
  const RegionCombination *parts = &region->combination;
  const Region *one = parts->first, *other = parts->second;
  bool unites = parts->operation == REGION_UNION;
  if (parts->index) return indexed_union_distance(parts, point, limit, outward);
  if (unites && region->parts > 2) return large_union_distance(parts, point, limit, outward);
  Vec normal = {0};
  double first = region_underestimate(one, point, limit, outward), sign = solid_second_sign(parts);
  if ((unites ? -first : first) > limit) return first;
  double second = sign * region_underestimate(other, point, limit, outward ? &normal : NULL);
  if (unites ? first <= second : first >= second) return first;
  if (outward) *outward = vec_scale(normal, sign);
  return second;
}

double region_underestimate(const Region *region, Vec point, double limit, Vec *outward) {
  if (region->kind == SOLID_COMBINATION) return combination_distance(region, point, limit, outward);
  if (!region->is_periodic) return solid_distance(region, point, limit, outward);
  return region->images.home_is_nearest
             ? solid_distance(region, vec_sub(point, period_home_shift(region, point)), limit, outward)
             : periodic_distance(region, point, limit, outward);
}

// A point on a face that two parts share is inside, as there is no surface there.
static bool is_inside_by_surface(const Region *region, Vec point, double tolerance) {
  Vec askew = vec_scale(vec(0.82, 0.67, 0.55), 8 * tolerance);
  return region_underestimate(region, vec_add(point, askew), 0, NULL) < 0 &&
         region_underestimate(region, vec_sub(point, askew), 0, NULL) < 0;
}

bool region_contains(const Region *region, Vec point) {
  if (region->kind == SOLID_MESH && !region->is_periodic) return mesh_contains(region->mesh, &point);
  if (!region->hides_within && !region->hides_without)
    return region_underestimate(region, point, 0, NULL) < 0;
  double tolerance = solid_tolerance(region, point),
         distance = region_underestimate(region, point, 2 * tolerance, NULL);
  return fabs(distance) > tolerance ? distance < 0 : is_inside_by_surface(region, point, tolerance);
}

// The nearest surface of any part is nearly always that of the whole, which a probe beyond it confirms.
double region_distance(const Region *region, Vec point, double limit, Vec *outward) {
  if (!region->hides_within && !region->hides_without)
    return region_underestimate(region, point, limit, outward);
  Vec normal = {0};
  double tolerance = solid_tolerance(region, point), distance = 0;
  limit = greater_of(limit, 2 * tolerance);
  if (patch_distance(region, point, limit, &distance, outward)) return distance;
  distance = region_underestimate(region, point, limit, &normal);
  double size = fabs(distance);
  bool is_on_face = size <= tolerance,
       is_inside = is_on_face ? is_inside_by_surface(region, point, tolerance) : distance < 0;
  double side = is_inside ? -1 : 1;
  if (size < limit && (is_on_face || (is_inside ? region->hides_within : region->hides_without))) {
    Vec probe = vec_add_scaled(point, normal, -side * (size * (1 + 1e-12) + 4 * tolerance)), towards = {0};
    if (!(side * region_underestimate(region, probe, 2 * tolerance, NULL) < -tolerance)) {
      size = exposed_surface_distance(region, solid_flatten(region, point), is_inside, size, limit, &towards);
      normal = vec_scale(towards, -side);
    }
  }
  if (outward) *outward = normal;
  return side * greater_of(size, 1e-300);
}

static double plain_estimate(const Region *shape, Vec point) {
  if (shape->kind == SOLID_MESH) return mesh_estimate(shape->mesh, &point);
  if (shape->kind == SOLID_PRISM)
    return with_height(shape, point.z, outline_estimate(&shape->prism.outline, vec2_of(point)), NULL);
  return solid_distance(shape, point, 0, NULL);
}

static double indexed_union_estimate(const SolidIndex *index, Vec point, double limit) {
  const NearSolid *near = solid_index_nearest(index, point);
  double least = INFINITY;
  for (; near->solid != NO_SOLID && near->gap <= greater_of(lesser_of(least, limit), 0); near++)
    least = lesser_of(region_estimate(index->solids.items[near->solid].region, point), least);
  return lesser_of(least, near->gap);
}

double region_estimate(const Region *region, Vec point) {
  if (region->kind == SOLID_COMBINATION) {
    const RegionCombination *parts = &region->combination;
    if (parts->index) return indexed_union_estimate(parts->index, point, INFINITY);
    double first = region_estimate(parts->first, point), second = region_estimate(parts->second, point);
    return parts->operation == REGION_UNION ? lesser_of(first, second)
                                            : greater_of(first, solid_second_sign(parts) * second);
  }
  if (!region->is_periodic) return plain_estimate(region, point);
  point = vec_sub(point, period_home_shift(region, point));
  double estimate = plain_estimate(region, point);
  for (int axis = 0; axis < region->dimensions && !region->images.home_is_nearest; axis++)
    if (region->images.stride.at[axis] > 0)
      estimate = estimate_among_images(&region->images, axis, point.at[axis], estimate);
  return estimate;
}

static void plain_estimates(const Region *shape, const Points *points, double *estimates) {
  switch (shape->kind) {
  case SOLID_MESH: KERNEL_CALL(estimates_of_voxels, &shape->mesh->voxels, points, estimates); break;
  case SOLID_BALL: KERNEL_CALL(estimates_of_ball, &shape->ball, points, estimates); break;
  case SOLID_BOX: KERNEL_CALL(estimates_of_box, &shape->box, shape->dimensions, points, estimates); break;
  case SOLID_CYLINDER: KERNEL_CALL(estimates_of_cylinder, &shape->cylinder, points, estimates); break;
  default:
    for (size_t i = 0; i < points_padded(points->count); i++)
      estimates[i] = i < points->count ? plain_estimate(shape, points_get(points, i)) : 0;
  }
}

static void periodic_estimates(const Region *shape, Points points, double *estimates) {
  double moved[3][POINTS_BATCH];
  for (int axis = 0; axis < shape->dimensions; axis++) {
    if (shape->period.size.at[axis] == 0) continue;
    KERNEL_CALL(estimates_move_home, points.at[axis], shape->images.home.at[axis],
                shape->period.size.at[axis], points.count, moved[axis]);
    points.at[axis] = moved[axis];
  }
  plain_estimates(shape, &points, estimates);
  for (int axis = 0; axis < shape->dimensions && !shape->images.home_is_nearest; axis++)
    if (shape->images.stride.at[axis] > 0)
      KERNEL_CALL(estimates_among_images, &shape->images, axis, &points, estimates);
}

static void indexed_union_estimates(const SolidIndex *index, const Points *points, const double *limits,
                                    double *estimates) {
  solid_index_gaps(index, points, limits, estimates);
  for (uint64_t doubts = KERNEL_CALL(estimates_in_doubt, points, estimates, limits); doubts;
       doubts &= doubts - 1) {
    size_t i = (size_t)__builtin_ctzll(doubts);
    estimates[i] = indexed_union_estimate(index, points_get(points, i), fabs(limits[i]));
  }
}

static void combination_estimates(const RegionCombination *parts, const Points *points, const double *limits,
                                  double *estimates) {
  double sign = parts->operation == REGION_UNION ? -1 : 1, others[POINTS_BATCH];
  region_estimate_batch(parts->first, points, limits, estimates);
  if (KERNEL_CALL(estimates_all_beyond, estimates, sign, limits, points->count)) return;
  region_estimate_batch(parts->second, points, limits, others);
  KERNEL_CALL(estimates_merge, estimates, sign, others, solid_second_sign(parts), points->count);
}

void region_estimate_batch(const Region *region, const Points *points, const double *limits,
                           double *estimates) {
  static const double zeros[POINTS_BATCH] = {0};
  Points flat = *points;
  if (region->dimensions == 2) flat.at[2] = zeros;
  if (region->kind == SOLID_COMBINATION && region->combination.index)
    indexed_union_estimates(region->combination.index, &flat, limits, estimates);
  else if (region->kind == SOLID_COMBINATION)
    combination_estimates(&region->combination, points, limits, estimates);
  else if (region->is_periodic)
    periodic_estimates(region, flat, estimates);
  else
    plain_estimates(region, &flat, estimates);
}

double region_finest_width(const Region *region, Vec point, double reach) {
  if (solid_gap(region, point) > reach) return INFINITY;
  if (region->kind == SOLID_COMBINATION)
    return lesser_of(region_finest_width(region->combination.first, point, reach),
                     region_finest_width(region->combination.second, point, reach));
  if (fabs(region_underestimate(region, point, reach, NULL)) >= reach) return INFINITY;
  if (region->kind == SOLID_CYLINDER)
    return lesser_of(2 * region->cylinder.radius,
                     region->dimensions == 2 ? region->cylinder.length : INFINITY);
  Vec size = bounds_size(region->drawn);
  double least = lesser_of(size.x, size.y);
  return region->dimensions == 2 ? least : greater_of(least, lesser_of(greater_of(size.x, size.y), size.z));
}

Vec region_nearest_surface_point(const Region *region, Vec point) {
  Vec outward = {0};
  point = solid_flatten(region, point);
  double distance = region_distance(region, point, INFINITY, &outward);
  return isfinite(distance) ? vec_add_scaled(point, outward, -distance) : point;
}

// Signed distances to primitive solids, and to their unions, intersections and differences.
#include "geometry/region.h"

#include "base/maths.h"
#include "base/memory.h"
#include "geometry/estimates.h"
#include "geometry/mesh.h"

#include <stdio.h>

enum { VOLUME_SAMPLES = 1 << 19, MAX_PROJECTIONS = 100 };

typedef enum { KIND_BALL, KIND_BOX, KIND_CYLINDER, KIND_MESH, KIND_PRISM, KIND_COMBINATION } Kind;

typedef struct {
  RegionOperation operation;
  const Region *first, *second;
} RegionCombination;

typedef struct {
  Polygons *polygons;
  Outline outline;
} Prism;

struct Region {
  Kind kind;
  int dimensions;
  Bounds bounds;
  double volume; // not known for a combination
  size_t parts;
  union {
    Ball ball;
    Cylinder cylinder;
    Mesh *mesh;
    Prism prism;
    RegionCombination combination;
  };
};

static Vec flatten(int dimensions, Vec point) {
  return vec(point.x, point.y, dimensions == 3 ? point.z : 0);
}

static Region *region_create(Kind kind, int dimensions, Bounds bounds, double volume) {
  Region *region = NEW(Region, 1);
  bounds = (Bounds){flatten(dimensions, bounds.low), flatten(dimensions, bounds.high)};
  *region = (Region){.kind = kind, .dimensions = dimensions, .bounds = bounds, .volume = volume, .parts = 1};
  return region;
}

Region *region_sphere(int dimensions, Vec centre, double radius) {
  Bounds bounds = bounds_widen((Bounds){centre, centre}, vec(radius, radius, radius));
  double volume = MATHS_PI * radius * radius * (dimensions == 3 ? 4 * radius / 3 : 1);
  Region *region = region_create(KIND_BALL, dimensions, bounds, volume);
  region->ball = (Ball){flatten(dimensions, centre), radius};
  return region;
}

Region *region_box(int dimensions, Vec low, Vec high) {
  Bounds bounds = {low, high};
  return region_create(KIND_BOX, dimensions, bounds, bounds_volume(bounds, dimensions));
}

Region *region_cylinder(int dimensions, Vec from, Vec to, double radius) {
  Vec span = flatten(dimensions, vec_sub(to, from)), axis = vec_unit(span);
  Vec square = vec(axis.x * axis.x, axis.y * axis.y, axis.z * axis.z);
  Vec rim = vec(sqrt(square.y + square.z), sqrt(square.x + square.z), sqrt(square.x + square.y));
  Bounds bounds = bounds_widen(bounds_include((Bounds){from, from}, to), vec_scale(rim, radius));
  double length = vec_length(span), section = dimensions == 3 ? MATHS_PI * radius * radius : 2 * radius;
  Region *region = region_create(KIND_CYLINDER, dimensions, bounds, section * length);
  region->cylinder = (Cylinder){flatten(dimensions, from), axis, length, radius};
  return region;
}

Region *region_mesh(const char *path, double scale, Vec shift, Error *error) {
  Mesh *mesh = mesh_load(path, scale, shift, error);
  if (!mesh) return NULL;
  Region *region = region_create(KIND_MESH, 3, mesh->tree.bounds, mesh->volume);
  region->mesh = mesh;
  return region;
}

Region *region_polygons(int dimensions, Polygons *polygons, double low, double high) {
  Outline outline = polygons_outline(polygons);
  Bounds bounds = outline.bounds;
  bounds.low.z = low;
  bounds.high.z = high;
  Region *region =
      region_create(KIND_PRISM, dimensions, bounds, outline.area * (dimensions == 3 ? high - low : 1));
  region->prism = (Prism){polygons, outline};
  return region;
}

Region *region_combine(RegionOperation operation, const Region *first, const Region *second) {
  Bounds bounds = first->bounds;
  if (operation == REGION_UNION) bounds = bounds_union(bounds, second->bounds);
  if (operation == REGION_INTERSECTION) bounds = bounds_intersection(bounds, second->bounds);
  Region *region = region_create(KIND_COMBINATION, first->dimensions, bounds, 0);
  region->combination = (RegionCombination){operation, first, second};
  region->parts = first->parts + second->parts;
  return region;
}

size_t region_parts(const Region *region) {
  return region->parts;
}

void region_free(Region *region) {
  if (region && region->kind == KIND_MESH) mesh_free(region->mesh);
  if (region && region->kind == KIND_PRISM) {
    polygons_free(region->prism.polygons);
    outline_free(&region->prism.outline);
  }
  free(region);
}

// Joins a distance within the plane to that from the prism's top or bottom.
static double with_height(const Region *region, double z, double across, Vec *outward) {
  if (region->dimensions == 2) return across;
  double below = region->bounds.low.z - z, above = z - region->bounds.high.z,
         along = greater_of(below, above);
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

static double combination_distance(const RegionCombination *parts, Vec point, double limit, Vec *outward) {
  Vec second_outward = vec(0, 0, 0);
  double sign = parts->operation == REGION_DIFFERENCE ? -1 : 1;
  double first = region_distance(parts->first, point, limit, outward);
  double second = sign * region_distance(parts->second, point, limit, outward ? &second_outward : NULL);
  if (parts->operation == REGION_UNION ? first <= second : first >= second) return first;
  if (outward) *outward = vec_scale(second_outward, sign);
  return second;
}

double region_distance(const Region *region, Vec point, double limit, Vec *outward) {
  int dimensions = region->dimensions;
  switch (region->kind) {
  case KIND_MESH: return mesh_distance(region->mesh, &point, limit, outward);
  case KIND_PRISM: return prism_distance(region, point, limit, outward);
  case KIND_BALL: return ball_distance(&region->ball, flatten(dimensions, point), outward);
  case KIND_BOX: return box_distance(&region->bounds, dimensions, flatten(dimensions, point), outward);
  case KIND_CYLINDER: return cylinder_distance(&region->cylinder, flatten(dimensions, point), outward);
  case KIND_COMBINATION: break;
  }
  return combination_distance(&region->combination, point, limit, outward);
}

bool region_contains(const Region *region, Vec point) {
  if (region->kind == KIND_MESH) return mesh_contains(region->mesh, &point);
  return region_distance(region, point, 0, NULL) < 0;
}

double region_estimate(const Region *region, Vec point) {
  if (region->kind == KIND_MESH) return mesh_estimate(region->mesh, &point);
  if (region->kind == KIND_PRISM)
    return with_height(region, point.z, outline_estimate(&region->prism.outline, vec2_of(point)), NULL);
  if (region->kind != KIND_COMBINATION) return region_distance(region, point, 0, NULL);
  const RegionCombination *parts = &region->combination;
  double first = region_estimate(parts->first, point), second = region_estimate(parts->second, point);
  if (parts->operation == REGION_UNION) return lesser_of(first, second);
  return greater_of(first, parts->operation == REGION_DIFFERENCE ? -second : second);
}

static void combination_estimate(const RegionCombination *parts, const Points *points, const double *limits,
                                 double *estimates) {
  double sign = parts->operation == REGION_UNION ? -1 : 1, others[POINTS_BATCH];
  region_estimate_batch(parts->first, points, limits, estimates);
  if (KERNEL_CALL(estimates_all_beyond, estimates, sign, limits, points->count)) return;
  region_estimate_batch(parts->second, points, limits, others);
  KERNEL_CALL(estimates_merge, estimates, sign, others, parts->operation == REGION_DIFFERENCE ? -1 : 1,
              points->count);
}

void region_estimate_batch(const Region *region, const Points *points, const double *limits,
                           double *estimates) {
  static const double zeros[POINTS_BATCH] = {0};
  Points flat = *points;
  if (region->dimensions == 2) flat.at[2] = zeros;
  switch (region->kind) {
  case KIND_MESH: KERNEL_CALL(estimates_of_voxels, &region->mesh->voxels, &flat, estimates); break;
  case KIND_BALL: KERNEL_CALL(estimates_of_ball, &region->ball, &flat, estimates); break;
  case KIND_BOX: KERNEL_CALL(estimates_of_box, &region->bounds, region->dimensions, &flat, estimates); break;
  case KIND_CYLINDER: KERNEL_CALL(estimates_of_cylinder, &region->cylinder, &flat, estimates); break;
  case KIND_PRISM:
    for (size_t i = 0; i < points_padded(flat.count); i++)
      estimates[i] = i < flat.count ? region_estimate(region, points_get(&flat, i)) : 0;
    break;
  case KIND_COMBINATION: combination_estimate(&region->combination, points, limits, estimates); break;
  }
}

int region_dimensions(const Region *region) {
  return region->dimensions;
}

Bounds region_bounds(const Region *region) {
  return region->bounds;
}

// Samples on Roberts' R3 sequence, which unlike a grid does not line up with flat walls.
double region_volume(const Region *region) {
  if (region->kind != KIND_COMBINATION) return region->volume;
  const Vec strides = vec(0.8191725133961645, 0.6710436067037893, 0.5497004779019703);
  Vec size = bounds_size(region->bounds), share = vec(0.5, 0.5, 0.5), point;
  int hits = 0;
  for (int i = 0; i < VOLUME_SAMPLES; i++) {
    for (int axis = 0; axis < 3; axis++) {
      share.at[axis] += strides.at[axis];
      share.at[axis] -= (int)share.at[axis];
      point.at[axis] = region->bounds.low.at[axis] + share.at[axis] * size.at[axis];
    }
    hits += region_contains(region, point);
  }
  return bounds_volume(region->bounds, region->dimensions) * hits / VOLUME_SAMPLES;
}

// In a combination, a step onto one part's surface may end where the other part hides it.
Vec region_nearest_surface_point(const Region *region, Vec point) {
  double tolerance = 1e-13 * bounds_diagonal(region->bounds);
  point = flatten(region->dimensions, point);
  for (int i = 0; i < MAX_PROJECTIONS; i++) {
    Vec outward = vec(0, 0, 0);
    double distance = region_distance(region, point, INFINITY, &outward);
    point = vec_add_scaled(point, outward, -distance);
    if (region->kind != KIND_COMBINATION || fabs(distance) <= tolerance) break;
  }
  return point;
}

static Polygons *combination_section(const RegionCombination *parts, double z) {
  Polygons *first = region_section(parts->first, z), *second = region_section(parts->second, z);
  if (first && second)
    return (parts->operation == REGION_UNION          ? polygons_union
            : parts->operation == REGION_INTERSECTION ? polygons_intersection
                                                      : polygons_difference)(first, second);
  polygons_free(first);
  polygons_free(second);
  return NULL;
}

Polygons *region_section(const Region *region, double z) {
  Vec low = region->bounds.low, high = region->bounds.high;
  const Cylinder *cylinder = &region->cylinder;
  if (region->kind == KIND_MESH) return NULL;
  if (region->kind == KIND_COMBINATION) return combination_section(&region->combination, z);
  if (region->dimensions == 3 && (z < low.z || z > high.z)) return polygons_none();
  if (region->kind == KIND_PRISM) return polygons_copy(region->prism.polygons);
  if (!(vec2_length(vec2_of(low)) + vec2_length(vec2_of(high)) < FARTHEST_COORDINATE)) return NULL;
  if (region->kind == KIND_BOX) {
    const Vec2 corners[] = {{low.x, low.y}, {high.x, low.y}, {high.x, high.y}, {low.x, high.y}};
    return polygons_from_corners(corners, LENGTH(corners), (Origin){"", 0}, &(Error){0});
  }
  if (region->kind == KIND_BALL) {
    double rise = region->dimensions == 3 ? z - region->ball.centre.z : 0, radius = region->ball.radius;
    return fabs(rise) < radius
               ? polygons_disc(vec2_of(region->ball.centre), sqrt(radius * radius - rise * rise))
               : polygons_none();
  }
  Vec2 from = vec2_of(cylinder->from), to = vec2_add_scaled(from, vec2_of(cylinder->axis), cylinder->length);
  return vec2_distance(from, to) > 0 ? polygons_strip(from, to, cylinder->radius)
                                     : polygons_disc(from, cylinder->radius);
}

static void combination_describe(const RegionCombination *parts, char *text, size_t size) {
  static const char *const names[] = {
      [REGION_UNION] = "union", [REGION_INTERSECTION] = "intersection", [REGION_DIFFERENCE] = "difference"};
  char first[256], second[256];
  region_describe(parts->first, first, sizeof first);
  region_describe(parts->second, second, sizeof second);
  snprintf(text, size, "%s of (%s) and (%s)", names[parts->operation], first, second);
}

void region_describe(const Region *region, char *text, size_t size) {
  bool is_flat = region->dimensions == 2;
  Vec sides = bounds_size(region->bounds);
  const Cylinder *cylinder = &region->cylinder;
  switch (region->kind) {
  case KIND_BALL:
    snprintf(text, size, "%s of radius %g", is_flat ? "disc" : "sphere", region->ball.radius);
    break;
  case KIND_BOX:
    if (is_flat)
      snprintf(text, size, "rectangle of %g by %g", sides.x, sides.y);
    else
      snprintf(text, size, "box of %g by %g by %g", sides.x, sides.y, sides.z);
    break;
  case KIND_CYLINDER:
    if (is_flat)
      snprintf(text, size, "rectangle of %g by %g", cylinder->length, 2 * cylinder->radius);
    else
      snprintf(text, size, "cylinder of radius %g and length %g", cylinder->radius, cylinder->length);
    break;
  case KIND_PRISM: {
    size_t count = polygons_count(region->prism.polygons);
    snprintf(text, size, "%zu polygon%s with %zu corners", count, count == 1 ? "" : "s",
             region->prism.outline.edges.count);
    break;
  }
  case KIND_MESH: mesh_describe(region->mesh, text, size); break;
  case KIND_COMBINATION: combination_describe(&region->combination, text, size); break;
  }
}

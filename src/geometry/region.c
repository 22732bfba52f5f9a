// Makes regions from shapes and from other regions, and describes them.
#include "base/maths.h"
#include "geometry/solid.h"
#include "geometry/solid_index.h"

#include <stdio.h>

// Vector loops over this many parts are as quick as an index.
enum { MAX_UNINDEXED_PARTS = 8 };

// As shares of a shape's size: the rounding of a curved surface, and that of an STL file's floats.
static const double curved_slack = 1e-14, mesh_slack = 2e-7;

static Vec flatten(int dimensions, Vec point) {
  return vec(point.x, point.y, dimensions == 3 ? point.z : 0);
}

static Region *region_create(SolidKind kind, int dimensions, Bounds bounds, double volume) {
  Region *region = NEW(Region, 1);
  bounds = (Bounds){flatten(dimensions, bounds.low), flatten(dimensions, bounds.high)};
  *region = (Region){.kind = kind,
                     .dimensions = dimensions,
                     .drawn = bounds,
                     .bounds = bounds,
                     .volume = volume,
                     .parts = 1};
  return region;
}

Region *region_sphere(int dimensions, Vec centre, double radius) {
  Bounds bounds = bounds_widen((Bounds){centre, centre}, vec(radius, radius, radius));
  double volume = MATHS_PI * radius * radius * (dimensions == 3 ? 4 * radius / 3 : 1);
  Region *region = region_create(SOLID_BALL, dimensions, bounds, volume);
  region->ball = (Ball){flatten(dimensions, centre), radius};
  region->slack = curved_slack * radius;
  return region;
}

Region *region_box(int dimensions, Vec low, Vec high) {
  Bounds bounds = {low, high};
  Region *region = region_create(SOLID_BOX, dimensions, bounds, bounds_volume(bounds, dimensions));
  region->box = region->drawn;
  return region;
}

Region *region_cylinder(int dimensions, Vec from, Vec to, double radius) {
  Vec span = flatten(dimensions, vec_sub(to, from)), axis = vec_unit(span);
  Vec square = vec(axis.x * axis.x, axis.y * axis.y, axis.z * axis.z);
  Vec rim = vec(sqrt(square.y + square.z), sqrt(square.x + square.z), sqrt(square.x + square.y));
  Bounds bounds = bounds_widen(bounds_include((Bounds){from, from}, to), vec_scale(rim, radius));
  double length = vec_length(span), section = dimensions == 3 ? MATHS_PI * radius * radius : 2 * radius;
  Region *region = region_create(SOLID_CYLINDER, dimensions, bounds, section * length);
  region->cylinder = region->drawn_cylinder = (Cylinder){flatten(dimensions, from), axis, length, radius};
  region->slack = curved_slack * (length + radius);
  return region;
}

Region *region_mesh(const char *path, double scale, Vec shift, Error *error) {
  Mesh *mesh = mesh_load(path, scale, shift, error);
  if (!mesh) return NULL;
  Region *region = region_create(SOLID_MESH, 3, mesh->tree.bounds, mesh->volume);
  region->mesh = mesh;
  region->slack = mesh_slack * bounds_diagonal(region->drawn);
  return region;
}

Region *region_polygons(int dimensions, Polygons *polygons, double low, double high) {
  Outline outline = polygons_outline(polygons);
  Bounds bounds = outline.bounds;
  bounds.low.z = low;
  bounds.high.z = high;
  Region *region =
      region_create(SOLID_PRISM, dimensions, bounds, outline.area * (dimensions == 3 ? high - low : 1));
  region->prism = (Prism){polygons, outline};
  return region;
}

static Bounds combined_bounds(RegionOperation operation, Bounds first, Bounds second) {
  if (operation == REGION_DIFFERENCE) return first;
  return operation == REGION_UNION ? bounds_union(first, second) : bounds_intersection(first, second);
}

void solid_join(Region *combination) {
  RegionOperation operation = combination->combination.operation;
  const Region *first = combination->combination.first, *second = combination->combination.second;
  combination->drawn = combined_bounds(operation, first->drawn, second->drawn);
  combination->bounds = combined_bounds(operation, first->bounds, second->bounds);
  combination->parts = first->parts + second->parts;
  combination->slack = greater_of(first->slack, second->slack);
  combination->hides_within = operation == REGION_UNION || first->hides_within ||
                              (operation == REGION_DIFFERENCE ? second->hides_without : second->hides_within);
  combination->hides_without = operation != REGION_UNION || first->hides_without || second->hides_without;
  combination->is_periodic = first->is_periodic && second->is_periodic;
  if (combination->is_periodic) combination->period = first->period;
  if (combination->combination.index) region_index_parts(combination);
}

Region *region_combine(RegionOperation operation, const Region *first, const Region *second) {
  Region *region = region_create(SOLID_COMBINATION, first->dimensions, first->bounds, 0);
  region->combination = (RegionCombination){operation, first, second, NULL};
  solid_join(region);
  return region;
}

typedef LIST(IndexedSolid) IndexedSolids;

static void list_united(const Region *region, IndexedSolids *parts) {
  if (region->kind == SOLID_COMBINATION && region->combination.operation == REGION_UNION) {
    list_united(region->combination.first, parts);
    list_united(region->combination.second, parts);
  } else {
    LIST_PUSH(*parts, (IndexedSolid){region, false});
  }
}

void region_index_parts(Region *region) {
  IndexedSolids parts = {0};
  list_united(region, &parts);
  if (parts.count > MAX_UNINDEXED_PARTS && isfinite(bounds_diagonal(region->bounds))) {
    solid_index_free(region->combination.index);
    region->combination.index = solid_index_create(parts.items, parts.count, region->bounds);
  }
  free(parts.items);
}

size_t region_parts(const Region *region) {
  return region->parts;
}

void region_free(Region *region) {
  if (region && region->kind == SOLID_MESH) mesh_free(region->mesh);
  if (region && region->kind == SOLID_COMBINATION) solid_index_free(region->combination.index);
  if (region && region->kind == SOLID_PRISM) {
    polygons_free(region->prism.polygons);
    outline_free(&region->prism.outline);
  }
  free(region);
}

bool region_is_mesh(const Region *region) {
  return region->kind == SOLID_MESH;
}

int region_dimensions(const Region *region) {
  return region->dimensions;
}

Bounds region_bounds(const Region *region) {
  return region->bounds;
}

Bounds region_drawn_bounds(const Region *region) {
  return region->drawn;
}

static Polygons *combination_section(const RegionCombination *parts, double z,
                                     Polygons *(*section)(const Region *, double)) {
  Polygons *first = section(parts->first, z), *second = section(parts->second, z);
  if (first && second)
    return (parts->operation == REGION_UNION          ? polygons_union
            : parts->operation == REGION_INTERSECTION ? polygons_intersection
                                                      : polygons_difference)(first, second);
  polygons_free(first);
  polygons_free(second);
  return NULL;
}

Polygons *region_section(const Region *region, double z) {
  Vec low = region->drawn.low, high = region->drawn.high;
  const Cylinder *cylinder = &region->drawn_cylinder;
  if (region->kind == SOLID_MESH) return NULL;
  if (region->kind == SOLID_COMBINATION) return combination_section(&region->combination, z, region_section);
  if (region->dimensions == 3 && (z < low.z || z > high.z)) return polygons_none();
  if (region->kind == SOLID_PRISM) return polygons_copy(region->prism.polygons);
  if (!(vec2_length(vec2_of(low)) + vec2_length(vec2_of(high)) < FARTHEST_COORDINATE)) return NULL;
  if (region->kind == SOLID_BOX) {
    const Vec2 corners[] = {{low.x, low.y}, {high.x, low.y}, {high.x, high.y}, {low.x, high.y}};
    return polygons_from_corners(corners, LENGTH(corners), (Origin){"", 0}, &(Error){0});
  }
  if (region->kind == SOLID_BALL) {
    double rise = region->dimensions == 3 ? z - region->ball.centre.z : 0, radius = region->ball.radius;
    return fabs(rise) < radius
               ? polygons_disc(vec2_of(region->ball.centre), sqrt(radius * radius - rise * rise))
               : polygons_none();
  }
  Vec2 from = vec2_of(cylinder->from), to = vec2_add_scaled(from, vec2_of(cylinder->axis), cylinder->length);
  return vec2_distance(from, to) > 0 ? polygons_strip(from, to, cylinder->radius)
                                     : polygons_disc(from, cylinder->radius);
}

double region_section_error(const Region *region) {
  if (region->kind == SOLID_COMBINATION)
    return greater_of(region_section_error(region->combination.first),
                      region_section_error(region->combination.second));
  if (region->kind == SOLID_BALL) return DISC_ERROR * region->ball.radius;
  bool is_upright = region->kind == SOLID_CYLINDER && vec2_length(vec2_of(region->drawn_cylinder.axis)) == 0;
  return is_upright ? DISC_ERROR * region->drawn_cylinder.radius : 0;
}

Polygons *region_section_with_images(const Region *region, double z) {
  if (region->kind == SOLID_COMBINATION)
    return combination_section(&region->combination, z, region_section_with_images);
  Polygons *section = region_section(region, z);
  for (int axis = 0; section && axis < 2; axis++) {
    Vec2 stride = {axis == 0 ? region->images.stride.x : 0, axis == 1 ? region->images.stride.y : 0};
    double start = region->period.low.at[axis], size = region->images.stride.at[axis];
    if (size == 0 || isfinite(region->images.window.low.at[axis])) continue;
    int below = region->drawn.low.at[axis]<start, above = region->drawn.high.at[axis]> start + size;
    section = polygons_repeated(polygons_placed(section, 1, vec2_add_scaled((Vec2){0}, stride, -above)),
                                axis == 0 ? 1 + below + above : 1, axis == 1 ? 1 + below + above : 1, stride);
  }
  return section;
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
  Vec sides = bounds_size(region->drawn);
  const Cylinder *cylinder = &region->drawn_cylinder;
  switch (region->kind) {
  case SOLID_BALL:
    snprintf(text, size, "%s of radius %g", is_flat ? "disc" : "sphere", region->ball.radius);
    break;
  case SOLID_BOX:
    if (is_flat)
      snprintf(text, size, "rectangle of %g by %g", sides.x, sides.y);
    else
      snprintf(text, size, "box of %g by %g by %g", sides.x, sides.y, sides.z);
    break;
  case SOLID_CYLINDER:
    if (is_flat)
      snprintf(text, size, "rectangle of %g by %g", cylinder->length, 2 * cylinder->radius);
    else
      snprintf(text, size, "cylinder of radius %g and length %g", cylinder->radius, cylinder->length);
    break;
  case SOLID_PRISM: {
    size_t count = polygons_count(region->prism.polygons);
    snprintf(text, size, "%zu polygon%s with %zu corners", count, count == 1 ? "" : "s",
             region->prism.outline.edges.count);
    break;
  }
  case SOLID_MESH: mesh_describe(region->mesh, text, size); break;
  case SOLID_COMBINATION: combination_describe(&region->combination, text, size); break;
  }
}

// A region that is bounded by a mesh of triangles.
#include "geometry/mesh.h"

#include <float.h>
#include <stdio.h>

// Fourth powers of lengths must neither overflow nor vanish.
static const double MIN_SIZE = 1e-30, MAX_COORDINATE = 1e30;
// As shares of the mesh's diagonal. Anything thinner is within the rounding of an STL file's floats.
static const double PROBE_DEPTH = 1e-9, MIN_THICKNESS = 1e-6;

static bool fail_without_volume(const char *path, Error *error) {
  return error_at(
      error, (Origin){path, 0},
      "the mesh encloses no volume, even with its openings capped; export the whole surface of a solid");
}

static bool place_triangles(Triangles *triangles, double scale, Vec shift, const char *path, Error *error) {
  Bounds bounds = bounds_empty();
  for (size_t i = 0; i < 3 * triangles->count; i++) {
    Vec *corner = &triangles->items[i / 3].corners[i % 3];
    *corner = vec_add_scaled(shift, *corner, scale);
    if (!(vec_length(*corner) <= MAX_COORDINATE))
      return error_at(error, (Origin){path, 0},
                      "triangle %zu lies more than %g from the origin; check the file and the scale",
                      i / 3 + 1, MAX_COORDINATE);
    bounds = bounds_include(bounds, *corner);
  }
  return bounds_diagonal(bounds) >= MIN_SIZE || fail_without_volume(path, error);
}

// 1 if the solid lies behind the facet, -1 if in front, and 0 if on both sides or neither. Probing each facet
// needs no trust in the winding, nor that only two faces meet at an edge.
static int facet_facing(const Tree *tree, const Facet *facet) {
  Vec centre = vec_add_scaled(facet->origin, facet->along, (facet->base + facet->apex_x) / 3);
  centre = vec_add_scaled(centre, facet->up, facet->apex_y / 3);
  double depth = PROBE_DEPTH * bounds_diagonal(tree->bounds) + 1e-15 * vec_length(centre);
  int axis = dominant_axis(facet->normal);
  return tree_ray_is_odd(tree, vec_add_scaled(centre, facet->normal, -depth), axis) -
         tree_ray_is_odd(tree, vec_add_scaled(centre, facet->normal, depth), axis);
}

// The cones that make up the volume meet on the surface, so that those of a flat sheet vanish one by one.
static void mesh_orient_and_measure(Mesh *mesh) {
  Vec tip = mesh->tree.facets[0].origin;
  for (uint32_t i = 0; i < mesh->tree.count; i++) {
    Facet *facet = &mesh->tree.facets[i];
    int facing = facet_facing(&mesh->tree, facet);
    double area = facet->base * facet->apex_y / 2;
    mesh->area += area;
    mesh->volume -= facing * area * facet_height(facet, tip) / 3;
    if (facing < 0) facet->normal = vec_scale(facet->normal, -1);
  }
}

// False if there is no volume.
static bool mesh_build(Mesh *mesh, Surface *surface) {
  if (surface->faces.count == 0) return false;
  mesh->holes = caps_add(surface);
  mesh->tree = tree_create(surface);
  mesh_orient_and_measure(mesh);
  if (!(mesh->volume > MIN_THICKNESS * mesh->area * bounds_diagonal(mesh->tree.bounds))) return false;
  mesh->voxels = voxels_create(&mesh->tree, mesh->area, mesh->volume);
  return true;
}

Mesh *mesh_load(const char *path, double scale, Vec shift, Error *error) {
  Triangles triangles;
  bool is_valid = stl_read(path, &triangles, error) && place_triangles(&triangles, scale, shift, path, error);
  Surface surface = is_valid ? surface_weld(&triangles) : (Surface){0};
  free(triangles.items);
  Mesh *mesh = NEW(Mesh, 1);
  mesh->triangles_read = triangles.count;
  is_valid = is_valid && (mesh_build(mesh, &surface) || fail_without_volume(path, error));
  surface_free(&surface);
  if (is_valid) return mesh;
  mesh_free(mesh);
  return NULL;
}

void mesh_free(Mesh *mesh) {
  voxels_free(&mesh->voxels);
  tree_free(&mesh->tree);
  free(mesh->holes.items);
  free(mesh->ends.items);
  free(mesh);
}

bool mesh_contains(const Mesh *mesh, const Vec *point) {
  Voxel voxel;
  if (!voxels_locate(&mesh->voxels, point, &voxel)) return false;
  return voxel.record->is_clear ? voxel.record->is_inside
                                : voxels_contains(&mesh->voxels, &mesh->tree, &voxel, point, NULL);
}

// `voxel` is NULL beyond the grid. Kept out of line, so that a query far from the wall needs no stack frame.
__attribute__((noinline)) static double mesh_search(const Mesh *mesh, const Voxel *voxel, const Vec *point,
                                                    double limit, Vec *outward) {
  Nearest nearest = {NULL, limit * limit};
  if (voxel)
    voxels_find_nearest(&mesh->voxels, &mesh->tree, voxel, point, &nearest);
  else
    tree_find_nearest(&mesh->tree, point, &nearest);
  double sign = voxel && voxels_contains(&mesh->voxels, &mesh->tree, voxel, point, nearest.facet) ? -1 : 1;
  double distance = nearest.facet ? sqrt(nearest.squared) : limit;
  if (nearest.facet && outward)
    *outward = distance > mesh->tree.tolerance
                   ? vec_scale(vec_unit(facet_offset(nearest.facet, *point)), sign)
                   : nearest.facet->normal;
  // Zero would lose the side.
  return sign * greater_of(distance, DBL_MIN);
}

double mesh_distance(const Mesh *mesh, const Vec *point, double limit, Vec *outward) {
  Voxel voxel;
  if (!voxels_locate(&mesh->voxels, point, &voxel)) return mesh_search(mesh, NULL, point, limit, outward);
  double estimate = voxels_estimate(&mesh->voxels, &voxel);
  return fabs(estimate) > limit ? estimate : mesh_search(mesh, &voxel, point, limit, outward);
}

double mesh_estimate(const Mesh *mesh, const Vec *point) {
  Voxel voxel;
  return voxels_locate(&mesh->voxels, point, &voxel) ? voxels_estimate(&mesh->voxels, &voxel)
                                                     : sqrt(bounds_gap_squared(&mesh->tree.bounds, *point));
}

static void write_grouped(size_t count, char *text, size_t size) {
  if (count >= 1000000)
    snprintf(text, size, "%zu,%03zu,%03zu", count / 1000000, count / 1000 % 1000, count % 1000);
  else if (count >= 1000)
    snprintf(text, size, "%zu,%03zu", count / 1000, count % 1000);
  else
    snprintf(text, size, "%zu", count);
}

void mesh_describe(const Mesh *mesh, char *text, size_t size) {
  char count[32];
  write_grouped(mesh->triangles_read, count, sizeof count);
  if (mesh->holes.count == 0)
    snprintf(text, size, "mesh of %s triangles, closed", count);
  else
    snprintf(text, size, "mesh of %s triangles, %zu opening%s capped", count, mesh->holes.count,
             mesh->holes.count == 1 ? "" : "s");
}

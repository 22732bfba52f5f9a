// Signed distances to regions.
#include "geometry/region.h"

#include "base/maths.h"
#include "formats/stl.h"
#include "geometry/batch.h"

#include <check.h>
#include <stdio.h>
#include <unistd.h>

static const Vec ZERO = {{0, 0, 0}};
static uint64_t state = 1;

// From 0 to 1.
static double draw(void) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (double)(state >> 11) * 0x1p-53;
}

static Vec draw_near(Vec centre, double reach) {
  for (int axis = 0; axis < 3; axis++) centre.at[axis] += reach * (2 * draw() - 1);
  return centre;
}

static double separation(Vec a, Vec b) {
  return vec_length(vec_sub(a, b));
}

static void add_triangle(Triangles *mesh, Vec a, Vec b, Vec c) {
  bool flip = draw() < 0.5;
  LIST_PUSH(*mesh, (Triangle){{a, flip ? c : b, flip ? b : c}});
}

static void add_quad(Triangles *mesh, Vec a, Vec b, Vec c, Vec d) {
  add_triangle(mesh, a, b, c);
  add_triangle(mesh, a, c, d);
}

static void add_wall(Triangles *mesh, Vec a, Vec b, double low, double high) {
  add_quad(mesh, vec(a.x, a.y, low), vec(b.x, b.y, low), vec(b.x, b.y, high), vec(a.x, a.y, high));
}

static void add_cube(Triangles *mesh, double half) {
  Vec ring[] = {vec(-half, -half, 0), vec(half, -half, 0), vec(half, half, 0), vec(-half, half, 0)};
  for (int i = 0; i < 4; i++) add_wall(mesh, ring[i], ring[(i + 1) % 4], -half, half);
  for (double z = -half; z <= half; z += 2 * half)
    add_quad(mesh, vec(-half, -half, z), vec(half, -half, z), vec(half, half, z), vec(-half, half, z));
}

// Rounding leaves a crack where each angle comes full circle.
static Vec torus_point(int around, int across) {
  double u = around * MATHS_PI / 8, v = across * MATHS_PI / 4, reach = 2 + (0.7 + 0.2 * sin(3 * u)) * cos(v);
  return vec(reach * cos(u), reach * sin(u), 0.7 * sin(v));
}

static void add_torus(Triangles *mesh) {
  for (int i = 0; i < 16; i++)
    for (int k = 0; k < 8; k++)
      add_quad(mesh, torus_point(i, k), torus_point(i + 1, k), torus_point(i + 1, k + 1),
               torus_point(i, k + 1));
}

static Region *try_load(const Triangles *mesh, double scale, Vec shift, Error *error) {
  char path[] = "/tmp/holon-region-XXXXXX";
  FILE *file = fdopen(mkstemp(path), "w");
  ck_assert_ptr_nonnull(file);
  fputs("solid\n", file);
  for (size_t i = 0; i < mesh->count; i++) {
    fputs("facet normal 0 0 0 outer loop\n", file);
    for (const Vec *corner = mesh->items[i].corners; corner < mesh->items[i].corners + 3; corner++)
      fprintf(file, "vertex %.17g %.17g %.17g\n", corner->x, corner->y, corner->z);
    fputs("endloop endfacet\n", file);
  }
  fputs("endsolid\n", file);
  fclose(file);
  Region *region = region_mesh(path, scale, shift, error);
  unlink(path);
  return region;
}

static Region *load(const Triangles *mesh, double scale, Vec shift, const char *description) {
  Error error = {0};
  Region *region = try_load(mesh, scale, shift, &error);
  ck_assert_msg(region, "%s", error.message);
  char text[100];
  region_describe(region, text, sizeof text);
  ck_assert_str_eq(text, description);
  return region;
}

static double distance_to_segment(Vec point, Vec a, Vec b) {
  Vec span = vec_sub(b, a);
  return separation(
      point,
      vec_add_scaled(a, span, fmin(1, fmax(0, vec_dot(vec_sub(point, a), span) / vec_dot(span, span)))));
}

static double distance_to_triangle(Vec point, const Vec *corners) {
  Vec normal = vec_unit(vec_cross(vec_sub(corners[1], corners[0]), vec_sub(corners[2], corners[0])));
  double to_sides = INFINITY;
  bool is_over = true;
  for (int i = 0; i < 3; i++) {
    Vec a = corners[i], b = corners[(i + 1) % 3];
    is_over &= vec_dot(vec_cross(vec_sub(b, a), vec_sub(point, a)), normal) > 0;
    to_sides = fmin(to_sides, distance_to_segment(point, a, b));
  }
  return is_over ? fabs(vec_dot(vec_sub(point, corners[0]), normal)) : to_sides;
}

// Moller and Trumbore's test.
static bool ray_hits(Vec start, Vec direction, const Vec *corners) {
  Vec a = vec_sub(corners[1], corners[0]), b = vec_sub(corners[2], corners[0]),
      offset = vec_sub(start, corners[0]);
  Vec p = vec_cross(direction, b), q = vec_cross(offset, a);
  double size = vec_dot(a, p), u = vec_dot(offset, p) / size, v = vec_dot(direction, q) / size;
  return u >= 0 && v >= 0 && u + v <= 1 && vec_dot(b, q) / size > 0;
}

static double brute_distance(const Triangles *mesh, Vec point) {
  Vec direction = draw_near(ZERO, 1);
  double distance = INFINITY, sign = 1;
  for (size_t i = 0; i < mesh->count; i++) {
    distance = fmin(distance, distance_to_triangle(point, mesh->items[i].corners));
    if (ray_hits(point, direction, mesh->items[i].corners)) sign = -sign;
  }
  return sign * distance;
}

// Near a corner, a side or a face, from a billionth to ten times `size` away.
static Vec draw_by_surface(const Triangles *mesh, double size) {
  const Vec *corners = mesh->items[(size_t)(draw() * (double)mesh->count)].corners;
  Vec point = corners[0];
  for (int i = 1; i < 3; i++)
    if (draw() < 0.7) point = vec_add_scaled(point, vec_sub(corners[i], point), draw());
  return draw_near(point, size * pow(10, 1 - (draw() < 0.5 ? 3 : 10) * draw()));
}

static void expect_distance(const Region *region, Vec point, double limit, double truth, double tolerance) {
  double distance = region_distance(region, point, limit, NULL);
  bool is_sized = fabs(fmin(fabs(distance), limit) - fmin(fabs(truth), limit)) <= tolerance;
  bool is_sided = fabs(truth) <= tolerance || (distance < 0) == (truth < 0);
  if (!is_sized || !is_sided || region_contains(region, point) != (distance < 0))
    ck_abort_msg("distance %.17g, not %.17g, at %g %g %g", distance, truth, point.x, point.y, point.z);
}

// A step back along the outward direction ends on the surface.
static void expect_outward(const Region *region, Vec point) {
  Vec outward;
  double distance = region_distance(region, point, INFINITY, &outward);
  double left = region_distance(region, vec_add_scaled(point, outward, -distance), 1, NULL);
  if (fabs(vec_length(outward) - 1) > 1e-12 || fabs(left) > 1e-12)
    ck_abort_msg("outward at %g %g %g", point.x, point.y, point.z);
}

START_TEST(primitives_match_closed_forms) {
  bool is_solid = _i == 3;
  Region *regions[] = {region_sphere(_i, vec(1, 1, 1), 2), region_box(_i, vec(0, 0, 0), vec(2, 4, 6)),
                       region_cylinder(_i, vec(0, 0, 1), vec(3, 4, 1), 1)};
  double volumes[] = {is_solid ? 32 * MATHS_PI / 3 : 4 * MATHS_PI, is_solid ? 48 : 8,
                      is_solid ? 5 * MATHS_PI : 10};
  expect_distance(regions[0], vec(1, 1, 5), 9, is_solid ? 2 : -2, 1e-14);
  expect_distance(regions[1], vec(5, 8, 1), 9, 5, 1e-14);
  expect_distance(regions[1], vec(1, 2, 0.25), 9, is_solid ? -0.25 : -1, 1e-14);
  expect_distance(regions[2], vec(1.5, 2, 6), 9, is_solid ? 4 : -1, 1e-14);
  expect_distance(regions[2], vec(-3, -4, 14), 20, is_solid ? 13 : 5, 1e-14);
  for (size_t i = 0; i < LENGTH(regions); i++) {
    Region *sampled = region_combine(REGION_UNION, regions[i], regions[i]);
    ck_assert_double_eq_tol(region_volume(regions[i]), volumes[i], 1e-12);
    ck_assert_double_eq_tol(region_volume(sampled), volumes[i], 2e-3 * volumes[i]);
    expect_outward(regions[i], bounds_centre(region_bounds(regions[i])));
    for (int k = 0; k < 500; k++) expect_outward(regions[i], draw_near(vec(1, 2, 1), 5));
    region_free(sampled);
    region_free(regions[i]);
  }
}
END_TEST

START_TEST(combinations_follow_their_parts) {
  Region *first = region_box(3, ZERO, vec(2, 2, 2)), *second = region_box(3, vec(1, 1, 1), vec(3, 3, 3));
  Region *region = region_combine((RegionOperation)_i, first, second);
  ck_assert_double_eq_tol(region_volume(region), ((double[]){15, 1, 7})[_i], 0.03);
  for (int i = 0; i < 500; i++) {
    Vec point = draw_near(vec(1.5, 1.5, 1.5), 2);
    bool a = region_contains(first, point), b = region_contains(second, point),
         truths[] = {a || b, a && b, a && !b};
    ck_assert(region_contains(region, point) == truths[_i]);
    expect_distance(region, region_nearest_surface_point(region, point), 1, 0, 1e-9);
  }
  region_free(region);
  region_free(first);
  region_free(second);
}
END_TEST

// The same shape as it is, in metres instead of millimetres, and far from the origin.
START_TEST(meshes_match_brute_force) {
  double scale = _i == 1 ? 1e-3 : 1, tolerance = _i == 2 ? 1e-9 : 1e-13 * scale;
  Vec shift = _i == 2 ? vec(1e6, -2e6, 5e5) : ZERO;
  Triangles mesh = {0};
  add_torus(&mesh);
  Region *region = load(&mesh, scale, shift, "mesh of 256 triangles, closed");
  for (int i = 0; i < 1500; i++) {
    Vec point = draw_by_surface(&mesh, 1), placed = vec_add_scaled(shift, point, scale);
    double truth = scale * brute_distance(&mesh, point);
    for (double limit = 0.002; limit < 100; limit *= 10)
      expect_distance(region, placed, limit * scale, truth, tolerance);
    if (_i < 2) expect_outward(region, placed);
  }
  region_free(region);
  free(mesh.items);
}
END_TEST

// Cutting a region with a box that holds it changes nothing but the method, to the general one.
START_TEST(a_patch_of_a_mesh_is_as_far_as_the_general_search_finds) {
  Triangles mesh = {0};
  add_torus(&mesh);
  Region *torus = load(&mesh, 1, ZERO, "mesh of 256 triangles, closed"),
         *all = region_box(3, vec(-99, -99, -99), vec(99, 99, 99));
  for (int i = 0; i < 30; i++) {
    double radius = 0.3 + draw();
    Vec centre = draw_near(region_nearest_surface_point(torus, draw_near(ZERO, 3)), radius / 2);
    Region *ball = region_sphere(3, centre, radius),
           *patch = i % 3 == 0   ? region_combine(REGION_DIFFERENCE, ball, torus)
                    : i % 3 == 1 ? region_combine(REGION_INTERSECTION, ball, torus)
                                 : region_combine(REGION_INTERSECTION, torus, ball),
           *general = region_combine(REGION_INTERSECTION, patch, all);
    for (int k = 0; k < 100; k++) {
      Vec point = draw_near(centre, 0.8 * radius), outward = {0};
      double limit = k % 2 ? INFINITY : 0.3, distance = region_distance(patch, point, limit, &outward);
      ck_assert_double_eq_tol(fmin(distance, limit),
                              fmin(region_distance(general, point, limit, NULL), limit), 1e-3);
      if (fabs(distance) < limit)
        ck_assert_double_le(
            fabs(region_underestimate(patch, vec_add_scaled(point, outward, -distance), 1, NULL)), 1e-3);
    }
    region_free(general);
    region_free(patch);
    region_free(ball);
  }
  region_free(all);
  region_free(torus);
  free(mesh.items);
}
END_TEST

// Points on a lattice lie in the planes of faces and send rays through edges and corners.
START_TEST(a_messy_cube_is_a_box) {
  Triangles mesh = {0};
  add_cube(&mesh, 1);
  add_cube(&mesh, 1);
  add_triangle(&mesh, vec(1, 1, 1), vec(1, 1, 1), ZERO);
  add_triangle(&mesh, vec(-1, 1, 1), vec(0.5, 1, 1), vec(1, 1, 1));
  Region *region = load(&mesh, 1, ZERO, "mesh of 26 triangles, closed"),
         *box = region_box(3, vec(-1, -1, -1), vec(1, 1, 1));
  ck_assert_double_eq_tol(region_volume(region), 8, 1e-12);
  for (int i = 0; i < 13 * 13 * 13; i++) {
    Vec node = vec_scale(vec(i % 13 - 6, i / 13 % 13 - 6, i / 169 - 6), 0.25);
    Vec points[] = {node, vec_scale(node, 1 - 1e-14), vec_scale(node, 1 + 1e-14), draw_near(node, 0.2)};
    for (size_t k = 0; k < LENGTH(points); k++)
      expect_distance(region, points[k], 2, region_distance(box, points[k], 2, NULL), 2e-15);
  }
  ck_assert_double_eq_tol(region_estimate(region, vec(0.1, 0.2, 0.97)), -0.03, 1e-3);
  Vec outward;
  region_distance(region, vec(0.2, -1, 0.3), 1, &outward);
  ck_assert_double_eq_tol(outward.y, -1, 1e-12);
  ck_assert(!region_contains(region, vec(NAN, 0, 0)));
  region_free(region);
  region_free(box);
  free(mesh.items);
}
END_TEST

START_TEST(a_shell_within_another_is_a_cavity) {
  Triangles mesh = {0};
  add_cube(&mesh, 2);
  add_cube(&mesh, 1);
  Region *region = load(&mesh, 1, ZERO, "mesh of 24 triangles, closed");
  ck_assert_double_eq_tol(region_volume(region), 56, 1e-12);
  expect_distance(region, ZERO, 5, 1, 1e-14);
  region_free(region);
  free(mesh.items);
}
END_TEST

// The upper half of the tube has twice as many corners, so the halves meet along a seam of slits.
START_TEST(openings_are_capped_but_seams_are_not) {
  Vec ring[] = {vec(0, 0, 0), vec(3, 0, 0), vec(3, 1, 0), vec(1, 1, 0),
                vec(1, 2, 0), vec(3, 2, 0), vec(3, 3, 0), vec(0, 3, 0)};
  Triangles mesh = {0};
  for (size_t i = 0; i < LENGTH(ring); i++) {
    Vec a = ring[i], b = ring[(i + 1) % LENGTH(ring)], middle = vec_scale(vec_add(a, b), 0.5);
    add_wall(&mesh, a, b, 0, 2);
    add_wall(&mesh, a, middle, 2, 4);
    add_wall(&mesh, middle, b, 2, 4);
  }
  Region *region = load(&mesh, 1, ZERO, "mesh of 48 triangles, 2 openings capped");
  ck_assert_double_eq_tol(region_volume(region), 28, 1e-12);
  expect_distance(region, vec(0.5, 1.5, 2), 1, -0.5, 1e-14);
  expect_distance(region, vec(0.5, 1.5, 3.9), 1, -0.1, 1e-14);
  for (double z = -0.01; z < 5; z += 4) expect_distance(region, vec(1.5, 1.5, z), 0.4, 0.5, 1e-14);
  region_free(region);
  free(mesh.items);
}
END_TEST

// A speck of many triangles in a large, coarse solid overflows the lists of the voxels around it.
START_TEST(fine_detail_matches_brute_force) {
  Triangles mesh = {0};
  for (int i = 0; i < 3; i++) add_torus(&mesh);
  for (size_t i = 0; i < 3 * mesh.count; i++) mesh.items[i / 3].corners[i % 3].z += (double)(2 * (i / 768));
  add_cube(&mesh, 200);
  Region *region = load(&mesh, 1, ZERO, "mesh of 780 triangles, closed");
  for (int i = 0; i < 500; i++) {
    Vec point = draw_by_surface(&mesh, 10);
    expect_distance(region, point, 20, brute_distance(&mesh, point), 1e-12);
  }
  region_free(region);
  free(mesh.items);
}
END_TEST

static void expect_estimate(double estimate, double distance, Vec point) {
  if (!(estimate >= fmin(distance, 0) && estimate <= fmax(distance, 0)))
    ck_abort_msg("estimate %.17g of %.17g at %g %g %g", estimate, distance, point.x, point.y, point.z);
}

enum { BATCHED = 3 * POINTS_BATCH };

// Takes more points than a batch and fewer than there is room for, some of them not finite, to every kernel.
static void expect_batches_agree(const Region *region, const Vec points[BATCHED], double size) {
  double at[3][BATCHED], limits[BATCHED], truths[BATCHED], distances[BATCHED], estimates[POINTS_BATCH];
  for (size_t i = 0; i < BATCHED; i++) {
    for (int axis = 0; axis < 3; axis++) at[axis][i] = points[i].at[axis];
    limits[i] = size * (draw() - 0.3) * draw();
  }
  at[0][POINTS_BATCH + 1] = NAN;
  at[2][POINTS_BATCH + 2] = INFINITY;
  Points all = {{at[0], at[1], at[2]}, BATCHED - (size_t)(draw() * POINTS_BATCH)},
         batch = points_batch(&all, 0);
  KernelSet widest = kernel_set;
  for (unsigned set = 0; set <= widest; set++) {
    kernel_set = (KernelSet)set;
    batch_contains(region, &all, truths);
    batch_distances(region, &all, limits, distances);
    region_estimate_batch(region, &batch, limits, estimates);
    for (size_t i = 0; i < all.count; i++) {
      Vec point = points_get(&all, i);
      double truth = vec_is_finite(point) ? region_distance(region, point, INFINITY, NULL) : NAN,
             limit = fabs(limits[i]);
      bool agrees = fabs(truth) < limit ? fabs(distances[i] - truth) <= 1e-9 * size
                                        : copysign(1, truth) * distances[i] >= limit;
      if (isnan(truth)) agrees = isnan(distances[i]);
      if (!agrees || truths[i] != (truth < 0))
        ck_abort_msg("%.17g, not %.17g, in set %u", distances[i], truth, set);
      if (i >= batch.count) continue;
      expect_estimate(estimates[i], truth, point);
      expect_estimate(region_estimate(region, point), truth, point);
    }
  }
}

START_TEST(batches_of_primitives_agree) {
  Region *regions[6] = {region_sphere(_i, vec(1, 1, 1), 2), region_box(_i, vec(0, 0, 0), vec(2, 4, 6)),
                        region_cylinder(_i, vec(0, 0, 1), vec(3, 4, 1), 1)};
  regions[3] = region_combine(REGION_UNION, regions[0], regions[2]);
  regions[4] = region_combine(REGION_INTERSECTION, regions[3], regions[1]);
  regions[5] = region_combine(REGION_DIFFERENCE, regions[1], regions[4]);
  Vec points[BATCHED];
  for (size_t round = 0; round < 20 * LENGTH(regions); round++) {
    Vec centre = draw_near(vec(1, 2, 2), 3);
    double spread = 3 * draw() * draw();
    for (size_t i = 0; i < BATCHED; i++) points[i] = draw_near(centre, spread);
    expect_batches_agree(regions[round % LENGTH(regions)], points, 1);
  }
  for (size_t i = 0; i < LENGTH(regions); i++) region_free(regions[i]);
}
END_TEST

// The cube cuts through the torus, so that a facet's normal says nothing of the side.
START_TEST(batches_of_meshes_agree) {
  Triangles mesh = {0};
  add_torus(&mesh);
  add_cube(&mesh, 1.7);
  Region *region = load(&mesh, 1, ZERO, "mesh of 268 triangles, closed");
  Region *ball = region_sphere(3, vec(2, 0, 0), 2), *rest = region_combine(REGION_DIFFERENCE, ball, region);
  Vec points[BATCHED];
  for (int round = 0; round < 20; round++) {
    for (size_t i = 0; i < BATCHED; i++) points[i] = draw_by_surface(&mesh, 1);
    expect_batches_agree(round % 4 ? region : rest, points, 0.2);
    for (size_t i = 0; i < BATCHED; i += 4)
      expect_distance(region, points[i], 0.01, brute_distance(&mesh, points[i]), 1e-13);
  }
  region_free(rest);
  region_free(ball);
  region_free(region);
  free(mesh.items);
}
END_TEST

static void expect_rejection(const Triangles *mesh, double scale, const char *message) {
  Error error = {0};
  ck_assert_ptr_null(try_load(mesh, scale, ZERO, &error));
  ck_assert_msg(error.status == STATUS_BAD_INPUT && strstr(error.message, message), "%s", error.message);
}

START_TEST(meshes_without_volume_are_rejected) {
  Triangles mesh = {0};
  add_triangle(&mesh, ZERO, ZERO, vec(1, 0, 0));
  expect_rejection(&mesh, 1, "encloses no volume");
  add_quad(&mesh, ZERO, vec(1, 0, 0.3), vec(1, 1, 1), vec(0, 1, 0.7));
  expect_rejection(&mesh, 1, "encloses no volume");
  expect_rejection(&mesh, 0, "encloses no volume");
  expect_rejection(&mesh, 1e300, "from the origin");
  free(mesh.items);
}
END_TEST

Suite *region_suite(void);
Suite *region_suite(void) {
  Suite *suite = suite_create("region");
  TCase *cases = tcase_create("region");
  tcase_add_loop_test(cases, primitives_match_closed_forms, 2, 4);
  tcase_add_loop_test(cases, combinations_follow_their_parts, REGION_UNION, REGION_DIFFERENCE + 1);
  tcase_add_loop_test(cases, meshes_match_brute_force, 0, 3);
  tcase_add_loop_test(cases, batches_of_primitives_agree, 2, 4);
  tcase_add_test(cases, batches_of_meshes_agree);
  tcase_add_test(cases, fine_detail_matches_brute_force);
  tcase_add_test(cases, a_patch_of_a_mesh_is_as_far_as_the_general_search_finds);
  tcase_add_test(cases, a_messy_cube_is_a_box);
  tcase_add_test(cases, a_shell_within_another_is_a_cavity);
  tcase_add_test(cases, openings_are_capped_but_seams_are_not);
  tcase_add_test(cases, meshes_without_volume_are_rejected);
  suite_add_tcase(suite, cases);
  return suite;
}

// Random combinations of shapes, in plain and periodic spaces, against brute force. Their corners lie on a
// coarse grid, so that faces often coincide.
#include "base/random.h"
#include "geometry/batch.h"
#include "geometry/cover.h"
#include "geometry/solid_index.h"

#include <check.h>

enum { SIDE = 8, REGIONS = 60, POINTS = 60, PROBES = 300, SAMPLES = 20000, SPECKS = 200 };
enum { PADDED_PROBES = PROBES + MAX_LANES };

static LIST(Region *) regions;
static uint64_t draws;
static int dimensions;
static Period period;

static void free_regions(void) {
  while (regions.count > 0) region_free(regions.items[--regions.count]);
  free((void *)regions.items);
  regions.items = NULL;
}

static double draw(void) {
  return random_fraction(random_bits(random_key(7, 0, 0), draws++, 0).v[0]);
}

static Vec draw_point(double low, double high, bool is_whole) {
  Vec point = {0};
  for (int axis = 0; axis < dimensions; axis++) {
    point.at[axis] = low + (high - low) * draw();
    if (is_whole) point.at[axis] = round(point.at[axis]);
  }
  return point;
}

static Region *draw_shape(void) {
  double kind = draw();
  Vec from = draw_point(-1, SIDE - 2, true), size = draw_point(2, SIDE - 2, true), to = vec_add(from, size);
  if (kind < 0.2) return region_sphere(dimensions, vec_add(from, vec(1, 1, 1)), 0.5 + size.x / 2);
  if (kind < 0.3) return region_cylinder(dimensions, from, to, 0.5 + draw());
  if (kind < 0.45)
    return region_cylinder(dimensions, vec(0, from.y, from.z), vec(2 * size.x, from.y, from.z), 1.25);
  if (kind > 0.65 || dimensions == 3) return region_box(dimensions, from, to);
  const Vec2 corners[] = {
      {from.x, from.y}, {to.x, from.y}, {to.x, to.y}, {from.x + size.x / 2, from.y + 0.75}, {from.x, to.y}};
  return region_polygons(2, polygons_from_corners(corners, LENGTH(corners), (Origin){"", 0}, &(Error){0}), 0,
                         0);
}

static Region *draw_region(int shapes) {
  Region *region;
  if (shapes == 1) {
    region = draw_shape();
  } else {
    double kind = draw();
    Region *first = draw_region((shapes + 1) / 2), *second = draw_region(shapes / 2);
    region = region_combine(kind < 0.6   ? REGION_UNION
                            : kind < 0.9 ? REGION_DIFFERENCE
                                         : REGION_INTERSECTION,
                            first, second);
  }
  region_repeat(region, period);
  LIST_PUSH(regions, region);
  return region;
}

static void choose_space(int number) {
  dimensions = 2 + number % 2;
  period = number < 2 ? (Period){0} : (Period){.size = vec(SIDE, SIDE, 0)};
  draws = 0;
}

START_TEST(a_distance_is_to_the_nearest_point_of_the_other_side) {
  choose_space(_i);
  for (int i = 0; i < REGIONS; i++) {
    const Region *region = draw_region(1 + i % 6);
    for (int k = 0; k < POINTS; k++) {
      Vec point = draw_point(0, SIDE, false), outward = {0};
      if (k % 4 == 0) point.x = round(point.x);
      double distance = region_distance(region, point, 3, &outward), reach = fmin(fabs(distance), 3);
      bool is_inside = region_contains(region, point), meets_other_side = reach == 3;
      ck_assert(is_inside == (distance < 0));
      ck_assert(region_estimate(region, point) * (is_inside ? -1 : 1) <= reach + 1e-9 || reach == 3);
      Vec nearest = vec_add_scaled(point, outward, -distance);
      for (int probe = 0; probe < 100 * PROBES && !meets_other_side; probe++)
        meets_other_side =
            region_contains(region, vec_add(nearest, draw_point(-0.02, 0.02, false))) != is_inside;
      ck_assert_msg(meets_other_side, "region %d has no surface %g from (%g, %g, %g)", i, distance, point.x,
                    point.y, point.z);
      for (int probe = 0; probe < PROBES && reach > 1e-6; probe++) {
        Vec near = vec_add_scaled(point, vec_unit(draw_point(-1, 1, false)),
                                  0.99 * reach * (probe % 2 ? 1 : draw()));
        if (region_contains(region, near) != is_inside)
          ck_abort_msg("region %d has a surface within %g of (%g, %g, %g)", i, distance, point.x, point.y,
                       point.z);
      }
    }
  }
}
END_TEST

START_TEST(a_segment_changes_sides_at_its_crossings_alone) {
  choose_space(_i);
  Cuts cuts = {0};
  for (int i = 0; i < REGIONS * POINTS; i++) {
    const Region *region = i % POINTS ? regions.items[regions.count - 1] : draw_region(1 + i / POINTS % 6);
    Vec from = draw_point(0, SIDE, false), way = draw_point(-SIDE, SIDE, false);
    if (_i >= 2) way = vec_sub(draw_point(0, SIDE, false), from);
    bool is_inside = region_crossings(region, from, way, &cuts);
    size_t passed = 0;
    for (int k = 0; k < 50; k++) {
      double share = (k + draw()) / 50;
      for (; passed < cuts.count && cuts.items[passed] < share; passed++) is_inside = !is_inside;
      if (region_contains(region, vec_add_scaled(from, way, share)) != is_inside)
        ck_abort_msg("segment %d is on the wrong side at %g", i, share);
    }
  }
  free(cuts.items);
}
END_TEST

START_TEST(volumes_and_covers_agree_with_counting) {
  choose_space(_i);
  for (int i = 0; i < REGIONS / 3; i++) {
    const Region *region = draw_region(1 + i % 6);
    Bounds bounds = region_bounds(region);
    for (int axis = 0; axis < 2 && _i >= 2; axis++) bounds.low.at[axis] = 0, bounds.high.at[axis] = SIDE;
    Cover cover = cover_create(region, 1000, 0.25);
    double hits = 0, drawn = 0, whole = bounds_volume(bounds, dimensions), volume = region_volume(region);
    for (int k = 0; k < SAMPLES; k++) {
      Vec shares = draw_point(0, 1, false), size = bounds_size(bounds), point;
      hits += region_contains(
          region, vec_add(bounds.low, vec(shares.x * size.x, shares.y * size.y, shares.z * size.z)));
      drawn += cover_draw(&cover, draw(), shares, &point);
    }
    ck_assert_double_le(fabs(hits / SAMPLES * whole - volume), 5 * sqrt(volume * whole / SAMPLES));
    ck_assert_double_le(fabs(drawn / SAMPLES * cover.volume - volume),
                        5 * sqrt(volume * cover.volume / SAMPLES));
    cover_free(&cover);
  }
}
END_TEST

// Of many sizes, and half of them in one small heap, so that cells are divided below the table.
static Region *draw_speck(int number) {
  double size = number % 2 ? 0.01 : number % 20 ? 0.3 * draw() + 0.01 : 2;
  Vec at = number % 2 ? draw_point(3, 3.2, false) : draw_point(-0.2, SIDE, false),
      to = vec_add(at, draw_point(size / 4, size, false));
  Region *region = number % 3 == 0   ? region_sphere(dimensions, at, size / 2)
                   : number % 3 == 1 ? region_box(dimensions, at, to)
                                     : region_cylinder(dimensions, at, to, size / 8);
  region_repeat(region, period);
  LIST_PUSH(regions, region);
  return region;
}

static Vec draw_among_specks(int number) {
  return number % 2 ? draw_point(2.9, 3.3, false) : draw_point(-2, SIDE + 2, false);
}

START_TEST(an_index_lists_every_solid_within_reach) {
  choose_space(_i);
  IndexedSolid solids[SPECKS];
  for (int i = 0; i < SPECKS; i++) solids[i] = (IndexedSolid){draw_speck(i), i % 100 == 0};
  SolidIndex *index =
      solid_index_create(solids, SPECKS, (Bounds){.high = vec(SIDE, SIDE, dimensions == 3 ? SIDE : 0)});
  int spared = 0;
  for (int i = 0; i < PROBES; i++) {
    Vec point = draw_among_specks(i);
    double reach = i % 3 ? draw() * draw() * draw() : 0;
    bool is_listed[SPECKS] = {0};
    SolidCursor cursor = solid_index_within(index, point, reach);
    for (int solid; (solid = solid_cursor_next(&cursor)) != NO_SOLID;) is_listed[solid] = true;
    for (int k = 0; k < SPECKS; k++) {
      double distance = region_distance(solids[k].region, point, INFINITY, NULL);
      if (!is_listed[k] && (solids[k].is_complement ? -distance : distance) <= reach)
        ck_abort_msg("solid %d is missed from point %d", k, i);
      spared += !is_listed[k];
    }
  }
  ck_assert_int_gt(spared, PROBES * SPECKS / 3);
  solid_index_free(index);
}
END_TEST

static Region *unite_specks(int first, int count) {
  if (count == 1) return draw_speck(first);
  Region *one = unite_specks(first, count / 2), *other = unite_specks(first + count / 2, count - count / 2);
  LIST_PUSH(regions, region_combine(REGION_UNION, one, other));
  return regions.items[regions.count - 1];
}

START_TEST(an_indexed_union_is_as_near_as_its_nearest_part) {
  choose_space(_i);
  Region *whole = unite_specks(0, SPECKS);
  region_index_parts(whole);
  double at[3][PADDED_PROBES] = {0}, limits[PADDED_PROBES] = {0}, distances[PADDED_PROBES],
         truths[PADDED_PROBES];
  for (int i = 0; i < PROBES; i++) {
    Vec point = draw_among_specks(i);
    for (int axis = 0; axis < 3; axis++) at[axis][i] = point.at[axis];
    limits[i] = draw() * draw();
  }
  Points points = {{at[0], at[1], at[2]}, PROBES};
  batch_distances(whole, &points, limits, distances);
  batch_contains(whole, &points, truths);
  for (size_t i = 0; i < PROBES; i++) {
    Vec point = points_get(&points, i);
    double least = INFINITY, estimate = region_estimate(whole, point);
    for (size_t k = 0; k < regions.count; k++)
      if (region_parts(regions.items[k]) == 1)
        least = fmin(least, region_distance(regions.items[k], point, INFINITY, NULL));
    ck_assert(truths[i] == (least < 0) && estimate * least >= 0);
    if (least < 0) continue;
    ck_assert_double_eq_tol(region_distance(whole, point, INFINITY, NULL), least, 1e-9);
    ck_assert_double_eq_tol(fmin(distances[i], limits[i]), fmin(least, limits[i]), 1e-9);
    ck_assert_double_le(estimate, least + 1e-9);
  }
}
END_TEST

Suite *combinations_suite(void);
Suite *combinations_suite(void) {
  Suite *suite = suite_create("combinations");
  TCase *cases = tcase_create("combinations");
  tcase_add_checked_fixture(cases, NULL, free_regions);
  tcase_add_loop_test(cases, a_distance_is_to_the_nearest_point_of_the_other_side, 0, 4);
  tcase_add_loop_test(cases, a_segment_changes_sides_at_its_crossings_alone, 0, 4);
  tcase_add_loop_test(cases, volumes_and_covers_agree_with_counting, 0, 4);
  tcase_add_loop_test(cases, an_index_lists_every_solid_within_reach, 0, 4);
  tcase_add_loop_test(cases, an_indexed_union_is_as_near_as_its_nearest_part, 0, 4);
  suite_add_tcase(suite, cases);
  return suite;
}

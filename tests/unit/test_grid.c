// The grid's searches against brute force, on seeded random boxes and crowds.
#include "base/random.h"
#include "neighbours/broad_phase.h"
#include "neighbours/near.h"
#include "neighbours/stationary.h"
#include "suites.h"

enum { MAX_AGENTS = 600, CASES = 160 };

typedef struct {
  Box box;
  Row count;
  Position positions[MAX_AGENTS + MAX_LANES];
  uint32_t groups[MAX_AGENTS];
  float largest_radius;
} Crowd;

static double draw(uint64_t seed, uint64_t *counter) {
  return random_fraction(random_bits(random_key(seed, 0, 0), ++*counter, 0).v[0]);
}

// Boxes range from smaller than an agent to nearly empty, and half the crowds huddle around the seam. Half
// have a few agents that are far larger than the rest.
static Crowd *crowd_create(uint64_t seed) {
  uint64_t counter = 0;
  Crowd *crowd = NEW(Crowd, 1);
  Vec size;
  bool periodic[3];
  for (int axis = 0; axis < 3; axis++) {
    size.at[axis] = 0.5 * pow(400, draw(seed, &counter));
    periodic[axis] = draw(seed, &counter) < 0.6;
  }
  crowd->box = box_create(seed % 3 ? 3 : 2, vec(0, 0, 0), size, periodic);
  crowd->count = (Row)(MAX_AGENTS * draw(seed, &counter)) * (seed % 20 != 0);
  for (Row row = 0; row < crowd->count; row++) {
    Vec point;
    for (int axis = 0; axis < 3; axis++) point.at[axis] = draw(seed, &counter) * size.at[axis];
    for (int axis = 0; seed % 2 && row % 5 && axis < 3; axis++) point.at[axis] = 8 * draw(seed, &counter) - 4;
    double radius = draw(seed, &counter);
    if (seed % 4 < 2 && row % 50 == 7) radius = pow(200, radius);
    crowd->positions[row] = box_position(&crowd->box, point, (float)radius);
    crowd->largest_radius = fmaxf(crowd->largest_radius, crowd->positions[row].radius);
    crowd->groups[row] = row % 4;
  }
  return crowd;
}

static double distance(const Crowd *crowd, Row a, Row b) {
  return vec_length(box_offset(&crowd->box, crowd->positions[a], crowd->positions[b]));
}

// Within rounding of the limit, either answer is right.
static void check_found(int found, bool eligible, double length, double limit) {
  if (fabs(length - limit) > 1e-5 * limit || !eligible) ck_assert_int_eq(found, eligible && length < limit);
}

// Those within the skin are each listed once, and none is listed that is beyond the widest.
static void check_pairs(const Crowd *crowd, Spheres spheres, PairSearch search, float widest,
                        const Pairs *pairs) {
  Row count = spheres.count;
  uint8_t *found = NEW(uint8_t, (size_t)count * count);
  for (size_t i = 0; i < pairs->first.count; i++) {
    found[pairs->first.items[i] * count + pairs->second.items[i]]++;
    found[pairs->second.items[i] * count + pairs->first.items[i]]++;
  }
  for (Row a = 0; a < count; a++)
    for (Row b = a; b < count; b++) {
      bool eligible = a != b && a < search.owned &&
                      (!spheres.groups || crowd->groups[a] == 0 || crowd->groups[a] != crowd->groups[b]);
      double limit = crowd->positions[a].radius + crowd->positions[b].radius +
                     (found[a * count + b] ? widest : search.skin);
      if (found[a * count + b] || distance(crowd, a, b) < limit)
        check_found(found[a * count + b], eligible, distance(crowd, a, b), limit);
    }
  free(found);
}

START_TEST(pairs_match_brute_force) {
  Crowd *crowd = crowd_create((uint64_t)_i);
  PairSearch search = {0.3F, crowd->count - crowd->count / 3, SIZE_MAX, NULL};
  BroadPhase phase = {.crowding = pow(10, _i % 5 - 2)};
  Pairs pairs = {0};
  Spheres spheres = {crowd->positions, NULL, _i % 7 ? crowd->groups : NULL, crowd->count, 0};
  ck_assert(broad_phase_find(&phase, &crowd->box, spheres, search, &pairs));
  check_pairs(crowd, spheres, search, search.skin, &pairs);
  pairs_free(&pairs);
  broad_phase_free(&phase);
  free(crowd);
}
END_TEST

// Between searches, spheres trade rows, grow and join groups, and at last fewer are left than were
// stationary.
START_TEST(stationary_spheres_that_change_match_brute_force) {
  Crowd *crowd = crowd_create((uint64_t)_i);
  Row count = crowd->count;
  uint64_t counter = 1 << 20;
  PairSearch search = {0.3F, count - count / 4, SIZE_MAX, NULL};
  Spheres spheres = {crowd->positions, NULL, _i % 3 ? crowd->groups : NULL, count / 2, 0};
  Stationary stationary = {0};
  BroadPhase phase = {0};
  bool is_filled = stationary_fill(&stationary, &crowd->box, spheres, 0.9F, search);
  ck_assert(is_filled || count < 20);
  if (_i % 2) spheres.groups = crowd->groups;
  for (Row round = 0; is_filled && round < 3; round++) {
    spheres.count = round < 2 ? count : count / 3;
    search.owned = spheres.count - spheres.count / 4;
    Pairs pairs = {0};
    stationary_review(&stationary, spheres, 0, search.owned);
    if (round == 0 && count > 100) ck_assert_uint_gt(stationary_count(&stationary), 0);
    ck_assert(stationary_find_pairs(&stationary, &phase, spheres, search, &pairs));
    check_pairs(crowd, spheres, search, stationary.skin, &pairs);
    pairs_free(&pairs);
    for (Row change = 0; change < count / 20; change++) {
      Row a = (Row)(count * draw((uint64_t)_i, &counter)), b = (Row)(count * draw((uint64_t)_i, &counter));
      Position other = crowd->positions[a];
      if (change % 3 == 0) crowd->positions[a] = crowd->positions[b], crowd->positions[b] = other;
      if (change % 3 == 1) crowd->positions[a].radius *= 2;
      if (change % 3 == 2) crowd->groups[a] = b % 4;
    }
  }
  stationary_free(&stationary);
  broad_phase_free(&phase);
  free(crowd);
}
END_TEST

START_TEST(searches_among_some_match_brute_force) {
  Crowd *crowd = crowd_create((uint64_t)_i);
  float reach = 0.3F + (float)(_i % 7);
  RowList sought = {0}, near = {0};
  LIST_RESERVE(sought, crowd->count);
  for (Row row = 0; row < crowd->count; row += 3) LIST_PUSH(sought, row);
  Grid grid = {0};
  grid_build(&grid, &crowd->box, (Spheres){crowd->positions, sought.items, NULL, (Row)sought.count, 0},
             reach);
  Row seekers[MAX_AGENTS + MAX_LANES] = {0};
  size_t ends[1 + MAX_AGENTS] = {0};
  for (Row a = 0; a < crowd->count; a++) seekers[a] = a;
  KERNEL_CALL(grid_near_each, &grid, crowd->positions, seekers, crowd->count, reach, &near, ends + 1);
  for (Row a = 0; a < crowd->count; a++) {
    int found[MAX_AGENTS] = {0};
    for (size_t i = ends[a]; i < ends[a + 1]; i++) found[near.items[i]]++;
    for (Row b = 0; b < crowd->count; b++)
      if (found[b] || (b % 3 == 0 && distance(crowd, a, b) < reach))
        check_found(found[b], b != a && b % 3 == 0, distance(crowd, a, b), reach);
  }
  free(sought.items);
  free(near.items);
  grid_free(&grid);
  free(crowd);
}
END_TEST

START_TEST(large_spheres_find_what_brute_force_does) {
  Crowd *crowd = crowd_create((uint64_t)_i);
  const float gap = 0.1F;
  RowList small = {0}, near = {0};
  LIST_RESERVE(small, crowd->count);
  for (Row row = 0; row < crowd->count; row++)
    if (crowd->positions[row].radius <= 1) LIST_PUSH(small, row);
  Grid grid = {0};
  grid_build(&grid, &crowd->box, (Spheres){crowd->positions, small.items, NULL, (Row)small.count, 0}, 2);
  for (Row a = 7; a < crowd->count; a += 25) {
    int found[MAX_AGENTS] = {0};
    near.count = 0;
    grid_touching_large(&grid, crowd->positions[a], gap, 1, &near);
    for (size_t i = 0; i < near.count; i++) found[near.items[i]]++;
    for (Row b = 0; b < crowd->count; b++) {
      double limit = crowd->positions[a].radius + crowd->positions[b].radius + gap;
      if (found[b] || distance(crowd, a, b) < limit)
        check_found(found[b], crowd->positions[b].radius <= 1, distance(crowd, a, b), limit);
    }
  }
  free(small.items);
  free(near.items);
  grid_free(&grid);
  free(crowd);
}
END_TEST

// Clumps far apart in a vast box, so that the pencils are folded many times.
START_TEST(scattered_clumps_cost_what_one_does) {
  enum { COUNT = 8000, CLUMPS = 4 };
  uint64_t seed = (uint64_t)_i, counter = 0;
  Box box = box_create(_i % 2 ? 3 : 2, vec(0, 0, 0), vec(1e6, 1e6, 1e6), (bool[]){_i % 3 == 0, true, false});
  Position *positions = NEW(Position, COUNT + MAX_LANES);
  Vec corner = {0};
  for (Row row = 0; row < COUNT; row++) {
    Vec point;
    for (int axis = 0; axis < 3; axis++) {
      if (row % (COUNT / CLUMPS) == 0) corner.at[axis] = 9e5 * draw(seed, &counter);
      point.at[axis] = corner.at[axis] + (axis == _i / 2 % box.dimensions ? 300 : 7) * draw(seed, &counter);
    }
    positions[row] = box_position(&box, point, 0.5F);
  }
  BroadPhase phase = {0};
  Pairs pairs = {0};
  ck_assert(broad_phase_find(&phase, &box, (Spheres){.positions = positions, .count = COUNT},
                             (PairSearch){0.01F, COUNT, SIZE_MAX, NULL}, &pairs));
  size_t listed = 0, touching = 0;
  for (size_t i = 0; i < pairs.first.count; i++)
    listed += box_touching(&box, positions[pairs.first.items[i]], positions[pairs.second.items[i]]);
  for (Row a = 0; a < COUNT; a++)
    for (Row b = a + 1; b % (COUNT / CLUMPS) > 0; b++)
      touching += box_touching(&box, positions[a], positions[b]);
  ck_assert_uint_gt(touching, COUNT / 10);
  ck_assert_uint_eq(listed, touching);
  ck_assert_uint_lt(phase.compared, 150 * COUNT);
  pairs_free(&pairs);
  broad_phase_free(&phase);
  free(positions);
}
END_TEST

Suite *grid_suite(void) {
  Suite *suite = suite_create("grid");
  TCase *tests = tcase_create("grid");
  tcase_add_loop_test(tests, pairs_match_brute_force, 0, CASES);
  tcase_add_loop_test(tests, stationary_spheres_that_change_match_brute_force, 0, CASES / 4);
  tcase_add_loop_test(tests, searches_among_some_match_brute_force, 0, CASES);
  tcase_add_loop_test(tests, large_spheres_find_what_brute_force_does, 0, CASES);
  tcase_add_loop_test(tests, scattered_clumps_cost_what_one_does, 0, 6);
  suite_add_tcase(suite, tests);
  return suite;
}

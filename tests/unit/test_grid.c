// The grid's searches against brute force, on seeded random boxes and crowds.
#include "base/random.h"
#include "neighbours/near.h"
#include "suites.h"
#include "neighbours/broad_phase.h"

enum { MAX_AGENTS = 600, CASES = 120 };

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

// Boxes range from smaller than an agent to nearly empty, and half the crowds huddle around the seam.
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
    crowd->positions[row] = box_position(&crowd->box, point, (float)draw(seed, &counter));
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

START_TEST(pairs_match_brute_force) {
  Crowd *crowd = crowd_create((uint64_t)_i);
  Row count = crowd->count, owned = count - count / 3;
  const float skin = 0.3F;
  Grid grid = {0};
  Pairs pairs = {0};
  grid_build(&grid, &crowd->box, (GridInput){crowd->positions, NULL, crowd->groups, count, 0},
             2 * crowd->largest_radius + skin);
  ck_assert(KERNEL_CALL(grid_pairs, &grid, (PairSearch){skin, owned, true, SIZE_MAX}, &pairs));
  uint8_t *found = NEW(uint8_t, (size_t)count * count);
  for (size_t i = 0; i < pairs.first.count; i++) {
    found[pairs.first.items[i] * count + pairs.second.items[i]]++;
    found[pairs.second.items[i] * count + pairs.first.items[i]]++;
  }
  for (Row a = 0; a < count; a++)
    for (Row b = a; b < count; b++) {
      bool eligible = a != b && a < owned && (crowd->groups[a] == 0 || crowd->groups[a] != crowd->groups[b]);
      double limit = crowd->positions[a].radius + crowd->positions[b].radius + skin;
      if (found[a * count + b] || distance(crowd, a, b) < limit)
        check_found(found[a * count + b], eligible, distance(crowd, a, b), limit);
    }
  free(found);
  pairs_free(&pairs);
  grid_free(&grid);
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
  grid_build(&grid, &crowd->box, (GridInput){crowd->positions, sought.items, NULL, (Row)sought.count, 0},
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

Suite *grid_suite(void) {
  Suite *suite = suite_create("grid");
  TCase *tests = tcase_create("grid");
  tcase_add_loop_test(tests, pairs_match_brute_force, 0, CASES);
  tcase_add_loop_test(tests, searches_among_some_match_brute_force, 0, CASES);
  suite_add_tcase(suite, tests);
  return suite;
}

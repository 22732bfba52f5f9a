// Packets of seekers and kept lists of candidates against brute force, on seeded random crowds.
#include "base/random.h"
#include "neighbours/near_lists.h"
#include "suites.h"

#include <string.h>

enum { AGENTS = 400 };

// Agents of type 0 are sought.
typedef struct {
  Box box;
  Position positions[AGENTS + MAX_LANES];
  uint8_t types[AGENTS];
  Grid grid;
  uint64_t seed, draws;
} Crowd;

static double draw(Crowd *crowd) {
  return random_fraction(random_bits(random_key(crowd->seed, 0, 0), ++crowd->draws, 0).v[0]);
}

// Boxes range from narrower than a reach of 1 to wide. Half the crowds huddle around the seam.
static Crowd *crowd_create(uint64_t seed) {
  Crowd *crowd = NEW(Crowd, 1);
  crowd->seed = seed;
  Vec size;
  bool periodic[3];
  for (int axis = 0; axis < 3; axis++) {
    size.at[axis] = 0.8 * pow(seed % 2 ? 60 : 15, draw(crowd));
    periodic[axis] = draw(crowd) < 0.6;
  }
  crowd->box = box_create(seed % 3 ? 3 : 2, vec(0, 0, 0), size, periodic);
  for (Row row = 0; row < AGENTS; row++) {
    Vec point;
    for (int axis = 0; axis < 3; axis++)
      point.at[axis] = seed % 2 && row % 9 ? 5 * draw(crowd) - 2 : draw(crowd) * size.at[axis];
    crowd->positions[row] = box_position(&crowd->box, point, 0);
    crowd->types[row] = row % 5 == 0;
  }
  return crowd;
}

static void crowd_free(Crowd *crowd) {
  grid_free(&crowd->grid);
  free(crowd);
}

static void build_grid(Crowd *crowd, double reach) {
  Row sought[AGENTS + MAX_LANES] = {0}, count = 0;
  for (Row row = 0; row < AGENTS; row++)
    if (crowd->types[row] == 0) sought[count++] = row;
  grid_build(&crowd->grid, &crowd->box,
             (Spheres){.positions = crowd->positions, .rows = sought, .count = count}, reach);
}

// The reach is 1. Within rounding of it, either answer is right.
static void check_found(const Crowd *crowd, const Row *seekers, size_t count, const RowList *found,
                        const size_t *bounds) {
  size_t wrong = 0;
  for (size_t i = 0; i < count; i++) {
    int times[AGENTS] = {0};
    for (size_t k = bounds[i]; k < bounds[i + 1]; k++) times[found->items[k]]++;
    for (Row row = 0; row < AGENTS; row++) {
      double distance =
          vec_length(box_offset(&crowd->box, crowd->positions[seekers[i]], crowd->positions[row]));
      wrong += fabs(distance - 1) > 1e-6 &&
               times[row] != (distance < 1 && row != seekers[i] && crowd->types[row] == 0);
    }
  }
  ck_assert_uint_eq(wrong, 0);
}

START_TEST(seekers_that_lie_together_match_brute_force) {
  Crowd *crowd = crowd_create((uint64_t)_i);
  Row seekers[AGENTS + MAX_LANES] = {0};
  grid_build(&crowd->grid, &crowd->box, (Spheres){.positions = crowd->positions, .count = AGENTS}, 1);
  memcpy(seekers, crowd->grid.row.items, AGENTS * sizeof(Row));
  for (Row row = 0; _i % 4 == 3 && row < AGENTS; row++) // then most seekers lie outside the grid
    crowd->types[row] = crowd->positions[row].at[row % 2] > UINT32_MAX / 8;
  build_grid(crowd, 1);
  RowList found = {0};
  size_t bounds[1 + AGENTS] = {0};
  for (size_t first = 0; first < AGENTS; first += 20)
    KERNEL_CALL(grid_near_each, &crowd->grid, crowd->positions, seekers + first, 20, 1, &found,
                bounds + 1 + first);
  check_found(crowd, seekers, AGENTS, &found, bounds);
  free(found.items);
  crowd_free(crowd);
}
END_TEST

// The odd rows and the even go opposite ways, so that pairs close as fast as they can.
static void drift(Crowd *crowd, double speed) {
  for (Row row = 0; row < AGENTS; row++) {
    Vec point = box_point(&crowd->box, crowd->positions[row]);
    for (int axis = 0; axis < 3; axis++) point.at[axis] += row % 2 ? speed : -speed;
    crowd->positions[row] = box_position(&crowd->box, point, 0);
  }
}

START_TEST(kept_lists_match_brute_force_as_agents_rest_drift_and_jump) {
  enum { STEPS = 120, SEEKERS = 50 };
  Crowd *crowd = crowd_create((uint64_t)_i);
  NearRows rows = {&crowd->box, crowd->positions, crowd->types, AGENTS, 1};
  NearLists lists = {0};
  int served = 0;
  for (Row step = 0; step < STEPS; step++) {
    if (step >= 15) drift(crowd, step < 110 ? 1e-3 : 0.1);
    if (step == 50) crowd->types[5] = 0;
    if (step == 90) crowd->positions[1] = crowd->positions[2];
    if (near_lists_review(&lists, &rows, true))
      served++;
    else
      build_grid(crowd, near_lists_reach(&lists, &rows));
    if (!lists.are_kept) continue;
    // Some ask for the first time when the lists are old.
    Row seekers[SEEKERS];
    for (Row i = 0; i < SEEKERS; i++) seekers[i] = (i * 3 + step * 7) % AGENTS;
    RowList found = {0};
    size_t bounds[1 + SEEKERS] = {0};
    ck_assert(near_lists_find(&lists, &crowd->grid, &rows, seekers, SEEKERS, &found, bounds + 1));
    check_found(crowd, seekers, SEEKERS, &found, bounds);
    free(found.items);
  }
  ck_assert_int_gt(served, STEPS / 3);
  ck_assert(!lists.are_kept);
  near_lists_free(&lists);
  crowd_free(crowd);
}
END_TEST

Suite *near_suite(void) {
  Suite *suite = suite_create("near");
  TCase *tests = tcase_create("near");
  tcase_add_loop_test(tests, seekers_that_lie_together_match_brute_force, 0, 96);
  tcase_add_loop_test(tests, kept_lists_match_brute_force_as_agents_rest_drift_and_jump, 0, 12);
  suite_add_tcase(suite, tests);
  return suite;
}

#include "jobs/calibration.h"
#include "suites.h"

enum { LARGEST, DISTANCE, EVERY };
enum { VALIDATE_EVERY = 3 };

// Made-up runs of the sharing observer, in which only `largest` and `distance` cost accuracy.
typedef struct {
  Calibration calibration;
  double error_scale, best_every;
  size_t calls, failing_call;
} Landscape;

static bool score_on(void *context, size_t candidate, Score *score) {
  Landscape *landscape = context;
  const double *values = landscape->calibration.candidates[candidate].values;
  double every = fmin(values[EVERY] / landscape->best_every, landscape->best_every / values[EVERY]);
  *score = (Score){.error.share = landscape->error_scale * (values[LARGEST] + 8 * values[DISTANCE]),
                   .speed_up.ratio = values[LARGEST] * values[DISTANCE] * every};
  return ++landscape->calls != landscape->failing_call;
}

static Landscape landscape_for(double tolerance) {
  Model model = {.steps = 1000, .sharing = {.given = true, .largest = 8, .distance = 1, .every = 4}};
  return (Landscape){.calibration = {.knobs = knobs_of(&model), .tolerance = tolerance},
                     .error_scale = 0.001,
                     .best_every = 64};
}

static const double *calibrate(Landscape *landscape, double error_on_fresh_seeds) {
  Calibration *calibration = &landscape->calibration;
  ck_assert(calibration_search(calibration, score_on, landscape));
  landscape->error_scale *= error_on_fresh_seeds;
  ck_assert(calibration_confirm(calibration, score_on, landscape));
  return calibration->candidates[calibration_last_confirmation(calibration)->candidate].values;
}

static bool is_confirmed(const Calibration *calibration) {
  return calibration_allows(calibration, &calibration_last_confirmation(calibration)->score);
}

START_TEST(settings_grow_bolder_up_to_the_tolerance) {
  Landscape landscape = landscape_for(0.1);
  const double *found = calibrate(&landscape, 1);
  ck_assert(found[LARGEST] == 64 && found[DISTANCE] == 4 && found[EVERY] == 32);
  ck_assert(is_confirmed(&landscape.calibration) && landscape.calibration.confirmation_count == 1);
}

START_TEST(settings_that_are_too_bold_retreat) {
  Landscape landscape = landscape_for(0.005);
  const double *found = calibrate(&landscape, 1);
  ck_assert(found[LARGEST] == 2 && found[DISTANCE] == 0.25);
  ck_assert(is_confirmed(&landscape.calibration));
}

START_TEST(a_turn_that_costs_speed_ends_the_climb) {
  Landscape landscape = landscape_for(0.017);
  landscape.best_every = 4;
  ck_assert(calibrate(&landscape, 1)[EVERY] == 4);
}

START_TEST(a_failed_confirmation_falls_back_on_a_closer_candidate) {
  Landscape landscape = landscape_for(0.1);
  const double *found = calibrate(&landscape, 1.5);
  ck_assert(found[LARGEST] == 32 && found[DISTANCE] == 4);
  ck_assert(is_confirmed(&landscape.calibration) && landscape.calibration.confirmation_count == 2);
}

START_TEST(confirmations_are_bounded) {
  Landscape landscape = landscape_for(0.1);
  calibrate(&landscape, 100);
  ck_assert(!is_confirmed(&landscape.calibration));
  ck_assert_uint_eq(landscape.calibration.confirmation_count, MOST_CONFIRMATIONS);
}

START_TEST(with_none_within_only_the_closest_is_tried) {
  Landscape landscape = landscape_for(0.001);
  ck_assert(calibrate(&landscape, 1)[DISTANCE] == 1.0 / 64);
  ck_assert(!is_confirmed(&landscape.calibration) && landscape.calibration.confirmation_count == 1);
}

START_TEST(candidates_are_bounded) {
  Landscape landscape = landscape_for(INFINITY);
  landscape.best_every = 1e6;
  const double *found = calibrate(&landscape, 1);
  ck_assert_uint_eq(landscape.calibration.candidate_count, MOST_CANDIDATES);
  ck_assert(found[LARGEST] == LARGEST_GROUP && found[EVERY] == 500);
}

START_TEST(a_failed_run_ends_the_search) {
  Landscape landscape = landscape_for(0.1);
  landscape.failing_call = (size_t)_i;
  ck_assert(!calibration_search(&landscape.calibration, score_on, &landscape));
  ck_assert_uint_eq(landscape.calls, landscape.failing_call);
}

START_TEST(a_test_ends_before_the_next_however_short_the_run) {
  Model model = {.steps = (uint32_t)_i,
                 .adhesion = {.validates = true, .validate_every = 12, .validate_for = 10}};
  Knobs knobs = knobs_of(&model);
  ck_assert_str_eq(knobs.items[VALIDATE_EVERY].key, "validate_every");
  ck_assert(knob_turn(&knobs.items[VALIDATE_EVERY], 12, TURN_TIMID) == 11);
  ck_assert(knob_turn(&knobs.items[VALIDATE_EVERY], 12, TURN_BOLD) >= 12);
}

Suite *calibration_suite(void) {
  Suite *suite = suite_create("calibration");
  TCase *cases = tcase_create("calibration");
  tcase_add_test(cases, settings_grow_bolder_up_to_the_tolerance);
  tcase_add_test(cases, settings_that_are_too_bold_retreat);
  tcase_add_test(cases, a_turn_that_costs_speed_ends_the_climb);
  tcase_add_test(cases, a_failed_confirmation_falls_back_on_a_closer_candidate);
  tcase_add_test(cases, confirmations_are_bounded);
  tcase_add_test(cases, with_none_within_only_the_closest_is_tried);
  tcase_add_test(cases, candidates_are_bounded);
  tcase_add_loop_test(cases, a_failed_run_ends_the_search, 1, 7);
  tcase_add_loop_test(cases, a_test_ends_before_the_next_however_short_the_run, 1, 30);
  suite_add_tcase(suite, cases);
  return suite;
}

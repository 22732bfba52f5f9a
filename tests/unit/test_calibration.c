// The search for a tolerance, on made-up scores.
#include "jobs/compare/calibration.h"
#include "suites.h"
#include <string.h>

// Made-up runs, whose error is in proportion to the tolerance, and whose speed rises up to a peak.
typedef struct {
  Calibration calibration;
  double error_on_fresh_seeds; // over that in the search
  double peak, steepness;
  size_t calls, failing_call;
} Landscape;

static bool score_in_search(void *context, size_t candidate, Score *score) {
  Landscape *landscape = context;
  double tolerance = landscape->calibration.candidates[candidate].tolerance;
  double speed = pow(fmin(tolerance / landscape->peak, landscape->peak / tolerance), landscape->steepness);
  *score = (Score){.error.share = tolerance / 10, .speed_up.ratio = speed};
  return ++landscape->calls != landscape->failing_call;
}

static bool score_afresh(void *context, size_t candidate, Score *score) {
  bool scored = score_in_search(context, candidate, score);
  score->error.share *= ((Landscape *)context)->error_on_fresh_seeds;
  return scored;
}

static Landscape landscape_for(double allowed_error) {
  ObserverSummary sharing = {&(ObserverOps){.key = "sharing"}, .adaptive = true, .tolerance = 0.05};
  Model model = {.observers = {&sharing, 1, 1}};
  return (Landscape){.calibration = calibration_of(&model, allowed_error),
                     .error_on_fresh_seeds = 1,
                     .peak = 1,
                     .steepness = 1};
}

static bool search(Landscape *landscape) {
  return calibration_search(&landscape->calibration, (Scorers){score_in_search, score_afresh, landscape});
}

// The tolerance that is confirmed, or 0.
static double calibrate(Landscape *landscape) {
  const Calibration *calibration = &landscape->calibration;
  ck_assert(search(landscape));
  const Confirmation *last = calibration_last_confirmation(calibration);
  return calibration_allows(calibration, &last->score) ? calibration->candidates[last->candidate].tolerance
                                                       : 0;
}

START_TEST(the_tolerance_doubles_up_to_the_allowed_error) {
  Landscape landscape = landscape_for(0.03);
  ck_assert(calibrate(&landscape) == 0.2);
  ck_assert(landscape.calibration.candidate_count == 4 && landscape.calibration.confirmation_count == 1);
}

START_TEST(a_tolerance_that_is_too_bold_is_halved) {
  Landscape landscape = landscape_for(0.002);
  ck_assert(calibrate(&landscape) == 0.0125);
  ck_assert_uint_eq(landscape.calibration.candidate_count, 3);
}

START_TEST(a_doubling_that_costs_speed_ends_the_climb) {
  Landscape landscape = landscape_for(0.5);
  landscape.peak = 0.1;
  ck_assert(calibrate(&landscape) == 0.1);
  ck_assert_uint_eq(landscape.calibration.candidate_count, 3);
}

START_TEST(a_gain_within_the_noise_of_timing_earns_no_boldness) {
  Landscape landscape = landscape_for(0.5);
  landscape.steepness = 0.01;
  ck_assert(calibrate(&landscape) == 0.05);
}

START_TEST(the_tolerance_stays_a_fraction) {
  Landscape landscape = landscape_for(INFINITY);
  landscape.peak = 100;
  ck_assert(calibrate(&landscape) == 1);
}

START_TEST(a_failed_confirmation_falls_back_on_a_smaller_tolerance) {
  Landscape landscape = landscape_for(0.03);
  landscape.error_on_fresh_seeds = 2;
  ck_assert(calibrate(&landscape) == 0.1);
  ck_assert_uint_eq(landscape.calibration.confirmation_count, 2);
}

START_TEST(if_the_smallest_fails_its_confirmation_the_search_goes_on) {
  Landscape landscape = landscape_for(0.006);
  landscape.error_on_fresh_seeds = 2;
  ck_assert(calibrate(&landscape) == 0.025);
}

START_TEST(confirmations_are_bounded) {
  Landscape landscape = landscape_for(0.03);
  landscape.error_on_fresh_seeds = 100;
  ck_assert(calibrate(&landscape) == 0);
  ck_assert_uint_eq(landscape.calibration.confirmation_count, MAX_CONFIRMATIONS);
}

START_TEST(with_none_within_only_the_closest_is_tried) {
  Landscape landscape = landscape_for(1e-9);
  ck_assert(calibrate(&landscape) == 0);
  ck_assert_uint_eq(landscape.calibration.confirmation_count, 1);
  ck_assert_uint_eq(landscape.calibration.confirmations[0].candidate, MAX_CANDIDATES - 1);
}

START_TEST(a_failed_run_ends_the_search) {
  Landscape landscape = landscape_for(0.006);
  landscape.error_on_fresh_seeds = 2;
  landscape.failing_call = (size_t)_i;
  ck_assert(!search(&landscape));
  ck_assert_uint_eq(landscape.calls, landscape.failing_call);
}

START_TEST(the_search_starts_from_the_least_tolerance_that_has_an_effect) {
  ObserverSummary observers[] = {{&(ObserverOps){.key = "adhesion"}, .adaptive = true, .tolerance = 0.1},
                                 {&(ObserverOps){.key = "sharing"}, .adaptive = true, .tolerance = 0.2}};
  Model model = {.observers = {observers, 2, 2}};
  Calibration both = calibration_of(&model, 0.5);
  ck_assert(strcmp(both.names, "adhesion and sharing") == 0 && both.first_tolerance == 0.1);
  observers[0].adaptive = false;
  Calibration one = calibration_of(&model, 0.5);
  ck_assert(strcmp(one.names, "sharing") == 0 && one.first_tolerance == 0.2);
  observers[1].tolerance = 0;
  ck_assert(calibration_of(&model, 0.5).first_tolerance == DEFAULT_TOLERANCE);
}

START_TEST(only_a_clear_difference_in_speed_matters) {
  ck_assert(speed_up_verdict((SpeedUp){.low = 0.97, .high = 0.99}) == VERDICT_WITHIN);
  ck_assert(speed_up_verdict((SpeedUp){.low = 0.8, .high = 0.99}) == VERDICT_UNDECIDED);
  ck_assert(speed_up_verdict((SpeedUp){.low = NAN, .high = NAN}) == VERDICT_UNDECIDED);
  ck_assert(speed_up_verdict((SpeedUp){.low = 0.8, .high = 0.9}) == VERDICT_BEYOND);
  ck_assert(speed_up_verdict((SpeedUp){.low = 1.1, .high = 3}) == VERDICT_BEYOND);
}

Suite *calibration_suite(void) {
  Suite *suite = suite_create("calibration");
  TCase *cases = tcase_create("calibration");
  tcase_add_test(cases, the_tolerance_doubles_up_to_the_allowed_error);
  tcase_add_test(cases, a_tolerance_that_is_too_bold_is_halved);
  tcase_add_test(cases, a_doubling_that_costs_speed_ends_the_climb);
  tcase_add_test(cases, a_gain_within_the_noise_of_timing_earns_no_boldness);
  tcase_add_test(cases, the_tolerance_stays_a_fraction);
  tcase_add_test(cases, a_failed_confirmation_falls_back_on_a_smaller_tolerance);
  tcase_add_test(cases, if_the_smallest_fails_its_confirmation_the_search_goes_on);
  tcase_add_test(cases, confirmations_are_bounded);
  tcase_add_test(cases, with_none_within_only_the_closest_is_tried);
  tcase_add_loop_test(cases, a_failed_run_ends_the_search, 1, 6);
  tcase_add_test(cases, the_search_starts_from_the_least_tolerance_that_has_an_effect);
  tcase_add_test(cases, only_a_clear_difference_in_speed_matters);
  suite_add_tcase(suite, cases);
  return suite;
}

// The elementary functions, against the C library's.
#include "base/maths.h"
#include "base/memory.h"

#include <check.h>

enum { SAMPLES = 20000 };

static const double SPECIAL[] = {
    0,     -0.0,   1,       -1,       0.5,      -0.5,      2,       -2,           3,
    -3,    709.7,  710,     -745,     -746,     1e-310,    -1e-310, DBL_TRUE_MIN, DBL_MIN,
    1e300, -1e300, DBL_MAX, -DBL_MAX, INFINITY, -INFINITY, NAN};

static const struct {
  const char *name;
  double (*ours)(double), (*libm)(double);
  double largest; // finite argument for which the contract holds
} FUNCTIONS[] = {
    {"sin", maths_sin, sin, 1e15},       {"cos", maths_cos, cos, 1e15},
    {"tan", maths_tan, tan, 1e15},       {"exp", maths_exp, exp, DBL_MAX},
    {"log", maths_log, log, DBL_MAX},    {"cbrt", maths_cbrt, cbrt, DBL_MAX},
    {"asin", maths_asin, asin, DBL_MAX}, {"acos", maths_acos, acos, DBL_MAX},
    {"tanh", maths_tanh, tanh, DBL_MAX},
};

// From -1 to 1.
static double draw(uint64_t *state) {
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return (double)(*state >> 11) * 0x1p-52 - 1;
}

static bool agree(double ours, double libm) {
  if (isnan(libm)) return isnan(ours);
  if (!signbit(ours) != !signbit(libm)) return false;
  return ours == libm || (isfinite(libm) && fabs(ours - libm) <= 1.5e-15 * fabs(libm) + DBL_TRUE_MIN);
}

static void expect_agreement(const char *name, double x, double y, double ours, double libm) {
  if (!agree(ours, libm)) ck_abort_msg("%s of %.17g (and %.17g) is %.17g, not %.17g", name, x, y, ours, libm);
}

static void compare_function(int which, double x) {
  if (isfinite(x) && fabs(x) > FUNCTIONS[which].largest) return;
  expect_agreement(FUNCTIONS[which].name, x, 0, FUNCTIONS[which].ours(x), FUNCTIONS[which].libm(x));
}

static void compare_pair(double x, double y) {
  expect_agreement("pow", x, y, maths_pow(x, y), pow(x, y));
  expect_agreement("atan2", x, y, maths_atan2(x, y), atan2(x, y));
}

START_TEST(one_argument_agrees_with_libm) {
  uint64_t state = 1;
  for (size_t i = 0; i < LENGTH(SPECIAL); i++) compare_function(_i, SPECIAL[i]);
  for (int i = 0; i < SAMPLES; i++) {
    double x = draw(&state), spread = draw(&state);
    double arguments[] = {
        x, 750 * x, 1 + x * 1e-6, i * (MATHS_PI / 2), x * exp(35 * spread), x * exp(709 * spread)};
    for (size_t k = 0; k < LENGTH(arguments); k++) compare_function(_i, arguments[k]);
  }
}
END_TEST

START_TEST(two_arguments_agree_with_libm) {
  uint64_t state = 2;
  for (size_t i = 0; i < LENGTH(SPECIAL); i++)
    for (size_t k = 0; k < LENGTH(SPECIAL); k++) compare_pair(SPECIAL[i], SPECIAL[k]);
  for (int i = 0; i < SAMPLES; i++) {
    double x = draw(&state), y = draw(&state);
    compare_pair(x, y);
    compare_pair(10 * x, floor(40 * y));
    compare_pair(floor(100 * x), floor(40 * y));
    compare_pair(1 + x / 2, 2000 * y);
    compare_pair(exp(700 * x), 1.1 * y);
  }
}
END_TEST

START_TEST(whole_results_are_exact) {
  double power = 1;
  for (int i = 0; i <= 22; i++, power *= 10) ck_assert(maths_pow(10, i) == power);
  for (int i = -1074; i <= 1023; i++) ck_assert(maths_pow(2, i) == ldexp(1, i));
  for (double root = -200000; root < 200000; root += fabs(root) < 300 ? 1 : 97)
    if (maths_cbrt(root * root * root) != root) ck_abort_msg("the cube of %g", root);
  ck_assert(maths_pow(-3, 3) == -27 && maths_pow(10, -3) == 0.001 && maths_pow(49, 0.5) == 7);
  ck_assert(maths_exp(0) == 1 && maths_log(1) == 0 && maths_cos(0) == 1);
}
END_TEST

START_TEST(huge_angles_count_as_zero) {
  ck_assert(maths_sin(1e300) == 0 && maths_cos(-1e16) == 1);
}
END_TEST

Suite *maths_suite(void);
Suite *maths_suite(void) {
  Suite *suite = suite_create("maths");
  TCase *cases = tcase_create("maths");
  tcase_add_loop_test(cases, one_argument_agrees_with_libm, 0, (int)LENGTH(FUNCTIONS));
  tcase_add_test(cases, two_arguments_agree_with_libm);
  tcase_add_test(cases, whole_results_are_exact);
  tcase_add_test(cases, huge_angles_count_as_zero);
  suite_add_tcase(suite, cases);
  return suite;
}

// Numbers as text.
#include "io/number_text.h"

#include <check.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

#define ASSERT_TEXT(call, expected)                                                                          \
  do {                                                                                                       \
    NumberText number = (call);                                                                              \
    ck_assert_str_eq(number.text, expected);                                                                 \
  } while (0)

START_TEST(exact_numbers_read_back) {
  for (int exponent = DBL_MIN_EXP - DBL_MANT_DIG; exponent < DBL_MAX_EXP; exponent++) {
    double value = ldexp(1 + 1.0 / (3 + abs(exponent)), exponent);
    ck_assert(strtod(number_exact(value).text, NULL) == value);
  }
}
END_TEST

START_TEST(exact_numbers_are_short) {
  ASSERT_TEXT(number_exact(0.1), "0.1");
  ASSERT_TEXT(number_exact(0.1 + 0.2), "0.30000000000000004");
  ASSERT_TEXT(number_exact(1e6), "1000000");
  ASSERT_TEXT(number_exact(-NAN), "nan");
  ASSERT_TEXT(number_exact(-INFINITY), "-inf");
}
END_TEST

START_TEST(counts_are_grouped) {
  ASSERT_TEXT(number_grouped(999), "999");
  ASSERT_TEXT(number_grouped(1002003), "1,002,003");
  ASSERT_TEXT(number_grouped(UINT64_MAX), "18,446,744,073,709,551,615");
  ASSERT_TEXT(number_of(1, "step"), "1 step");
  ASSERT_TEXT(number_of(0, "step"), "0 steps");
}
END_TEST

START_TEST(rounding_carries_into_the_next_unit) {
  ASSERT_TEXT(number_rough(12449), "12,400");
  ASSERT_TEXT(number_rough(999999), "1 million");
  ASSERT_TEXT(number_duration(0.0123), "12.3 ms");
  ASSERT_TEXT(number_duration(0.9999), "1 s");
  ASSERT_TEXT(number_duration(59.7), "1 min 00 s");
  ASSERT_TEXT(number_duration(3599.7), "1 h 00 min");
}
END_TEST

Suite *number_text_suite(void);
Suite *number_text_suite(void) {
  Suite *suite = suite_create("number_text");
  TCase *cases = tcase_create("number_text");
  tcase_add_test(cases, exact_numbers_read_back);
  tcase_add_test(cases, exact_numbers_are_short);
  tcase_add_test(cases, counts_are_grouped);
  tcase_add_test(cases, rounding_carries_into_the_next_unit);
  suite_add_tcase(suite, cases);
  return suite;
}

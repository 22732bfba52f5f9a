// Philox against Random123, its authors' implementation.
#include "base/random.h"
#include "suites.h"

#include <Random123/philox.h>

enum { SAMPLES = 2000 };

// Every few are all zeros or all ones, where a carry is most likely to be lost.
static uint64_t draw(uint64_t *state) {
  uint64_t word = random_scramble(++*state);
  return word % 8 == 0 ? 0 : word % 8 == 1 ? UINT64_MAX : word;
}

static RandomKey draw_key(uint64_t *state) {
  uint64_t word = draw(state);
  return (RandomKey){{(uint32_t)word, (uint32_t)(word >> 32)}};
}

static void expect_philox(RandomBits ours, RandomKey key, uint64_t first, uint64_t second) {
  philox4x32_ctr_t counter = {
      {(uint32_t)first, (uint32_t)(first >> 32), (uint32_t)second, (uint32_t)(second >> 32)}};
  philox4x32_ctr_t theirs = philox4x32_R(7, counter, (philox4x32_key_t){{key.v[0], key.v[1]}});
  ck_assert_mem_eq(ours.v, theirs.v, sizeof theirs.v);
}

START_TEST(a_draw_is_philox) {
  uint64_t state = 0;
  for (int i = 0; i < SAMPLES; i++) {
    RandomKey key = draw_key(&state);
    uint64_t first = draw(&state), second = draw(&state);
    expect_philox(random_bits(key, first, second), key, first, second);
  }
}
END_TEST

Suite *random_suite(void) {
  Suite *suite = suite_create("random");
  TCase *cases = tcase_create("random");
  tcase_add_test(cases, a_draw_is_philox);
  suite_add_tcase(suite, cases);
  return suite;
}

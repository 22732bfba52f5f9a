// The rule machine's kernels against plain loops, bit for bit, in each instruction set that the processor
// has.
#include "rules/lanes.h"
#include "suites.h"

enum { ROOM = BLOCK + MAX_LANES, CASES = 40 };

// From -1 to 1.
static double draw(uint64_t *state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (double)(*state >> 11) * 0x1p-52 - 1;
}

static void expect_same(double ours, double plain) {
  if (maths_bits(ours) != maths_bits(plain) && !(isnan(ours) && isnan(plain)))
    ck_abort_msg("%s gives %a, not %a", kernel_set_names[kernel_set], ours, plain);
}

static void in_each_set(void (*check)(uint64_t seed)) {
  KernelSet widest = kernel_set;
  for (unsigned set = 0; set <= widest; set++) {
    kernel_set = (KernelSet)set;
    for (uint64_t seed = 0; seed < CASES; seed++) check(seed);
  }
}

static void check_sines(uint64_t seed) {
  static const double special[] = {0.0, -0.0, DBL_TRUE_MIN, -DBL_TRUE_MIN, MATHS_PI, 1e15, INFINITY, NAN};
  double angles[ROOM] = {0}, out[ROOM], scale = ldexp(1, (int)seed - 5);
  size_t count = BLOCK - seed;
  if (seed < LENGTH(special)) angles[0] = special[seed];
  for (size_t i = 1; i < count; i++) angles[i] = scale * draw(&seed);
  for (int cosine = 0; cosine < 2; cosine++) {
    KERNEL_CALL(lanes_sine, angles, cosine, out, count);
    for (size_t i = 0; i < count; i++)
      expect_same(out[i], cosine ? maths_cos(angles[i]) : maths_sin(angles[i]));
  }
}

START_TEST(sines_are_those_of_maths) {
  in_each_set(check_sines);
}
END_TEST

static double plain_sum(const double *terms, size_t count) {
  if (count <= 2) return count == 2 ? terms[0] + terms[1] : terms[0];
  double largest = 0, sum = 0;
  for (size_t i = 0; i < count; i++) largest = fmax(largest, fabs(terms[i]));
  if (isinf(largest)) return INFINITY;
  double rounder = ldexp(6, ilogb(largest) + ilogb(2 * (double)count));
  for (size_t i = 0; i < count; i++) sum += (terms[i] + rounder) - rounder;
  return sum;
}

static void check_sums(uint64_t seed) {
  double terms[3][ROOM] = {0}, sums[3][ROOM];
  TermRuns runs = {.values = {terms[0], terms[1], terms[2]}};
  Frame pairs = {.count = BLOCK - seed};
  double *out[3];
  for (int part = 0; part < 3; part++) out[part] = seed >> part & 1 ? NULL : sums[part];
  double chance = 1 / (1 + (double)seed);
  for (uint32_t i = 0, lane = 0; i < pairs.count; i++) {
    pairs.slots[i] = lane += fabs(draw(&seed)) < chance;
    for (int part = 0; part < 3; part++) terms[part][i] = exp(20 * draw(&seed)) * (i % 3 ? 1 : -1);
  }
  terms[1][100] = INFINITY;
  KERNEL_CALL(lanes_find_runs, &pairs, &runs);
  KERNEL_CALL(lanes_sum, &runs, out);
  for (size_t begin = 0, end = 0; begin < pairs.count; begin = end) {
    while (end < pairs.count && pairs.slots[end] == pairs.slots[begin]) end++;
    for (int part = 0; part < 3; part++)
      if (out[part]) expect_same(sums[part][pairs.slots[begin]], plain_sum(terms[part] + begin, end - begin));
  }
}

START_TEST(sums_round_to_a_common_last_place) {
  in_each_set(check_sums);
}
END_TEST

Suite *lanes_suite(void) {
  Suite *suite = suite_create("lanes");
  TCase *tests = tcase_create("lanes");
  tcase_add_test(tests, sines_are_those_of_maths);
  tcase_add_test(tests, sums_round_to_a_common_last_place);
  suite_add_tcase(suite, tests);
  return suite;
}

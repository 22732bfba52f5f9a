// Emigrants and borders in random decompositions, against a test of every row with every block.
#include "base/kernel.h"
#include "base/random.h"
#include "partition/decomposition.h"
#include "suites.h"

enum { RANKS = 5, RANK = 2, ROWS = 3001 };

typedef struct {
  Box box;
  Decomposition decomposition;
  Position positions[ROWS];
  uint8_t gone[ROWS];
  uint8_t listed[ROWS][RANKS + 1]; // how often a row is bound for each rank, from RANK_NOWHERE on
} Sample;

static uint32_t draw(void) {
  static uint64_t drawn;
  return random_bits(random_key(11, 0, 0), drawn++, 0).v[0];
}

// Rows come in order along one axis, as they do once sorted, or else in none.
static Sample *sample_create(int seed) {
  Sample *sample = NEW(Sample, 1);
  int dimensions = 2 + seed % 2;
  sample->box = box_create(dimensions, vec(0, 0, 0), vec(30, 20, dimensions == 3 ? 25 : 0),
                           (bool[]){draw() % 2, draw() % 2, dimensions == 3 && draw() % 2});
  for (int row = 0; row < ROWS; row++) {
    double y = seed % 3 ? (double)row / ROWS : random_fraction(draw());
    sample->positions[row] = box_position(
        &sample->box, vec(30 * random_fraction(draw()), 20 * y, sample->box.size.z * random_fraction(draw())),
        0);
    sample->gone[row] = draw() % 9 == 0;
  }
  Decomposition *tree = &sample->decomposition;
  decomposition_init(tree, &sample->box);
  for (int i = 0; i < 4 + 3 * seed; i++)
    decomposition_refine(tree, sample->positions[draw() % ROWS], 1 + i % 9);
  for (uint32_t node = 0; node < tree->nodes.count; node++)
    if (!decomposition_is_halved(tree, node)) tree->nodes.items[node] = (int)(draw() % RANKS);
  decomposition_summarise(tree, RANK);
  return sample;
}

static void tally(Sample *sample, SendList list) {
  for (size_t i = 0; i < list.rows.count; i++) sample->listed[list.rows.items[i]][1 + list.ranks.items[i]]++;
  send_list_free(&list);
}

static void check_and_free(Sample *sample) {
  unsigned left = 0;
  for (int row = 0; row < ROWS; row++)
    for (int rank = 0; rank <= RANKS; rank++) left += sample->listed[row][rank];
  ck_assert_uint_eq(left, 0);
  decomposition_free(&sample->decomposition);
  free(sample);
}

static bool is_within(const Box *box, const Block *block, Position position, double reach) {
  bool within = true;
  for (int axis = 0; axis < 3; axis++) {
    uint32_t above = position.at[axis] - block->low[axis], quanta = box_reach(box, axis, reach);
    within &= above <= block->last[axis] || above - block->last[axis] <= quanta || -above <= quanta;
  }
  return within;
}

START_TEST(emigrants_are_the_rows_in_other_ranks_blocks_and_those_that_are_gone) {
  Sample *sample = sample_create(_i);
  SendList leaving =
      decomposition_emigrants(&sample->decomposition, RANK, sample->positions, sample->gone, ROWS);
  bool rises = true;
  for (size_t i = 1; i < leaving.rows.count; i++) rises &= leaving.rows.items[i - 1] < leaving.rows.items[i];
  ck_assert(rises);
  tally(sample, leaving);
  for (int row = 0; row < ROWS; row++) {
    int owner = sample->gone[row] ? RANK_NOWHERE
                                  : decomposition_owner(&sample->decomposition, sample->positions[row]);
    if (owner != RANK) sample->listed[row][1 + owner]--;
  }
  check_and_free(sample);
}
END_TEST

START_TEST(a_row_goes_once_to_each_rank_within_reach) {
  Sample *sample = sample_create(_i);
  double reach = _i % 5 ? 0.3 * (_i % 7) : 14;
  KernelSet widest = kernel_set;
  kernel_set = (KernelSet)(draw() % (widest + 1));
  tally(sample, decomposition_border(&sample->decomposition, RANK, sample->positions, ROWS, reach));
  kernel_set = widest;
  BlockList blocks = decomposition_blocks(&sample->decomposition);
  for (int row = 0; row < ROWS; row++) {
    bool needs[RANKS] = {0};
    for (size_t i = 0; i < blocks.count; i++)
      needs[blocks.items[i].owner] |=
          is_within(&sample->box, &blocks.items[i], sample->positions[row], reach);
    for (int rank = 0; rank < RANKS; rank++)
      if (rank != RANK && needs[rank]) sample->listed[row][1 + rank]--;
  }
  free(blocks.items);
  check_and_free(sample);
}
END_TEST

Suite *borders_suite(void) {
  Suite *suite = suite_create("borders");
  TCase *tests = tcase_create("borders");
  tcase_add_loop_test(tests, emigrants_are_the_rows_in_other_ranks_blocks_and_those_that_are_gone, 0, 20);
  tcase_add_loop_test(tests, a_row_goes_once_to_each_rank_within_reach, 0, 20);
  suite_add_tcase(suite, tests);
  return suite;
}

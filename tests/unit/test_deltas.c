// Delta coding gives back every bit, and spends few on what is predictable.
#include "base/random.h"
#include "partition/deltas.h"
#include "suites.h"

#include <string.h>

enum { ROWS = 300, COLUMNS = 7, MESSAGES = 12 };
static const size_t sizes[COLUMNS] = {16, 1, 24, 7, 16, 4, 8};
static const unsigned flags[COLUMNS] = {
    COLUMN_FRESH, COLUMN_FRESH, COLUMN_FRESH, COLUMN_FRESH, COLUMN_SHARED, 0, COLUMN_SHARED};

// The two ends of a stream of messages.
typedef struct {
  Table from, to;
  unsigned char *source[COLUMNS], *target[COLUMNS];
  Row rows[ROWS];
  DeltaRows sent, received;
} Cable;

static uint32_t draw(void) {
  static uint64_t drawn;
  return random_bits(random_key(3, 0, 0), drawn++, 0).v[0];
}

static Cable *cable_create(size_t count) {
  Cable *cable = NEW(Cable, 1);
  table_init(&cable->from, "from");
  table_init(&cable->to, "to");
  for (size_t k = 0; k < COLUMNS; k++) {
    table_add_column(&cable->from, "column", COLUMN_U8, sizes[k], flags[k], (void *)&cable->source[k]);
    table_add_column(&cable->to, "column", COLUMN_U8, sizes[k], flags[k], (void *)&cable->target[k]);
  }
  table_append(&cable->from, ROWS);
  table_append(&cable->to, count + 2);
  for (size_t i = 0; i < count; i++) cable->rows[i] = draw() % ROWS;
  size_t series = delta_series(&cable->from, COLUMN_FRESH, count);
  cable->sent = (DeltaRows){count, true, NEW(DeltaHistory, series)};
  cable->received = (DeltaRows){count, true, NEW(DeltaHistory, series)};
  return cable;
}

static void cable_free(Cable *cable) {
  table_free(&cable->from);
  table_free(&cable->to);
  free(cable->sent.history);
  free(cable->received.history);
  free(cable);
}

// Into the rows between the first and the last, which must stay zero.
static void check_arrival(const Cable *cable, unsigned flag) {
  static const unsigned char zeros[32];
  size_t count = cable->sent.count;
  bool same = true;
  for (size_t k = 0; k < COLUMNS; k++)
    for (size_t i = 0; i < count + 2; i++) {
      bool was_sent = cable->from.columns.items[k + 1].flags & flag && i > 0 && i <= count;
      const void *expected = was_sent ? cable->source[k] + cable->rows[i - 1] * sizes[k] : zeros;
      same &= memcmp(cable->target[k] + i * sizes[k], expected, sizes[k]) == 0;
    }
  ck_assert(same);
}

// Each end has an instruction set of its own. Returns the message's bytes.
static size_t transmit(Cable *cable) {
  unsigned flag = cable->sent.is_first ? COLUMN_SHARED : COLUMN_FRESH;
  size_t count = cable->sent.count, room = delta_most_words(&cable->from, flag, count);
  uint32_t *message = NEW(uint32_t, room);
  KernelSet widest = kernel_set;
  kernel_set = (KernelSet)(draw() % (widest + 1));
  size_t words = KERNEL_CALL(delta_encode, &cable->from, cable->rows, cable->sent, message);
  ck_assert_uint_le(words + DELTA_PADDING, room);
  for (size_t i = words; i < room; i++) message[i] = draw();
  for (size_t k = 0; k < COLUMNS; k++) memset(cable->target[k], 0, (count + 2) * sizes[k]);
  kernel_set = (KernelSet)(draw() % (widest + 1));
  KERNEL_CALL(delta_decode, &cable->to, 1, cable->received, message);
  kernel_set = widest;
  check_arrival(cable, flag);
  cable->sent.is_first = cable->received.is_first = false;
  free(message);
  return words * sizeof *message;
}

// Adds numbers of up to `bits` bits, and of either sign, to one word in `rarity`.
static void disturb(unsigned char *bytes, size_t size, unsigned bits, unsigned rarity) {
  for (size_t at = 0; bits > 0 && at + 4 <= size; at += 4) {
    uint32_t word = 0;
    memcpy(&word, bytes + at, sizeof word);
    if (draw() % rarity == 0) word += (uint32_t)((int32_t)draw() >> (32 - bits));
    memcpy(bytes + at, &word, sizeof word);
  }
}

START_TEST(any_changes_arrive_exactly) {
  static const size_t counts[] = {1, 7, 8, 9, 16, 63, 64, 65, 100, 128, 137, ROWS};
  for (size_t i = 0; i < LENGTH(counts); i++) {
    Cable *cable = cable_create(counts[i]);
    for (int message = 0; message < MESSAGES; message++) {
      for (size_t k = 0; k < COLUMNS; k++)
        disturb(cable->source[k], ROWS * sizes[k], draw() % 4 ? draw() % 33 : 0, draw() % 2 ? 1 : 200);
      transmit(cable);
    }
    cable_free(cable);
  }
}
END_TEST

START_TEST(steady_motion_costs_only_its_jitter) {
  enum { COUNT = 256, JITTER_BITS = 5 };
  Cable *cable = cable_create(COUNT);
  uint32_t *words = (uint32_t *)cable->source[0], velocity[4 * ROWS] = {0};
  for (size_t k = 0; k < COLUMNS; k++) disturb(cable->source[k], ROWS * sizes[k], 32, 1);
  disturb((unsigned char *)velocity, sizeof velocity, 28, 1);
  size_t widths = delta_series(&cable->from, COLUMN_FRESH, COUNT);
  transmit(cable);
  for (int message = 0; message < MESSAGES; message++) {
    bool jitters = message % 2;
    if (jitters) disturb((unsigned char *)velocity, sizeof velocity, JITTER_BITS, 1);
    for (size_t i = 0; i < LENGTH(velocity); i++) words[i] += velocity[i];
    size_t bytes = transmit(cable);
    if (message > 0) ck_assert_uint_eq(bytes, widths + (jitters ? 4 * COUNT * JITTER_BITS / 8 : 0));
  }
  cable_free(cable);
}
END_TEST

Suite *deltas_suite(void) {
  Suite *suite = suite_create("deltas");
  TCase *tests = tcase_create("deltas");
  tcase_add_test(tests, any_changes_arrive_exactly);
  tcase_add_test(tests, steady_motion_costs_only_its_jitter);
  suite_add_tcase(suite, tests);
  return suite;
}

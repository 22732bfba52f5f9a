// Packed lists of pairs against the plain lists that they were made from.
#include "base/map.h"
#include "neighbours/packed_pairs.h"
#include "suites.h"

enum { OWNED = 3 * (1 << SEGMENT_BITS) + 5, GHOSTS = 1000, ROWS = OWNED + GHOSTS };

static const size_t sizes[] = {0, 1, 17, 300, PAGE_WORDS, 60000};

// Most are near; some are at the limit of a narrow code, on either side of it; some are far, or have a ghost.
static RowPair draw_pair(uint64_t serial) {
  uint64_t bits = map_hash(serial + 1);
  Row first = (Row)(bits >> 32) % OWNED, any = (Row)(bits >> 8) % OWNED;
  int64_t limit = bits & 16 ? INT16_MAX : INT16_MIN;
  int64_t second = first + (bits % 8 == 0 ? limit + any % 3 - 1 : (int64_t)(any % 200) - 100);
  if (bits % 8 == 1 || second < 0 || second >= OWNED) second = any;
  if (bits % 8 == 2) second = OWNED + any % GHOSTS;
  return bits & 32 ? (RowPair){first, (Row)second} : (RowPair){(Row)second, first};
}

// No order changes a sum of these.
static uint64_t hash_of(RowPair pair) {
  return map_hash((uint64_t)pair.first << 32 | pair.second);
}

static bool has_ghost(RowPair pair) {
  return pair.first >= OWNED || pair.second >= OWNED;
}

// In uneven batches, into a list that has been used before.
static PackedPairs pack(size_t count) {
  PackedPairs list = {0};
  Pairs batch = {0};
  for (int round = 0; round < 2; round++) {
    packed_pairs_begin(&list, OWNED);
    for (size_t i = 0; i < (round ? count : 500); i++) {
      RowPair pair = draw_pair(round ? i : ~i);
      pairs_add(&batch, pair.first, pair.second);
      if (map_hash(i) % 700 == 0) KERNEL_CALL(packed_pairs_take, &list, &batch);
    }
    KERNEL_CALL(packed_pairs_take, &list, &batch);
    packed_pairs_finish(&list);
  }
  pairs_free(&batch);
  return list;
}

START_TEST(every_pair_comes_back_and_those_with_ghosts_last) {
  PackedPairs list = pack(sizes[_i]);
  uint64_t given = 0, found = 0, with_ghosts = 0, misplaced = 0;
  for (size_t i = 0; i < sizes[_i]; i++) {
    given += hash_of(draw_pair(i));
    with_ghosts += has_ghost(draw_pair(i));
  }
  for (size_t page = 0; page < list.pages.count; page++)
    for (size_t i = 0; i < list.pages.items[page].count; i++) {
      found += hash_of(packed_pair(&list, page, i));
      misplaced += has_ghost(packed_pair(&list, page, i)) != (page >= list.interior_pages);
    }
  ck_assert_uint_eq(found, given);
  ck_assert_uint_eq(misplaced, 0);
  ck_assert_uint_eq(list.count, sizes[_i]);
  ck_assert_uint_eq(list.border_count, with_ghosts);
  // A third cannot be narrow, and six pages are being filled.
  ck_assert_uint_le(list.pages.count, 3 * sizes[_i] / 2 / PAGE_WORDS + 6);
  packed_pairs_free(&list);
}
END_TEST

START_TEST(contacts_are_those_of_the_plain_list) {
  Box box = box_create(2, vec(0, 0, 0), vec(4, 4, 0), (bool[]){true, false, false});
  Position *positions = NEW(Position, ROWS);
  for (Row row = 0; row < ROWS; row++)
    positions[row] =
        box_position(&box, vec((double)(map_hash(row) % 4), (double)(map_hash(row) / 4 % 4), 0), 0.6F);
  PackedPairs list = pack(sizes[_i]);
  Pairs touching = {0};
  for (size_t page = 0; page < list.pages.count; page++)
    KERNEL_CALL(packed_pairs_touching, &list, page, positions, &box, &touching);
  uint64_t expected = 0, found = 0;
  for (size_t i = 0; i < sizes[_i]; i++) {
    RowPair pair = draw_pair(i);
    if (vec_length(box_offset(&box, positions[pair.first], positions[pair.second])) < 1.2)
      expected += hash_of(pair);
  }
  for (size_t i = 0; i < touching.first.count; i++)
    found += hash_of((RowPair){touching.first.items[i], touching.second.items[i]});
  ck_assert_uint_eq(found, expected);
  pairs_free(&touching);
  packed_pairs_free(&list);
  free(positions);
}
END_TEST

Suite *packed_pairs_suite(void) {
  Suite *suite = suite_create("packed_pairs");
  TCase *tests = tcase_create("packed_pairs");
  tcase_add_loop_test(tests, every_pair_comes_back_and_those_with_ghosts_last, 0, LENGTH(sizes));
  tcase_add_loop_test(tests, contacts_are_those_of_the_plain_list, 0, LENGTH(sizes));
  suite_add_tcase(suite, tests);
  return suite;
}

#include "base/memory.h"
#include "suites.h"

#include <malloc.h>

static bool lies_in_one_mapping(const char *first, const char *last) {
  FILE *maps = fopen("/proc/self/maps", "r");
  ck_assert_ptr_nonnull(maps);
  bool found = false;
  for (char line[4096], *dash; fgets(line, sizeof line, maps);) {
    uintptr_t low = strtoull(line, &dash, 16), high = strtoull(dash + 1, NULL, 16);
    found |= low <= (uintptr_t)first && (uintptr_t)last < high;
  }
  fclose(maps);
  return found;
}

// The system grows a mapping without copying it, but only a whole one.
START_TEST(large_blocks_are_never_split) {
  size_t size = (64 << 20) - 4 * (size_t)_i;
  char *block = memory_resize(NULL, size, 1);
  ck_assert(lies_in_one_mapping(block, block + malloc_usable_size(block) - 1));
  free(block);
}

Suite *memory_suite(void) {
  Suite *suite = suite_create("memory");
  TCase *cases = tcase_create("memory");
  tcase_add_loop_test(cases, large_blocks_are_never_split, 0, 10);
  suite_add_tcase(suite, cases);
  return suite;
}

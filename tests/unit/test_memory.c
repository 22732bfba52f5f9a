// Lists, arenas and the limits of memory.
#include "base/memory.h"
#include "base/memory_limits.h"
#include "suites.h"

#include <malloc.h>
#include <string.h>
#include <sys/stat.h>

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

// A job of 4 GB, of which 1 GB is in use, on a machine of 8 GB. The rank's own group has no limit.
static const char *const SYSTEMS[][5][2] = {
    {{"proc/meminfo", "MemTotal: 8000000 kB\nSwapFree: 0 kB\nAnonPages: 2000000 kB\n"},
     {"proc/self/cgroup", "0::/job/task\n"},
     {"sys/fs/cgroup/job/task/memory.max", "max\n"},
     {"sys/fs/cgroup/job/memory.max", "4000000000\n"},
     {"sys/fs/cgroup/job/memory.stat", "anon 1000000000\nfile 2900000000\nanon_thp 5\n"}},
    {{"proc/meminfo", "MemTotal: 8000000 kB\nSwapFree: 0 kB\nAnonPages: 2000000 kB\n"},
     {"proc/self/cgroup", "5:cpu:/other\n4:memory:/job/task\n"},
     {"sys/fs/cgroup/memory/job/task/memory.limit_in_bytes", "9223372036854771712\n"},
     {"sys/fs/cgroup/memory/job/memory.limit_in_bytes", "4000000000\n"},
     {"sys/fs/cgroup/memory/job/memory.stat", "rss 0\ntotal_rss_huge 5\ntotal_rss 1000000000\n"}}};

static void put_file(const char *root, const char *name, const char *text) {
  char *path = memory_printf("%s/%s", root, name);
  for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    mkdir(path, 0700);
  }
  FILE *file = fopen(path, "w");
  ck_assert_ptr_nonnull(file);
  fputs(text, file);
  fclose(file);
  free(path);
}

static void remove_with_folders(const char *root, const char *name) {
  char *path = memory_printf("%s/%s", root, name);
  while (remove(path) == 0 && strlen(path) > strlen(root)) *strrchr(path, '/') = '\0';
  free(path);
}

START_TEST(ranks_share_the_limit_of_their_job) {
  char root[] = "/tmp/holon-room-XXXXXX";
  ck_assert_ptr_nonnull(mkdtemp(root));
  for (size_t i = 0; i < LENGTH(SYSTEMS[0]); i++) put_file(root, SYSTEMS[_i][i][0], SYSTEMS[_i][i][1]);
  MemoryLimits room = memory_limits_under(root, 4);
  for (size_t i = 0; i < LENGTH(SYSTEMS[0]); i++) remove_with_folders(root, SYSTEMS[_i][i][0]);
  ck_assert_double_eq(room.total, 1e9);
  ck_assert_double_eq(room.left, 0.75e9);
}

Suite *memory_suite(void) {
  Suite *suite = suite_create("memory");
  TCase *cases = tcase_create("memory");
  tcase_add_loop_test(cases, large_blocks_are_never_split, 0, 10);
  tcase_add_loop_test(cases, ranks_share_the_limit_of_their_job, 0, (int)LENGTH(SYSTEMS));
  suite_add_tcase(suite, cases);
  return suite;
}

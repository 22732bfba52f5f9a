// Reads the limits of memory from the system and from control groups.
// The allocator calls this, so it uses none of its functions.
#include "base/memory_limits.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static int ranks_here = 1;

static FILE *open_in(const char *folder, const char *name) {
  char path[PATH_MAX];
  return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
}

// The number after the key at the start of a line. NAN if there is none, as for a cgroup's limit of "max".
static double read_number(const char *folder, const char *name, const char *key) {
  FILE *file = open_in(folder, name);
  double number = NAN;
  for (char line[256], *end; file && isnan(number) && fgets(line, sizeof line, file);) {
    if (strncmp(line, key, strlen(key)) != 0) continue;
    double value = strtod(line + strlen(key), &end);
    if (end != line + strlen(key)) number = strstr(end, "kB") ? 1024 * value : value;
  }
  if (file) fclose(file);
  return number;
}

static void tighten(MemoryLimits *room, double total, double used, int sharers, const char *limit) {
  double left = (total - fmax(used, 0)) / sharers;
  if (left < room->left) *room = (MemoryLimits){total / sharers, left < 0 ? 0 : left, limit};
}

typedef struct {
  const char *controller, *mount, *limit, *used;
} CgroupVersion;

// A scheduler limits the job, which may be several levels above the rank's own group.
static void heed_cgroup(MemoryLimits *room, const char *root, CgroupVersion version, const char *group,
                        int sharers) {
  char folder[PATH_MAX];
  size_t top = strlen(root) + strlen(version.mount);
  if (snprintf(folder, sizeof folder, "%s%s%s", root, version.mount, group) >= (int)sizeof folder) return;
  for (char *end = folder + strcspn(folder, "\n"); end; end = strrchr(folder + top, '/')) {
    *end = '\0';
    double limit = read_number(folder, version.limit, "");
    if (limit < 0x1p60)
      tighten(room, limit, read_number(folder, "memory.stat", version.used), sharers,
              "the job's memory limit");
  }
}

static void heed_cgroups(MemoryLimits *room, const char *root, int sharers) {
  static const CgroupVersion versions[] = {
      {"::", "/sys/fs/cgroup", "memory.max", "anon "},
      {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "}};
  FILE *file = open_in(root, "proc/self/cgroup");
  for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);)
    for (int i = 0; i < 2; i++) {
      const char *after_number = line + strspn(line, "0123456789");
      size_t length = strlen(versions[i].controller);
      if (strncmp(after_number, versions[i].controller, length) == 0)
        heed_cgroup(room, root, versions[i], after_number + length, sharers);
    }
  if (file) fclose(file);
}

static void heed_ulimits(MemoryLimits *room, const char *root) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    tighten(room, (double)limit.rlim_cur, read_number(root, "proc/self/status", "VmSize:"), 1, "ulimit -v");
  if (getrlimit(RLIMIT_DATA, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    tighten(room, (double)limit.rlim_cur, read_number(root, "proc/self/status", "VmData:"), 1, "ulimit -d");
}

MemoryLimits memory_limits_under(const char *root, int sharers) {
  MemoryLimits room = {INFINITY, INFINITY, "the system"};
  // Swap counts only as far as it is free: the rest holds pages that AnonPages leaves out.
  tighten(&room,
          read_number(root, "proc/meminfo", "MemTotal:") + read_number(root, "proc/meminfo", "SwapFree:"),
          read_number(root, "proc/meminfo", "AnonPages:"), sharers, "the machine's limit");
  heed_cgroups(&room, root, sharers);
  heed_ulimits(&room, root);
  return room;
}

MemoryLimits memory_limits(void) {
  return memory_limits_under("", 1);
}

MemoryLimits memory_limits_of_rank(void) {
  return memory_limits_under("", ranks_here);
}

void memory_limits_share(int ranks_on_node) {
  ranks_here = ranks_on_node;
}

// How much memory is available to this process. Linux overcommits, and later kills the process that uses too
// much without a message, so the limits must be looked up beforehand.
#pragma once

// In bytes, under the tightest of the limits.
typedef struct {
  double total, left;
  const char *limit; // for messages, as in "ulimit -v"
} MemoryLimits;

// The machine's and the cgroups' memory are divided by `sharers`. `root` stands before /proc and /sys, and is
// "" outside tests. Only what the system cannot take back counts as used, so the file cache does not.
MemoryLimits memory_limits_under(const char *root, int sharers);

// All that this process could take, if no other grew.
MemoryLimits memory_limits(void);
// Its part, if the ranks on this node grow alike.
MemoryLimits memory_limits_of_rank(void);
void memory_limits_share(int ranks_on_node);

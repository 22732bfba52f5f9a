// How much memory is available to this process. Linux overcommits, and later kills the process that uses too
// much without a message, so the limits must be looked up beforehand.
#pragma once

// In bytes, under the tightest of the limits.
typedef struct {
  double total, left;
  const char *limit; // for messages, as in "ulimit -v"
} MemoryRoom;

// The machine's and the cgroups' memory are divided by `sharers`. `root` stands before /proc and /sys, and is
// "" outside tests. Only what the system cannot take back counts as used, so the file cache does not.
MemoryRoom memory_room_under(const char *root, int sharers);

// All that this process could take, if no other grew.
MemoryRoom memory_room(void);
// Its part, if the ranks on this node grow alike.
MemoryRoom memory_room_of_rank(void);
void memory_room_share(int ranks_on_node);

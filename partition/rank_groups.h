// Shares the box out in tiers, so that no rank cuts a large graph: first among groups of ranks, and then
// within every group at once, each on its first rank. Nothing here is collective.
#pragma once

#include "partition/decomposition.h"

// A job of up to FAN_OUT ranks has one tier. No cut makes more parts.
enum { FAN_OUT = 64, MAX_TIERS = 6 };

// Consecutive ranks, which are to be cut into `parts` groups of nearly equal size.
typedef struct {
  int first, count, parts;
} RankGroup;

int rank_groups_tiers(int ranks, int fan_out);
// The group that a rank is in before the cut of this tier. They are counted from 0, where all are in one.
RankGroup rank_groups_find(int ranks, int tiers, int tier, int rank);

// The work in a block, and the new owner of one.
typedef struct {
  Position corner;
  uint64_t work;
  int depth;
} BlockWork;

typedef struct {
  Position corner;
  int depth, owner;
} Grant;

typedef LIST(Grant) Grants;

// `map` gives each group's region to its first rank, and `blocks` are those in this group's that hold work.
// Adds the blocks that go to the first ranks of its other parts. Returns the work of the busiest part.
uint64_t rank_groups_cut(const Decomposition *map, RankGroup group, const BlockWork *blocks, size_t count,
                         Grants *grants);
void rank_groups_grant(Decomposition *map, const Grant *grants, size_t count);

// The Verlet list: the pairs whose surfaces were within a skin when the list was made. It holds every
// contact until some agent has drifted by half the skin. No pair is of two siblings.
#pragma once

#include "neighbours/broad_phase.h"
#include "neighbours/packed_pairs.h"
#include "world/sleeping_set.h"

// All zeros is an empty list.
typedef struct {
  PackedPairs near;
  Pairs unpacked; // scratch
  RowList solid;  // likewise: the rows that are not patches
  SleepingSet sleeping;
  Stationary stationary;
  Row at_rest;      // the first so many rows are to be the stationary ones of the next list
  bool is_set_back; // since they were chosen, stationary rows have proved not worth their keep
  BroadPhase broad_phase;
  RebuildPositions anchors;

  LIST(uint32_t) groups; // for each row, a number for the body that holds it, or 0
  Map sleeping_body_of;
} PairList;

enum { MAX_PAIRS_PER_AGENT = 500, MAX_PAIRS_PER_RANK = 2000000000 };

void pair_list_free(PairList *list);
// The first `count` rows, which are members of bodies at rest, become the sleeping ones.
void pair_list_set_sleeping(PairList *list, const Agents *agents, Row count, double width);
// Lists the pairs, given how far apart two agents can touch, and the radius that few exceed. False if there
// are too many.
bool pair_list_make(PairList *list, const Agents *agents, bool any_held, double contact_reach,
                    float ordinary_radius, double skin);
// Notes where the owned agents from `first` on are, to tell their drift from. Unless the list `may_last`, any
// drift ends it.
void pair_list_anchor(PairList *list, const Agents *agents, Row first, bool may_last);

// Distances are compared in single precision, so lists reach this much further.
#define PAIR_LIST_SLACK (1 + 1e-4)

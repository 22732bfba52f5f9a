// The adaptive schedule's count of its own work, and of the work that it has saved. It decides from these
// when to search for bodies again, and when to give up. Work is counted, in the steps of a free agent, and
// never timed. Every rank has the same counts.
#pragma once

#include "base/comm.h"
#include "state/evidence.h"
#include "state/table.h"

typedef enum {
  WOKEN_BY_CHANGE,
  WOKEN_BY_NEIGHBOUR,
  WOKEN_BY_LOAD,
  WOKEN_BY_PUSH,
  WOKEN_BY_DRIFT,
  WOKEN_BY_WALL,
  WOKEN_BY_TEST,
  WOKEN_BY_COST,
  WAKE_CAUSES
} WakeCause;

typedef struct {
  double plain, spared; // in the whole run: the work without the observer, and what it has saved of that
  double earned;        // by the bodies since the last look, less their upkeep
  double invested;      // in that look
  double largest_drift;
  uint64_t tests, woken[WAKE_CAUSES];
  uint64_t freed; // members, since the last look
  uint64_t looked_at, noted_at,
      next_look;      // the second is the step of the earlier places; the third is 0 at first
  uint64_t window;    // the fewest steps that show whether agents are rigid
  uint64_t is_loaded; // a look has found a push on an agent that can move
  uint64_t setbacks;  // looks in a row that did not pay
} CostTotals;

// Must not be moved.
typedef struct {
  CostTotals account;
  Table table; // keeps a copy on rank 0
  CostTotals *stored;
} AdaptiveCost;

// Sums over all ranks, of one step.
typedef struct {
  uint64_t population, held, moving, bodies, tied, searches, driven, near_walls;
} WorkCounts;

// Likewise, of one look.
typedef struct {
  uint64_t population, held, at_rest; // before it
  uint64_t linked, joiners;
} LookCounts;

void cost_init(AdaptiveCost *cost);
// Collective. Takes up the account that a checkpoint had, on whichever rank it is.
void cost_start(AdaptiveCost *cost, Comm *comm);
// Brings the table up to date.
void cost_store(AdaptiveCost *cost);

// Once `looked_at` and `window` are set.
void cost_plan_first_look(CostTotals *account);
void cost_book_step(CostTotals *account, WorkCounts census);
// Members have left bodies that had so many, at rest and moving; or so many were searched for a split.
void cost_book_release(CostTotals *account, WorkCounts census, uint64_t resting, uint64_t moving);
void cost_book_search(CostTotals *account, uint64_t population, uint64_t members);
// Before a look: whether the bodies have cost more than they saved since the last one.
bool cost_is_losing(const CostTotals *account);
// How many agents must be in bodies to pay for having any, if the types that may join have so many rules.
uint64_t cost_fewest_members(uint64_t population, uint64_t rules);
// Books a look, and chooses the next. Agents that are out on a test are not kept waiting.
void cost_book_look(CostTotals *account, uint32_t step, LookCounts yield, bool began_tests);

Evidence cost_evidence(const CostTotals *account, double tolerance);

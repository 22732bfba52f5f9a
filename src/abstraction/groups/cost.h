// The sharing observer's count of its own work and of the work that it saves, by which it backs off. Every
// rank has the same counts.
#pragma once

#include "abstraction/groups/term_survey.h"
#include "state/evidence.h"

// Three steps give the inputs' accelerations, the fourth gives trends, and the last tests them.
enum { TRIAL_STEPS = 5 };

// A process at rest is computed by every agent. On trial it still is, but they test what they would estimate.
typedef enum { TERMS_RESTING, TERMS_ON_TRIAL, TERMS_SHARED } TermsPhase;

// Why a member has had to compute the terms out of turn, or has left its group.
typedef enum {
  CAUSE_BRANCH,
  CAUSE_DRIFT,
  CAUSE_RANGE,
  CAUSE_LEADER,
  CAUSE_SHOCK,
  CAUSE_PARTED,
  CAUSE_BACKED_OFF,
  SHARING_CAUSES
} SharingCause;

// What one process has done in a step.
typedef struct {
  uint64_t agents, computed, pairs;
  uint64_t tests, failures; // of estimates that followers have used; a gross failure counts as many
  uint64_t steady;          // those whose estimates have passed a test, on trial
} TermsTally;

// What this rank has done in a step.
typedef struct {
  uint64_t causes[SHARING_CAUSES];
  uint64_t followers; // who walk as their leaders do
  uint64_t recalled[MAX_TERMS];
  TermsTally processes[MAX_PROCESSES];
} SharingTally;

typedef struct {
  uint64_t phase;
  uint64_t review;            // the step at whose end the phase is reconsidered
  uint64_t rest;              // the length of the last one, halved for each review that it has passed since
  uint64_t agents, are_alike; // as last counted and surveyed
  uint64_t tests, failures;   // halved at each review
  uint64_t population;        // of the world, in the last step
  double balance;             // spared, less spent, in this phase
  double computing;           // the work of an agent that computes the terms and notes them, as last counted
  double work;                // of the terms for an agent in a plain step, as last counted
} TermsAccount;

typedef struct {
  uint64_t signature; // of the terms that the rest is about
  uint64_t has_groups;
  double radius;        // within which agents join them
  double spared, plain; // over the whole run
  double largest_drift;
  uint64_t tests, causes[SHARING_CAUSES];
  TermsAccount accounts[MAX_PROCESSES];
  TermScales scales;
} SharingCostState;

// It must not be moved.
typedef struct {
  SharingCostState state;
  SharingTally tally;
  double drift; // the largest on this rank, in this step
  Table table;  // has one row, on rank 0, by which the state is saved
  SharingCostState *stored;
} SharingCost;

void sharing_cost_init(SharingCost *cost);
// Collective. Takes up the state that the table was given, if any.
void sharing_cost_start(SharingCost *cost, const World *world);
// Collective. Books the step, and moves processes to their next phase. Returns whether one has come to be
// shared.
bool sharing_cost_close_step(SharingCost *cost, const World *world);
// Call at the end of a step in which the state has changed.
void sharing_cost_store(SharingCost *cost);
// These two are collective, and are given this rank's counts: of those who are alone before an update of the
// groups, and of the members when groups end.
void sharing_cost_book_update(SharingCost *cost, const World *world, uint64_t ungrouped);
void sharing_cost_book_end(SharingCost *cost, const World *world, uint64_t members);
Evidence sharing_cost_evidence(const SharingCost *cost, const Model *model);

static inline bool sharing_cost_begins_trial(const TermsAccount *account, uint32_t step) {
  return account->phase == TERMS_ON_TRIAL && account->review - step == TRIAL_STEPS - 1;
}
// Whether the step's values are to be surveyed for this process.
static inline bool sharing_cost_surveys(const TermsAccount *account, uint32_t step) {
  return account->phase == TERMS_ON_TRIAL ? step < account->review && step + 2 >= account->review
                                          : step == account->review;
}

// The search for an observer's fastest settings within a tolerance. It runs nothing itself, and its choices
// follow from the scores alone, so ranks that are given the same scores stay in step.
#pragma once

#include "jobs/deviation.h"
#include "jobs/knobs.h"

enum { SEARCH_SEEDS = 3, MOST_CANDIDATES = 20, MOST_CONFIRMATIONS = 3 };

typedef struct {
  Deviation error, noise;
  SpeedUp speed_up;
} Score;

typedef struct {
  double values[MOST_KNOBS];
  Score score;
} Candidate;

// A candidate's score on fresh seeds.
typedef struct {
  size_t candidate;
  Score score;
} Confirmation;

// Start with the first two, and zeros.
typedef struct {
  Knobs knobs;
  double tolerance;
  Candidate candidates[MOST_CANDIDATES]; // the first has the model's own values
  Confirmation confirmations[MOST_CONFIRMATIONS];
  size_t candidate_count, confirmation_count;
} Calibration;

// Each fills in the score of the candidate of this index. If it returns false, so does the call that used it.
typedef bool Scorer(void *context, size_t candidate, Score *score);

bool calibration_search(Calibration *calibration, Scorer *scorer, void *context);
// After a search. Scores the best candidates again until one is within the tolerance; there is at least one.
bool calibration_confirm(Calibration *calibration, Scorer *scorer, void *context);

static inline bool calibration_allows(const Calibration *calibration, const Score *score) {
  return score->error.share <= calibration->tolerance;
}
static inline const Confirmation *calibration_last_confirmation(const Calibration *calibration) {
  return &calibration->confirmations[calibration->confirmation_count - 1];
}
// One seed has no interval, and is taken at its word.
static inline bool score_is_faster(const Score *score) {
  return (isnan(score->speed_up.low) ? score->speed_up.ratio : score->speed_up.low) > 1;
}

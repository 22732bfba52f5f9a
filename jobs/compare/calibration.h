// The search for the observers' tolerance that is fastest within a bound on the error. It runs nothing
// itself, and its choices follow from the scores alone, so ranks that are given the same scores stay in step.
#pragma once

#include "jobs/compare/deviation.h"

enum { SEARCH_SEEDS = 3, MAX_CANDIDATES = 8, MAX_CONFIRMATIONS = 3 };

typedef struct {
  Deviation error, noise;
  SpeedUp speed_up;
} Score;

typedef struct {
  double tolerance; // of the observers
  Score score;
} ToleranceScore;

// A candidate's score on fresh seeds.
typedef struct {
  size_t candidate;
  Score score;
} Confirmation;

typedef struct {
  const char *observers[MAX_OBSERVERS]; // the keys of those that are tuned
  size_t observer_count;
  char names[80]; // the same, for people
  double allowed_error;
  double first_tolerance;
  ToleranceScore candidates[MAX_CANDIDATES];
  Confirmation confirmations[MAX_CONFIRMATIONS];
  size_t candidate_count, confirmation_count;
} Calibration;

// Fills in the score of the candidate of this index. If it returns false, so does the search.
typedef bool Scorer(void *context, size_t candidate, Score *score);

typedef struct {
  Scorer *on_search_seeds, *on_fresh_seeds;
  void *context;
} Scorers;

// It tunes each observer of the model that heeds a tolerance, of which there may be none.
Calibration calibration_of(const Model *model, double allowed_error);
// Scores candidates, and then the best again until one is confirmed. Success leaves at least one
// confirmation.
bool calibration_search(Calibration *calibration, Scorers scorers);

static inline bool calibration_allows(const Calibration *calibration, const Score *score) {
  return score->error.share <= calibration->allowed_error;
}
static inline const Confirmation *calibration_last_confirmation(const Calibration *calibration) {
  return &calibration->confirmations[calibration->confirmation_count - 1];
}
// One seed has no interval, and is taken at its word.
static inline bool score_is_faster(const Score *score) {
  return (isnan(score->speed_up.low) ? score->speed_up.ratio : score->speed_up.low) > 1;
}

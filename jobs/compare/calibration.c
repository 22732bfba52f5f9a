// Searches for the fastest tolerance whose error stays within a bound.
#include "jobs/compare/calibration.h"

#include <string.h>

static const double LARGEST_TOLERANCE = 1;
// Timings are noisy, and a doubling may pay only after the next, so a little loss of speed does not end a
// climb.
static const double LEAST_SPEED_KEPT = 0.9;

Calibration calibration_of(const Model *model, double allowed_error) {
  Calibration calibration = {.allowed_error = allowed_error};
  double own = LARGEST_TOLERANCE;
  for (size_t i = 0; i < model->observers.count; i++) {
    const ObserverSummary *observer = &model->observers.items[i];
    if (!observer->adaptive) continue;
    size_t used = strlen(calibration.names);
    snprintf(calibration.names + used, sizeof calibration.names - used, "%s%s", used ? " and " : "",
             observer->ops->key);
    calibration.observers[calibration.observer_count++] = observer->ops->key;
    own = fmin(own, observer->tolerance);
  }
  // Doubling would never leave 0.
  calibration.first_tolerance = own > 0 ? own : DEFAULT_TOLERANCE;
  return calibration;
}

typedef struct {
  Calibration *calibration;
  Scorers scorers;
  bool failed;
} CalibrationSearch;

// NULL if no more can be tried.
static const ToleranceScore *try_tolerance(CalibrationSearch *search, double tolerance) {
  Calibration *calibration = search->calibration;
  if (search->failed || calibration->candidate_count == MAX_CANDIDATES) return NULL;
  size_t index = calibration->candidate_count++;
  ToleranceScore *candidate = &calibration->candidates[index];
  candidate->tolerance = tolerance;
  search->failed = !search->scorers.on_search_seeds(search->scorers.context, index, &candidate->score);
  return search->failed ? NULL : candidate;
}

static bool is_within(const Calibration *calibration, const ToleranceScore *candidate) {
  return calibration_allows(calibration, &candidate->score);
}

static void double_while_within(CalibrationSearch *search, const ToleranceScore *current) {
  while (current->tolerance < LARGEST_TOLERANCE) {
    const ToleranceScore *bolder = try_tolerance(search, fmin(2 * current->tolerance, LARGEST_TOLERANCE));
    if (!bolder || !is_within(search->calibration, bolder) ||
        bolder->score.speed_up.ratio < LEAST_SPEED_KEPT * current->score.speed_up.ratio)
      return;
    current = bolder;
  }
}

// Goes on from the smallest tolerance so far. NULL if none is found.
static const ToleranceScore *halve_until_within(CalibrationSearch *search) {
  const Calibration *calibration = search->calibration;
  double tolerance = LARGEST_TOLERANCE;
  for (size_t i = 0; i < calibration->candidate_count; i++)
    tolerance = fmin(tolerance, calibration->candidates[i].tolerance);
  const ToleranceScore *candidate = try_tolerance(search, tolerance / 2);
  while (candidate && !is_within(calibration, candidate))
    candidate = try_tolerance(search, candidate->tolerance / 2);
  return candidate;
}

// Of the allowed candidates with a tolerance below `limit`, the most cautious that is about as fast as the
// fastest: the noise of a timing is no reason to be bolder. NULL if there is none.
static const ToleranceScore *best_below(const Calibration *calibration, double limit) {
  const ToleranceScore *end = calibration->candidates + calibration->candidate_count, *best = NULL;
  double fastest = 0;
  for (const ToleranceScore *candidate = calibration->candidates; candidate < end; candidate++)
    if (candidate->tolerance < limit && is_within(calibration, candidate))
      fastest = fmax(fastest, candidate->score.speed_up.ratio);
  for (const ToleranceScore *candidate = calibration->candidates; candidate < end; candidate++)
    if (candidate->tolerance < (best ? best->tolerance : limit) && is_within(calibration, candidate) &&
        candidate->score.speed_up.ratio * SPEED_MARGIN >= fastest)
      best = candidate;
  return best;
}

static const ToleranceScore *closest(const Calibration *calibration) {
  const ToleranceScore *best = calibration->candidates;
  for (size_t i = 1; i < calibration->candidate_count; i++)
    if (calibration->candidates[i].score.error.share < best->score.error.share)
      best = &calibration->candidates[i];
  return best;
}

// Whether the candidate is within the bound on fresh seeds too.
static bool confirm(CalibrationSearch *search, const ToleranceScore *candidate) {
  Calibration *calibration = search->calibration;
  Confirmation *confirmation = &calibration->confirmations[calibration->confirmation_count++];
  confirmation->candidate = (size_t)(candidate - calibration->candidates);
  search->failed =
      !search->scorers.on_fresh_seeds(search->scorers.context, confirmation->candidate, &confirmation->score);
  return !search->failed && calibration_allows(calibration, &confirmation->score);
}

bool calibration_search(Calibration *calibration, Scorers scorers) {
  CalibrationSearch search = {.calibration = calibration, .scorers = scorers};
  const ToleranceScore *first = try_tolerance(&search, calibration->first_tolerance);
  if (!first) return false;
  if (is_within(calibration, first))
    double_while_within(&search, first);
  else
    halve_until_within(&search);
  const ToleranceScore *next = best_below(calibration, INFINITY);
  // The closest may yet pass on more seeds, whose means are less noisy.
  if (!next) next = closest(calibration);
  while (next && !search.failed && !confirm(&search, next) &&
         calibration->confirmation_count < MAX_CONFIRMATIONS) {
    next = best_below(calibration, next->tolerance);
    if (!next) next = halve_until_within(&search);
  }
  return !search.failed;
}

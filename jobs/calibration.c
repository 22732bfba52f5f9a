#include "jobs/calibration.h"

enum { MOST_JOINT_TURNS = 6 };

// Timings are noisy, and a turn may pay only after the next, so a little loss of speed does not end a climb.
static const double LEAST_SPEED_KEPT = 0.9;

typedef struct {
  Calibration *calibration;
  Scorer *scorer;
  void *context;
  bool failed;
  const Candidate *current;
} Climb;

static bool have_same_values(const Candidate *a, const Candidate *b) {
  for (size_t i = 0; i < MOST_KNOBS; i++)
    if (a->values[i] != b->values[i]) return false;
  return true;
}

// NULL if it has been tried before, or no more can be.
static const Candidate *try_candidate(Climb *climb, Candidate candidate) {
  Calibration *calibration = climb->calibration;
  if (climb->failed || calibration->candidate_count == MOST_CANDIDATES) return NULL;
  for (size_t i = 0; i < calibration->candidate_count; i++)
    if (have_same_values(&calibration->candidates[i], &candidate)) return NULL;
  size_t index = calibration->candidate_count++;
  Candidate *kept = &calibration->candidates[index];
  *kept = candidate;
  climb->failed = !climb->scorer(climb->context, index, &kept->score);
  return climb->failed ? NULL : kept;
}

// Turns the knobs from `first` up to `end`.
static const Candidate *try_turn(Climb *climb, size_t first, size_t end, TurnDirection direction) {
  Candidate turned = *climb->current;
  for (size_t i = first; i < end; i++)
    turned.values[i] = knob_turn(&climb->calibration->knobs.items[i], turned.values[i], direction);
  return try_candidate(climb, turned);
}

static bool advance(Climb *climb, size_t first, size_t end) {
  const Candidate *bolder = try_turn(climb, first, end, TURN_BOLD);
  if (!bolder || !calibration_allows(climb->calibration, &bolder->score) ||
      bolder->score.speed_up.ratio < LEAST_SPEED_KEPT * climb->current->score.speed_up.ratio)
    return false;
  climb->current = bolder;
  return true;
}

static bool is_within(const Climb *climb) {
  return calibration_allows(climb->calibration, &climb->current->score);
}

// Knobs hold each other back, as a long wait hides a low threshold, so at first they are turned together.
static void turn_together(Climb *climb) {
  size_t knobs = climb->calibration->knobs.count;
  bool advances = is_within(climb);
  for (int turn = 0; advances && turn < MOST_JOINT_TURNS; turn++) advances = advance(climb, 0, knobs);
  for (int turn = 0; !is_within(climb) && turn < MOST_JOINT_TURNS; turn++) {
    const Candidate *timid = try_turn(climb, 0, knobs, TURN_TIMID);
    if (!timid) return;
    climb->current = timid;
  }
}

// The very same error shows that a knob no longer matters; unless it is 0, as before anything is abstracted.
static void turn_singly(Climb *climb) {
  bool is_spent[MOST_KNOBS] = {0};
  for (bool moved = true; moved;) {
    moved = false;
    for (size_t i = 0; i < climb->calibration->knobs.count; i++) {
      double before = climb->current->score.error.share;
      is_spent[i] = is_spent[i] || !advance(climb, i, i + 1) ||
                    (before > 0 && climb->current->score.error.share == before);
      moved |= !is_spent[i];
    }
  }
}

bool calibration_search(Calibration *calibration, Scorer *scorer, void *context) {
  Candidate own = {0};
  for (size_t i = 0; i < calibration->knobs.count; i++) own.values[i] = calibration->knobs.items[i].own;
  Climb climb = {.calibration = calibration, .scorer = scorer, .context = context};
  if (!(climb.current = try_candidate(&climb, own))) return false;
  turn_together(&climb);
  if (is_within(&climb)) turn_singly(&climb);
  return !climb.failed;
}

// Equal errors come from equal runs, but for errors of 0. Of those, the first to be reached is the more
// timid.
static bool is_safer(const Candidate *a, const Candidate *b) {
  return a->score.error.share < b->score.error.share || (a->score.error.share == 0 && a < b);
}

// Of those within the tolerance that are safer than `failed`, unless that is NULL. NULL if there is none.
static const Candidate *fastest_left(const Calibration *calibration, const Candidate *failed) {
  const Candidate *fastest = NULL;
  for (size_t i = 0; i < calibration->candidate_count; i++) {
    const Score *score = &calibration->candidates[i].score;
    if (calibration_allows(calibration, score) &&
        (!failed || is_safer(&calibration->candidates[i], failed)) &&
        (!fastest || score->speed_up.ratio > fastest->score.speed_up.ratio))
      fastest = &calibration->candidates[i];
  }
  return fastest;
}

static const Candidate *closest(const Calibration *calibration) {
  const Candidate *best = calibration->candidates;
  for (size_t i = 1; i < calibration->candidate_count; i++)
    if (calibration->candidates[i].score.error.share < best->score.error.share)
      best = &calibration->candidates[i];
  return best;
}

// After a failure, a candidate that was no closer in the search would most likely fail too. If none was
// within the tolerance, the closest still may be on more seeds, whose means are less noisy.
bool calibration_confirm(Calibration *calibration, Scorer *scorer, void *context) {
  const Candidate *next = fastest_left(calibration, NULL);
  if (!next) next = closest(calibration);
  while (next && calibration->confirmation_count < MOST_CONFIRMATIONS) {
    Confirmation *confirmation = &calibration->confirmations[calibration->confirmation_count++];
    confirmation->candidate = (size_t)(next - calibration->candidates);
    if (!scorer(context, confirmation->candidate, &confirmation->score)) return false;
    if (calibration_allows(calibration, &confirmation->score)) break;
    next = fastest_left(calibration, next);
  }
  return true;
}

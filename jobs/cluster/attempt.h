// attempt.json: the status of a run, as seen by the job or sweep that started it. Unlike the run's own
// status, it covers the time in the queue and failures to start.
#pragma once

#include "model/model.h"

typedef enum { STAGE_QUEUED, STAGE_RUNNING, STAGE_STOPPED, STAGE_FAILED, STAGE_DONE, STAGES } Stage;

typedef struct {
  Stage stage;
  uint32_t steps;                           // to be reached
  int64_t checkpoint;                       // the farthest so far, or NO_CHECKPOINT
  int tries;                                // jobs that have had a go from that checkpoint
  char reason[sizeof((Error *)0)->message]; // why the latest ended
} Attempt;

#define ATTEMPT_CANCELLED "it was cancelled"

const char *stage_name(Stage stage);
static inline bool stage_is_active(Stage stage) {
  return stage == STAGE_QUEUED || stage == STAGE_RUNNING;
}

// Whether the model's run is to replace the folder's results: as told now, or as it was told before and has
// yet to do.
bool attempt_overwrites(const char *folder, const Model *model, bool overwrite);
// Whether the folder can take this model's run, or holds the start of it. Changes nothing.
bool attempt_check(const char *folder, const Model *model, bool overwrite, Error *error);
// Whether the run there is finished, for this last step.
bool attempt_is_needless(const char *folder, uint32_t steps);
// Freezes the model and its inputs in the folder and marks the run as queued, or as done if it is. Results
// that it is to overwrite stay until it has started.
bool attempt_prepare(const char *folder, const Model *model, bool overwrite, Error *error);

// False if the folder has none that can be read.
bool attempt_read(Attempt *attempt, const char *folder);
bool attempt_write(const Attempt *attempt, const char *folder, Error *error);
// The new reason may quote the old.
void attempt_set(Attempt *attempt, Stage stage, const char *format, ...) PRINTF_LIKE(3);
// Whether another job is worth having. If not, the attempt becomes a failure.
bool attempt_may_go_on(Attempt *attempt, const char *folder);

// status.json: the status that a run last wrote for itself. Nothing here is collective.
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef enum { RUN_RUNNING, RUN_STOPPED, RUN_FAILED, RUN_DONE } RunState;

enum { NO_CHECKPOINT = -1 };

typedef struct {
  RunState state;
  uint32_t step, steps;                     // reached, and to be reached
  int64_t checkpoint;                       // the step of the newest, or NO_CHECKPOINT
  double step_seconds;                      // of wall time, lately; 0 if unknown
  int64_t updated;                          // in seconds since 1970
  char reason[sizeof((Error *)0)->message]; // why it stopped or failed
} RunStatus;

const char *run_state_name(RunState state);
// Sets `updated`. A failure is ignored: the run matters more than its status.
void run_status_write(RunStatus *status, const char *folder);
// False if the folder has none that can be read.
bool run_status_read(RunStatus *status, const char *folder);

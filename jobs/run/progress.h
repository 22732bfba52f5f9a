// How far a run has come, its rate and the time left: a bar on a terminal, and ever rarer lines in a log.
// Nothing here is collective, so the clock decides only what is printed.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// All zeros shows nothing.
typedef struct {
  bool shown, as_bar, drawn;
  bool may_end_early;
  uint32_t steps, step_then;
  double start, then, due; // on the clock: `then` is the latest report, and `due` the next
  double step_seconds;     // lately
} Progress;

Progress progress_start(uint32_t first_step, uint32_t steps, bool may_end_early);
// Cheap enough for every step.
void progress_update(Progress *progress, uint32_t step);
// Wipes the bar.
void progress_finish(Progress *progress);

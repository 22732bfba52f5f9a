// Timers that divide a run's wall time among its phases.
#pragma once

#include "base/comm.h"

typedef enum {
  PHASE_CONTACTS,
  PHASE_RULES,
  PHASE_MOTION,
  PHASE_BODIES,
  PHASE_BIRTHS,
  PHASE_NEIGHBOURS,
  PHASE_OBSERVER,
  PHASE_FIELDS,
  // Outside the steps.
  PHASE_SET_UP,
  PHASE_MEASURES,
  PHASE_OUTPUT,
  PHASE_CHECKPOINTS,
  PHASES
} Phase;

static inline const char *phase_name(Phase phase) {
  static const char *const names[PHASES] = {"contacts", "rules",      "motion",   "bodies",
                                            "births",   "neighbours", "observer", "fields",
                                            "set_up",   "measures",   "output",   "checkpoints"};
  return names[phase];
}

enum { MAX_PROCESSES = 16 };

// The seconds of this rank's steps. They are for reports: no result depends on them.
typedef struct {
  double seconds[PHASES], process_seconds[MAX_PROCESSES], lap_began;
} Stopwatch;

// Books the time since the last lap to a phase and, unless it is negative, to a process too.
static inline void stopwatch_lap_of(Stopwatch *stopwatch, Phase phase, int process) {
  double now = comm_clock();
  stopwatch->seconds[phase] += now - stopwatch->lap_began;
  if (process >= 0) stopwatch->process_seconds[process] += now - stopwatch->lap_began;
  stopwatch->lap_began = now;
}
static inline void stopwatch_lap(Stopwatch *stopwatch, Phase phase) {
  stopwatch_lap_of(stopwatch, phase, -1);
}

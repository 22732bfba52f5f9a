// Where a run's wall time goes.
#pragma once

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

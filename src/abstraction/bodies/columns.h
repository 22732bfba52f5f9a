// The columns in which the adhesion observer keeps its measurements and state for each agent.
#pragma once

#include "abstraction/bodies/settings.h"
#include "world/agents.h"

// The state of a member on the adaptive schedule: which of its rest loads are to be taken anew, and why it is
// to yield. An agent keeps YIELD_TO_TEST until it is judged again.
enum {
  YIELD_REBASES_TIES = 1,
  YIELD_REBASES_PUSH = 2, // until then, its push is remembered whole, and in the world's frame
  YIELD_TO_LOAD = 4,
  YIELD_TO_PUSH = 8,
  YIELD_TO_DRIFT = 16,
  YIELD_TO_WALL = 32,
  YIELD_TO_TEST = 64,
  YIELD_TO_COST = 128
};

// The loads that a member came to rest under, in its body's frame. See yielding.h.
typedef struct {
  float tied[3];   // of its contacts and springs with outsiders
  float excess[3]; // what those had come to differ by, when they were last added up
  float push[3];
  float allowance; // of the excess
} RestLoad;

typedef struct {
  // These two are for the fixed schedule alone.
  uint32_t *trial_ends; // the last step of the validation for which a member is out, or 0
  uint8_t *failed;      // that validation
  // And these for the adaptive one.
  Position *earlier;     // at the observer's last look
  uint32_t *released_at; // the step at whose end it last left a body
  RestLoad *rest_load;
  uint8_t *yield_state;
} BodyColumns;

static inline BodyColumns *body_columns(const Agents *agents) {
  return agents->columns[bodies_feature.slot];
}
static inline bool agents_are_on_trial(const Agents *agents, Row row) {
  return body_columns(agents)->trial_ends && body_columns(agents)->trial_ends[row];
}

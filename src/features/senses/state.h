// What the senses feature keeps in a run.
#pragma once

#include "features/senses/smell.h"

typedef struct {
  Stimuli stimuli;
  Smells smells;
} SenseState;

// NULL if the model has no stimuli.
static inline SenseState *sense_state(const World *world) {
  return world->states[senses_feature.slot];
}

// The parts of a step that carry out a model's situation. Each call is collective, and free if there is none.
#pragma once

#include "motion/atlas.h"
#include "perception/smell.h"
#include "rules/machine.h"

// Surroundings must not be moved.
typedef struct {
  Machine *machine;
  Atlas atlas;
  Stimuli stimuli;
  Smells smells;
} Surroundings;

// Adds the tables that hold state.
void surroundings_init(Surroundings *surroundings, Machine *machine, TableList *tables);
void surroundings_free(Surroundings *surroundings);
// Before the first agent is made, or after the tables are restored.
void surroundings_start(Surroundings *surroundings);

// Before the rules: events change objects.
void surroundings_begin_step(Surroundings *surroundings, Error *error);
// After the rules and the moves: requests are carried out, and queues settled.
void surroundings_respond(Surroundings *surroundings, Error *error);
// After births and before settling, so that ghosts get what their owners have learnt.
void surroundings_inform(Surroundings *surroundings);

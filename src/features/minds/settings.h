// What a model says of plans. An agent's progress through them is in its fields, so there is no other state.
#pragma once

#include "model/model.h"

// A task of a plan, in words.
typedef struct {
  const char *plan, *task;
  int first; // the number of the plan's first task
} TaskNote;

// The fields of one who queues: the object's index + 1, the step of joining, and the place from 1.
enum { QUEUE_OBJECT, QUEUE_TICKET, QUEUE_PLACE };

typedef struct {
  int task_field;                  // or NO_INDEX
  LIST(TaskNote) tasks[MAX_TYPES]; // from number 1
  TypeSet queuers;
  int queue_fields;
} MindSettings;

extern Feature minds_feature;

static inline MindSettings *mind_settings(const Model *model) {
  return model->settings[minds_feature.slot];
}

// Edits to a model that is running. Each is a JSON object with the `step` after which it is made, and changes
// the model's document; docs/viewer.md lists the keys.
#pragma once

#include "model/model.h"

#include <jansson.h>

typedef struct Revision {
  const json_t *edits; // an array, of which the first `count` are made
  size_t count;
  const char *question; // a condition on agents, for the model's `question`; or NULL
} Revision;

// Not collective. The base must outlive the result. NULL if an edit is refused.
Model *model_revise(const Model *base, Revision revision, Error *error);
// Of two revisions of one model.
bool model_has_same_walls(const Model *model, const Model *other);

static inline uint32_t edit_step(const json_t *edit) {
  return (uint32_t)json_integer_value(json_object_get(edit, "step"));
}
// Of the first edits in the array, those that were made before this step was reached.
static inline size_t edits_before(const json_t *edits, uint32_t step) {
  size_t count = 0;
  while (count < json_array_size(edits) && edit_step(json_array_get(edits, count)) < step) count++;
  return count;
}

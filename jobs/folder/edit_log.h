// edits.jsonl: a line of JSON for each edit to a run, in the order of their steps.
#pragma once

#include "base/comm.h"
#include "model/model.h"

#include <jansson.h>

enum { MAX_EDITS = 5000, MAX_EDIT_BYTES = 1 << 16 };

// Start with the base, and release the entries with json_decref().
typedef struct {
  const Model *base;
  json_t *entries;
  size_t made; // the rest are to be replayed
} EditLog;

// Collective. Takes the edits of the checkpoint at `step`, if `saved` is not NULL, and the later ones from
// `path` or else from the log in `folder`. Either may be NULL.
bool edit_log_open(EditLog *log, const char *path, const char *folder, const char *saved, uint32_t step,
                   Comm *comm, Error *error);
// The rest are not collective.
// The folder's, for one who only reads. Empty if it has none.
json_t *edit_log_read(const char *folder, Error *error);
bool edit_log_insert(EditLog *log, size_t place, const json_t *edit, uint32_t step, Error *error);
void edit_log_cut(EditLog *log, size_t count);
// How many must have been made before the step after this one is taken.
size_t edit_log_due(const EditLog *log, uint32_t step);
// The lines of the first `count`. Release with free().
char *edit_log_text(const json_t *entries, size_t count);
// Without edits, there is no file.
bool edit_log_write(const EditLog *log, const char *folder, Error *error);

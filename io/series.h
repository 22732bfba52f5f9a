// series.csv: a row of totals and measures every few steps. One rank writes it, so nothing here is
// collective.
#pragma once

#include "model/model.h"

#include <stdio.h>

// The whole world at one step.
typedef struct {
  uint32_t step;
  uint64_t agents, subsumed, meta_agents;
  double *measures; // one for each of the model's
} Reading;

// All zeros is a closed series.
typedef struct {
  FILE *stream;
  const Model *model;
  char *path;
  LIST(char) text;    // the rows that were written in full
  size_t before_last; // the length of the text without the last row
  uint32_t last_step;
} Series;

// Replaces the file by `earlier`, or by a header if that is NULL. Call series_close() even after a failure.
bool series_open(Series *series, const char *path, const Model *model, const char *earlier, Error *error);
// The row is flushed, so that the file can be watched.
bool series_append(Series *series, const Reading *reading, Error *error);
// The text without the row of this step, which no row follows. Release with free().
char *series_before(const Series *series, uint32_t step);
bool series_close(Series *series, Error *error);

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
  long whole_length; // up to the end of the last row that was written in full
} Series;

// Writes the header. The file must not exist, which keeps two runs that start together out of one folder.
// Call series_close() even after a failure.
bool series_open(Series *series, const char *path, const Model *model, Error *error);
// The row is flushed, so that the file can be watched.
bool series_append(Series *series, const Reading *reading, Error *error);
bool series_close(Series *series, Error *error);

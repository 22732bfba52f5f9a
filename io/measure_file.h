// The file of a measure that has groups: a tidy table, with a row for each recorded step and group. One rank
// writes it, so nothing here is collective.
#pragma once

#include "rules/grouping.h"

// All zeros is a closed file. Like the series, it keeps the rows that it finds until a step gives others.
typedef struct {
  FILE *stream;
  char *path;
  const Model *model;
  uint64_t passed, size; // bytes: of the rows up to the present step, and of the whole file
  uint64_t before_last;  // without the rows of the last step that was passed
  int64_t last_step;
} MeasureFile;

// Makes the file begin with its header. Call measure_file_close() even after a failure.
bool measure_file_open(MeasureFile *file, const char *path, const Model *model, const MeasureTable *table,
                       Error *error);
// Passes the rows before the step of a checkpoint, which noted their `length`. The rest stay only if
// `keeps_later`.
bool measure_file_resume(MeasureFile *file, uint32_t step, uint64_t length, bool keeps_later, Error *error);
// The rows are flushed, so that the file can be watched.
bool measure_file_append(MeasureFile *file, const Grouping *grouping, uint32_t step, Error *error);
// Puts the rows before this step safely on the disk, and returns their length.
uint64_t measure_file_mark(MeasureFile *file, uint32_t step, Error *error);
bool measure_file_close(MeasureFile *file, Error *error);

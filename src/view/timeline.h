// The steps of a run that its snapshots and frames hold. Nothing here is collective.
#pragma once

#include "io/output_tables.h"
#include "jobs/folder/folder.h"

typedef struct {
  uint32_t step, file; // the second is the step that names the file
  bool is_frame;
} Recording;

// Start with the folder, and zeros. Release the items with free().
typedef struct {
  const char *folder;
  LIST(Recording) recordings; // by step, and of one step the snapshot first
  uint64_t listing;           // a hash of the files' names
} Timeline;

void timeline_refresh(Timeline *timeline);
// The tables borrow the reader. Close that, and release them, even after a failure.
bool timeline_open(const Timeline *timeline, uint32_t step, Hdf5Reader *reader, OutputTables *output_tables,
                   Error *error);
// The header of series.csv and about a thousand of its rows, with the last. Release with free().
char *timeline_series(const Timeline *timeline);

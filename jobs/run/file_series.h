// A folder of HDF5 files that are named by step, with its index for ParaView. Unless it says otherwise, every
// call is collective, and fails on every rank or on none.
#pragma once

#include "base/comm.h"
#include "io/xdmf.h"

// Start with the first four, and zeros.
typedef struct {
  const char *folder, *kind; // the run's folder, and this one's name in it
  const Comm *comm;
  bool is_indexed;
  XdmfIndex index;     // on rank 0
  bool has_index;      // some of it has been written
  bool is_index_stale; // a file has come before its last one
  double indexed_at;
  int64_t last_found; // the step of the last file that was there at the start, or -1
  LIST(uint32_t) unsynced;
} FileSeries;

// On rank 0 alone. Removes the files after this step or, if it is negative, all, and indexes the rest.
bool file_series_open(FileSeries *files, int64_t step, Error *error);
// Not collective.
void file_series_free(FileSeries *files);

// The path for this step's file, whose folder now exists. NULL on failure, or if the file is there already
// and is not to be replaced.
char *file_series_path(const FileSeries *files, uint32_t step, bool replaces, Error *error);
// Call once the step's file has been written.
bool file_series_add(FileSeries *files, uint32_t step, Error *error);
// Makes sure that the files so far would survive the loss of a node. Until then, the system writes them out
// while the run goes on.
bool file_series_sync(FileSeries *files, Error *error);
// Brings the index up to date.
bool file_series_index(FileSeries *files, Error *error);

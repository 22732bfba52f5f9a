// The whole state in one HDF5 file, which any number of ranks can read. docs/checkpoints.md gives the layout.
// Every call is collective, and fails on every rank or on none.
#pragma once

#include "io/provenance.h"
#include "io/series.h"
#include "state/table.h"

// What a checkpoint holds beside the tables.
typedef struct {
  uint32_t step;
  char *identity;                           // the model's
  char *provenance;                         // its record; only as read, on rank 0
  SeriesMark series;                        // before this step; on rank 0
  bool adaptive;                            // the observer is on that schedule
  char *edits;                              // the lines of those that have been made
  uint64_t record_bytes[MAX_FEATURES];      // by feature: the length of its file of records, or 0; on rank 0
  uint64_t table_bytes[MAX_MEASURE_TABLES]; // likewise, of each measure's file before this step
  bool is_outdated;                         // it was read from an earlier format
} CheckpointNotes;

// Children are written with their parents, and are left in their order.
bool checkpoint_write(const char *path, const TableList *tables, const CheckpointNotes *notes,
                      const Model *model, const Provenance *provenance, const Comm *comm, Error *error);

// The file's checksum must be intact. Release the notes even after a failure.
bool checkpoint_read_notes(const char *path, CheckpointNotes *notes, const Comm *comm, Error *error);
void checkpoint_notes_free(CheckpointNotes *notes);
// Gives each of the empty tables an equal share of its rows, wherever they belong. Tables and columns that an
// earlier format lacks stay empty, or zero.
bool checkpoint_read_tables(const char *path, const TableList *tables, const Comm *comm, Error *error);

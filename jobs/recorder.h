// Writes a run's results into its folder. Every call is collective, and fails on every rank or on none.
#pragma once

#include "engine/simulation.h"
#include "io/hdf5_file.h"
#include "io/summary.h"
#include "io/timing.h"
#include "jobs/edit_log.h"
#include "jobs/resume.h"
#include "jobs/shelf.h"

enum { SHELF_SNAPSHOTS, SHELF_FRAMES, SHELF_LOG, SHELF_CHECKPOINTS, SHELVES };

// The file that frames are being added to, if it has any.
typedef struct {
  Hdf5File file;
  char *path;
  uint32_t frames, last_step;
} Reel;

// Start with the first six, and zeros.
typedef struct {
  const char *folder;
  const Model *model; // as it has been edited
  const EditLog *edits;
  const Provenance *provenance;
  Simulation *simulation;
  Comm *comm;
  Series series; // on rank 0
  Timing timing; // likewise
  Shelf shelves[SHELVES];
  Reel reel;
  int64_t checkpoint;     // the step of the newest, or NO_CHECKPOINT
  double seconds[PHASES]; // of those outside the steps
  Meter meter;
} Recorder;

// Takes the folder back to the moment of the checkpoint or, without one, to the beginning.
bool recorder_open(Recorder *recorder, const Resumption *resumption, Error *error);
// Writes out the frames and the log that are held, and the indexes. Call it after a step that failed too.
bool recorder_flush(Recorder *recorder, Error *error);
// Not collective. Call it even after a failure.
void recorder_close(Recorder *recorder);

// Fills in the reading, whose measures must have room.
bool recorder_measure(Recorder *recorder, Reading *reading, Error *error);
bool recorder_add_row(Recorder *recorder, const Reading *reading, Error *error);
// Each of these does nothing if the step has one already.
bool recorder_add_snapshot(Recorder *recorder, Error *error);
bool recorder_add_frame(Recorder *recorder, Error *error);
bool recorder_add_checkpoint(Recorder *recorder, Error *error);
// Writes out the log if it has grown large, and the passages now and then.
bool recorder_tend_log(Recorder *recorder, Error *error);
// Fills in all of the summary but `last` and `finished`, and writes it.
bool recorder_summarise(Recorder *recorder, Summary *summary, Error *error);

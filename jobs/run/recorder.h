// Writes a run's results into its folder. Every call is collective, and fails on every rank or on none.
#pragma once

#include "engine/simulation.h"
#include "io/hdf5_file.h"
#include "io/measure_file.h"
#include "io/summary.h"
#include "io/timing.h"
#include "jobs/folder/edit_log.h"
#include "jobs/folder/resume.h"
#include "jobs/run/file_series.h"

enum {
  FILE_SERIES_SNAPSHOTS,
  FILE_SERIES_FRAMES,
  FILE_SERIES_LOG,
  FILE_SERIES_CHECKPOINTS,
  FILE_SERIES_COUNT
};

// The file that frames are being added to, if it has any.
typedef struct {
  Hdf5File file;
  char *path;
  uint32_t frames, last_step;
} FrameFile;

// The results that a resumed run found of later steps than its own. Steps are -1 for none.
typedef struct {
  int64_t reach;                       // the last step of any
  int64_t summarised;                  // the step of summary.json, for as long as that stands
  bool is_finished;                    // by that summary
  uint64_t record_bytes[MAX_FEATURES]; // by feature: of the rows in its file that are still to come
} FoundResults;

// Start with the first six and the checkpoint, and zeros.
typedef struct {
  const char *folder;
  const Model *model; // as it has been edited
  const EditLog *edits;
  const Provenance *provenance;
  Simulation *simulation;
  Comm *comm;
  Series series;                                 // on rank 0
  Timing timing;                                 // likewise
  MeasureFile measure_files[MAX_MEASURE_TABLES]; // and these
  FileSeries file_series[FILE_SERIES_COUNT];
  FrameFile frame_file;
  FoundResults found;
  int64_t checkpoint;     // the step of the newest, or NO_CHECKPOINT
  double seconds[PHASES]; // of those outside the steps
  Meter meter;
} Recorder;

// Readies the folder for the steps after the checkpoint or, without one, for all.
bool recorder_open(Recorder *recorder, const Resumption *resumption, Error *error);
// Writes out the frames and the log that are held, and the indexes. Call it after a step that failed too.
bool recorder_flush(Recorder *recorder, Error *error);
// Not collective. Call it even after a failure.
void recorder_close(Recorder *recorder);

// Removes the summary that was found, once the run has gone past it. Call it before a step's other results.
void recorder_outdate_summary(Recorder *recorder);
// Fills in the reading, whose measures must have room.
bool recorder_measure(Recorder *recorder, Reading *reading, Error *error);
// Whether the folder has another row for the step of this reading.
bool recorder_is_contradicted(const Recorder *recorder, const Reading *reading);
bool recorder_add_row(Recorder *recorder, const Reading *reading, Error *error);
// None of these adds a second for one step.
bool recorder_add_snapshot(Recorder *recorder, Error *error);
bool recorder_add_frame(Recorder *recorder, Error *error);
bool recorder_add_checkpoint(Recorder *recorder, Error *error);
// Writes out the log if it has grown large, and the passages now and then.
bool recorder_tend_log(Recorder *recorder, Error *error);
// Fills in all of the summary but `last` and `finished`, and writes it, unless the folder has one that says
// more.
bool recorder_summarise(Recorder *recorder, Summary *summary, Error *error);

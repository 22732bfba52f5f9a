// Writes a run's results into its folder. Every call is collective, and fails on every rank or on none.
#pragma once

#include "engine/simulation.h"
#include "io/summary.h"
#include "jobs/resume.h"

// Start with the first five, and zeros.
typedef struct {
  const char *folder;
  const Model *model;
  const Provenance *provenance;
  Simulation *simulation;
  Comm *comm;
  Series series;      // on rank 0
  int64_t checkpoint; // the step of the newest, or NO_CHECKPOINT
} Recorder;

// Takes the folder back to the moment of the checkpoint or, without one, to the beginning.
bool recorder_open(Recorder *recorder, const Resumption *resumption, Error *error);
// Not collective. Call it even after a failure.
void recorder_close(Recorder *recorder);

// Fills in the reading, whose measures must have room.
void recorder_measure(Recorder *recorder, Reading *reading);
bool recorder_add_row(Recorder *recorder, const Reading *reading, Error *error);
// Each of these does nothing if the step has one already.
bool recorder_add_snapshot(Recorder *recorder, Error *error);
bool recorder_add_checkpoint(Recorder *recorder, Error *error);
// Fills in all of the summary but `last` and `finished`, and writes it.
bool recorder_summarise(Recorder *recorder, Summary *summary, Error *error);

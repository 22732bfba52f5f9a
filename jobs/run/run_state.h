// The private state of a run, which run_start.c and run.c share.
#pragma once

#include "jobs/folder/run_status.h"
#include "jobs/run/run.h"
#include "jobs/run/stopping.h"

struct Run {
  const Model *model;
  const RunPlan *plan;
  Comm *comm;
  RunResult *result;
  Provenance provenance;
  Resumption resumption;
  Recorder recorder;
  Stopping stopping;
  EditLog edits;
  Model *edited;  // or NULL
  bool goes_back; // to the newest checkpoint, with later results as `resumption` then says
  // On rank 0.
  RunStatus status;
  double status_at;
};

static inline bool leads(const Run *run) {
  return run->comm->rank == 0;
}

// Notes that the results after the checkpoint are of another course, and are to be set aside.
static inline void run_depart(Run *run, const char *cause) {
  run->resumption.later = LATER_SET_ASIDE;
  run->resumption.departure = cause;
}

// These are collective, and give NULL on failure.
// The model, which is released if any rank has failed.
Model *run_agree_on_model(Model *model, const Comm *comm, Error *error);
// The model after the first `count` edits.
Model *run_revise(const Run *run, size_t count, Error *error);
// The starting agents or those of a checkpoint. Also NULL if the run is finished already.
Simulation *run_begin(Run *run, Error *error);

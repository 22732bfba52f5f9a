// Carries one run from its starting agents, or a checkpoint, to its last step, and writes its results.
#pragma once

#include "jobs/cluster/folder_claim.h"
#include "jobs/run/curve.h"
#include "jobs/run/recorder.h"
#include "loader/load.h"

typedef struct Run Run;

typedef enum {
  STEER_GO,
  STEER_WAIT,    // and ask again
  STEER_STEPPED, // an edit has taken the step
  STEER_GO_BACK  // to the newest checkpoint
} Steer;

// Is asked between steps, on every rank, what the run is to do.
typedef struct {
  Steer (*steer)(void *context, Run *run, Error *error);
  void *context;
} RunControl;

typedef struct {
  const char *folder;
  // The folder above that the command has claimed, if the run is one of several there. It then locks its own.
  const char *within;
  // Unless NULL, a folder whose results are removed: the run's own, or one above it. That waits until the
  // starting agents are in place, so that a bad model costs no results.
  const char *replaces;
  bool resumes;     // from what the folder holds, if anything
  bool may_stop;    // early, for a signal or the clock
  double wall_time; // in seconds; 0 for the scheduler's limit alone
  bool shows_progress, keeps_curves;
  const char *edits;      // a log to replay, or NULL
  double loading_seconds; // that the model took, which count as set-up
  RunControl control;
} RunPlan;

typedef struct {
  Summary summary;
  bool stopped;      // by the model's stop condition
  bool was_finished; // already, so that the summary has only its last step
  Curve curve, uses; // of the measures, and of the used objects: on rank 0, if the plan asks for them
} RunResult;

// Collective: model_load() with the same error on every rank.
Model *run_load_model(const char *path, const Overrides *overrides, const Comm *comm, Error *error);
// Collective: likewise for model_compile().
Model *run_compile_model(Model *model, const Overrides *overrides, const Comm *comm, Error *error);
// Collective: claim_take() on rank 0, with the same error on every rank. The others get no lock.
bool run_claim_folder(Lock **lock, const char *folder, const char *command, FolderUse kind,
                      const Model *model, const Comm *comm, Error *error);
// Collective, with the same error on every rank. Release the result even after a failure. A run that stops
// early fails with STATUS_STOPPED.
bool run_model(const Model *model, const RunPlan *plan, Comm *comm, RunResult *result, Error *error);
void run_result_free(RunResult *result);

// For a RunControl.
Recorder *run_recorder(Run *run);
// Collective. Makes the edit, logs it, and takes the next step. If the model or that step refuses the edit,
// nothing has changed, and `refusal` says why.
bool run_edit(Run *run, const json_t *edit, Error *refusal, Error *error);

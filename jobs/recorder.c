#include "jobs/recorder.h"

#include "io/json_file.h"
#include "io/model_copy.h"
#include "io/snapshot.h"
#include "jobs/folder.h"
#include "jobs/run_status.h"

#include <unistd.h>

static bool leads(const Recorder *recorder) {
  return recorder->comm->rank == 0;
}

static bool write_provenance(const Provenance *provenance, const char *path, Error *error) {
  json_t *root = json_loads(provenance->record, 0, NULL);
  json_put_text(root, "identity", provenance->identity);
  return json_file_write(root, path, error);
}

// The provenance comes first, since it is what lets a run that was killed before any checkpoint be resumed.
static void prepare_folder(Recorder *recorder, const Resumption *resumption, Error *error) {
  Arena paths = {0};
  const char *folder = recorder->folder;
  unlink(arena_adopt(&paths, folder_file(folder, FOLDER_SUMMARY)));
  unlink(arena_adopt(&paths, folder_file(folder, FOLDER_STOP)));
  uint32_t first = resumption->checkpoint ? 0 : UINT32_MAX;
  folder_keep_steps(folder, FOLDER_SNAPSHOTS, first, resumption->notes.step);
  folder_keep_steps(folder, FOLDER_CHECKPOINTS, first, resumption->notes.step);
  // A model with fewer steps than were taken would not repeat the run.
  bool outrun = resumption->notes.step > recorder->model->steps;
  if (write_provenance(recorder->provenance, arena_adopt(&paths, folder_file(folder, FOLDER_PROVENANCE)),
                       error) &&
      (outrun ||
       model_copy_write(recorder->model, arena_adopt(&paths, folder_file(folder, FOLDER_MODEL)), error)))
    series_open(&recorder->series, arena_adopt(&paths, folder_file(folder, FOLDER_SERIES)), recorder->model,
                resumption->notes.series, error);
  arena_free(&paths);
}

bool recorder_open(Recorder *recorder, const Resumption *resumption, Error *error) {
  recorder->checkpoint = resumption->checkpoint ? (int64_t)resumption->notes.step : NO_CHECKPOINT;
  if (leads(recorder)) prepare_folder(recorder, resumption, error);
  return comm_agree(recorder->comm, error);
}

void recorder_close(Recorder *recorder) {
  series_close(&recorder->series, &(Error){0});
}

void recorder_measure(Recorder *recorder, Reading *reading) {
  Headcount headcount = simulation_headcount(recorder->simulation);
  *reading = (Reading){simulation_steps_taken(recorder->simulation), headcount.agents, headcount.subsumed,
                       headcount.meta_agents, reading->measures};
  simulation_measure(recorder->simulation, reading->measures);
}

bool recorder_add_row(Recorder *recorder, const Reading *reading, Error *error) {
  if (leads(recorder)) series_append(&recorder->series, reading, error);
  return comm_agree(recorder->comm, error);
}

// The path of this step's file, whose folder now exists; NULL if the file is there already, or on failure.
static char *vacant_path(const Recorder *recorder, const char *kind, Error *error) {
  char *path = folder_step_path(recorder->folder, kind, simulation_steps_taken(recorder->simulation));
  char *folder = folder_file(recorder->folder, kind);
  if (leads(recorder) && !folder_create(folder, error))
    error->status = STATUS_FAILED; // the input is not at fault
  free(folder);
  if (comm_agree(recorder->comm, error) &&
      !comm_any(recorder->comm, leads(recorder) && access(path, F_OK) == 0))
    return path;
  free(path);
  return NULL;
}

bool recorder_add_snapshot(Recorder *recorder, Error *error) {
  char *path = vacant_path(recorder, FOLDER_SNAPSHOTS, error);
  if (path) {
    Simulation *simulation = recorder->simulation;
    Snapshot snapshot = {recorder->model, recorder->provenance, simulation_steps_taken(simulation),
                         simulation_agents(simulation), simulation_meta_agents(simulation)};
    snapshot_write(&snapshot, path, recorder->comm, error);
    free(snapshot.meta_agents.items);
  }
  free(path);
  return error->status == STATUS_OK;
}

bool recorder_add_checkpoint(Recorder *recorder, Error *error) {
  char *path = vacant_path(recorder, FOLDER_CHECKPOINTS, error);
  if (!path) return error->status == STATUS_OK;
  uint32_t step = simulation_steps_taken(recorder->simulation);
  CheckpointNotes notes = {step, recorder->provenance->identity,
                           leads(recorder) ? series_before(&recorder->series, step) : NULL};
  if (checkpoint_write(path, simulation_tables(recorder->simulation), &notes, recorder->model,
                       recorder->provenance, recorder->comm, error)) {
    if (leads(recorder) && recorder->checkpoint != NO_CHECKPOINT)
      folder_keep_steps(recorder->folder, FOLDER_CHECKPOINTS, (uint32_t)recorder->checkpoint, step);
    recorder->checkpoint = step;
  }
  free(notes.series);
  free(path);
  return error->status == STATUS_OK;
}

static uint64_t count_top_meta_agents(const Recorder *recorder) {
  MetaAgents meta_agents = simulation_meta_agents(recorder->simulation);
  uint64_t count = 0;
  for (size_t i = 0; i < meta_agents.count; i++) count += meta_agents.items[i].parent == 0;
  free(meta_agents.items);
  return comm_total(recorder->comm, count);
}

bool recorder_summarise(Recorder *recorder, Summary *summary, Error *error) {
  Effort effort = simulation_effort(recorder->simulation);
  summary->ranks = recorder->comm->size;
  summary->checksum = simulation_checksum(recorder->simulation);
  summary->top_meta_agents = count_top_meta_agents(recorder);
  summary->agent_steps = effort.agent_steps;
  summary->step_seconds = effort.step_seconds;
  summary->rebalances = effort.rebalances;
  summary->spanning_meta_agents = effort.spanning_meta_agents;
  summary->rules_tried = effort.rules_tried;
  if (leads(recorder) && series_close(&recorder->series, error)) {
    char *path = folder_file(recorder->folder, FOLDER_SUMMARY);
    summary_write(summary, recorder->model, recorder->provenance, path, error);
    free(path);
  }
  return comm_agree(recorder->comm, error);
}

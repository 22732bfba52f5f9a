// Writes the series, snapshots, frames and checkpoints of a run when they are due.
#include "jobs/run/recorder.h"

#include "io/snapshot.h"
#include "jobs/folder/folder.h"
#include "jobs/folder/lock.h"
#include "jobs/folder/run_status.h"

#include <string.h>

enum { MAX_LOG_BYTES = 64 << 20, STEPS_BETWEEN_RECORDS = 1000 };

static bool leads(const Recorder *recorder) {
  return recorder->comm->rank == 0;
}

static uint32_t step_of(const Recorder *recorder) {
  return simulation_steps_taken(recorder->simulation);
}

// Books the time since `began`, and returns whether all is well.
static bool book(Recorder *recorder, Phase phase, double began, const Error *error) {
  recorder->seconds[phase] += comm_clock() - began;
  return error->status == STATUS_OK;
}

void recorder_close(Recorder *recorder) {
  series_close(&recorder->series, &(Error){0});
  timing_close(&recorder->timing);
  for (size_t i = 0; i < MAX_MEASURE_TABLES; i++)
    measure_file_close(&recorder->measure_files[i], &(Error){0});
  for (int i = 0; i < FILE_SERIES_COUNT; i++) file_series_free(&recorder->file_series[i]);
}

bool recorder_measure(Recorder *recorder, Reading *reading, Error *error) {
  double began = comm_clock();
  CommCounts before = comm_counts_so_far();
  Headcount headcount = simulation_headcount(recorder->simulation);
  *reading = (Reading){step_of(recorder), headcount.agents, headcount.subsumed, headcount.meta_agents,
                       reading->measures};
  simulation_measure(recorder->simulation, reading->measures, error);
  comm_counts_add_since(&recorder->meter.between_steps, &before);
  recorder->seconds[PHASE_MEASURES] += comm_clock() - began;
  return error->status == STATUS_OK;
}

bool recorder_is_contradicted(const Recorder *recorder, const Reading *reading) {
  return reading->step <= recorder->found.reach &&
         comm_any(recorder->comm, leads(recorder) && series_contradicts(&recorder->series, reading));
}

bool recorder_add_row(Recorder *recorder, const Reading *reading, Error *error) {
  // The tables come first, so that they have every step that the series has.
  bool writes = leads(recorder);
  for (size_t i = 0; writes && i < recorder->model->measure_tables.count; i++)
    writes = measure_file_append(&recorder->measure_files[i], &simulation_groupings(recorder->simulation)[i],
                                 reading->step, error);
  if (writes) series_append(&recorder->series, reading, error);
  timing_append(&recorder->timing, reading->step, simulation_seconds(recorder->simulation, NULL));
  return comm_agree(recorder->comm, error);
}

static Snapshot snapshot_of(const Recorder *recorder, const Extract *extract) {
  Snapshot snapshot = simulation_snapshot(recorder->simulation, extract);
  snapshot.provenance = recorder->provenance;
  return snapshot;
}

bool recorder_add_snapshot(Recorder *recorder, Error *error) {
  double began = comm_clock();
  FileSeries *files = &recorder->file_series[FILE_SERIES_SNAPSHOTS];
  // One that a killed run wrote since its checkpoint may not have reached the disk.
  int64_t step = step_of(recorder);
  char *path = file_series_path(files, step_of(recorder),
                                step > recorder->checkpoint && step > recorder->found.summarised, error);
  if (path) {
    Snapshot snapshot = snapshot_of(recorder, &recorder->model->output.snapshots);
    snapshot.meta_agents = simulation_meta_agents(recorder->simulation);
    if (snapshot_write(&snapshot, path, recorder->comm, error)) file_series_add(files, snapshot.step, error);
    free(snapshot.meta_agents.items);
  }
  free(path);
  return book(recorder, PHASE_OUTPUT, began, error);
}

// A file is named after its last frame, and ends at each checkpoint. Like a file of the log, it is on the
// disk before it has its name, so a restart goes on after the last one that it finds.
static bool close_frame_file(Recorder *recorder, Error *error) {
  FrameFile *frame_file = &recorder->frame_file;
  if (frame_file->frames == 0) return true;
  char *path = folder_step_path(recorder->folder, FOLDER_FRAMES, frame_file->last_step);
  frame_file->file.path = path;
  lock_confirm();
  bool closed = hdf5_file_close(&frame_file->file, error) &&
                file_series_add(&recorder->file_series[FILE_SERIES_FRAMES], frame_file->last_step, error);
  free(path);
  free(frame_file->path);
  *frame_file = (FrameFile){0};
  return closed;
}

bool recorder_add_frame(Recorder *recorder, Error *error) {
  double began = comm_clock();
  FrameFile *frame_file = &recorder->frame_file;
  if (step_of(recorder) <= recorder->file_series[FILE_SERIES_FRAMES].last_found) return true;
  Snapshot snapshot = snapshot_of(recorder, &recorder->model->output.frames);
  if (frame_file->frames == 0) {
    frame_file->path =
        file_series_path(&recorder->file_series[FILE_SERIES_FRAMES], snapshot.step, false, error);
    if (!frame_file->path) return error->status == STATUS_OK;
    frame_file->file = snapshot_begin_file(&snapshot, frame_file->path, recorder->comm);
    frame_file->file.synced = true;
  }
  snapshot.meta_agents = simulation_meta_agents(recorder->simulation);
  snapshot_add_frame(&snapshot, &frame_file->file);
  free(snapshot.meta_agents.items);
  frame_file->last_step = snapshot.step;
  if (++frame_file->frames == recorder->model->output.frames_per_file ||
      frame_file->file.error.status != STATUS_OK)
    close_frame_file(recorder, error);
  return book(recorder, PHASE_OUTPUT, began, error);
}

// Writes the log if some rank holds more than this many bytes of it.
static bool write_log(Recorder *recorder, size_t bytes, Error *error) {
  Journal *births = simulation_births(recorder->simulation),
          *removals = simulation_removals(recorder->simulation);
  FileSeries *files = &recorder->file_series[FILE_SERIES_LOG];
  bool is_logged = step_of(recorder) <= files->last_found;
  if (!recorder->model->output.logs ||
      (!is_logged &&
       !comm_any(recorder->comm,
                 table_bytes(&births->agents.table) + table_bytes(&removals->agents.table) > bytes)))
    return true;
  Snapshot heading = snapshot_of(recorder, &recorder->model->output.log);
  char *path = is_logged ? NULL : file_series_path(files, heading.step, false, error);
  if (path && snapshot_write_log(&heading, births, removals, path, recorder->comm, error))
    file_series_add(files, heading.step, error);
  free(path);
  journal_clear(births);
  journal_clear(removals);
  return error->status == STATUS_OK;
}

static bool write_records(Recorder *recorder, bool syncs, Error *error) {
  lock_confirm();
  return simulation_append_records(recorder->simulation, recorder->folder, recorder->found.record_bytes,
                                   syncs, error);
}

void recorder_outdate_summary(Recorder *recorder) {
  FoundResults *found = &recorder->found;
  if (found->summarised < 0 || step_of(recorder) <= found->summarised) return;
  lock_confirm();
  if (leads(recorder)) folder_remove(recorder->folder, FOLDER_SUMMARY);
  found->summarised = -1;
}

bool recorder_tend_log(Recorder *recorder, Error *error) {
  double began = comm_clock();
  if (write_log(recorder, MAX_LOG_BYTES, error) && step_of(recorder) % STEPS_BETWEEN_RECORDS == 0)
    write_records(recorder, false, error);
  return book(recorder, PHASE_OUTPUT, began, error);
}

bool recorder_flush(Recorder *recorder, Error *error) {
  double began = comm_clock();
  bool good = close_frame_file(recorder, error) && write_log(recorder, 0, error) &&
              write_records(recorder, false, error);
  for (int i = 0; i < FILE_SERIES_COUNT && good; i++)
    good = file_series_index(&recorder->file_series[i], error);
  return book(recorder, PHASE_OUTPUT, began, error);
}

// All that came before must be safe first, since a restart will not make it again.
bool recorder_add_checkpoint(Recorder *recorder, Error *error) {
  bool good = close_frame_file(recorder, error) && write_log(recorder, 0, error) &&
              write_records(recorder, true, error);
  double began = comm_clock();
  for (int i = 0; i < FILE_SERIES_COUNT && good; i++)
    good = file_series_sync(&recorder->file_series[i], error);
  uint32_t step = step_of(recorder);
  char *path =
      good ? file_series_path(&recorder->file_series[FILE_SERIES_CHECKPOINTS], step, false, error) : NULL;
  if (!path) return error->status == STATUS_OK;
  CheckpointNotes notes = {.step = step,
                           .identity = recorder->provenance->identity,
                           .adaptive = simulation_is_adaptive(recorder->simulation),
                           .edits = edit_log_text(recorder->edits->entries, recorder->edits->made)};
  FOR_FEATURES (feature, recorder->model->features, records)
    if (leads(recorder))
      notes.record_bytes[feature->slot] =
          (uint64_t)folder_file_size(recorder->folder, feature->records->name) -
          recorder->found.record_bytes[feature->slot];
  for (size_t i = 0; leads(recorder) && i < recorder->model->measure_tables.count; i++)
    notes.table_bytes[i] = measure_file_mark(&recorder->measure_files[i], step, error);
  if (leads(recorder)) series_mark(&recorder->series, step, &notes.series, error);
  if (comm_agree(recorder->comm, error) &&
      checkpoint_write(path, simulation_tables(recorder->simulation), &notes, recorder->model,
                       recorder->provenance, recorder->comm, error)) {
    lock_confirm();
    if (leads(recorder) && recorder->checkpoint != NO_CHECKPOINT)
      folder_keep_steps(recorder->folder, FOLDER_CHECKPOINTS, (uint32_t)recorder->checkpoint, step);
    recorder->checkpoint = step;
  }
  free(notes.series.latest);
  free(notes.edits);
  free(path);
  return book(recorder, PHASE_CHECKPOINTS, began, error);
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
  simulation_evidence(recorder->simulation, summary->evidence);
  summary->agent_steps = effort.agent_steps;
  summary->step_seconds = effort.step_seconds;
  memcpy(summary->seconds, recorder->seconds, sizeof summary->seconds);
  double step_seconds = simulation_seconds(recorder->simulation, summary->seconds);
  memcpy(summary->process_seconds, simulation_process_seconds(recorder->simulation),
         sizeof summary->process_seconds);
  summary->usage = usage_gather(&recorder->meter, step_seconds, recorder->comm);
  summary->work_imbalance = effort.imbalance;
  summary->rebalances = effort.rebalances;
  summary->spanning_meta_agents = effort.spanning_meta_agents;
  summary->rules_tried = effort.rules_tried;
  summary->of_features = simulation_summarise_features(recorder->simulation);
  lock_confirm();
  int64_t step = step_of(recorder), summarised = recorder->found.summarised;
  bool is_outdone = step < summarised || (step == summarised && recorder->found.is_finished);
  if (leads(recorder) && series_close(&recorder->series, error) && !is_outdone) {
    char *path = folder_file(recorder->folder, FOLDER_SUMMARY);
    summary_write(summary, recorder->model, recorder->provenance, path, error);
    free(path);
  }
  json_decref(summary->of_features);
  summary->of_features = NULL;
  return comm_agree(recorder->comm, error);
}

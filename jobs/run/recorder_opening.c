// Prepares the output files of a folder for a run that starts or resumes there.
#include "io/input_copy.h"
#include "io/json_file.h"
#include "io/model_copy.h"
#include "io/plan_copy.h"
#include "jobs/folder/folder.h"
#include "jobs/folder/superseded.h"
#include "jobs/run/recorder.h"

typedef struct {
  Recorder *recorder;
  const Resumption *resumption;
  bool keeps_later;
  const char *series; // its text before the checkpoint
  Arena arena;
} Opening;

static const char *path_of(Opening *opening, const char *name) {
  return arena_adopt(&opening->arena, folder_file(opening->recorder->folder, name));
}

static void recall_series(Opening *opening) {
  const Resumption *resumption = opening->resumption;
  bool is_whole;
  opening->series = arena_adopt(
      &opening->arena, series_recall(path_of(opening, FOLDER_SERIES), path_of(opening, FOLDER_SERIES_ARCHIVE),
                                     opening->recorder->model,
                                     resumption->checkpoint ? &resumption->notes.series : NULL, &is_whole));
  if (!is_whole)
    fprintf(stderr, "holon: warning: %s is missing or damaged, so " FOLDER_SERIES " lacks its earlier rows\n",
            path_of(opening, FOLDER_SERIES_ARCHIVE));
}

static bool handle_later_results(Opening *opening, Error *error) {
  const Recorder *recorder = opening->recorder;
  LaterResults later = opening->resumption->later;
  const char *cause = NULL;
  if (opening->resumption->is_corrected)
    cause = "the run goes on under a corrected model";
  else if (later == LATER_SET_ASIDE && resume_reach(recorder->folder) > recorder->checkpoint)
    cause = opening->resumption->departure;
  else if (series_departs_from(path_of(opening, FOLDER_SERIES), opening->series))
    cause = FOLDER_SERIES " is not as the run wrote it";
  opening->keeps_later = later == LATER_KEPT && !cause;
  return !cause || superseded_set_aside(recorder->folder, recorder->checkpoint, cause, error);
}

static void find_summary(Opening *opening) {
  Recorder *recorder = opening->recorder;
  json_t *summary = json_load_file(path_of(opening, FOLDER_SUMMARY), 0, NULL);
  json_int_t step;
  int is_finished;
  if (json_unpack(summary, "{s:I, s:b}", "steps", &step, "finished", &is_finished) == 0 &&
      (opening->keeps_later || step <= recorder->checkpoint)) {
    recorder->found.summarised = step;
    recorder->found.is_finished = is_finished;
  } else {
    folder_remove(recorder->folder, FOLDER_SUMMARY);
  }
  json_decref(summary);
}

static bool open_measures(Opening *opening, Error *error) {
  Recorder *recorder = opening->recorder;
  const Model *model = recorder->edits->base;
  const CheckpointNotes *notes = &opening->resumption->notes;
  bool good = model->measure_tables.count == 0 || folder_create(path_of(opening, FOLDER_MEASURES), error);
  for (size_t i = 0; good && i < model->measure_tables.count; i++) {
    const MeasureTable *table = &model->measure_tables.items[i];
    good = measure_file_open(&recorder->measure_files[i],
                             path_of(opening, arena_adopt(&opening->arena, folder_measure_name(table))),
                             model, table, error) &&
           measure_file_resume(&recorder->measure_files[i], notes->step, notes->table_bytes[i],
                               opening->keeps_later, error);
  }
  return good;
}

static bool open_results(Opening *opening, Error *error) {
  Recorder *recorder = opening->recorder;
  uint32_t step = opening->resumption->notes.step;
  find_summary(opening);
  // Any later checkpoint is a damaged one.
  for (int i = 0; i < FILE_SERIES_COUNT; i++)
    if (!file_series_open(
            &recorder->file_series[i],
            opening->keeps_later && i != FILE_SERIES_CHECKPOINTS ? UINT32_MAX : recorder->checkpoint, error))
      return false;
  if (!series_open(&recorder->series, path_of(opening, FOLDER_SERIES),
                   path_of(opening, FOLDER_SERIES_ARCHIVE), recorder->edits->base, opening->series,
                   opening->keeps_later, error))
    return false;
  if (!open_measures(opening, error)) return false;
  recorder->found.reach = resume_reach(recorder->folder);
  uint32_t timed =
      opening->keeps_later && recorder->found.reach > step ? (uint32_t)recorder->found.reach : step;
  recorder->timing =
      timing_open(path_of(opening, FOLDER_TIMING), timed - timed % recorder->model->output.series_every);
  FOR_FEATURES (feature, recorder->model->features, records) {
    uint64_t *later = opening->keeps_later ? &recorder->found.record_bytes[feature->slot] : NULL;
    if (!feature->records->open(recorder->model, recorder->folder, step, later, error)) return false;
  }
  return true;
}

static bool write_provenance(Opening *opening, Error *error) {
  const Provenance *provenance = opening->recorder->provenance;
  json_t *root = json_loads(provenance->record, 0, NULL);
  json_put_text(root, "identity", provenance->identity);
  return json_file_write(root, path_of(opening, FOLDER_PROVENANCE), error);
}

// A job that comes later goes on as this run does.
static bool write_records(Opening *opening, Error *error) {
  const Recorder *recorder = opening->recorder;
  const Model *base = recorder->edits->base;
  const char *of_job = path_of(opening, FOLDER_JOB_MODEL);
  return inputs_keep(base, recorder->folder, error) &&
         (!model_copy_is_at(of_job) || model_copy_write(base, of_job, error)) &&
         model_copy_write(base, path_of(opening, FOLDER_MODEL), error) &&
         plan_copy_write(recorder->model, path_of(opening, FOLDER_FLOORS), error) &&
         edit_log_write(recorder->edits, recorder->folder, error);
}

// The order allows for a kill at any moment. A folder with results has a provenance, so it can be resumed.
// Where the run keeps what it finds, its records come first, so that none of its settings is lost; otherwise
// they come last, so that they never vouch for results of another course.
static void prepare_folder(Opening *opening, Error *error) {
  folder_remove(opening->recorder->folder, FOLDER_STOP);
  recall_series(opening);
  if (!handle_later_results(opening, error) || !write_provenance(opening, error)) return;
  if (opening->keeps_later && !write_records(opening, error)) return;
  if (open_results(opening, error) && !opening->keeps_later) write_records(opening, error);
}

bool recorder_open(Recorder *recorder, const Resumption *resumption, Error *error) {
  recorder->found = (FoundResults){.reach = -1, .summarised = -1};
  static const char *const kinds[FILE_SERIES_COUNT] = {FOLDER_SNAPSHOTS, FOLDER_FRAMES, FOLDER_LOG,
                                                       FOLDER_CHECKPOINTS};
  for (int i = 0; i < FILE_SERIES_COUNT; i++)
    recorder->file_series[i] = (FileSeries){.folder = recorder->folder,
                                            .kind = kinds[i],
                                            .comm = recorder->comm,
                                            .is_indexed = i <= FILE_SERIES_FRAMES};
  Opening opening = {.recorder = recorder, .resumption = resumption};
  if (recorder->comm->rank == 0) prepare_folder(&opening, error);
  arena_free(&opening.arena);
  comm_broadcast(recorder->comm, &recorder->found, sizeof recorder->found, 0);
  for (int i = 0; i < FILE_SERIES_COUNT; i++)
    comm_broadcast(recorder->comm, &recorder->file_series[i].last_found, sizeof(int64_t), 0);
  return comm_agree(recorder->comm, error);
}

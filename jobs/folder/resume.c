// Chooses the checkpoint from which a run continues.
#include "jobs/folder/resume.h"

#include "io/file_checksum.h"
#include "io/number_text.h"
#include "jobs/folder/correction.h"
#include "jobs/folder/folder.h"
#include "jobs/folder/process.h"

// `record` is the run's provenance. Returns whether the model corrects the run's own.
static bool check_identity(const char *folder, const char *then, const json_t *record, const Model *model,
                           const char *now, Error *error) {
  char *difference = provenance_difference(then, now);
  const char *resolved = json_string_value(json_object_get(record, "resolved_model"));
  bool is_corrected = difference && resolved && correction_fits(resolved, model);
  if (difference && !is_corrected)
    error_at(error, (Origin){folder, 0},
             "the run there is of another model: %.1000s; to resume it as it was run, give its " FOLDER_MODEL
             " as the model, or choose another folder with --out",
             difference);
  free(difference);
  return is_corrected;
}

bool resume_check_results(const char *folder, const Model *model, const char *identity, Error *error) {
  if (!folder_holds_results(folder)) return true;
  char *path = folder_file(folder, FOLDER_PROVENANCE);
  json_t *saved = json_load_file(path, 0, NULL);
  const char *then = json_string_value(json_object_get(saved, "identity"));
  if (then)
    check_identity(folder, then, saved, model, identity, error);
  else
    error_at(error, (Origin){folder, 0},
             "holds results, but no run that can be resumed; add --overwrite in place of --resume to replace "
             "them, "
             "or choose another folder with --out");
  json_decref(saved);
  free(path);
  return error->status == STATUS_OK;
}

int64_t resume_reach(const char *folder) {
  char *series = folder_file(folder, FOLDER_SERIES);
  int64_t reach = series_last_step(series);
  free(series);
  for (const char *const *kind = WORDS(FOLDER_CHECKPOINTS, FOLDER_SNAPSHOTS, FOLDER_FRAMES, FOLDER_LOG);
       *kind; kind++) {
    int64_t last = folder_last_step(folder, *kind);
    if (last > reach) reach = last;
  }
  return reach;
}

bool resume_check_steps(const char *folder, uint32_t steps, Error *error) {
  int64_t reach = resume_reach(folder);
  return reach <= steps ||
         error_at(error, (Origin){folder, 0},
                  "the run there has reached step %s, and cannot end at step %s; give --steps %u or more, "
                  "replace it "
                  "with --overwrite, or choose another folder with --out",
                  number_grouped((uint64_t)reach).text, number_grouped(steps).text, (unsigned)reach);
}

static Steps list_checkpoints(const char *folder, const Comm *comm) {
  Steps steps = comm->rank == 0 ? folder_steps(folder, FOLDER_CHECKPOINTS) : (Steps){0};
  size_t count = steps.count;
  comm_broadcast(comm, &count, sizeof count, 0);
  LIST_RESIZE(steps, count);
  comm_broadcast(comm, steps.items, count * sizeof *steps.items, 0);
  return steps;
}

// Returns its index, or `steps->count` if there is none.
static size_t newest_intact(const char *folder, const Steps *steps, const Comm *comm) {
  for (size_t i = steps->count; i-- > 0;) {
    char *path = folder_step_path(folder, FOLDER_CHECKPOINTS, steps->items[i]);
    bool intact = file_checksum_is_intact(path, comm);
    free(path);
    if (intact) return i;
  }
  return steps->count;
}

static void warn_of_damage(const char *folder, const Steps *steps, size_t chosen) {
  for (size_t i = chosen + 1; i < steps->count; i++) {
    char *path = folder_step_path(folder, FOLDER_CHECKPOINTS, steps->items[i]);
    fprintf(stderr, "holon: warning: %s is damaged; resuming from the previous checkpoint, at step %u\n",
            path, steps->items[chosen]);
    free(path);
  }
}

// The checkpoint does not hold these rows, and a table with a gap would pass for a whole one.
static void check_records(const char *folder, const char *name, uint64_t bytes, uint32_t step, Error *error) {
  int64_t size = folder_file_size(folder, name);
  if (bytes == 0 || size >= (int64_t)bytes) return;
  if (size < 0)
    fprintf(stderr, "holon: warning: %s has no %s, so the new one begins after step %u\n", folder, name,
            step);
  else
    error_at(error, (Origin){folder, 0},
             "its %s has lost rows from before step %u; restore it, move it away to begin a new one, or "
             "remove %s/ "
             "to have them computed again",
             name, step, FOLDER_CHECKPOINTS);
}

static void check_measures(const char *folder, const Model *model, const CheckpointNotes *notes,
                           Error *error) {
  for (size_t i = 0; i < model->measure_tables.count; i++) {
    char *name = folder_measure_name(&model->measure_tables.items[i]);
    check_records(folder, name, notes->table_bytes[i], notes->step, error);
    free(name);
  }
}

static bool check_checkpoint(Resumption *found, const char *folder, const Model *model, const char *identity,
                             Error *error) {
  json_t *record = json_loads(found->notes.provenance, 0, NULL);
  found->is_corrected = check_identity(folder, found->notes.identity, record, model, identity, error);
  json_decref(record);
  return error->status == STATUS_OK;
}

bool resume_find(Resumption *found, const char *folder, const Model *model, const Provenance *provenance,
                 const Comm *comm, Error *error) {
  Steps steps = list_checkpoints(folder, comm);
  size_t chosen = newest_intact(folder, &steps, comm);
  if (chosen < steps.count) {
    found->checkpoint = folder_step_path(folder, FOLDER_CHECKPOINTS, steps.items[chosen]);
    if (checkpoint_read_notes(found->checkpoint, &found->notes, comm, error) && comm->rank == 0 &&
        check_checkpoint(found, folder, model, provenance->identity, error)) {
      warn_of_damage(folder, &steps, chosen);
      check_measures(folder, model, &found->notes, error);
      FOR_FEATURES (feature, FEATURES, records)
        check_records(folder, feature->records->name, found->notes.record_bytes[feature->slot],
                      found->notes.step, error);
    }
  } else if (steps.count > 0) {
    error_at(error, (Origin){folder, 0},
             "every checkpoint there is damaged or unreadable; restore one from a copy, or remove them to "
             "have the run computed again from step 0");
  } else if (comm->rank == 0) {
    resume_check_results(folder, model, provenance->identity, error);
  }
  free(steps.items);
  return comm_agree(comm, error);
}

void resume_free(Resumption *found) {
  free(found->checkpoint);
  checkpoint_notes_free(&found->notes);
}

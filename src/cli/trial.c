// Loads and runs each variant of a model that `holon compare` asks for.
#include "cli/trial.h"

#include "io/number_text.h"
#include "jobs/folder/folder.h"
#include "jobs/run/object_uses.h"

#include <inttypes.h>

// Later runs read the first one's copy of the model, so that an edit in the meantime cannot reach them.
static Model *load_variant(const Trial *trial, Variant variant, Error *error) {
  Overrides overrides = trial->model_copy ? (Overrides){0} : trial->options->overrides;
  overrides.has_seed = overrides.has_abstraction = overrides.has_snapshot_every =
      overrides.has_checkpoint_every = true;
  overrides.seed = variant.seed;
  overrides.abstraction = variant.abstraction;
  overrides.unvalidated = variant.unvalidated;
  overrides.observer_settings = variant.settings;
  overrides.snapshot_every = overrides.checkpoint_every = 0;
  Model *model = run_load_model(trial->model_copy ? trial->model_copy : trial->options->model, &overrides,
                                trial->comm, error);
  if (model) model->name = trial->model->name; // which may have come from the file's own name
  return model;
}

bool trial_run(Trial *trial, const char *folder, Variant variant, RunResult *result, Error *error) {
  const Options *options = trial->options;
  Model *model = load_variant(trial, variant, error);
  if (!model) return false;
  char *own_folder = folder_compared_run_path(folder, variant.seed, variant.name);
  // The first run makes the whole folder the trial's, so a later one can only replace what the trial wrote.
  const char *replaced_by_first = options->overwrite ? trial->folder : NULL;
  RunPlan plan = {.folder = own_folder,
                  .within = trial->folder,
                  .replaces = trial->model_copy ? own_folder : replaced_by_first,
                  .shows_progress = !options->quiet,
                  .keeps_curves = true};
  if (run_model(model, &plan, trial->comm, result, error) && trial->comm->rank == 0)
    uses_write(&result->uses, model, own_folder, error);
  if (!trial->model_copy) trial->model_copy = folder_file(own_folder, FOLDER_MODEL);
  free(own_folder);
  model_free(model);
  return comm_agree(trial->comm, error);
}

// Only its files are kept, for the report.
static bool run_unvalidated(Trial *trial, uint64_t seed, ObserverSettings settings, Error *error) {
  Variant variant = {
      .name = "unvalidated", .seed = seed, .abstraction = true, .unvalidated = true, .settings = settings};
  RunResult result = {0};
  bool done = trial_run(trial, trial->folder, variant, &result, error);
  run_result_free(&result);
  return done;
}

static void print_pair(const Trial *trial, const RunPair *pair, uint32_t done, double seconds) {
  printf("  seed %" PRIu64 ": %s on, %s off", pair->seed, number_duration(pair->on.summary.step_seconds).text,
         number_duration(pair->off.summary.step_seconds).text);
  double left = round(seconds / done * (trial->seeds - done));
  if (left > 0) printf("; %s left", number_duration(left).text);
  putchar('\n');
  fflush(stdout);
}

// The order alternates, so that warm caches and a drifting machine favour neither side.
bool trial_compare(Trial *trial, uint64_t first_seed, ObserverSettings settings, Comparison *comparison,
                   Error *error) {
  comparison->model = trial->model;
  comparison->margin = trial->margin;
  double start = comm_clock();
  for (uint32_t i = 0; i < trial->seeds; i++) {
    LIST_PUSH(comparison->pairs, (RunPair){.seed = first_seed + i});
    RunPair *pair = &comparison->pairs.items[i];
    for (uint32_t turn = 0; turn < 2; turn++) {
      bool on = (i + turn) % 2 == 0;
      Variant variant = {
          .name = on ? "on" : "off", .seed = pair->seed, .abstraction = on, .settings = settings};
      if (!trial_run(trial, trial->folder, variant, on ? &pair->on : &pair->off, error)) return false;
    }
    if (trial->options->unvalidated && !run_unvalidated(trial, pair->seed, settings, error)) return false;
    if (trial->speaks) print_pair(trial, pair, i + 1, comm_clock() - start);
  }
  return true;
}

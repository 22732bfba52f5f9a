// Makes the runs of `holon compare --tolerance`.
#include "cli/tolerance.h"

#include "cli/comparison_text.h"
#include "cli/tolerance_text.h"
#include "io/model_copy.h"
#include "io/number_text.h"
#include "jobs/compare/comparison_files.h"
#include "jobs/folder/folder.h"
#include "loader/load.h"

typedef struct {
  Trial *trial;
  Calibration calibration;
  const char *search_folder;
  Comparison searched, confirmed; // each of the latest candidate to be scored
  Arena arena;
  Error *error;
} ToleranceSearch;

static ObserverSettings settings_of(ToleranceSearch *search, size_t candidate) {
  const Calibration *calibration = &search->calibration;
  const char *text = arena_adopt(
      &search->arena, memory_printf("%s", number_exact(calibration->candidates[candidate].tolerance).text));
  ObserverSetting *items = ARENA_NEW(&search->arena, ObserverSetting, calibration->observer_count);
  for (size_t i = 0; i < calibration->observer_count; i++)
    items[i] = (ObserverSetting){calibration->observers[i], "tolerance", text};
  return (ObserverSettings){items, calibration->observer_count};
}

// Only rank 0 has the curves, and every rank must choose by the same figures.
static Score share_score(const Comparison *comparison, const Comm *comm) {
  Score score = {0};
  if (comm->rank == 0)
    score = (Score){deviation_of_abstraction(comparison), deviation_by_chance(comparison),
                    comparison_speed_up(comparison)};
  comm_broadcast(comm, &score, sizeof score, 0);
  return score;
}

static bool run_plain(ToleranceSearch *search) {
  for (size_t i = 0; i < SEARCH_SEEDS; i++) {
    Variant variant = {.name = "off", .seed = search->trial->model->seed + i};
    LIST_PUSH(search->searched.pairs, (RunPair){.seed = variant.seed});
    if (!trial_run(search->trial, search->search_folder, variant, &search->searched.pairs.items[i].off,
                   search->error))
      return false;
  }
  return true;
}

static bool score_on_search_seeds(void *context, size_t candidate, Score *score) {
  ToleranceSearch *search = context;
  Trial *trial = search->trial;
  Variant variant = {.name = arena_adopt(&search->arena, memory_printf("candidate-%zu", candidate + 1)),
                     .abstraction = true,
                     .settings = settings_of(search, candidate)};
  for (size_t i = 0; i < search->searched.pairs.count; i++) {
    RunPair *pair = &search->searched.pairs.items[i];
    run_result_free(&pair->on);
    pair->on = (RunResult){0};
    variant.seed = pair->seed;
    if (!trial_run(trial, search->search_folder, variant, &pair->on, search->error)) return false;
  }
  *score = share_score(&search->searched, trial->comm);
  if (trial->speaks) tolerance_print_candidate(&search->calibration, candidate, score, trial->model);
  return true;
}

// The plain runs are made again for each candidate, so that both sides are timed under the same load.
static bool score_on_fresh_seeds(void *context, size_t candidate, Score *score) {
  ToleranceSearch *search = context;
  Trial *trial = search->trial;
  if (trial->speaks) tolerance_print_confirming(&search->calibration, candidate, trial->seeds);
  comparison_free(&search->confirmed);
  search->confirmed = (Comparison){0};
  if (!trial_compare(trial, trial->model->seed + SEARCH_SEEDS, settings_of(search, candidate),
                     &search->confirmed, search->error))
    return false;
  *score = share_score(&search->confirmed, trial->comm);
  if (trial->speaks) tolerance_print_confirmation(&search->calibration, score, trial->model);
  return true;
}

// The runs' own copies will not do, as they have other seeds and write no snapshots or checkpoints.
static Model *write_tuned_model(ToleranceSearch *search, const char *path) {
  const char *given = arena_adopt(&search->arena, folder_file(search->search_folder, FOLDER_MODEL));
  Overrides overrides = {.has_abstraction = true,
                         .abstraction = true,
                         .observer_settings = settings_of(
                             search, calibration_last_confirmation(&search->calibration)->candidate)};
  if (!model_copy_write(search->trial->model, given, search->error)) return NULL;
  Model *tuned = model_load(given, &overrides, search->error);
  if (tuned) model_copy_write(tuned, path, search->error);
  return tuned;
}

static void conclude(ToleranceSearch *search) {
  const Trial *trial = search->trial;
  const Calibration *calibration = &search->calibration;
  const char *path = arena_adopt(&search->arena, folder_file(trial->folder, FOLDER_TUNED_MODEL));
  Model *tuned = calibration_allows(calibration, &calibration_last_confirmation(calibration)->score)
                     ? write_tuned_model(search, path)
                     : NULL;
  if (search->error->status == STATUS_OK &&
      comparison_write(&search->confirmed, calibration, trial->folder, search->error) && trial->speaks) {
    findings_print(&search->confirmed);
    tolerance_print_verdict(calibration, trial->model);
    if (tuned) tolerance_print_settings(tuned, path);
    printf("\nResults are in %s\n", trial->folder);
  }
  model_free(tuned);
}

void tolerance_compare(Trial *trial, Error *error) {
  ToleranceSearch search = {.trial = trial,
                            .calibration = calibration_of(trial->model, trial->options->tolerance),
                            .searched.model = trial->model,
                            .error = error};
  search.search_folder = arena_adopt(&search.arena, folder_file(trial->folder, FOLDER_SEARCH));
  if (trial->speaks) tolerance_print_heading(&search.calibration, trial->model, trial->comm->size);
  Scorers scorers = {score_on_search_seeds, score_on_fresh_seeds, &search};
  if (run_plain(&search) && calibration_search(&search.calibration, scorers) && trial->comm->rank == 0)
    conclude(&search);
  comparison_free(&search.searched);
  comparison_free(&search.confirmed);
  arena_free(&search.arena);
}

#include "cli/tolerance.h"

#include "cli/findings.h"
#include "cli/tolerance_text.h"
#include "io/model_copy.h"
#include "io/number_text.h"
#include "jobs/comparison_files.h"
#include "jobs/folder.h"
#include "loader/load.h"

typedef struct {
  Trial *trial;
  Calibration calibration;
  const char *search_folder;
  Comparison searched, confirmed; // each of the latest candidate to be scored
  Arena arena;
  Error *error;
} Inquiry;

static ObserverSettings settings_of(Inquiry *inquiry, size_t candidate) {
  const Calibration *calibration = &inquiry->calibration;
  const char *text = arena_adopt(
      &inquiry->arena, memory_printf("%s", number_exact(calibration->candidates[candidate].tolerance).text));
  ObserverSetting *items = ARENA_NEW(&inquiry->arena, ObserverSetting, calibration->observer_count);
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

static bool run_plain(Inquiry *inquiry) {
  for (size_t i = 0; i < SEARCH_SEEDS; i++) {
    Variant variant = {.name = "off", .seed = inquiry->trial->model->seed + i};
    LIST_PUSH(inquiry->searched.pairs, (RunPair){.seed = variant.seed});
    if (!trial_run(inquiry->trial, inquiry->search_folder, variant, &inquiry->searched.pairs.items[i].off,
                   inquiry->error))
      return false;
  }
  return true;
}

static bool score_on_search_seeds(void *context, size_t candidate, Score *score) {
  Inquiry *inquiry = context;
  Trial *trial = inquiry->trial;
  Variant variant = {.name = arena_adopt(&inquiry->arena, memory_printf("candidate-%zu", candidate + 1)),
                     .abstraction = true,
                     .settings = settings_of(inquiry, candidate)};
  for (size_t i = 0; i < inquiry->searched.pairs.count; i++) {
    RunPair *pair = &inquiry->searched.pairs.items[i];
    run_result_free(&pair->on);
    pair->on = (RunResult){0};
    variant.seed = pair->seed;
    if (!trial_run(trial, inquiry->search_folder, variant, &pair->on, inquiry->error)) return false;
  }
  *score = share_score(&inquiry->searched, trial->comm);
  if (trial->speaks) tolerance_print_candidate(&inquiry->calibration, candidate, score, trial->model);
  return true;
}

// The plain runs are made again for each candidate, so that both sides are timed under the same load.
static bool score_on_fresh_seeds(void *context, size_t candidate, Score *score) {
  Inquiry *inquiry = context;
  Trial *trial = inquiry->trial;
  if (trial->speaks) tolerance_print_confirming(&inquiry->calibration, candidate, trial->seeds);
  comparison_free(&inquiry->confirmed);
  inquiry->confirmed = (Comparison){0};
  if (!trial_compare(trial, trial->model->seed + SEARCH_SEEDS, settings_of(inquiry, candidate),
                     &inquiry->confirmed, inquiry->error))
    return false;
  *score = share_score(&inquiry->confirmed, trial->comm);
  if (trial->speaks) tolerance_print_confirmation(&inquiry->calibration, score, trial->model);
  return true;
}

// The runs' own copies will not do, as they have other seeds and write no snapshots or checkpoints.
static Model *write_tuned_model(Inquiry *inquiry, const char *path) {
  const char *given = arena_adopt(&inquiry->arena, folder_file(inquiry->search_folder, FOLDER_MODEL));
  Overrides overrides = {.has_abstraction = true,
                         .abstraction = true,
                         .observer_settings = settings_of(
                             inquiry, calibration_last_confirmation(&inquiry->calibration)->candidate)};
  if (!model_copy_write(inquiry->trial->model, given, inquiry->error)) return NULL;
  Model *tuned = model_load(given, &overrides, inquiry->error);
  if (tuned) model_copy_write(tuned, path, inquiry->error);
  return tuned;
}

static void conclude(Inquiry *inquiry) {
  const Trial *trial = inquiry->trial;
  const Calibration *calibration = &inquiry->calibration;
  const char *path = arena_adopt(&inquiry->arena, folder_file(trial->folder, FOLDER_TUNED_MODEL));
  Model *tuned = calibration_allows(calibration, &calibration_last_confirmation(calibration)->score)
                     ? write_tuned_model(inquiry, path)
                     : NULL;
  if (inquiry->error->status == STATUS_OK &&
      comparison_write(&inquiry->confirmed, calibration, trial->folder, inquiry->error) && trial->speaks) {
    findings_print(&inquiry->confirmed);
    tolerance_print_verdict(calibration, trial->model);
    if (tuned) tolerance_print_settings(tuned, path);
    printf("\nResults are in %s\n", trial->folder);
  }
  model_free(tuned);
}

void tolerance_compare(Trial *trial, Error *error) {
  Inquiry inquiry = {.trial = trial,
                     .calibration = calibration_of(trial->model, trial->options->tolerance),
                     .searched.model = trial->model,
                     .error = error};
  inquiry.search_folder = arena_adopt(&inquiry.arena, folder_file(trial->folder, FOLDER_SEARCH));
  if (trial->speaks) tolerance_print_heading(&inquiry.calibration, trial->model, trial->comm->size);
  Scorers scorers = {score_on_search_seeds, score_on_fresh_seeds, &inquiry};
  if (run_plain(&inquiry) && calibration_search(&inquiry.calibration, scorers) && trial->comm->rank == 0)
    conclude(&inquiry);
  comparison_free(&inquiry.searched);
  comparison_free(&inquiry.confirmed);
  arena_free(&inquiry.arena);
}

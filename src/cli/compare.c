// `holon compare`: runs a model with abstraction and without.
#include "cli/command.h"
#include "cli/comparison_text.h"
#include "cli/tolerance.h"
#include "io/number_text.h"
#include "jobs/compare/calibration.h"
#include "jobs/compare/comparison_files.h"
#include "jobs/folder/folder.h"

#include <inttypes.h>

enum { DEFAULT_SEEDS = 10 };
static const double DEFAULT_MARGIN = 0.05;

static bool check_search(const Trial *trial, Error *error) {
  const Model *model = trial->model;
  if (calibration_of(model, 0).observer_count == 0)
    return error_at(
        error, (Origin){model->path, 0},
        "--tolerance searches the observer's 'tolerance', which has no effect with 'schedule: fixed'; "
        "remove that from the model, or leave out --tolerance");
  if (model->measures.count == 0)
    return error_at(error, (Origin){model->path, 0},
                    "--tolerance bounds the change in the measures, and the model has none; add those that "
                    "matter under 'measures'");
  if (model->steps == 0)
    return error_set(error, STATUS_BAD_INPUT, "--tolerance needs steps to time; give --steps 1 or more");
  if (trial->comm->rank == 0) folder_check_model(trial->folder, FOLDER_TUNED_MODEL, error);
  return comm_agree(trial->comm, error);
}

static bool check_trial(const Trial *trial, Error *error) {
  const Model *model = trial->model;
  if (!model->has_observer)
    return error_at(error, (Origin){model->path, 0},
                    "the model has no observer, so nothing is abstracted and both runs would be the same; "
                    "%s",
                    model_is_discrete(model) ? "sites have none, so use 'holon sweep' to compare settings"
                    : !model_has_space(model)
                        ? "none works without a space, so use 'holon sweep' to compare settings"
                        : "add 'observers: {adhesion: {}}', or 'sharing' for a model with processes");
  const ObserverSummary *validating = NULL;
  for (size_t i = 0; i < model->observers.count; i++)
    if (model->observers.items[i].ops->validates) validating = &model->observers.items[i];
  if (trial->options->unvalidated && !validating)
    return error_at(error, (Origin){model->path, 0},
                    "the sharing observer has no validation to switch off; leave out --unvalidated");
  if (trial->options->unvalidated && validating->adaptive)
    return error_at(error, (Origin){model->path, 0},
                    "validation can be switched off only with 'schedule: fixed'; add that to the adhesion "
                    "observer, or leave out --unvalidated");
  bool searches = trial->options->given[OPTION_TOLERANCE];
  if (searches && !check_search(trial, error)) return false;
  if (model->seed > LARGEST_SEED - (trial->seeds - 1) - (searches ? SEARCH_SEEDS : 0))
    return error_set(error, STATUS_BAD_INPUT,
                     "the seeds would pass the largest, %" PRIu64 "; give a lower --seed", LARGEST_SEED);
  return true;
}

static void compare(Trial *trial, Error *error) {
  const Model *model = trial->model;
  if (trial->speaks) {
    printf("Comparing %s with abstraction on and off: %s on %s\n", model->name,
           number_of(trial->seeds, "seed").text, number_of((uint64_t)trial->comm->size, "rank").text);
    fflush(stdout);
  }
  Comparison comparison = {0};
  if (trial_compare(trial, model->seed, (ObserverSettings){0}, &comparison, error) &&
      trial->comm->rank == 0 && comparison_write(&comparison, NULL, trial->folder, error) && trial->speaks) {
    findings_print(&comparison);
    printf("\nResults are in %s\n", trial->folder);
  }
  comparison_free(&comparison);
}

static double margin_of(const Options *options) {
  if (options->given[OPTION_MARGIN]) return options->margin;
  return options->given[OPTION_TOLERANCE] ? options->tolerance : DEFAULT_MARGIN;
}

static void perform(const Options *options, Comm *comm, Error *error) {
  Model *model = run_load_model(options->model, &options->overrides, comm, error);
  if (!model) return;
  if (comm->rank == 0) model_print_warnings(model);
  char *default_folder = folder_default(model, "-compare");
  Trial trial = {.options = options,
                 .model = model,
                 .folder = options->out ? options->out : default_folder,
                 .seeds = options->seeds ? options->seeds : DEFAULT_SEEDS,
                 .margin = margin_of(options),
                 .comm = comm,
                 .speaks = comm->rank == 0 && !options->quiet};
  Lock *lock = NULL;
  if (check_trial(&trial, error) &&
      run_claim_folder(&lock, trial.folder, "compare", options->overwrite ? CLAIM_OVERWRITE : CLAIM_NEW,
                       model, comm, error)) {
    if (options->given[OPTION_TOLERANCE])
      tolerance_compare(&trial, error);
    else
      compare(&trial, error);
  }
  lock_release(lock);
  free(trial.model_copy);
  free(default_folder);
  model_free(model);
}

static const OptionUse OPTIONS[] = {
    {OPTION_SEEDS, "how many seeds to run (default: 10)"},
    {OPTION_SEED, "the first seed (default: the model's)"},
    {OPTION_STEPS, "the step to reach"},
    {OPTION_SET, "change one of the model's parameters; may be repeated"},
    {OPTION_MARGIN, "the change in a measure that matters (default: 5%)"},
    {OPTION_TOLERANCE, "find the fastest tolerance that changes no measure by more"},
    {OPTION_UNVALIDATED, "with 'schedule: fixed': also run without validation"},
    {OPTION_OUT, "where results go (default: results/NAME-compare)"},
    {OPTION_OVERWRITE, "replace the results that DIR holds"},
    LAUNCHED_RANKS_OPTION,
    {OPTION_QUIET, "print nothing but errors"},
    {0}};

const Command COMMAND_COMPARE = {
    .name = "compare",
    .purpose = "measure what abstraction saves, and what it changes",
    .description = "Runs each seed with and without abstraction, on all the ranks. Reports the\n"
                   "speed-up, the consistency, and each measure's difference with a 95% confidence\n"
                   "interval and whether it matters. With --tolerance, first searches the observers'\n"
                   "tolerance on 3 other seeds; make the run small with --steps and --set.",
    .options = OPTIONS,
    .checks_ranks = true,
    .perform = perform};

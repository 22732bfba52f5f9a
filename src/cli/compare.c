#include "cli/command.h"
#include "cli/findings.h"
#include "io/number_text.h"
#include "jobs/comparison_files.h"
#include "jobs/folder.h"

#include <inttypes.h>

enum { DEFAULT_SEEDS = 10 };

typedef enum { SIDE_ON, SIDE_OFF, SIDE_UNVALIDATED } Side;
static const char *const SIDE_NAMES[] = {"on", "off", "unvalidated"};

typedef struct {
  const Options *options;
  const Model *model;
  const char *folder;
  uint64_t first_seed;
  uint32_t seeds;
  Comm *comm;
  bool speaks;
} Trial;

// Later runs read the first one's copy of the model, so that an edit in the meantime cannot reach them.
static Model *load_variant(const Trial *trial, uint64_t seed, Side side, bool is_first, Error *error) {
  Overrides overrides = is_first ? trial->options->overrides : (Overrides){0};
  overrides.has_seed = overrides.has_abstraction = overrides.has_snapshot_every =
      overrides.has_checkpoint_every = true;
  overrides.seed = seed;
  overrides.abstraction = side != SIDE_OFF;
  overrides.unvalidated = side == SIDE_UNVALIDATED;
  overrides.snapshot_every = overrides.checkpoint_every = 0;
  char *first_folder = folder_compared_run_path(trial->folder, trial->first_seed, SIDE_NAMES[SIDE_ON]);
  char *copy = folder_file(first_folder, FOLDER_MODEL);
  Model *model = run_load_model(is_first ? trial->options->model : copy, &overrides, trial->comm, error);
  if (model) model->name = trial->model->name; // which may have come from the file's own name
  free(copy);
  free(first_folder);
  return model;
}

static bool run_one(const Trial *trial, uint64_t seed, Side side, bool is_first, RunResult *result,
                    Error *error) {
  const Options *options = trial->options;
  Model *model = load_variant(trial, seed, side, is_first, error);
  if (!model) return false;
  char *folder = folder_compared_run_path(trial->folder, seed, SIDE_NAMES[side]);
  RunPlan plan = {.folder = folder,
                  .replaces = is_first && options->overwrite ? trial->folder : NULL,
                  .shows_progress = !options->quiet,
                  .keeps_curve = true};
  bool done = run_model(model, &plan, trial->comm, result, error);
  free(folder);
  model_free(model);
  return done;
}

// Only its files are kept, for the report.
static bool run_unvalidated(const Trial *trial, uint64_t seed, Error *error) {
  RunResult result = {0};
  bool done = run_one(trial, seed, SIDE_UNVALIDATED, false, &result, error);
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
static bool run_pairs(const Trial *trial, Comparison *comparison, Error *error) {
  double start = comm_clock();
  for (uint32_t i = 0; i < trial->seeds; i++) {
    LIST_PUSH(comparison->pairs, (RunPair){.seed = trial->first_seed + i});
    RunPair *pair = &comparison->pairs.items[i];
    for (uint32_t turn = 0; turn < 2; turn++) {
      bool on = (i + turn) % 2 == 0;
      if (!run_one(trial, pair->seed, on ? SIDE_ON : SIDE_OFF, i + turn == 0, on ? &pair->on : &pair->off,
                   error))
        return false;
    }
    if (trial->options->unvalidated && !run_unvalidated(trial, pair->seed, error)) return false;
    if (trial->speaks) print_pair(trial, pair, i + 1, comm_clock() - start);
  }
  return true;
}

static bool check_trial(const Trial *trial, Error *error) {
  const Model *model = trial->model;
  if (!model->has_observer)
    return error_at(error, (Origin){model->path, 0},
                    "the model has no observer, so nothing is abstracted and both runs would be the same; "
                    "add 'observers: {adhesion: {}}'");
  if (trial->first_seed > LARGEST_SEED - (trial->seeds - 1))
    return error_set(error, STATUS_BAD_INPUT,
                     "the seeds would pass the largest, %" PRIu64 "; give a lower --seed", LARGEST_SEED);
  return run_check_folder(trial->folder, trial->options->overwrite, trial->comm, error);
}

static void compare(const Trial *trial, Error *error) {
  const Model *model = trial->model;
  if (trial->speaks) {
    printf("Comparing %s with abstraction on and off: %s on %s\n", model->name,
           number_of(trial->seeds, "seed").text, number_of((uint64_t)trial->comm->size, "rank").text);
    fflush(stdout);
  }
  Comparison comparison = {.model = model};
  if (run_pairs(trial, &comparison, error) && trial->comm->rank == 0 &&
      comparison_write(&comparison, trial->folder, error) && trial->speaks) {
    findings_print(&comparison);
    printf("\nResults are in %s\n", trial->folder);
  }
  comparison_free(&comparison);
}

static void perform(const Options *options, Comm *comm, Error *error) {
  Model *model = run_load_model(options->model, &options->overrides, comm, error);
  if (!model) return;
  char *default_folder = folder_default(model, "-compare");
  Trial trial = {.options = options,
                 .model = model,
                 .folder = options->out ? options->out : default_folder,
                 .first_seed = model->seed,
                 .seeds = options->seeds ? options->seeds : DEFAULT_SEEDS,
                 .comm = comm,
                 .speaks = comm->rank == 0 && !options->quiet};
  if (check_trial(&trial, error)) compare(&trial, error);
  free(default_folder);
  model_free(model);
}

static const OptionUse OPTIONS[] = {
    {OPTION_SEEDS, "how many seeds to run (default: 10)"},
    {OPTION_SEED, "the first seed (default: the model's)"},
    {OPTION_STEPS, "the step to reach"},
    {OPTION_SET, "change one of the model's parameters; may be repeated"},
    {OPTION_UNVALIDATED, "also run each seed without validation, for the report"},
    {OPTION_OUT, "where results go (default: results/NAME-compare)"},
    {OPTION_OVERWRITE, "replace the results that DIR holds"},
    {OPTION_QUIET, "print nothing but errors"},
    {0}};

const Command COMMAND_COMPARE = {
    .name = "compare",
    .purpose = "measure what abstraction saves, and what it changes",
    .description = "Runs each seed with and without abstraction, on all the ranks. Reports the\n"
                   "speed-up, and each measure's difference with a 95% confidence interval.",
    .options = OPTIONS,
    .perform = perform};

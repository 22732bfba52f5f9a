#include "jobs/run.h"
#include "cli/command.h"
#include "io/number_text.h"
#include "jobs/folder.h"

#include <inttypes.h>
#include <string.h>

static void print_opening(const Model *model, const Comm *comm) {
  printf("Running %s for %s%s on %s, seed %" PRIu64 "%s\n", model->name, model->stop.value ? "at most " : "",
         number_of(model->steps, "step").text, number_of((uint64_t)comm->size, "rank").text, model->seed,
         !model->has_observer ? ""
         : model->adhesion.on ? ", abstraction on"
                              : ", abstraction off");
  fflush(stdout);
}

static int label_width(const Model *model) {
  size_t width = strlen("meta-agents");
  for (size_t i = 0; i < model->measures.count; i++)
    if (strlen(model->measures.items[i].name) > width) width = strlen(model->measures.items[i].name);
  return (int)width;
}

static void print_population(const Reading *last, int width) {
  printf("  %-*s  %s\n", width, "agents", number_grouped(last->agents).text);
  printf("  %-*s  %s", width, "subsumed", number_grouped(last->subsumed).text);
  if (last->subsumed) printf(" (%.3g%%)", 100 * (double)last->subsumed / (double)last->agents);
  printf("\n  %-*s  %s\n", width, "meta-agents", number_grouped(last->meta_agents).text);
}

static void print_closing(const Model *model, const RunResult *result, const char *folder) {
  const Summary *summary = &result->summary;
  const Reading *last = &summary->last;
  int width = label_width(model);
  printf("  %-*s  %s, to time %g", width, "steps", number_grouped(last->step).text, last->step * model->dt);
  if (result->stopped) printf("; stopped by: %s", model->stop.text);
  putchar('\n');
  print_population(last, width);
  if (summary->step_seconds > 0)
    printf("  %-*s  %s agent-steps/s, over %s of stepping\n", width, "rate",
           number_rough((double)summary->agent_steps / summary->step_seconds).text,
           number_duration(summary->step_seconds).text);
  for (size_t i = 0; i < model->measures.count; i++)
    printf("  %-*s  %.8g\n", width, model->measures.items[i].name,
           isnan(last->measures[i]) ? NAN : last->measures[i]);
  printf("  %-*s  %016" PRIx64 "\n", width, "checksum", summary->checksum);
  printf("Results are in %s\n", folder);
}

static void perform(const Options *options, Comm *comm, Error *error) {
  Model *model = run_load_model(options->model, &options->overrides, comm, error);
  if (!model) return;
  char *default_folder = folder_default(model, "");
  const char *folder = options->out ? options->out : default_folder;
  RunPlan plan = {
      .folder = folder, .claim = folder, .overwrite = options->overwrite, .shows_progress = !options->quiet};
  bool speaks = comm->rank == 0 && !options->quiet;
  if (speaks) print_opening(model, comm);
  RunResult result;
  if (run_model(model, &plan, comm, &result, error) && speaks) print_closing(model, &result, folder);
  run_result_free(&result);
  free(default_folder);
  model_free(model);
}

static const OptionUse OPTIONS[] = {
    {OPTION_OUT, "where results go (default: results/NAME, after the model)"},
    {OPTION_STEPS, "the step to reach"},
    {OPTION_SEED, "the seed of every random number"},
    {OPTION_SET, "change one of the model's parameters; may be repeated"},
    {OPTION_ABSTRACTION, "whether observers make meta-agents"},
    {OPTION_SNAPSHOT_EVERY, "steps between snapshots; 0 for none, not even the last"},
    {OPTION_CHECKPOINT_EVERY, "only 0: this version writes no checkpoints"},
    {OPTION_WALL_TIME, NULL},
    {OPTION_RESUME, NULL},
    {OPTION_OVERWRITE, "replace the results that DIR holds"},
    {OPTION_QUIET, "print nothing but errors"},
    {0}};

const Command COMMAND_RUN = {
    .name = "run",
    .purpose = "run a model and write its results",
    .description = "Runs a model, and writes series.csv, summary.json, model.yaml and snapshots/.\n"
                   "Start it with 'mpirun -n N' to use N ranks. Options override the model file.",
    .options = OPTIONS,
    .perform = perform};

// `holon run`: runs a model, or resumes a run.
#include "jobs/run/run.h"
#include "cli/command.h"
#include "cli/continuation.h"
#include "cli/evidence_text.h"
#include "cli/site_file.h"
#include "io/number_text.h"
#include "io/quoting.h"
#include "jobs/folder/folder.h"
#include "jobs/folder/terminal.h"
#include "loader/load.h"
#include "view/server.h"
#include "view/steering.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static void print_opening(const Model *model, const char *folder, const Comm *comm) {
  printf("Running %s for %s%s on %s, seed %" PRIu64 "%s\n", model->name, model->stop.value ? "at most " : "",
         number_of(model->steps, "step").text, number_of((uint64_t)comm->size, "rank").text, model->seed,
         model_abstracts(model) ? ", abstraction on"
         : model->has_observer  ? ", abstraction off"
                                : "");
  continuation_print(stdout, model);
  if (comm->size > 1 && stdout_is_terminal()) {
    fputs("Ctrl-C leaves it a second to save itself. To stop it safely: ", stdout);
    quoting_print_words(stdout, WORDS(program_invocation_name, "cancel", folder));
    putchar('\n');
  }
  fflush(stdout);
}

static int label_width(const Model *model) {
  size_t width = strlen("imbalance");
  for (size_t i = 0; i < model->measures.count; i++)
    if (strlen(model->measures.items[i].name) > width) width = strlen(model->measures.items[i].name);
  for (size_t i = 0; i < model->measure_tables.count; i++)
    if (strlen(model->measure_tables.items[i].measure.name) > width)
      width = strlen(model->measure_tables.items[i].measure.name);
  return (int)width;
}

// One run has nothing to be timed or measured against, so it claims no speed-up.
static void print_abstraction(const Model *model, const Summary *summary, const char *folder) {
  const Reading *last = &summary->last;
  uint32_t wait = UINT32_MAX;
  for (size_t i = 0; i < model->observers.count; i++)
    if (model->observers.items[i].on && model->observers.items[i].wait < wait)
      wait = model->observers.items[i].wait;
  if (wait > 0 && last->subsumed == 0 && last->step <= wait) {
    printf("Nothing was abstracted: the observer waits until after step %s.\n", number_grouped(wait).text);
    return;
  }
  if (last->subsumed == 0)
    puts("No agent is abstracted at the end.");
  else
    printf("Abstraction turned %s into %s: %s (%.3g%%) ended up in %s.\n",
           number_of(last->agents, "agent").text,
           number_grouped(last->agents - last->subsumed + summary->top_meta_agents).text,
           number_grouped(last->subsumed).text, 100 * (double)last->subsumed / (double)last->agents,
           number_of(summary->top_meta_agents, "meta-agent").text);
  evidence_print(summary->evidence);
  char *copy = folder_file(folder, FOLDER_MODEL);
  printf("To measure the time saved and the cost in accuracy: holon compare %s\n", copy);
  free(copy);
}

// Longest first, without those that would round to nothing.
static void print_phases(const Summary *summary, int width) {
  double left[PHASES], total = 0;
  for (Phase phase = 0; phase < PHASES; phase++) total += left[phase] = summary->seconds[phase];
  printf("  %-*s  %s", width, "time", number_duration(total).text);
  for (const char *separator = ": ";; separator = ", ") {
    Phase longest = 0;
    for (Phase phase = 0; phase < PHASES; phase++)
      if (left[phase] > left[longest]) longest = phase;
    if (!(left[longest] > total / 100)) break;
    printf("%s%s %.0f%%", separator, phase_name(longest), 100 * left[longest] / total);
    left[longest] = 0;
  }
  putchar('\n');
}

static void print_imbalance(const Summary *summary, int width) {
  const Usage *usage = &summary->usage;
  printf("  %-*s  %.2f in work, %.2f in time (busiest rank over mean); %.0f%% of stepping was waiting\n",
         width, "imbalance", summary->work_imbalance, usage_imbalance(usage),
         100 * usage->waiting_seconds.mean / (usage->waiting_seconds.mean + usage->working_seconds.mean));
}

static void print_closing(const Model *model, const RunResult *result, const char *folder) {
  const Summary *summary = &result->summary;
  const Reading *last = &summary->last;
  if (result->was_finished) {
    printf("The run in %s is finished already, at step %s%s\n", folder, number_grouped(last->step).text,
           last->step < model->steps ? "" : "; give more --steps to extend it");
    return;
  }
  int width = label_width(model);
  printf("  %-*s  %s, to time %g", width, "steps", number_grouped(last->step).text, last->step * model->dt);
  if (result->stopped) printf("; stopped by: %s", model->stop.text);
  putchar('\n');
  printf("  %-*s  %s\n", width, "agents", number_grouped(last->agents).text);
  if (summary->step_seconds > 0)
    printf("  %-*s  %s agent-steps/s, over %s of stepping\n", width, "rate",
           number_rough((double)summary->agent_steps / summary->step_seconds).text,
           number_duration(summary->step_seconds).text);
  print_phases(summary, width);
  if (summary->ranks > 1 && summary->step_seconds > 0) print_imbalance(summary, width);
  for (size_t i = 0; i < model->measures.count; i++)
    printf("  %-*s  %.8g\n", width, model->measures.items[i].name,
           isnan(last->measures[i]) ? NAN : last->measures[i]);
  for (size_t i = 0; i < model->measure_tables.count; i++)
    printf("  %-*s  in " FOLDER_MEASURES "/%s.csv\n", width, model->measure_tables.items[i].measure.name,
           model->measure_tables.items[i].measure.name);
  printf("  %-*s  %016" PRIx64 "\n", width, "checksum", summary->checksum);
  if (model_abstracts(model)) print_abstraction(model, summary, folder);
  printf("Results are in %s\n", folder);
}

static void run(const Model *model, const char *folder, const Options *options, double loading_seconds,
                Comm *comm, Error *error) {
  RunPlan plan = {.folder = folder,
                  .replaces = options->overwrite ? folder : NULL,
                  .resumes = options->resume,
                  .may_stop = true,
                  .wall_time = options->wall_time,
                  .shows_progress = !options->quiet,
                  .edits = options->edits,
                  .loading_seconds = loading_seconds};
  bool speaks = comm->rank == 0 && !options->quiet;
  if (comm->rank == 0) model_print_warnings(model);
  if (speaks) print_opening(model, folder, comm);
  Steering *steering = NULL;
  if (options->given[OPTION_LIVE]) {
    if (!(steering =
              steering_start(model, folder, options->port, options->given[OPTION_PAUSED], comm, error)))
      return;
    plan.control = steering_control(steering);
  }
  RunResult result;
  if (run_model(model, &plan, comm, &result, error) && speaks) print_closing(model, &result, folder);
  run_result_free(&result);
  if (steering) steering_end(steering);
}

static void perform(const Options *options, Comm *comm, Error *error) {
  if (!options->given[OPTION_LIVE] && (options->given[OPTION_PAUSED] || options->given[OPTION_PORT])) {
    error_set(error, STATUS_BAD_INPUT, "--paused and --port are for a run that a viewer steers; add --live");
    return;
  }
  if (options->given[OPTION_LIVE] && !server_is_built(error)) return;
  Arena arena = {0};
  double began = comm_clock();
  Model *model = model_read(options->model, error);
  Continuation continuation =
      model ? continuation_of(options, model, "", options->resume, &arena) : (Continuation){0};
  model = run_compile_model(model, &continuation.overrides, comm, error);
  double loading_seconds = comm_clock() - began;
  if (model) hdf5_set_hints(site_io_hints(options, comm, &arena, error));
  FolderUse kind = options->resume ? CLAIM_RESUME : options->overwrite ? CLAIM_OVERWRITE : CLAIM_NEW;
  Lock *lock = NULL;
  if (model && error->status == STATUS_OK &&
      run_claim_folder(&lock, continuation.folder, "run", kind, model, comm, error)) {
    if (comm->rank == 0) continuation_confirm(&continuation, error);
    if (comm_agree(comm, error)) run(model, continuation.folder, options, loading_seconds, comm, error);
  }
  lock_release(lock);
  hdf5_set_hints((StringList){0});
  model_free(model);
  arena_free(&arena);
}

static const OptionUse OPTIONS[] = {
    {OPTION_OUT, "where results go (default: results/NAME, after the model)"},
    {OPTION_STEPS, "the step to reach"},
    {OPTION_SEED, "the seed of every random number"},
    {OPTION_SET, "change one of the model's parameters; may be repeated"},
    {OPTION_ABSTRACTION, "whether observers make meta-agents"},
    {OPTION_SNAPSHOT_EVERY, "steps between snapshots; 0 for none, not even the last"},
    {OPTION_CHECKPOINT_EVERY, "steps between checkpoints (default: 15 minutes); 0 for none"},
    {OPTION_WALL_TIME, "stop, with a checkpoint, within seconds or H:MM:SS"},
    {OPTION_LIVE, "serve a page on which to watch, steer and edit the run"},
    {OPTION_PAUSED, "with --live: wait at the start"},
    {OPTION_PORT, "with --live: the port on 127.0.0.1 (default: any that is free)"},
    {OPTION_EDITS, "replay the edits.jsonl of a live run"},
    {OPTION_RESUME, "continue the run in DIR, if there is one, with the options it had"},
    {OPTION_OVERWRITE, "replace the results that DIR holds"},
    LAUNCHED_RANKS_OPTION,
    IO_HINT_OPTION,
    {OPTION_QUIET, "print nothing but errors"},
    {0}};

const Command COMMAND_RUN = {
    .name = "run",
    .purpose = "run a model and write its results",
    .description =
        "Runs a model, and writes series.csv, summary.json, model.yaml, snapshots/ and checkpoints/.\n"
        "Start it with 'mpirun -n N' to use N ranks. Options override the model file.",
    .options = OPTIONS,
    .stops_gently = true,
    .checks_ranks = true,
    .perform = perform};

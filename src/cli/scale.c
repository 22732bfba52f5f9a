// `holon scale`: times a model on several counts of ranks.
#include "cli/advice.h"
#include "cli/command.h"
#include "cli/run_set.h"
#include "cli/site_file.h"
#include "io/number_text.h"
#include "io/quoting.h"
#include "jobs/sweep/sweep_local.h"

#include <errno.h>

// Options that would mean nothing on this machine.
static const OptionKind SUBMITTING[] = {
    OPTION_SUBMIT,  OPTION_SITE,  OPTION_SCHEDULER, OPTION_RANKS_PER_NODE, OPTION_TIME,
    OPTION_ACCOUNT, OPTION_QUEUE, OPTION_MODULE,    OPTION_DIRECTIVE,      OPTION_MEMORY};

static bool complete_options(RunSet *study, const Options *flags, Error *error) {
  if (flags->rank_counts.count < 2)
    return error_set(error, STATUS_BAD_INPUT,
                     "scale needs two or more counts of ranks to compare, as in --ranks 1,2,4");
  bool submits = false;
  for (size_t i = 0; i < LENGTH(SUBMITTING); i++) submits |= flags->given[SUBMITTING[i]];
  study->options = *flags;
  if (submits && !site_complete(&study->options, flags, &study->arena, error)) return false;
  // Files would only cost time and disk.
  Overrides *overrides = &study->options.overrides;
  overrides->has_snapshot_every = overrides->has_checkpoint_every = true;
  overrides->snapshot_every = overrides->checkpoint_every = 0;
  overrides->snapshot_every_yields = overrides->checkpoint_every_yields = false;
  return true;
}

static bool plan(RunSet *study, Error *error) {
  const Options *options = &study->options;
  return study_design(&study->design, &options->rank_counts, &options->growth,
                      options->seeds ? options->seeds : 1, error) &&
         run_set_plan(study, "scale", options->growth.count ? "-weak" : "-strong", options->rank_counts.items,
                      error);
}

static void print_plan(FILE *stream, const RunSet *study) {
  const RankCounts *ranks = &study->options.rank_counts;
  const Scheduler *scheduler = study->options.resources.scheduler;
  bool is_weak = study->options.growth.count > 0;
  fprintf(stream, "%s scaling from %s to %s ranks: %s, ", is_weak ? "Weak" : "Strong",
          number_grouped(ranks->items[0]).text, number_grouped(ranks->items[ranks->count - 1]).text,
          number_of(study->sweep.members.count, "run").text);
  if (scheduler)
    fprintf(stream, "each a %s job\n", scheduler->title);
  else
    fputs("one at a time\n", stream);
  // Where a rank needs the most.
  footprint_print(stream, &study->footprint, ranks->items[is_weak ? ranks->count - 1 : 0]);
  fflush(stream);
}

static void print_dry_run(const RunSet *study) {
  const Sweep *sweep = &study->sweep;
  if (!study->options.resources.scheduler) {
    for (size_t i = 0; i < sweep->members.count; i++) puts(sweep->members.items[i].name);
    return;
  }
  const SweepMember *largest = &sweep->members.items[sweep->members.count - 1];
  Resources resources = study_resources(&study->options.resources, largest, study->options.ranks_per_node);
  JobSetting setting = study->setting;
  setting.resources = &resources;
  setting.folder = largest->folder;
  job_script_print(stdout, &setting, SCRIPT_CHAIN);
}

static void advise_report(const RunSet *study) {
  fputs("To plot it:   ", stdout);
  quoting_print_words(stdout, WORDS(program_invocation_name, "report", study->folder));
  putchar('\n');
}

static void conclude(const RunSet *study, Error *error) {
  const Sweep *sweep = &study->sweep;
  MemberCounts census = sweep_census(sweep, &(JobOwner){0});
  size_t failed = census.counts[STAGE_FAILED],
         unfinished = sweep->members.count - census.counts[STAGE_DONE] - failed;
  if (!study->options.quiet && census.counts[STAGE_DONE] > 0) {
    study_print_table(stdout, sweep);
    advise_report(study);
  }
  free(census.job_statuses);
  if (unfinished)
    error_set(error, STATUS_STOPPED, "stopped with %s unfinished; give the same command to go on",
              number_of(unfinished, "run").text);
  if (failed)
    error_set(error, STATUS_FAILED, "%s failed; 'holon status %s' says why, and the same command tries again",
              number_of(failed, "run").text, study->folder);
}

static void carry_out(const RunSet *study, Error *error) {
  const Options *options = &study->options;
  const Sweep *sweep = &study->sweep;
  if (!study_check_unqueued(sweep, error) || !sweep_prepare(sweep, &study->request, error)) return;
  size_t queued =
      options->resources.scheduler ? study_submit(sweep, &study->setting, options->ranks_per_node, error) : 0;
  if (queued > 0 && !options->quiet) {
    printf("Queued %s\n", number_of(queued, "job").text);
    advice_print_follow_up(study->folder);
    advise_report(study);
  }
  if (queued == 0 && error->status == STATUS_OK &&
      sweep_run_locally(sweep, &study->setting, 1, !options->quiet, error))
    conclude(study, error);
}

static void perform(const Options *flags, Error *error) {
  RunSet study = {0};
  if (complete_options(&study, flags, error) && plan(&study, error)) {
    if (!flags->quiet) print_plan(flags->dry_run ? stderr : stdout, &study);
    if (flags->dry_run)
      print_dry_run(&study);
    else
      carry_out(&study, error);
  }
  run_set_free(&study);
}

static const OptionUse OPTIONS[] = {
    {OPTION_RANK_COUNTS, "the counts of ranks to compare, such as 1,2,4,8"},
    {OPTION_WEAK, "a parameter that grows, as in 'agents=1e5 * {ranks}'; may be repeated"},
    {OPTION_SEEDS, "how many runs on each count, of which the median is taken (default: 1)"},
    {OPTION_SEED, "the first seed (default: the model's)"},
    {OPTION_OUT, "where results go (default: results/NAME-strong or NAME-weak)"},
    {OPTION_STEPS, "the steps to time"},
    {OPTION_SET, "change a parameter for every run; may be repeated"},
    {OPTION_ABSTRACTION, "whether observers make meta-agents"},
    {OPTION_OVERWRITE, "time the finished runs again"},
    {OPTION_DRY_RUN, "list the runs, or print the largest one's script, and change nothing"},
    {OPTION_QUIET, "print nothing but errors"},
    {OPTION_SUBMIT, "queue a job for each run; those below imply it, but --launcher, --io-hint"},
    {OPTION_RANKS_PER_NODE, "fill each node with this many (default: left to the scheduler)"},
    SITE_OPTIONS,
    {0}};

const Command COMMAND_SCALE = {
    .name = "scale",
    .purpose = "time a model on several counts of ranks, for speed-up and efficiency",
    .description =
        "Times a model on each count of ranks, here or as jobs: at a fixed size, or with --weak at a\n"
        "size that grows with them. 'holon report DIR' then plots speed-up and efficiency. The same\n"
        "command again skips finished runs and prints the table.",
    .options = OPTIONS,
    .perform_alone = perform};

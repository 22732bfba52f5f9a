// `holon job`: what a scheduler's job runs.
#include "cli/command.h"
#include "jobs/cluster/chain.h"
#include "jobs/cluster/launch.h"
#include "jobs/folder/folder.h"
#include "jobs/sweep/sweep_rounds.h"

static void perform(const Options *options, Error *error) {
  char *folder = realpath(options->folder, NULL);
  bool is_sweep = folder && folder_has(folder, FOLDER_SWEEP);
  if (options->command) launch_listen();
  if (!folder || !folder_has(folder, FOLDER_JOB_SUBMISSION) || (!is_sweep && !options->command))
    error_at(error, (Origin){options->folder, 0},
             "this command is for holon's own job scripts; use 'holon submit'");
  else if (!is_sweep)
    chain_serve(folder, options->command, error);
  else if (options->command)
    rounds_serve_member(folder, options->command, error);
  else
    rounds_gather(folder, error);
  free(folder);
}

static const OptionUse OPTIONS[] = {{0}};

const Command COMMAND_JOB = {
    .name = "job",
    .description =
        "What the scripts of submit and sweep call within a job. It runs the command, records how\n"
        "that ended, and sees to the next job. Without a command, it gathers a sweep.",
    .options = OPTIONS,
    .operand = OPERAND_FOLDER_AND_COMMAND,
    .perform_alone = perform};

// `holon cancel`: stops a run or a sweep, so that it can be continued.
#include "cli/command.h"
#include "jobs/sweep/cancellation.h"

static void perform(const Options *options, Error *error) {
  static const char *const outcomes[] = {
      [CANCELLED_NOTHING] = "nothing is queued or running",
      [CANCELLED_ALL] = "stopped; to go on, submit or sweep again, or run with --resume",
      [CANCELLED_STILL_STOPPING] = "asked to stop, and still at work; no further job will run"};
  Cancellation outcome = cancellation_carry_out(options->folder, error);
  if (error->status == STATUS_OK) printf("%s: %s\n", options->folder, outcomes[outcome]);
}

static const OptionUse OPTIONS[] = {{0}};

const Command COMMAND_CANCEL = {
    .name = "cancel",
    .purpose = "stop a run or a sweep, so that it can be continued",
    .description = "Stops the run or sweep in DIR with checkpoints, and withdraws its queued jobs.",
    .options = OPTIONS,
    .operand = OPERAND_FOLDER,
    .perform_alone = perform};

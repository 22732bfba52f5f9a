#include "cli/command.h"
#include "cli/explanation.h"
#include "jobs/run.h"

static void perform(const Options *options, Comm *comm, Error *error) {
  Model *model = run_load_model(options->model, &options->overrides, comm, error);
  if (!model) return;
  if (comm->rank == 0) explanation_print(model);
  model_free(model);
}

static const OptionUse OPTIONS[] = {{OPTION_SET, "change one of the model's parameters; may be repeated"},
                                    {0}};

const Command COMMAND_CHECK = {.name = "check",
                               .purpose = "explain a model without running it",
                               .description =
                                   "Reads a model, and says what it means or what is wrong with it.\n"
                                   "It places no agents and writes no files.",
                               .options = OPTIONS,
                               .perform = perform};

// What `holon sweep` and `holon scale` share: many runs of one model, from the command line to their folders.
#pragma once

#include "cli/options.h"
#include "jobs/cluster/job_script.h"
#include "jobs/folder/lock.h"
#include "jobs/sweep/sweep_setup.h"
#include "loader/load.h"

// Start with the options and the design, and zeros.
typedef struct {
  Options options; // with a scheduler if the runs are to be submitted
  Design design;
  const char *folder; // as the user knows it
  Lock *lock;         // none in a dry run
  Overrides overrides;
  SweepRequest request;
  JobSetting setting;
  Sweep sweep;
  Footprint footprint;
  Arena arena;
} RunSet;

// Takes the folder, and checks every run against what it holds. `suffix` ends the default folder's name.
// `ranks` is for each combination of a scaling study, and otherwise NULL.
bool run_set_plan(RunSet *run_set, const char *command, const char *suffix, const uint32_t *ranks,
                  Error *error);
void run_set_free(RunSet *run_set);

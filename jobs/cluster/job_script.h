// The scripts that a scheduler runs. They only set up the environment, and then run `holon job`.
#pragma once

#include "jobs/cluster/scheduler.h"
#include "model/model.h"

#define RANKS_MARK "{ranks}"

typedef enum {
  SCRIPT_CHAIN,  // one job of a run
  SCRIPT_MEMBER, // one element of a sweep's array
  SCRIPT_GATHER  // follows that array
} ScriptKind;

typedef struct {
  const Resources *resources;
  const char *program, *folder; // absolute
  const char *name;             // of the jobs
  double wall_time;             // of each run; 0 for none
} JobSetting;

// `folder` is absolute. Fails if it, or the program's path, cannot be written in a script. The strings live
// in the arena.
bool job_setting_make(JobSetting *setting, const Resources *resources, const Model *model, const char *folder,
                      double wall_time, Arena *arena, Error *error);
// A copy with the count in place of each RANKS_MARK. Release it with free().
char *job_fill_in_ranks(const char *text, uint32_t ranks);
// The command that continues the run in the working folder, ending with NULL. The words live in the arena.
// Release the items with free().
StringList job_run_command(const JobSetting *setting, Arena *arena);

// Its path within the folder.
const char *job_script_name(ScriptKind kind);
void job_script_print(FILE *script, const JobSetting *setting, ScriptKind kind);
bool job_script_write(const JobSetting *setting, ScriptKind kind, Error *error);

// A run as a chain of jobs. Each job queues its successor before anything else, so that the run outlives a
// dead node, and cancels it when it is not needed.
#pragma once

#include "jobs/cluster/job_script.h"

#include <jansson.h>

// Freezes the model, writes the script and queues the first job. The caller holds the folder's lock.
bool chain_start(const JobSetting *setting, const Model *model, bool overwrite, JobId *id, Error *error);
// The same where attempt_prepare() has frozen the model, and no job is queued.
bool chain_start_prepared(const JobSetting *setting, const json_t *provenance, JobId *id, Error *error);
// The work of one job, whose `command` runs the model. `folder` is absolute. Fails only if the run does.
bool chain_serve(const char *folder, const char *const *command, Error *error);

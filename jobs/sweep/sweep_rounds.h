// A sweep under a scheduler, in rounds. A round is an array with an element for each unfinished member, and a
// small job that follows the whole array, gathers the tables and queues the next round. Members have no
// successors of their own, because PBS cannot wait for one element of an array.
#pragma once

#include "jobs/cluster/job_script.h"
#include "jobs/cluster/submission.h"
#include "jobs/sweep/sweep.h"

// The order for the first round of this many members.
JobRequest rounds_order(const JobSetting *setting, size_t members, uint32_t at_once);
// Writes the scripts and queues the first round. The caller holds the folder's lock. Release the submission
// even after a failure.
bool rounds_start(Submission *submission, const Sweep *sweep, const JobSetting *setting, uint32_t at_once,
                  Error *error);
// The work of an element, whose `command` runs the model, and of the job that follows. `folder` is absolute.
bool rounds_serve_member(const char *folder, const char *const *command, Error *error);
bool rounds_gather(const char *folder, Error *error);

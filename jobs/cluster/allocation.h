// The scheduler's job that this process runs in, if any.
#pragma once

#include "jobs/cluster/scheduler.h"

// Not collective. Asks the scheduler. Infinite outside a job, without a limit, or if there is no answer in a
// few seconds.
double allocation_seconds_left(void);

// Whether SIGTERM or SIGINT, which this process has just had, means that someone has cancelled its job.
bool allocation_is_cancelled(const Scheduler *scheduler);

// Set by holon's job scripts to when the job should end, in seconds since 1970. It stands in for a scheduler
// that does not answer on the compute nodes.
#define ALLOCATION_END_VARIABLE "HOLON_JOB_END"

// Runs a sweep's queued members on this machine, a few at a time.
#pragma once

#include "jobs/cluster/job_script.h"
#include "jobs/sweep/sweep.h"

// The setting's wall time is for the whole sweep. That, a signal or `holon cancel` stops the running members
// with checkpoints, and leaves the rest. A member's failure is only recorded.
bool sweep_run_locally(const Sweep *sweep, const JobSetting *setting, uint32_t at_once, bool speaks,
                       Error *error);

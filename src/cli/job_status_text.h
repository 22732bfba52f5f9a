// Prints the status of runs and sweeps to standard output.
#pragma once

#include "jobs/sweep/sweep.h"

// "failed (why)", without a line's end.
void print_stage(const JobStatus *job_status);
// A line for each, up to a screenful.
void print_failed_members(const Sweep *sweep, const MemberCounts *census);

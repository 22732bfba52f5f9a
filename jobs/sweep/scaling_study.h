// A scaling study: one model timed on several counts of ranks. It is kept as a sweep with a combination for
// each.
#pragma once

#include "jobs/cluster/job_script.h"
#include "jobs/sweep/design.h"
#include "jobs/sweep/sweep.h"

typedef LIST(uint32_t) RankCounts;

// `growth` holds "NAME=VALUE" for each parameter whose value depends on RANKS_MARK; without any, the size is
// fixed. Release the design even after a failure.
bool study_design(Design *design, const RankCounts *ranks, const StringList *growth, uint32_t seeds,
                  Error *error);

// What one member's jobs ask for. With no count of ranks for a node, the scheduler places them.
Resources study_resources(const Resources *common, const SweepMember *member, uint32_t ranks_per_node);
// Fails if a job is queued or running for any member.
bool study_check_unqueued(const Sweep *study, Error *error);
// Queues a chain of jobs for each member that is waiting for one, and returns how many.
size_t study_submit(const Sweep *study, const JobSetting *setting, uint32_t ranks_per_node, Error *error);

// A line for each count of ranks that has a finished run.
void study_print_table(FILE *stream, const Sweep *study);

// A sweep as its folder records it, in sweep.json: the combinations, each with its provenance, and their
// seeds. Every member is an ordinary run in a folder of its own. A scaling study is a sweep in which each
// combination has its own count of ranks.
#pragma once

#include "jobs/cluster/job_status.h"

#include <jansson.h>

typedef struct {
  const char *name, *folder; // the first from the sweep's folder, and the second absolute
  const json_t *provenance;  // of its combination
  uint64_t seed;
  int64_t steps;    // to be reached; -1 if the record does not say
  uint32_t ranks;   // in a scaling study; otherwise 0
  double megabytes; // there too: by the estimate, for each rank
} SweepMember;

typedef struct {
  const char *folder; // absolute, and borrowed
  json_t *record;
  uint32_t seeds;            // for each combination
  LIST(SweepMember) members; // combination by combination
  Arena arena;
} Sweep;

// Takes over the record. Release the sweep even after a failure, as with sweep_read().
bool sweep_adopt(Sweep *sweep, const char *folder, json_t *record, Error *error);
bool sweep_read(Sweep *sweep, const char *folder, Error *error);
void sweep_free(Sweep *sweep);

static inline bool sweep_is_study(const Sweep *sweep) {
  return sweep->members.count > 0 && sweep->members.items[0].ranks > 0;
}

// The scheduler's jobs, or else a `holon sweep` that is running the members itself.
JobOwner sweep_job_owner(const Sweep *sweep);

typedef struct {
  JobStatus *job_statuses; // by member
  size_t counts[STAGES];
} MemberCounts;

// Release the statuses with free().
MemberCounts sweep_census(const Sweep *sweep, const JobOwner *job_owner);
// "8 done, 1 failed, 3 queued".
void census_print_counts(FILE *stream, const MemberCounts *census);

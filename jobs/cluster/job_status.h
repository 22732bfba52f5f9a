// The status of a run, worked out from its status.json, its lock, attempt.json and the scheduler. Asking for
// it changes nothing.
#pragma once

#include "jobs/cluster/attempt.h"
#include "jobs/cluster/scheduler.h"

// Who is looking after a run, or after all the members of a sweep.
typedef struct {
  const Scheduler *scheduler; // NULL if it was not submitted
  JobId job;                  // the one that matters now: the latest, or else its successor
  JobState state;
  JobReason reason;
  bool is_cancelled;
} JobOwner;

// Asks the scheduler about the jobs of the run or sweep in this folder.
JobOwner job_owner_of_jobs(const char *folder);
// The same, or else those of the sweep that it is a member of.
JobOwner job_owner_of_run(const char *folder);

typedef struct {
  Stage stage;
  uint32_t step, steps;
  int64_t checkpoint;  // or NO_CHECKPOINT
  double step_seconds; // 0 if unknown
  char reason[sizeof((Error *)0)->message];
} JobStatus;

// False if the folder shows no sign of a run.
bool job_status_read(JobStatus *job_status, const char *folder, const JobOwner *job_owner);
// For one whose jobs wait: the scheduler's reason, or an empty text.
void job_owner_explain(const JobOwner *job_owner, char *text, size_t size);
// Fails if jobs, or a sweep that it is a member of, are at work on the folder or are queued to be. With
// `only_if_sure`, a scheduler that does not answer is no obstacle.
bool job_status_check_unqueued(const char *folder, bool only_if_sure, Error *error);

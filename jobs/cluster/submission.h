// submission.json: the jobs that a run or a sweep has with the scheduler. Whoever changes it holds the
// folder's lock, so that a job which starts at once finds it complete.
#pragma once

#include "jobs/cluster/scheduler.h"

#include <jansson.h>

typedef struct {
  const Scheduler *scheduler;
  JobId job;  // the latest job of a run, or array of a sweep
  JobId next; // what is queued to follow it
  // The rest of the file: the jobs' "name", and a run's "provenance" or a sweep's "array_size", "at_once" and
  // the "members" of its array.
  json_t *notes;
} Submission;

Submission submission_create(const Scheduler *scheduler, const char *name);
// False if the folder has none that can be read, or is a copy of the one that the jobs are for.
// Release the submission even then.
bool submission_read(Submission *submission, const char *folder);
// `folder` is absolute.
bool submission_write(const Submission *submission, const char *folder, Error *error);
void submission_free(Submission *submission);

// The first call of a job. Reads the submission, once its jobs are on record. False, with nothing to release,
// if there is none, or if this job is a second copy, which a submission that timed out has left.
bool submission_join(Submission *submission, const char *folder, Error *error);

// Whether the folder still has the same latest job.
bool submission_stands(const Submission *submission, const char *folder);
// Whether a user has cancelled it, with `holon cancel` or at the scheduler. A job does not ask about itself.
bool submission_was_cancelled(const Submission *submission, const char *folder);

// Queues a script of the folder, to follow `after` unless that is NULL.
bool submission_queue(const Submission *submission, const char *folder, const char *script,
                      const JobId *after, JobId *id, Error *error);

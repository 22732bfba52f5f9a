// Submits a run as a chain of jobs, and does the work of each job.
#include "jobs/cluster/chain.h"

#include "io/provenance.h"
#include "jobs/cluster/launch.h"
#include "jobs/cluster/submission.h"
#include "jobs/folder/folder.h"
#include "jobs/folder/lock.h"

#include <string.h>

static void queue_first(Submission *submission, const char *folder, Error *error) {
  if (submission_write(submission, folder, error) &&
      submission_queue(submission, folder, FOLDER_JOB_SCRIPT, NULL, &submission->job, error) &&
      submission_write(submission, folder, error))
    return;
  scheduler_cancel(submission->scheduler, &submission->job);
  Attempt attempt;
  attempt_read(&attempt, folder);
  attempt_set(&attempt, STAGE_FAILED, "%s", error->message);
  attempt_write(&attempt, folder, &(Error){0});
}

bool chain_start(const JobSetting *setting, const Model *model, bool overwrite, JobId *id, Error *error) {
  const char *folder = setting->folder;
  Submission submission = submission_create(setting->resources->scheduler, setting->name);
  Provenance provenance = {0};
  if (provenance_make(&provenance, model, error) && attempt_prepare(folder, model, overwrite, error) &&
      job_script_write(setting, SCRIPT_CHAIN, error)) {
    provenance_put(&provenance, submission.notes);
    queue_first(&submission, folder, error);
  }
  *id = submission.job;
  provenance_free(&provenance);
  submission_free(&submission);
  return error->status == STATUS_OK;
}

bool chain_start_prepared(const JobSetting *setting, const json_t *provenance, JobId *id, Error *error) {
  Lock *lock = lock_take(setting->folder, "scale", error);
  if (!lock) return false;
  Submission submission = submission_create(setting->resources->scheduler, setting->name);
  json_object_set_new(submission.notes, "provenance", json_deep_copy(provenance));
  if (job_script_write(setting, SCRIPT_CHAIN, error)) queue_first(&submission, setting->folder, error);
  *id = submission.job;
  submission_free(&submission);
  lock_release(lock);
  return error->status == STATUS_OK;
}

static bool queue_successor(Submission *submission, const char *folder, Error *error) {
  if (!submission->job.text[0]) return error_set(error, STATUS_FAILED, "the script was not started as a job");
  return submission_queue(submission, folder, FOLDER_JOB_SCRIPT, &submission->job, &submission->next,
                          error) &&
         submission_write(submission, folder, error);
}

// A job's variables do not name its cluster, which is that of the one before.
static void become_latest(Submission *submission) {
  const char *own = getenv(submission->scheduler->id_variable), *cluster = strchr(submission->job.text, ';');
  JobId id = {0};
  if (own) snprintf(id.text, sizeof id.text, "%.100s%.100s", own, cluster ? cluster : "");
  submission->job = id;
  submission->next = (JobId){0};
}

// Returns whether there is anything to run. A successor that cannot be queued now may still be at the end.
static bool take_over(Submission *submission, Attempt *attempt, const char *folder, Error *error) {
  if (!stage_is_active(attempt->stage)) return false;
  bool is_cancelled = submission_was_cancelled(submission, folder);
  become_latest(submission);
  if (!submission_write(submission, folder, error)) return false;
  if (is_cancelled) {
    attempt_set(attempt, STAGE_STOPPED, ATTEMPT_CANCELLED);
  } else if (attempt_may_go_on(attempt, folder)) {
    attempt->tries++;
    Error refusal = {0};
    if (!queue_successor(submission, folder, &refusal))
      fprintf(stderr, "holon: warning: no job is queued to follow this one: %s\n", refusal.message);
    return true;
  }
  attempt_write(attempt, folder, error);
  return false;
}

static void hand_over(Submission *submission, Attempt *attempt, const char *folder, Error *error) {
  Error refusal = {0};
  if (!submission_stands(submission, folder)) {
    scheduler_cancel(submission->scheduler, &submission->next);
    attempt_set(attempt, STAGE_FAILED, "%s has been moved, removed or given to other jobs", folder);
    return;
  }
  if (attempt->stage == STAGE_QUEUED && attempt_may_go_on(attempt, folder) && !submission->next.text[0] &&
      !queue_successor(submission, folder, &refusal))
    attempt_set(attempt, STAGE_STOPPED, "no further job could be queued: %.1500s", refusal.message);
  attempt_write(attempt, folder, error);
  if (attempt->stage != STAGE_QUEUED) scheduler_cancel(submission->scheduler, &submission->next);
}

bool chain_serve(const char *folder, const char *const *command, Error *error) {
  Submission submission;
  Launch launch = {0};
  Attempt attempt = {0};
  if (!submission_join(&submission, folder, error)) return error->status == STATUS_OK;
  Lock *lock = lock_take(folder, "job", error);
  if (lock && !attempt_read(&attempt, folder))
    error_at(error, (Origin){folder, 0}, "nothing was submitted there; use 'holon submit'");
  bool runs = error->status == STATUS_OK && take_over(&submission, &attempt, folder, error);
  lock_release(lock);
  if (runs) {
    if (launch_start(&launch, command, folder, &attempt, false, error))
      launch_see_through(&launch, folder, submission.scheduler);
    else
      attempt_set(&launch.attempt, STAGE_FAILED, "%s", error->message);
    attempt = launch.attempt;
    hand_over(&submission, &attempt, folder, error);
  }
  if (attempt.stage == STAGE_FAILED) error_set(error, STATUS_FAILED, "%s", attempt.reason);
  if (error->status == STATUS_OK)
    printf("The run is %s%s%s\n", stage_name(attempt.stage), attempt.reason[0] ? ", as " : "",
           attempt.reason);
  submission_free(&submission);
  return error->status == STATUS_OK;
}

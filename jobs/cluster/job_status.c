// Works out whether a run is queued, running, stopped, failed or done.
#include "jobs/cluster/job_status.h"

#include "jobs/cluster/submission.h"
#include "jobs/folder/folder.h"
#include "jobs/folder/lock.h"
#include "jobs/folder/run_status.h"

#include <sys/stat.h>

// A run's successor may outlast the end of the run by a moment, or for good if it could not be cancelled.
static bool has_use_for_jobs(const char *folder) {
  Attempt attempt;
  return !attempt_read(&attempt, folder) || stage_is_active(attempt.stage);
}

JobOwner job_owner_of_jobs(const char *folder) {
  Submission submission;
  JobOwner job_owner = {.is_cancelled = folder_has(folder, FOLDER_JOB_CANCELLED)};
  if (submission_read(&submission, folder)) {
    job_owner.scheduler = submission.scheduler;
    job_owner.job = submission.job;
    bool is_open = has_use_for_jobs(folder);
    if (is_open) job_owner.state = scheduler_state(job_owner.scheduler, &job_owner.job, &job_owner.reason);
    if (is_open && job_owner.state == JOB_GONE) {
      job_owner.state = scheduler_state(job_owner.scheduler, &submission.next, &job_owner.reason);
      if (job_owner.state != JOB_GONE) job_owner.job = submission.next;
      // It has yet to take over, or it would be the latest.
      if (job_owner.state == JOB_RUNNING) job_owner.state = JOB_WAITING;
    }
    if (is_open && job_owner.state == JOB_GONE && !job_owner.is_cancelled)
      job_owner.is_cancelled = submission_was_cancelled(&submission, folder) ||
                               scheduler_was_cancelled(job_owner.scheduler, &submission.next);
    if (job_owner.state == JOB_UNKNOWN && job_owner.is_cancelled) job_owner.state = JOB_GONE;
  }
  submission_free(&submission);
  return job_owner;
}

// A member has no jobs of its own. Its sweep is two or three folders up, and may be running the members
// itself.
JobOwner job_owner_of_run(const char *folder) {
  JobOwner job_owner = job_owner_of_jobs(folder);
  if (job_owner.scheduler || !folder_has(folder, FOLDER_JOB_ATTEMPT)) return job_owner;
  for (const char *const *way = WORDS("../..", "../../.."); *way; way++) {
    char *above = folder_file(folder, *way);
    bool is_home = folder_has(above, FOLDER_SWEEP);
    if (is_home) job_owner = job_owner_of_jobs(above);
    if (is_home && job_owner.state == JOB_GONE && lock_is_held(above, NULL)) job_owner.state = JOB_RUNNING;
    free(above);
    if (is_home) break;
  }
  return job_owner;
}

static double time_written(const char *folder, const char *name) {
  char *path = folder_file(folder, name);
  struct stat file;
  bool exists = stat(path, &file) == 0;
  free(path);
  return exists ? (double)file.st_mtim.tv_sec + 1e-9 * (double)file.st_mtim.tv_nsec : 0;
}

static void believe_run(Attempt *verdict, const RunStatus *status) {
  static const Stage stages[] = {[RUN_RUNNING] = STAGE_FAILED,
                                 [RUN_STOPPED] = STAGE_STOPPED,
                                 [RUN_FAILED] = STAGE_FAILED,
                                 [RUN_DONE] = STAGE_DONE};
  attempt_set(verdict, stages[status->state], "%s",
              status->state == RUN_RUNNING ? "it was killed, or its node died" : status->reason);
}

void job_owner_explain(const JobOwner *job_owner, char *text, size_t size) {
  const JobReason *reason = &job_owner->reason;
  text[0] = '\0';
  if (reason->text[0])
    snprintf(text, size, "%s says: %s%s", job_owner->scheduler->title, reason->text,
             reason->is_hopeless
                 ? "; it cannot start as it is, so end it with 'holon cancel' and ask for other resources"
                 : "");
}

// A comparison and a round trip have no status of their own, and write their findings last.
static void explain_silence(Attempt *verdict, const char *folder) {
  if (folder_has(folder, FOLDER_COMPARISON) || folder_has(folder, FOLDER_ROUND_TRIP))
    attempt_set(verdict, STAGE_DONE, "%s", "");
  else if (folder_holds_results(folder))
    attempt_set(verdict, STAGE_FAILED, "it ended before its results were whole");
  else
    attempt_set(verdict, STAGE_STOPPED, "there is no record of it");
}

static void explain_waiting(Attempt *verdict, const JobOwner *job_owner) {
  if (job_owner->state == JOB_UNKNOWN)
    attempt_set(verdict, STAGE_QUEUED, "or so it was; %s does not answer", job_owner->scheduler->title);
  else if (verdict->stage == STAGE_QUEUED || job_owner->state == JOB_WAITING) {
    verdict->stage = STAGE_QUEUED;
    job_owner_explain(job_owner, verdict->reason, sizeof verdict->reason);
  }
}

static void explain_abandonment(Attempt *verdict, const JobOwner *job_owner) {
  if (job_owner->is_cancelled)
    attempt_set(verdict, STAGE_STOPPED, ATTEMPT_CANCELLED);
  else if (job_owner->job.text[0])
    attempt_set(verdict, STAGE_FAILED, "job %s was cancelled, killed or could not start; see its log in %s/",
                job_owner->job.text, FOLDER_JOB);
  else if (verdict->stage == STAGE_RUNNING)
    attempt_set(verdict, STAGE_FAILED, "it was killed, or its node died");
  else
    attempt_set(verdict, STAGE_STOPPED, "%s", verdict->reason[0] ? verdict->reason : "its turn did not come");
}

bool job_status_read(JobStatus *job_status, const char *folder, const JobOwner *job_owner) {
  // The lock comes first: a run that ends meanwhile must not look killed.
  bool was_locked = lock_is_held(folder, NULL);
  RunStatus status;
  Attempt verdict;
  bool has_status = run_status_read(&status, folder), has_attempt = attempt_read(&verdict, folder);
  int64_t checkpoint = folder_last_step(folder, FOLDER_CHECKPOINTS);
  if (has_attempt && folder_has(folder, FOLDER_JOB_OVERWRITE)) {
    status = (RunStatus){0};
    has_status = false;
    checkpoint = NO_CHECKPOINT;
  }
  // The run may have been continued by hand since the attempt.
  bool run_spoke_last = has_status && (!has_attempt || time_written(folder, FOLDER_STATUS) >
                                                           time_written(folder, FOLDER_JOB_ATTEMPT));
  bool runs = was_locked || lock_is_held(folder, NULL);
  bool is_attempt_open = has_attempt && stage_is_active(verdict.stage);
  bool was_killed_by_cancel = is_attempt_open && job_owner->is_cancelled && status.state == RUN_RUNNING;
  if (runs)
    attempt_set(&verdict, STAGE_RUNNING, "%s", "");
  else if (is_attempt_open && job_owner->state != JOB_GONE)
    explain_waiting(&verdict, job_owner);
  else if (run_spoke_last && !was_killed_by_cancel)
    believe_run(&verdict, &status);
  else if (is_attempt_open)
    explain_abandonment(&verdict, job_owner);
  else if (!has_attempt)
    explain_silence(&verdict, folder);
  *job_status = (JobStatus){.stage = verdict.stage,
                            .step = checkpoint > status.step ? (uint32_t)checkpoint : status.step,
                            .steps = run_spoke_last ? status.steps : verdict.steps,
                            .checkpoint = checkpoint,
                            .step_seconds = status.step_seconds};
  if (job_status->steps < job_status->step) job_status->steps = job_status->step;
  snprintf(job_status->reason, sizeof job_status->reason, "%s", verdict.reason);
  return runs || has_status || has_attempt || verdict.stage != STAGE_STOPPED;
}

bool job_status_check_unqueued(const char *folder, bool only_if_sure, Error *error) {
  JobOwner job_owner = job_owner_of_run(folder);
  if (job_owner.state == JOB_GONE || (only_if_sure && job_owner.state == JOB_UNKNOWN)) return true;
  if (!job_owner.job.text[0])
    return error_at(
        error, (Origin){folder, 0},
        "is a member of a sweep, which is writing there now; wait for it, or end it with 'holon cancel'");
  return error_at(
      error, (Origin){folder, 0},
      "%s job %s %s; wait for it, end it with 'holon cancel', or choose another folder with --out",
      job_owner.scheduler->title, job_owner.job.text,
      job_owner.state == JOB_UNKNOWN ? "may still be queued for it" : "is queued or running for it");
}

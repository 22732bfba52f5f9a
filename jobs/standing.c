#include "jobs/standing.h"

#include "jobs/folder.h"
#include "jobs/run_status.h"
#include "jobs/submission.h"

#include <sys/stat.h>
#include <time.h>

// Where there are no locks, a run is taken to be alive for this long after it last wrote its status.
enum { SECONDS_OF_TRUST = 300 };

// A run's successor may outlast the end of the run by a moment, or for good if it could not be cancelled.
static bool has_use_for_jobs(const char *folder) {
  Attempt attempt;
  return !attempt_read(&attempt, folder) || stage_is_active(attempt.stage);
}

Custody custody_of_jobs(const char *folder) {
  Submission submission;
  Custody custody = {.is_cancelled = folder_has(folder, FOLDER_JOB_CANCELLED)};
  if (submission_read(&submission, folder)) {
    custody.scheduler = submission.scheduler;
    custody.job = submission.job;
    bool is_open = has_use_for_jobs(folder);
    if (is_open) custody.state = scheduler_state(custody.scheduler, &custody.job);
    if (is_open && custody.state == JOB_GONE) {
      custody.state = scheduler_state(custody.scheduler, &submission.next);
      if (custody.state != JOB_GONE) custody.job = submission.next;
      // It has yet to take over, or it would be the latest.
      if (custody.state == JOB_RUNNING) custody.state = JOB_WAITING;
    }
    if (custody.state == JOB_UNKNOWN && custody.is_cancelled) custody.state = JOB_GONE;
  }
  submission_free(&submission);
  return custody;
}

static double time_written(const char *folder, const char *name) {
  char *path = folder_file(folder, name);
  struct stat file;
  bool exists = stat(path, &file) == 0;
  free(path);
  return exists ? (double)file.st_mtim.tv_sec + 1e-9 * (double)file.st_mtim.tv_nsec : 0;
}

// A lock may be missing, or be seen only on the node that took it.
static bool is_alive(const char *folder, const RunStatus *status, const Custody *custody) {
  LockState lock = run_lock_state(folder);
  return lock == LOCK_HELD ||
         (status && status->state == RUN_RUNNING && (lock == LOCK_UNKNOWN || custody->state == JOB_UNKNOWN) &&
          time(NULL) - status->updated < SECONDS_OF_TRUST);
}

static void believe_run(Attempt *verdict, const RunStatus *status) {
  static const Stage stages[] = {[RUN_RUNNING] = STAGE_FAILED,
                                 [RUN_STOPPED] = STAGE_STOPPED,
                                 [RUN_FAILED] = STAGE_FAILED,
                                 [RUN_DONE] = STAGE_DONE};
  attempt_set(verdict, stages[status->state], "%s",
              status->state == RUN_RUNNING ? "it was killed, or its node died" : status->reason);
}

static void explain_waiting(Attempt *verdict, const Custody *custody) {
  if (custody->state == JOB_UNKNOWN)
    attempt_set(verdict, STAGE_QUEUED, "or so it was; %s does not answer", custody->scheduler->title);
  else if (verdict->stage == STAGE_QUEUED || custody->state == JOB_WAITING)
    attempt_set(verdict, STAGE_QUEUED, "%s", "");
}

static void explain_abandonment(Attempt *verdict, const Custody *custody) {
  if (custody->is_cancelled)
    attempt_set(verdict, STAGE_STOPPED, "it was cancelled");
  else if (custody->job.text[0])
    attempt_set(verdict, STAGE_FAILED, "job %s was cancelled, killed or could not start; see its log in %s/",
                custody->job.text, FOLDER_JOB);
  else if (verdict->stage == STAGE_RUNNING)
    attempt_set(verdict, STAGE_FAILED, "it was killed, or its node died");
  else
    attempt_set(verdict, STAGE_STOPPED, "%s", verdict->reason[0] ? verdict->reason : "its turn did not come");
}

bool standing_read(Standing *standing, const char *folder, const Custody *custody) {
  // The lock comes first: a run that ends meanwhile must not look killed.
  bool was_locked = run_lock_state(folder) == LOCK_HELD;
  RunStatus status;
  Attempt verdict;
  bool has_status = run_status_read(&status, folder), has_attempt = attempt_read(&verdict, folder);
  // The run may have been continued by hand since the attempt.
  bool run_spoke_last = has_status && (!has_attempt || time_written(folder, FOLDER_STATUS) >
                                                           time_written(folder, FOLDER_JOB_ATTEMPT));
  bool runs = was_locked || is_alive(folder, has_status ? &status : NULL, custody);
  if (runs)
    attempt_set(&verdict, STAGE_RUNNING, "%s", "");
  else if (has_attempt && stage_is_active(verdict.stage) && custody->state != JOB_GONE)
    explain_waiting(&verdict, custody);
  else if (run_spoke_last)
    believe_run(&verdict, &status);
  else if (has_attempt && stage_is_active(verdict.stage))
    explain_abandonment(&verdict, custody);
  else if (!has_attempt)
    attempt_set(&verdict, STAGE_STOPPED, "there is no record of it");
  *standing = (Standing){.stage = verdict.stage,
                         .step = status.step,
                         .steps = run_spoke_last ? status.steps : verdict.steps,
                         .checkpoint = status.checkpoint,
                         .step_seconds = status.step_seconds};
  if (standing->steps < standing->step) standing->steps = standing->step;
  snprintf(standing->reason, sizeof standing->reason, "%s", verdict.reason);
  return runs || has_status || has_attempt;
}

bool standing_check_unqueued(const char *folder, Error *error) {
  Custody custody = custody_of_jobs(folder);
  if (custody.state == JOB_GONE) return true;
  return error_at(
      error, (Origin){folder, 0},
      "%s job %s %s; wait for it, end it with 'holon cancel', or choose another folder with --out",
      custody.scheduler->title, custody.job.text,
      custody.state == JOB_UNKNOWN ? "may still be queued for it" : "is queued or running for it");
}

bool standing_check_idle(const char *folder, Error *error) {
  if (!standing_check_unqueued(folder, error)) return false;
  return run_lock_state(folder) != LOCK_HELD ||
         error_at(
             error, (Origin){folder, 0},
             "another run is writing there now; wait for it, end it with 'holon cancel', or choose another "
             "folder with --out");
}

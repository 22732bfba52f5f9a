#include "jobs/standing.h"

#include "jobs/folder.h"
#include "jobs/lock.h"
#include "jobs/run_status.h"
#include "jobs/submission.h"

#include <sys/stat.h>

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
    if (is_open) custody.state = scheduler_state(custody.scheduler, &custody.job, &custody.reason);
    if (is_open && custody.state == JOB_GONE) {
      custody.state = scheduler_state(custody.scheduler, &submission.next, &custody.reason);
      if (custody.state != JOB_GONE) custody.job = submission.next;
      // It has yet to take over, or it would be the latest.
      if (custody.state == JOB_RUNNING) custody.state = JOB_WAITING;
    }
    if (is_open && custody.state == JOB_GONE && !custody.is_cancelled)
      custody.is_cancelled = submission_was_cancelled(&submission, folder) ||
                             scheduler_was_cancelled(custody.scheduler, &submission.next);
    if (custody.state == JOB_UNKNOWN && custody.is_cancelled) custody.state = JOB_GONE;
  }
  submission_free(&submission);
  return custody;
}

// A member has no jobs of its own. Its sweep is two or three folders up, and may be running the members
// itself.
Custody custody_of_run(const char *folder) {
  Custody custody = custody_of_jobs(folder);
  if (custody.scheduler || !folder_has(folder, FOLDER_JOB_ATTEMPT)) return custody;
  for (const char *const *way = WORDS("../..", "../../.."); *way; way++) {
    char *above = folder_file(folder, *way);
    bool is_home = folder_has(above, FOLDER_SWEEP);
    if (is_home) custody = custody_of_jobs(above);
    if (is_home && custody.state == JOB_GONE && lock_is_held(above, NULL)) custody.state = JOB_RUNNING;
    free(above);
    if (is_home) break;
  }
  return custody;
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

void custody_explain(const Custody *custody, char *text, size_t size) {
  const JobReason *reason = &custody->reason;
  text[0] = '\0';
  if (reason->text[0])
    snprintf(text, size, "%s says: %s%s", custody->scheduler->title, reason->text,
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

static void explain_waiting(Attempt *verdict, const Custody *custody) {
  if (custody->state == JOB_UNKNOWN)
    attempt_set(verdict, STAGE_QUEUED, "or so it was; %s does not answer", custody->scheduler->title);
  else if (verdict->stage == STAGE_QUEUED || custody->state == JOB_WAITING) {
    verdict->stage = STAGE_QUEUED;
    custody_explain(custody, verdict->reason, sizeof verdict->reason);
  }
}

static void explain_abandonment(Attempt *verdict, const Custody *custody) {
  if (custody->is_cancelled)
    attempt_set(verdict, STAGE_STOPPED, ATTEMPT_CANCELLED);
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
  bool was_killed_by_cancel = is_attempt_open && custody->is_cancelled && status.state == RUN_RUNNING;
  if (runs)
    attempt_set(&verdict, STAGE_RUNNING, "%s", "");
  else if (is_attempt_open && custody->state != JOB_GONE)
    explain_waiting(&verdict, custody);
  else if (run_spoke_last && !was_killed_by_cancel)
    believe_run(&verdict, &status);
  else if (is_attempt_open)
    explain_abandonment(&verdict, custody);
  else if (!has_attempt)
    explain_silence(&verdict, folder);
  *standing = (Standing){.stage = verdict.stage,
                         .step = checkpoint > status.step ? (uint32_t)checkpoint : status.step,
                         .steps = run_spoke_last ? status.steps : verdict.steps,
                         .checkpoint = checkpoint,
                         .step_seconds = status.step_seconds};
  if (standing->steps < standing->step) standing->steps = standing->step;
  snprintf(standing->reason, sizeof standing->reason, "%s", verdict.reason);
  return runs || has_status || has_attempt || verdict.stage != STAGE_STOPPED;
}

bool standing_check_unqueued(const char *folder, bool only_if_sure, Error *error) {
  Custody custody = custody_of_run(folder);
  if (custody.state == JOB_GONE || (only_if_sure && custody.state == JOB_UNKNOWN)) return true;
  if (!custody.job.text[0])
    return error_at(
        error, (Origin){folder, 0},
        "is a member of a sweep, which is writing there now; wait for it, or end it with 'holon cancel'");
  return error_at(
      error, (Origin){folder, 0},
      "%s job %s %s; wait for it, end it with 'holon cancel', or choose another folder with --out",
      custody.scheduler->title, custody.job.text,
      custody.state == JOB_UNKNOWN ? "may still be queued for it" : "is queued or running for it");
}

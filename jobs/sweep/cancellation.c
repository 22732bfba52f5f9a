// Stops the runs in a folder, and withdraws their queued jobs.
#include "jobs/sweep/cancellation.h"

#include "jobs/cluster/submission.h"
#include "jobs/folder/folder.h"
#include "jobs/folder/lock.h"
#include "jobs/sweep/overview.h"
#include "jobs/sweep/sweep_tables.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { SECONDS_TO_WAIT = 60, MICROSECONDS_BETWEEN_LOOKS = 250000 };

// From the files alone, to spare the scheduler.
static bool is_at_work(const Overview *overview, const char *folder) {
  if (lock_is_held(folder, NULL)) return true;
  JobOwner job_owner = overview->job_owner;
  JobStatus run;
  if (!overview->is_sweep) return job_status_read(&run, folder, &job_owner) && run.stage == STAGE_RUNNING;
  MemberCounts census = sweep_census(&overview->sweep, &job_owner);
  free(census.job_statuses);
  return census.counts[STAGE_RUNNING] > 0;
}

// Whoever looks after a run passes the cancellation on. A run that was started by hand has to be asked.
static bool wait_for_stop(const Overview *overview, const char *folder) {
  for (double deadline = process_clock() + SECONDS_TO_WAIT; is_at_work(overview, folder);) {
    if (process_clock() > deadline) return false;
    if (!overview->is_sweep) folder_touch(folder, FOLDER_STOP);
    usleep(MICROSECONDS_BETWEEN_LOOKS);
  }
  if (!overview->is_sweep) folder_remove(folder, FOLDER_STOP);
  return true;
}

// The folders that jobs may have been submitted from. Release the items with free().
static StringList list_homes(const Overview *overview, const char *folder) {
  StringList homes = {0};
  LIST_PUSH(homes, folder);
  for (size_t i = 0; sweep_is_study(&overview->sweep) && i < overview->sweep.members.count; i++)
    LIST_PUSH(homes, overview->sweep.members.items[i].folder);
  return homes;
}

// The jobs are looked up afresh, since one may have handed over meanwhile.
static void withdraw(const StringList *homes, bool also_latest) {
  for (size_t i = 0; i < homes->count; i++) {
    Submission submission;
    if (submission_read(&submission, homes->items[i])) {
      scheduler_cancel(submission.scheduler, &submission.next);
      if (also_latest) scheduler_cancel(submission.scheduler, &submission.job);
    }
    submission_free(&submission);
  }
}

static bool wait_for_scheduler(const StringList *homes) {
  double deadline = process_clock() + SECONDS_TO_WAIT;
  for (size_t i = 0; i < homes->count; i++)
    for (; job_owner_of_jobs(homes->items[i]).state != JOB_GONE; sleep(1))
      if (process_clock() > deadline) return false;
  return true;
}

static Cancellation cancel(const Overview *overview, const StringList *homes, Error *error) {
  for (size_t i = 0; i < homes->count; i++)
    if (folder_has(homes->items[i], FOLDER_JOB) && !folder_touch(homes->items[i], FOLDER_JOB_CANCELLED)) {
      error_at(error, (Origin){homes->items[i], 0}, "cannot write there: %s; check the folder's permissions",
               strerror(errno));
      return CANCELLED_NOTHING;
    }
  withdraw(homes, false);
  if (!wait_for_stop(overview, homes->items[0])) return CANCELLED_STILL_STOPPING;
  withdraw(homes, true);
  if (!wait_for_scheduler(homes)) return CANCELLED_STILL_STOPPING;
  if (overview->is_sweep && overview->job_owner.scheduler && !sweep_is_study(&overview->sweep)) {
    MemberCounts census = sweep_census(&overview->sweep, &(JobOwner){.is_cancelled = true});
    sweep_write_tables(&overview->sweep, &census, error);
    free(census.job_statuses);
  }
  return CANCELLED_ALL;
}

Cancellation cancellation_carry_out(const char *folder, Error *error) {
  Overview overview;
  bool is_active = overview_read(&overview, folder, error) && stage_is_active(overview.job_status.stage);
  if (is_active && overview.job_status.stage == STAGE_QUEUED && !overview.is_sweep &&
      !folder_has(folder, FOLDER_JOB_SUBMISSION))
    is_active =
        error_at(error, (Origin){folder, 0}, "is a member of a sweep and has not started; cancel the sweep");
  LockHolder holder;
  if (is_active && lock_is_held(folder, &holder) &&
      (strcmp(holder.command, "compare") == 0 || strcmp(holder.command, "roundtrip") == 0))
    is_active = error_at(error, (Origin){folder, 0},
                         "holon %s cannot be continued once stopped; to give it up, end process %ld on %s",
                         holder.command, holder.process, holder.host);
  StringList homes = list_homes(&overview, folder);
  Cancellation outcome = is_active ? cancel(&overview, &homes, error) : CANCELLED_NOTHING;
  free((void *)homes.items);
  overview_free(&overview);
  return outcome;
}

// Sums up the status of a run, or of all the members of a sweep.
#include "jobs/sweep/overview.h"

#include "jobs/folder/folder.h"

static double share_of(const JobStatus *job_status) {
  return job_status->stage == STAGE_DONE ? 1
         : job_status->steps             ? (double)job_status->step / job_status->steps
                                         : 0;
}

// Members that have not shown their pace are taken to have the others' mean, and as many to run at once as do
// now.
static double seconds_left(const JobStatus *job_statuses, size_t count) {
  double paces = 0, paced = 0, running = 0, seconds = 0;
  for (const JobStatus *run = job_statuses; run < job_statuses + count; run++) {
    paces += run->step_seconds;
    paced += run->step_seconds > 0;
    running += run->stage == STAGE_RUNNING;
  }
  double usual = paced > 0 ? paces / paced : NAN;
  for (const JobStatus *run = job_statuses; run < job_statuses + count; run++)
    if (run->stage != STAGE_DONE && (run->stage != STAGE_FAILED || count == 1))
      seconds += (run->steps - run->step) * (run->step_seconds > 0 ? run->step_seconds : usual);
  return seconds / fmax(running, 1);
}

// While its jobs last a sweep is not done, since the tables come last.
static Stage stage_of_sweep(const MemberCounts *census, JobState jobs) {
  if (census->counts[STAGE_RUNNING] || jobs == JOB_RUNNING) return STAGE_RUNNING;
  if (jobs != JOB_GONE) return STAGE_QUEUED;
  return census->counts[STAGE_STOPPED]  ? STAGE_STOPPED
         : census->counts[STAGE_FAILED] ? STAGE_FAILED
                                        : STAGE_DONE;
}

static bool read_sweep(Overview *overview, const char *folder, Error *error) {
  const Sweep *sweep = &overview->sweep;
  if (!sweep_read(&overview->sweep, folder, error)) return false;
  overview->job_owner = sweep_job_owner(sweep);
  overview->census = sweep_census(sweep, &overview->job_owner);
  JobStatus *whole = &overview->job_status;
  whole->stage = stage_of_sweep(&overview->census, overview->job_owner.state);
  for (size_t i = 0; i < sweep->members.count; i++) {
    const JobStatus *member = &overview->census.job_statuses[i];
    overview->share += share_of(member);
    if (member->stage == whole->stage && whole->stage != STAGE_FAILED && !whole->reason[0])
      snprintf(whole->reason, sizeof whole->reason, "%s", member->reason);
  }
  if (whole->stage == STAGE_QUEUED && !whole->reason[0])
    job_owner_explain(&overview->job_owner, whole->reason, sizeof whole->reason);
  overview->share /= (double)sweep->members.count;
  overview->seconds_left = seconds_left(overview->census.job_statuses, sweep->members.count);
  return true;
}

bool overview_read(Overview *overview, const char *folder, Error *error) {
  *overview = (Overview){.is_sweep = folder_has(folder, FOLDER_SWEEP)};
  if (overview->is_sweep) return read_sweep(overview, folder, error);
  overview->job_owner = job_owner_of_run(folder);
  if (!job_status_read(&overview->job_status, folder, &overview->job_owner))
    return error_at(error, (Origin){folder, 0}, "%s; name the folder that was given to --out",
                    folder_has(folder, ".") ? "holds no run and no sweep" : "there is no such folder");
  overview->share = share_of(&overview->job_status);
  overview->seconds_left = seconds_left(&overview->job_status, 1);
  return true;
}

void overview_free(Overview *overview) {
  free(overview->census.job_statuses);
  sweep_free(&overview->sweep);
}

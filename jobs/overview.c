#include "jobs/overview.h"

#include "jobs/folder.h"

static double share_of(const Standing *standing) {
  return standing->stage == STAGE_DONE ? 1 : standing->steps ? (double)standing->step / standing->steps : 0;
}

// Members that have not shown their pace are taken to have the others' mean, and as many to run at once as do
// now.
static double seconds_left(const Standing *standings, size_t count) {
  double paces = 0, paced = 0, running = 0, seconds = 0;
  for (const Standing *run = standings; run < standings + count; run++) {
    paces += run->step_seconds;
    paced += run->step_seconds > 0;
    running += run->stage == STAGE_RUNNING;
  }
  double usual = paced > 0 ? paces / paced : NAN;
  for (const Standing *run = standings; run < standings + count; run++)
    if (run->stage != STAGE_DONE && (run->stage != STAGE_FAILED || count == 1))
      seconds += (run->steps - run->step) * (run->step_seconds > 0 ? run->step_seconds : usual);
  return seconds / fmax(running, 1);
}

// While its jobs last a sweep is not done, since the tables come last.
static Stage stage_of_sweep(const Census *census, JobState jobs) {
  if (census->counts[STAGE_RUNNING] || jobs == JOB_RUNNING) return STAGE_RUNNING;
  if (jobs != JOB_GONE) return STAGE_QUEUED;
  return census->counts[STAGE_STOPPED]  ? STAGE_STOPPED
         : census->counts[STAGE_FAILED] ? STAGE_FAILED
                                        : STAGE_DONE;
}

static bool read_sweep(Overview *overview, const char *folder, Error *error) {
  const Sweep *sweep = &overview->sweep;
  if (!sweep_read(&overview->sweep, folder, error)) return false;
  overview->custody = sweep_custody(sweep);
  overview->census = sweep_census(sweep, &overview->custody);
  Standing *whole = &overview->standing;
  whole->stage = stage_of_sweep(&overview->census, overview->custody.state);
  for (size_t i = 0; i < sweep->members.count; i++) {
    const Standing *member = &overview->census.standings[i];
    overview->share += share_of(member);
    if (member->stage == whole->stage && whole->stage != STAGE_FAILED && !whole->reason[0])
      snprintf(whole->reason, sizeof whole->reason, "%s", member->reason);
  }
  if (whole->stage == STAGE_QUEUED && !whole->reason[0])
    custody_explain(&overview->custody, whole->reason, sizeof whole->reason);
  overview->share /= (double)sweep->members.count;
  overview->seconds_left = seconds_left(overview->census.standings, sweep->members.count);
  return true;
}

bool overview_read(Overview *overview, const char *folder, Error *error) {
  *overview = (Overview){.is_sweep = folder_has(folder, FOLDER_SWEEP)};
  if (overview->is_sweep) return read_sweep(overview, folder, error);
  overview->custody = custody_of_run(folder);
  if (!standing_read(&overview->standing, folder, &overview->custody))
    return error_at(error, (Origin){folder, 0}, "%s; name the folder that was given to --out",
                    folder_has(folder, ".") ? "holds no run and no sweep" : "there is no such folder");
  overview->share = share_of(&overview->standing);
  overview->seconds_left = seconds_left(&overview->standing, 1);
  return true;
}

void overview_free(Overview *overview) {
  free(overview->census.standings);
  sweep_free(&overview->sweep);
}

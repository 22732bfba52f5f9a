// Asks the scheduler how long this job has left, and whether it was cancelled.
#include "jobs/cluster/allocation.h"

#include <math.h>
#include <time.h>

// NaN if the variable is not set to a time.
static double seconds_until(const char *variable) {
  return scheduler_read_time(getenv(variable)) - (double)time(NULL);
}

// Slurm comes first, since it can be set up to imitate the variables of PBS.
double allocation_seconds_left(void) {
  for (const Scheduler *const *scheduler = SCHEDULERS; *scheduler; scheduler++) {
    const char *id = getenv((*scheduler)->id_variable);
    if (!id || !id[0]) continue;
    double seconds = (*scheduler)->seconds_left(id);
    if (isnan(seconds))
      seconds = fmin(seconds_until("SLURM_JOB_END_TIME"), seconds_until(ALLOCATION_END_VARIABLE));
    return isnan(seconds) ? INFINITY : fmax(seconds, 0);
  }
  return INFINITY;
}

// Where the scheduler does not say why, the signal is either a cancellation's or the time limit's.
bool allocation_is_cancelled(const Scheduler *scheduler) {
  enum { SECONDS_NEAR_THE_LIMIT = 30 };
  const char *own = getenv(scheduler->id_variable);
  if (!own) return false;
  JobEnd ending = scheduler->ending(own, true);
  if (ending != JOB_END_UNKNOWN) return ending == JOB_END_CANCELLED;
  double left = allocation_seconds_left();
  return left > SECONDS_NEAR_THE_LIMIT &&
         (isfinite(left) || scheduler->state(own, &(JobReason){0}) != JOB_UNKNOWN);
}

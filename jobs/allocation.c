#include "jobs/allocation.h"

#include "jobs/scheduler.h"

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

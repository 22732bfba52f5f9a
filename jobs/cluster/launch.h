// A run in a child process: starting it, asking it to stop, and interpreting its exit.
#pragma once

#include "jobs/cluster/attempt.h"
#include "jobs/cluster/scheduler.h"

#include <time.h>

typedef struct {
  const char *folder; // absolute, and borrowed
  Attempt attempt;
  pid_t process;
  off_t log_start;
  time_t started;
  double last_request;
  int status; // of its exit
  bool has_judged_signal, is_job_cancelled;
} Launch;

// From now on, the signals that ask for a stop are only noted, except that a second SIGINT ends the process.
void launch_listen(void);
bool launch_was_signalled(void);

// Marks the attempt as running, and starts the command in the folder with its output added to the log there.
// One that is `shielded` does not get the terminal's Ctrl-C, on which mpirun would kill it.
bool launch_start(Launch *launch, const char *const *command, const char *folder, const Attempt *attempt,
                  bool shielded, Error *error);
// Asks through a file, since a signal may not get through the launcher. Call it until the run has ended, as a
// run that is only starting discards the request.
void launch_request_stop(Launch *launch);
// Does not wait. At the end the attempt, which is not yet written, is done, failed for good, stopped by a
// request, or else queued: another try may get further.
bool launch_has_ended(Launch *launch);
// Waits for the end, with a stop if the submission in `home` is cancelled or a signal comes. If the signal is
// that of the job's own cancellation, it is noted there at once, since a kill may follow.
void launch_see_through(Launch *launch, const char *home, const Scheduler *scheduler);

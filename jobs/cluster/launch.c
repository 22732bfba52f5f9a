// Starts a run in a child process, forwards signals to it, and interprets its exit.
#include "jobs/cluster/launch.h"

#include "jobs/cluster/allocation.h"
#include "jobs/folder/folder.h"
#include "jobs/folder/run_status.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define ERROR_LEAD "holon: "

// Shared file systems are slow to answer.
static const double SECONDS_BETWEEN_LOOKS = 1;

static volatile sig_atomic_t signalled;

// The first tells the cause: LSF warns of its limit before it sends the signals of a cancellation.
static void note_signal(int number) {
  if (!signalled) signalled = number;
}

void launch_listen(void) {
  struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
  sigaction(SIGTERM, &action, NULL);
  sigaction(SIGUSR1, &action, NULL);
  sigaction(SIGUSR2, &action, NULL); // LSF's warning at the limit
  struct sigaction hang_up;
  sigaction(SIGHUP, NULL, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, NULL); // as it is under nohup
  action.sa_flags |= (int)SA_RESETHAND;
  sigaction(SIGINT, &action, NULL);
}

bool launch_was_signalled(void) {
  return signalled;
}

bool launch_start(Launch *launch, const char *const *command, const char *folder, const Attempt *attempt,
                  bool shielded, Error *error) {
  *launch = (Launch){.folder = folder, .attempt = *attempt, .process = -1, .started = time(NULL)};
  attempt_set(&launch->attempt, STAGE_RUNNING, "%s", "");
  if (!attempt_write(&launch->attempt, folder, error)) return false;
  char *path = folder_file(folder, FOLDER_JOB_LOG);
  int log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (log >= 0) {
    launch->log_start = lseek(log, 0, SEEK_END);
    launch->process = process_start(command, folder, log, shielded);
  }
  if (launch->process < 0)
    error_set(error, STATUS_FAILED, "%s: cannot start the run: %s", path, strerror(errno));
  if (log >= 0) close(log);
  free(path);
  return launch->process >= 0;
}

void launch_request_stop(Launch *launch) {
  if (launch->last_request > 0 && process_clock() - launch->last_request < SECONDS_BETWEEN_LOOKS) return;
  launch->last_request = process_clock();
  folder_touch(launch->folder, FOLDER_STOP);
}

// Takes the reason from holon's last error in this launch's part of the log, if there is one.
static void quote_log(Launch *launch) {
  char *path = folder_file(launch->folder, FOLDER_JOB_LOG), *line = NULL;
  FILE *log = fopen(path, "r");
  size_t capacity = 0;
  if (log && fseeko(log, launch->log_start, SEEK_SET) == 0)
    while (getline(&line, &capacity, log) > 0) {
      line[strcspn(line, "\r\n")] = '\0';
      if (strstr(line, ERROR_LEAD) == line && !strstr(line, ERROR_LEAD "warning"))
        attempt_set(&launch->attempt, launch->attempt.stage, "%s", line + strlen(ERROR_LEAD));
    }
  if (log) fclose(log);
  free(line);
  free(path);
}

static void judge_failure(Launch *launch, bool run_said_so) {
  int status = launch->status;
  bool is_final = run_said_so || status == STATUS_BAD_INPUT || status == PROCESS_CANNOT_START ||
                  status == PROCESS_NOT_FOUND;
  Stage stage = is_final ? STAGE_FAILED : STAGE_QUEUED;
  if (status > PROCESS_SIGNALLED && status < PROCESS_SIGNALLED + NSIG)
    attempt_set(&launch->attempt, stage, "the run was ended by signal %d (%s)", status - PROCESS_SIGNALLED,
                strsignal(status - PROCESS_SIGNALLED));
  else
    attempt_set(&launch->attempt, stage, "the launcher exited with status %d before the run was done; see %s",
                status, FOLDER_JOB_LOG);
  quote_log(launch);
}

// A launcher's exit status is not to be trusted alone: srun has returned 0 for a launch that failed.
bool launch_has_ended(Launch *launch) {
  if (!process_has_ended(launch->process, &launch->status)) return false;
  if (launch->last_request > 0) folder_remove(launch->folder, FOLDER_STOP);
  RunStatus said;
  bool has_status = run_status_read(&said, launch->folder),
       is_news = has_status && said.updated >= launch->started;
  if (launch->status == STATUS_OK && !folder_has(launch->folder, FOLDER_JOB_OVERWRITE) &&
      attempt_is_needless(launch->folder, launch->attempt.steps))
    attempt_set(&launch->attempt, STAGE_DONE, "%s", "");
  else if (has_status && said.state == RUN_STOPPED && launch->status == STATUS_STOPPED)
    attempt_set(&launch->attempt, strstr(said.reason, "named " FOLDER_STOP) ? STAGE_STOPPED : STAGE_QUEUED,
                "%s", said.reason);
  else
    judge_failure(launch, is_news && said.state == RUN_FAILED);
  return true;
}

static bool is_cancelled(const Launch *launch, const char *home) {
  return launch->is_job_cancelled || folder_has(home, FOLDER_JOB_CANCELLED);
}

static void judge_signal(Launch *launch, const char *home, const Scheduler *scheduler) {
  if (launch->has_judged_signal || (signalled != SIGTERM && signalled != SIGINT)) return;
  launch->has_judged_signal = true;
  launch->is_job_cancelled = allocation_is_cancelled(scheduler);
  if (launch->is_job_cancelled) folder_touch(home, FOLDER_JOB_WAS_CANCELLED);
}

void launch_see_through(Launch *launch, const char *home, const Scheduler *scheduler) {
  bool should_stop = false;
  for (double looked = process_clock(); !launch_has_ended(launch); process_pause()) {
    if (should_stop || signalled) launch_request_stop(launch);
    judge_signal(launch, home, scheduler);
    if (process_clock() - looked < SECONDS_BETWEEN_LOOKS) continue;
    looked = process_clock();
    should_stop = is_cancelled(launch, home);
  }
  Attempt *attempt = &launch->attempt;
  if (attempt->stage == STAGE_DONE || attempt->stage == STAGE_FAILED) return;
  judge_signal(launch, home, scheduler);
  if (is_cancelled(launch, home))
    attempt_set(attempt, STAGE_STOPPED, ATTEMPT_CANCELLED);
  else if (signalled)
    attempt_set(attempt, STAGE_QUEUED, "the job got signal %d (%s), as at its time limit", signalled,
                strsignal(signalled));
}

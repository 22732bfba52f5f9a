// Watches signals and the time limit, to tell a run when to save itself and stop.
#include "jobs/run/stopping.h"

#include "io/number_text.h"
#include "io/quoting.h"
#include "jobs/cluster/allocation.h"
#include "jobs/folder/folder.h"
#include "jobs/folder/process.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

// In seconds.
static const double SAVE_EVERY = 900, POLL_EVERY = 0.5, TIME_TO_EXIT = 0.3;
// Where steps are shorter than this, a stop may come one later, so that ranks need not wait for the vote.
static const double QUICK_STEP = 0.1;
// A scheduler's clock is not ours, and its job has more to do after the run.
static const double SCHEDULER_SPARE_SHARE = 0.02, LEAST_SCHEDULER_SPARE = 5, MAX_SCHEDULER_SPARE = 120;
// Assumed for all ranks together until a checkpoint has been timed.
static const double CAUTIOUS_BYTES_PER_SECOND = 100e6;

typedef enum { CAUSE_NONE, CAUSE_CLOCK, CAUSE_FILE, CAUSE_USR1, CAUSE_TERM, CAUSE_INT } StopCause;

static const char *const reasons[] = {NULL,
                                      "the wall time was nearly up",
                                      ("a file named " FOLDER_STOP " asked for it"),
                                      "SIGUSR1 asked for it",
                                      "SIGTERM asked for it",
                                      "Ctrl-C asked for it"};

static volatile sig_atomic_t signalled;
static double listening_since;

// A handler cannot format, and may come while the next text is being written, so there are two.
static char notices[2][4096];
static _Atomic(const char *) notice;
static atomic_flag has_given_notice = ATOMIC_FLAG_INIT;

void stopping_prepare_notice(const char *folder, int64_t checkpoint) {
  static int64_t described;
  if (notice && checkpoint == described) return;
  described = checkpoint;
  TextStream text;
  FILE *stream = text_open(&text);
  fputs("holon: warning: stopping after this step, with a checkpoint. If the run is killed first, as mpirun "
        "does a "
        "second later, its results stay and --resume goes on from ",
        stream);
  if (checkpoint < 0)
    fputs("step 0, since it has no checkpoint yet", stream);
  else
    fprintf(stream, "the checkpoint at step %s", number_grouped((uint64_t)checkpoint).text);
  fputs(". To stop a run safely: ", stream);
  quoting_print_words(stream, WORDS(program_invocation_name, "cancel", folder));
  char *next = notices[notice == notices[0]], *words = text_close(&text);
  snprintf(next, sizeof notices[0], "%.4000s\n", words);
  free(words);
  notice = next;
}

void stopping_withdraw_notice(void) {
  notice = NULL;
}

static void note_signal(int number) {
  const char *text = notice;
  int cause = errno;
  if (text && number != SIGUSR1 && !atomic_flag_test_and_set(&has_given_notice) &&
      write(STDERR_FILENO, text, strlen(text)) < 0)
    errno = cause;
  signalled = number == SIGUSR1 ? CAUSE_USR1 : number == SIGTERM ? CAUSE_TERM : CAUSE_INT;
}

void stopping_listen(void) {
  listening_since = process_clock();
  struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
  sigaction(SIGTERM, &action, NULL);
  sigaction(SIGUSR1, &action, NULL);
  action.sa_flags |= (int)SA_RESETHAND;
  sigaction(SIGINT, &action, NULL);
}

bool stopping_is_asked(void) {
  return signalled != CAUSE_NONE;
}

Stopping stopping_start(const Comm *comm, const char *folder, double wall_time) {
  Stopping stopping = {.comm = comm, .request_path = folder_file(folder, FOLDER_STOP), .deadline = INFINITY};
  if (comm->rank == 0) {
    double left = allocation_seconds_left();
    double spare = fmin(fmax(SCHEDULER_SPARE_SHARE * left, LEAST_SCHEDULER_SPARE), MAX_SCHEDULER_SPARE);
    stopping.deadline =
        fmin(process_clock() + left - spare, wall_time > 0 ? listening_since + wall_time : INFINITY);
  }
  stopping.last_look = stopping.last_poll = stopping.last_saved = process_clock();
  return stopping;
}

void stopping_free(Stopping *stopping) {
  comm_max_end(&stopping->vote);
  free(stopping->request_path);
}

static StopCause look_around(Stopping *stopping, double time, double bytes) {
  stopping->longest_step = fmax(stopping->longest_step, time - stopping->last_look);
  double save = stopping->longest_save > 0 ? stopping->longest_save
                                           : bytes * stopping->comm->size / CAUTIOUS_BYTES_PER_SECOND;
  if (stopping->has_stepped && time + 2 * (stopping->longest_step + save) + TIME_TO_EXIT > stopping->deadline)
    return CAUSE_CLOCK;
  if (time - stopping->last_poll < POLL_EVERY) return CAUSE_NONE;
  stopping->last_poll = time;
  return unlink(stopping->request_path) == 0 ? CAUSE_FILE : CAUSE_NONE;
}

static void begin_vote(Stopping *stopping, double time, double bytes) {
  bool leads = stopping->comm->rank == 0;
  stopping->seen[VOTE_CAUSE] = signalled ? (StopCause)signalled
                               : leads   ? look_around(stopping, time, bytes)
                                         : CAUSE_NONE;
  stopping->seen[VOTE_SAVE] = leads && time - stopping->last_saved > SAVE_EVERY;
  stopping->seen[VOTE_STEP] = stopping->has_stepped ? time - stopping->last_look : INFINITY;
  comm_max_begin(stopping->comm, stopping->seen, VOTE_PARTS, &stopping->vote);
}

StopDecision stopping_consult(Stopping *stopping, double bytes) {
  double time = process_clock();
  if (!stopping->is_voting) begin_vote(stopping, time, bytes);
  comm_max_end(&stopping->vote);
  StopDecision decision = {reasons[(int)stopping->seen[VOTE_CAUSE]], stopping->seen[VOTE_SAVE] > 0};
  stopping->is_voting = stopping->comm->size > 1 && stopping->seen[VOTE_STEP] < QUICK_STEP &&
                        !decision.reason && !decision.save;
  if (stopping->is_voting) begin_vote(stopping, time, bytes);
  stopping->last_look = time;
  stopping->has_stepped = true;
  return decision;
}

void stopping_note_save(Stopping *stopping) {
  double time = process_clock();
  stopping->longest_save = fmax(stopping->longest_save, time - stopping->last_look);
  stopping->last_look = stopping->last_saved = time;
}

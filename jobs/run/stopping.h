// When a run should stop early, or save itself. These are the only decisions that a clock makes, and they
// change no result.
#pragma once

#include "base/comm.h"

// Starts the clock that a wall time is measured on. From now on SIGTERM, SIGUSR1 and SIGINT are only noted,
// except that a second SIGINT ends the process.
void stopping_listen(void);
// On one rank. From now on, SIGINT and SIGTERM are answered at once with what the run has kept, since a
// launcher may kill it before it can save any more. `checkpoint` is negative for none. Cheap.
void stopping_prepare_notice(const char *folder, int64_t checkpoint);
// Call when the run is over, before any rank exits: mpirun answers a rank's failure with SIGTERM to the
// others.
void stopping_withdraw_notice(void);
// Whether this process has had one of those signals.
bool stopping_is_asked(void);

enum { VOTE_CAUSE, VOTE_SAVE, VOTE_STEP, VOTE_PARTS };

// It must not be moved once it has been consulted.
typedef struct {
  const Comm *comm;
  char *request_path; // a file whose presence asks for a stop
  // In seconds on the clock.
  double deadline, last_look, last_poll, last_saved;
  double longest_step, longest_save;
  bool has_stepped;
  bool is_voting; // while the next step is taken
  Reduction vote;
  double seen[VOTE_PARTS];
} Stopping;

typedef struct {
  const char *reason; // to stop; NULL to go on
  bool save;          // it is long since the last checkpoint
} StopDecision;

// Collective. The deadline is the sooner of the scheduler's and `wall_time`, unless that is 0.
Stopping stopping_start(const Comm *comm, const char *folder, double wall_time);
void stopping_free(Stopping *stopping);
// Collective, between steps. The clock allows at least one step, so that resuming always gets somewhere.
// `bytes` is the size of this rank's state.
StopDecision stopping_consult(Stopping *stopping, double bytes);
// Call after a checkpoint that followed stopping_consult() at once.
void stopping_note_save(Stopping *stopping);

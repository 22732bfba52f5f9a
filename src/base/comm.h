// The thin layer over MPI's collectives. Unless it says otherwise, every call here is collective.
#pragma once

#include "base/error.h"

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  MPI_Comm mpi;
  int rank, size;
  unsigned deliveries; // counts sparse deliveries, so that one cannot take the next one's messages
} Comm;

// Starts MPI and returns all the ranks of the job.
Comm comm_start(void);
void comm_finish(void);
// Not collective: ends every rank, for a failure that cannot wait for agreement.
_Noreturn void comm_abort(void);
// Not collective: seconds on a wall clock, for reports only.
double comm_clock(void);
// Not collective: this rank by itself.
Comm comm_alone(void);
// Not collective: a count as MPI takes it. Ends the job if it is too large for that.
int comm_count(size_t count);

// Not collective: hints for MPI-IO, from `count` texts of the form KEY=VALUE, of which the later win.
MPI_Info comm_hints(const char *const *hints, size_t count);
void comm_hints_free(MPI_Info hints);

// True if no rank has failed. Otherwise every rank is left with the failure of the lowest such rank.
bool comm_agree(const Comm *comm, Error *error);
// Likewise, with the failure on the first line of a file.
bool comm_agree_on_first(const Comm *comm, Error *error, long line);

void comm_broadcast(const Comm *comm, void *bytes, size_t size, int root);
// Every rank but 0 is given a copy of its text. Release that with free().
void comm_broadcast_text(const Comm *comm, char **text);
// In place, element by element. Sums wrap.
void comm_sum(const Comm *comm, uint64_t *values, size_t count);
void comm_max(const Comm *comm, double *values, size_t count);
void comm_or(const Comm *comm, uint64_t *values, size_t count);
void comm_min(const Comm *comm, uint64_t *values, size_t count);
uint64_t comm_total(const Comm *comm, uint64_t value);
double comm_largest(const Comm *comm, double value);
uint64_t comm_xor(const Comm *comm, uint64_t value);
bool comm_any(const Comm *comm, bool value);
// The sum over the ranks below this one.
uint64_t comm_offset(const Comm *comm, uint64_t value);

// A reduction that runs beside other work. All zeros is one that is not running.
typedef struct {
  MPI_Request request;
  bool is_running;
} Reduction;

// As comm_max(), but `values` must be left alone, and in place, until comm_max_end(). Other collectives may
// come between the two.
void comm_max_begin(const Comm *comm, double *values, size_t count, Reduction *reduction);
// Not collective: lets MPI carry the reduction on, which it does only during its calls. Never waits.
void comm_max_progress(Reduction *reduction);
// Waits for the result. Does nothing if the reduction is not running.
void comm_max_end(Reduction *reduction);

typedef struct {
  double mean, most;
} Spread;

// Over the ranks, for reports only: the mean depends on the order of the sum.
Spread comm_spread(const Comm *comm, double value);

typedef struct {
  uint64_t first, count;
} Share;

// Not collective: this rank's part of `total` things that are dealt out evenly and in order.
Share comm_share(const Comm *comm, uint64_t total);

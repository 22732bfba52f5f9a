// Counts this process's MPI messages and collectives. HDF5's own traffic is not seen.
#pragma once

#include <stddef.h>

typedef enum {
  COMM_COUNTS_MESSAGES, // sent to one other rank
  COMM_COUNTS_BYTES,
  COMM_COUNTS_COLLECTIVES,
  COMM_COUNTS_COLLECTIVE_BYTES,
  COMM_COUNTS_WAITING, // seconds spent in either kind
  COMM_COUNTS_KINDS
} CommCountKind;

typedef struct {
  double of[COMM_COUNTS_KINDS];
} CommCounts;

void comm_counts_note_message(size_t bytes);
// `began` is what comm_clock() gave before the call.
void comm_counts_note_collective(size_t bytes, double began);
void comm_counts_note_waiting(double began);

CommCounts comm_counts_so_far(void);
// Adds what has been counted since comm_counts_so_far() gave `then`.
void comm_counts_add_since(CommCounts *sum, const CommCounts *then);
// Forgets what has been counted since then.
void comm_counts_restore(const CommCounts *then);

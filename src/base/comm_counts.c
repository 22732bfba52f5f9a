// Counts this process's messages and collectives.
#include "base/comm_counts.h"

#include "base/comm.h"

static CommCounts counted;

void comm_counts_note_message(size_t bytes) {
  counted.of[COMM_COUNTS_MESSAGES]++;
  counted.of[COMM_COUNTS_BYTES] += (double)bytes;
}

void comm_counts_note_collective(size_t bytes, double began) {
  counted.of[COMM_COUNTS_COLLECTIVES]++;
  counted.of[COMM_COUNTS_COLLECTIVE_BYTES] += (double)bytes;
  comm_counts_note_waiting(began);
}

void comm_counts_note_waiting(double began) {
  counted.of[COMM_COUNTS_WAITING] += comm_clock() - began;
}

CommCounts comm_counts_so_far(void) {
  return counted;
}

void comm_counts_add_since(CommCounts *sum, const CommCounts *then) {
  for (int kind = 0; kind < COMM_COUNTS_KINDS; kind++) sum->of[kind] += counted.of[kind] - then->of[kind];
}

void comm_counts_restore(const CommCounts *then) {
  counted = *then;
}

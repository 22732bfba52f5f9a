// Counts what this process says to the others. HDF5's own traffic is not seen.
#pragma once

#include <stddef.h>

typedef enum {
  TRAFFIC_MESSAGES, // sent to one other rank
  TRAFFIC_BYTES,
  TRAFFIC_COLLECTIVES,
  TRAFFIC_COLLECTIVE_BYTES,
  TRAFFIC_WAITING, // seconds spent in either kind
  TRAFFIC_KINDS
} TrafficKind;

typedef struct {
  double of[TRAFFIC_KINDS];
} Traffic;

void traffic_note_message(size_t bytes);
// `began` is what comm_clock() gave before the call.
void traffic_note_collective(size_t bytes, double began);
void traffic_note_waiting(double began);

Traffic traffic_so_far(void);
// Adds what has been counted since traffic_so_far() gave `then`.
void traffic_add_since(Traffic *sum, const Traffic *then);

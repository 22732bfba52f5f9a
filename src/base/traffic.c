#include "base/traffic.h"

#include "base/comm.h"

static Traffic counted;

void traffic_note_message(size_t bytes) {
  counted.of[TRAFFIC_MESSAGES]++;
  counted.of[TRAFFIC_BYTES] += (double)bytes;
}

void traffic_note_collective(size_t bytes, double began) {
  counted.of[TRAFFIC_COLLECTIVES]++;
  counted.of[TRAFFIC_COLLECTIVE_BYTES] += (double)bytes;
  traffic_note_waiting(began);
}

void traffic_note_waiting(double began) {
  counted.of[TRAFFIC_WAITING] += comm_clock() - began;
}

Traffic traffic_so_far(void) {
  return counted;
}

void traffic_add_since(Traffic *sum, const Traffic *then) {
  for (int kind = 0; kind < TRAFFIC_KINDS; kind++) sum->of[kind] += counted.of[kind] - then->of[kind];
}

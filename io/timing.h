// timing.csv: what the steps between the rows of the series cost. One rank writes it. It is only a record of
// effort, so a failure to write it is ignored.
#pragma once

#include <stdint.h>
#include <stdio.h>

// All zeros is a closed one.
typedef struct {
  FILE *stream;
  uint32_t last_step;
  double seconds_then;
} Timing;

// Keeps the rows that the file has of steps up to `kept`.
Timing timing_open(const char *path, uint32_t kept);
// `seconds` is the time in steps since this process began.
void timing_append(Timing *timing, uint32_t step, double seconds);
void timing_close(Timing *timing);

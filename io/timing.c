// Appends to timing.csv.
#include "io/timing.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char HEADER[] = "step,step_seconds\n0,0\n";

Timing timing_open(const char *path, uint32_t kept) {
  Timing timing = {.stream = fopen(path, "a+")};
  if (!timing.stream) return timing;
  char line[64];
  long length = 0;
  while (kept > 0 && fgets(line, sizeof line, timing.stream) && strchr(line, '\n') &&
         strtoul(line, NULL, 10) <= kept) {
    timing.last_step = (uint32_t)strtoul(line, NULL, 10);
    length = ftell(timing.stream);
  }
  if (length < (long)strlen(HEADER)) length = 0;
  if (ftruncate(fileno(timing.stream), length) != 0 || fseek(timing.stream, 0, SEEK_END) != 0)
    timing_close(&timing);
  else if (length == 0)
    fputs(HEADER, timing.stream);
  return timing;
}

void timing_append(Timing *timing, uint32_t step, double seconds) {
  if (timing->stream && step > timing->last_step) {
    fprintf(timing->stream, "%u,%.4g\n", step, seconds - timing->seconds_then);
    fflush(timing->stream);
    timing->last_step = step;
  }
  timing->seconds_then = seconds;
}

void timing_close(Timing *timing) {
  if (timing->stream) fclose(timing->stream);
  *timing = (Timing){0};
}

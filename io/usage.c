// Measures the time, memory and messages that each rank has used.
#include "io/usage.h"

#include "io/json_file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

// In bytes, or 0 if the system does not say.
static double read_status(const char *key) {
  double kilobytes = 0;
  FILE *status = fopen("/proc/self/status", "r");
  for (char line[256]; status && fgets(line, sizeof line, status);)
    if (strncmp(line, key, strlen(key)) == 0) kilobytes = strtod(line + strlen(key), NULL);
  if (status) fclose(status);
  return 1024 * kilobytes;
}

// MPI's shared buffers are left out, or every rank on a node would count them again. getrusage() is the
// second choice, since its figure starts from the size of the process that began this one.
static double peak_resident_bytes(void) {
  double peak = read_status("VmHWM:");
  if (peak > 0) return peak - read_status("RssShmem:");
  struct rusage own;
  return getrusage(RUSAGE_SELF, &own) == 0 ? 1024 * (double)own.ru_maxrss : 0;
}

Usage usage_gather(const Meter *meter, double step_seconds, const Comm *comm) {
  Usage usage;
  for (int kind = 0; kind < COMM_COUNTS_KINDS; kind++) {
    double total = meter->in_steps.of[kind] + meter->between_steps.of[kind];
    usage.per_step[kind] = comm_spread(comm, meter->steps ? total / (double)meter->steps : 0);
  }
  double waiting = meter->in_steps.of[COMM_COUNTS_WAITING];
  usage.working_seconds = comm_spread(comm, step_seconds - waiting);
  usage.waiting_seconds = comm_spread(comm, waiting);
  usage.peak_bytes = comm_spread(comm, peak_resident_bytes());
  return usage;
}

double usage_imbalance(const Usage *usage) {
  return usage->working_seconds.mean > 0 ? usage->working_seconds.most / usage->working_seconds.mean : 1;
}

static void put_spread(json_t *object, const char *key, Spread spread) {
  json_t *pair = json_put_object(object, key);
  json_put_real(pair, "mean", spread.mean);
  json_put_real(pair, "most", spread.most);
}

void usage_put(const Usage *usage, json_t *root) {
  json_t *per_step = json_put_object(root, "per_rank_and_step"),
         *per_rank = json_put_object(root, "per_rank");
  put_spread(per_step, "messages", usage->per_step[COMM_COUNTS_MESSAGES]);
  put_spread(per_step, "bytes", usage->per_step[COMM_COUNTS_BYTES]);
  put_spread(per_step, "collectives", usage->per_step[COMM_COUNTS_COLLECTIVES]);
  put_spread(per_step, "collective_bytes", usage->per_step[COMM_COUNTS_COLLECTIVE_BYTES]);
  put_spread(per_rank, "working_seconds", usage->working_seconds);
  put_spread(per_rank, "waiting_seconds", usage->waiting_seconds);
  put_spread(per_rank, "peak_bytes", usage->peak_bytes);
}

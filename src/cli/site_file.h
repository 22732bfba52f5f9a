// The site file: a cluster's settings, kept in one place. The command line overrides them.
#pragma once

#include "base/comm.h"
#include "cli/options.h"
#include "jobs/run/memory_estimate.h"

// The options that submit and sweep share. A scaling study sizes its jobs itself.
#define JOB_OPTIONS                                                                                          \
  {OPTION_NODES, "nodes for each job"},                                                                      \
      {OPTION_RANKS, "MPI ranks for each run, on all its nodes (default: one a node)"}, SITE_OPTIONS
#define IO_HINT_OPTION                                                                                       \
  { OPTION_IO_HINT, "a hint for MPI-IO, such as striping_factor=16; may be repeated" }
#define SITE_OPTIONS                                                                                         \
  {OPTION_SITE, "settings for jobs (default: $HOLON_SITE, ~/.config/holon/site.yaml)"},                      \
      {OPTION_SCHEDULER, "slurm, pbs or lsf (default: the one on PATH)"},                                    \
      {OPTION_TIME, "each job's time limit"},                                                                \
      {OPTION_MEMORY, "for each rank, as in 2G, or none (default: from holon's estimate)"},                  \
      {OPTION_ACCOUNT, "the account or project to charge"}, {OPTION_QUEUE, "the queue or partition"},        \
      {OPTION_MODULE, "an environment module to load; may be repeated"},                                     \
      {OPTION_DIRECTIVE, "a further directive, such as --qos=long; may be repeated"},                        \
      {OPTION_LAUNCHER, "what starts the ranks (default: 'mpirun -n {ranks}')"}, IO_HINT_OPTION

// The options, completed from the site file, with a scheduler and a count of ranks. The result borrows from
// the options and the arena, and is not to be released.
bool site_complete(Options *completed, const Options *options, Arena *arena, Error *error);
// Collective: the hints for MPI-IO of the command line or, without any, of the site file. They live in the
// arena.
StringList site_io_hints(const Options *options, const Comm *comm, Arena *arena, Error *error);
// Fills in the memory, if that is left to the estimate.
void site_estimate_memory(Resources *resources, const Footprint *footprint);
// "2 ranks on 1 node, in Slurm jobs of 1 h 00 min with 400 MB a rank".
void site_print_resources(FILE *stream, const Resources *resources);

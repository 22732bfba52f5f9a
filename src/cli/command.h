// The commands of the program. Every rank runs the same one, and only rank 0 prints.
#pragma once

#include "base/comm.h"
#include "cli/options.h"

#define LAUNCHED_RANKS_OPTION                                                                                \
  { OPTION_RANKS, "refuse to start on fewer ranks (default: as many as were launched)" }

typedef struct {
  const char *name;
  const char *purpose;      // one line for the list of commands, or NULL to be left out
  const char *description;  // for --help
  const OptionUse *options; // ends with an empty entry
  Operand operand;
  bool stops_gently; // a signal to stop is noted, for the command to act on
  bool checks_ranks; // against --ranks, or against what the launcher started
  // Collective. A failure may be left on some ranks only, once nothing collective remains to be done.
  void (*perform)(const Options *options, Comm *comm, Error *error);
  // In its place, for a command that does without MPI: it may run on a login node, and start mpirun itself.
  void (*perform_alone)(const Options *options, Error *error);
  // Or this, for one that another program carries out, help included. The arguments begin with the command's
  // name and end with NULL. It returns only if it fails.
  void (*hand_over)(char **arguments, Error *error);
} Command;

extern const Command COMMAND_RUN, COMMAND_CHECK, COMMAND_COMPARE, COMMAND_SUBMIT, COMMAND_SWEEP,
    COMMAND_SCALE, COMMAND_STATUS, COMMAND_CANCEL, COMMAND_JOB, COMMAND_REPORT, COMMAND_EXPORT, COMMAND_INFER,
    COMMAND_ROUNDTRIP, COMMAND_VIEW;

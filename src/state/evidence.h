// An observer's report: the work that it has saved, and the error that it has measured. It covers the whole
// run, restarts included, and is the same on any number of ranks.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MAX_CAUSES = 8 };

// A reason for which agents have left their meta-agents.
typedef struct {
  const char *name, *meaning; // a key for files, and a phrase for people
  uint64_t agents;
} Cause;

typedef struct {
  const char *observer;             // its key in a model; NULL if it is off, or keeps no evidence
  const char *drift_unit, *leaving; // for people: what follows a drift, and what is said of those that leave
  double tolerance;
  double work_spared;   // by its own count and net of its own work, as a share of a run without it
  uint64_t tests;       // of meta-agents
  double largest_drift; // that a test has found, in the units of the tolerance
  size_t cause_count;
  Cause causes[MAX_CAUSES];
} Evidence;

enum { MAX_OBSERVERS = 4 };

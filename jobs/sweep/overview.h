// The overall status of the run or the sweep in a folder.
#pragma once

#include "jobs/sweep/sweep.h"

typedef struct {
  JobOwner job_owner;
  JobStatus job_status; // a sweep's has a stage, but no steps
  bool is_sweep;
  Sweep sweep;
  MemberCounts census;
  double share;        // of the steps, from 0 to 1
  double seconds_left; // of running, without time in the queue; NaN if unknown
} Overview;

// Borrows the folder, and fails if it holds neither. Release the overview even then.
bool overview_read(Overview *overview, const char *folder, Error *error);
void overview_free(Overview *overview);

// The checks and the lock with which a command takes the folder that it is to write. Nothing here is
// collective.
#pragma once

#include "jobs/folder/lock.h"
#include "model/model.h"

typedef enum {
  CLAIM_NEW,       // it must hold no results
  CLAIM_OVERWRITE, // they will be cleared
  CLAIM_RESUME,
  CLAIM_SWEEP // it is a sweep's, whose members have claims of their own
} FolderUse;

// What claim_take() would refuse, other than work that is under way. Changes nothing.
bool claim_check(const char *folder, FolderUse kind, const Model *model, Error *error);
// NULL on failure. That includes a job or a sweep that is to run there, unless this is its own run.
Lock *claim_take(const char *folder, const char *command, FolderUse kind, const Model *model, Error *error);

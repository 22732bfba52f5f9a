// Finds where a run can be taken up again.
#pragma once

#include "io/checkpoint.h"

// All zeros is a run that starts from the beginning.
typedef struct {
  char *checkpoint; // its path
  CheckpointNotes notes;
} Resumption;

// Collective, and changes nothing in the folder. Takes the newest checkpoint that is intact, with a warning
// for each that is not. Fails if the folder's results are another model's, or if all its checkpoints are
// damaged. Release the result even then.
bool resume_find(Resumption *found, const char *folder, const Provenance *provenance, const Comm *comm,
                 Error *error);
void resume_free(Resumption *found);
// Not collective. Fails if the folder holds results that are not from the model with this identity.
bool resume_check_results(const char *folder, const char *identity, Error *error);

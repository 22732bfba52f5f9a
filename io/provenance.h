// The record of the version, model and inputs that results came from, and of what a model must share with
// them to continue them.
#pragma once

#include "base/comm.h"
#include "model/model.h"

#include <jansson.h>

typedef struct {
  char *record;   // JSON: version, model, seed, parameters, the SHA-256 of each input file, and the resolved
                  // model
  char *identity; // a line for each setting that can change a result
} Provenance;

// Not collective. Reads every input file that has no recorded hash.
bool provenance_make(Provenance *provenance, const Model *model, Error *error);
// Collective: rank 0 makes it for all.
bool provenance_share(Provenance *provenance, const Model *model, const Comm *comm, Error *error);
void provenance_free(Provenance *provenance);
// Adds the record to a JSON object, under "provenance".
void provenance_put(const Provenance *provenance, json_t *object);
// NULL if the identities are the same. Otherwise the first difference, in words; release it with free().
char *provenance_difference(const char *identity_then, const char *identity_now);

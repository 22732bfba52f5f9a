// The hashes of a model's input files, and the copies that stay with its results. Nothing here is collective.
#pragma once

#include "model/model.h"

#include <jansson.h>

// An object with each input's SHA-256 under its name. One that was recorded earlier is taken on trust.
json_t *inputs_hashes(const Model *model, Error *error);
// Fails if a file is not what an earlier run recorded. Those of the start count only `with_start`.
bool inputs_verify(const Model *model, bool with_start, Error *error);
// Copies the inputs into the folder, or links those that are too large. What can be neither is left to its
// hash.
bool inputs_keep(const Model *model, const char *folder, Error *error);

// Reads a model file, and checks and compiles it.
#pragma once

#include "model/model.h"
#include "model/overrides.h"

// Not collective. NULL on bad input.
Model *model_load(const char *path, const Overrides *overrides, Error *error);
// The same in two parts, between which the model has only its path, document and name. The second takes over
// the model, which may be NULL.
Model *model_read(const char *path, Error *error);
Model *model_compile(Model *model, const Overrides *overrides, Error *error);

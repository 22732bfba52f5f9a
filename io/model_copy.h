// The resolved model among a run's results. Its first line tells it from a model that a person wrote, which
// must never be replaced. Nothing here is collective.
#pragma once

#include "model/model.h"

bool model_copy_write(const Model *model, const char *path, Error *error);
// Whether the file exists and is such a copy.
bool model_copy_is_at(const char *path);

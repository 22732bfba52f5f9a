// The copy of the resolved model among a run's results, headed by the comment lines of model/copy_notes.h.
// Nothing here is collective.
#pragma once

#include "model/model.h"

bool model_copy_write(const Model *model, const char *path, Error *error);
// Whether the file exists and is such a copy.
bool model_copy_is_at(const char *path);
// Likewise, and written by this version of holon.
bool model_copy_is_of_this_version(const char *path);

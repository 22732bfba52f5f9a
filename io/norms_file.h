// Inferred norms as YAML that a model includes, with a generator that mixes them as the records do.
#pragma once

#include "inference/inference.h"

// The generator has this name, and the norms' names begin with it.
bool norms_file_write(const Inference *inference, const Selection *selection, const char *name,
                      const char *path, Error *error);

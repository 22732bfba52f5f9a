// The plot of inferred norms, which the Python package draws.
#pragma once

#include "inference/inference.h"

// Whether `path` was written. If Python cannot draw, this warns and leaves no file there, not even an earlier
// one. Only a failure to write sets `error`.
bool plot_norms(const Inference *inference, const Records *records, const Selection *selection,
                const char *path, Error *error);

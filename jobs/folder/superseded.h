// Results of steps that a resumed run will not repeat, since it diverges from the earlier run. They go to a
// folder superseded-N, so that they are neither lost nor mixed with the new ones.
#pragma once

#include "base/error.h"

#include <stdint.h>

// Not collective. Moves the files of later steps than this, which may be -1, and copies the tables and
// records. Warns of that, giving the `cause`.
bool superseded_set_aside(const char *folder, int64_t step, const char *cause, Error *error);

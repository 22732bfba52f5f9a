// compare.json and compare.csv. docs/output.md gives their layout.
#pragma once

#include "jobs/comparison.h"

// For rank 0 alone.
bool comparison_write(const Comparison *comparison, const char *folder, Error *error);

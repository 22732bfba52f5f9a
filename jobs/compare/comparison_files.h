// compare.json and compare.csv. docs/output.md gives their layout.
#pragma once

#include "jobs/compare/calibration.h"

// For rank 0 alone. `calibration` is what led to the comparison, or NULL.
bool comparison_write(const Comparison *comparison, const Calibration *calibration, const char *folder,
                      Error *error);

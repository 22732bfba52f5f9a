// A sweep's two tables: a row for each run, and a row for each combination and measure, over its seeds.
#pragma once

#include "jobs/sweep/sweep.h"

// Only members that are done contribute results.
bool sweep_write_tables(const Sweep *sweep, const MemberCounts *census, Error *error);

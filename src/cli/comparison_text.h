// A comparison in words and a table, for people.
#pragma once

#include "jobs/compare/comparison.h"

// For rank 0 alone.
void findings_print(const Comparison *comparison);

// Dates in a model's expressions, which count the days since `time.start`.
#pragma once

#include "language/parser.h"

// In days since 1970 began; not a number if the model has none.
double dates_start(Loader *loader);
// The length of the date with which the text begins, or 0. It refuses one in a spelling that leaves doubt.
size_t dates_read(Parser *parser, const char *text, double *days);
// Whether the expression has a date, itself or through parameters. It may be NULL.
bool dates_are_in(Loader *loader, const Yaml *yaml);

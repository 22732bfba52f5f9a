// Draws from a normal distribution that is cut off at two bounds, as an expression.
#pragma once

#include "language/value.h"

// The value below which this `share` of the distribution lies, to about a millionth of the deviation.
const Node *quantile_of_truncated_normal(Loader *loader, double mean, double deviation, double low,
                                         double high, const Node *share);

// How far two sets of norms differ, as in Figure 3 of Lacroix and Mathieu: each norm of the first is set
// against the closest of the second. A difference is a share of the first's value.
#pragma once

#include "inference/inference.h"

typedef struct {
  double mean, most;
} Difference;

typedef struct {
  Difference defaults, bounds, shares;
} NormComparison;

NormComparison norm_comparison_of(const Inference *first, const Inference *second);

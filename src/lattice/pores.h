// Looks at the surfaces near a box, for what the box is too coarse to resolve.
#pragma once

#include "lattice/obstacles.h"

typedef struct {
  double finest; // the width of the finest shape or gap that was seen, or INFINITY
  bool has_pore; // a thin wall has a hole nearby that is only a few such boxes wide
} BoxSurvey;

BoxSurvey pores_survey(const Obstacles *obstacles, Bounds box, bool seeks_pores);

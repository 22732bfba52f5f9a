// The delay from congestion on the way to each target, as a function of the distance left.
#pragma once

#include "world/world.h"

enum { DELAY_BANDS = 64 };

typedef struct {
  double ahead[DELAY_BANDS + 1]; // seconds lost in the bands before each
} Delays;

// Collective. By target; release with free().
Delays *delays_survey(const World *world);
// The seconds that one who has so far to go will lose.
double delays_ahead(const Delays *delays, double length);

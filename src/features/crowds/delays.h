// How long those bound for each target are held up, by how far they have still to go.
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

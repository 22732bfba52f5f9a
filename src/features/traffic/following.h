// Moves the owned vehicles along their lanes.
#pragma once

#include "features/traffic/progress.h"

// `hazards` is NULL, or has for each owned row the distance to one that it stops for.
void following_move(const DrivingContext *context, const float *hazards, Detections *detections);

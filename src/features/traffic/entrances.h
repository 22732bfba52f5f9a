// Lets waiting vehicles onto their roads: in each step at most one on each, the longest waiting first.
#pragma once

#include "features/traffic/progress.h"

void entrances_admit(const DrivingContext *context, Detections *detections);

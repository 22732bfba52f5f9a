// Lane changes. Those to the left are made in even steps and those to the right in odd ones, so that two
// vehicles never take one gap from both sides.
#pragma once

#include "features/traffic/driving_context.h"

// Changes the route cursors and the signals of owned vehicles.
void overtaking_decide(const DrivingContext *context);

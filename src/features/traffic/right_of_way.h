// Which vehicles may enter a junction. A vehicle asks in one step, and gets permission in a later one if no
// vehicle on a conflicting link has it or comes first. Both sides of a conflict judge by the same old state,
// so they agree without a message.
#pragma once

#include "features/traffic/leaders.h"

typedef enum {
  LINE_OPEN,    // it may be passed in this step
  LINE_PENDING, // it may not, but there is no cause to brake yet
  LINE_SHUT
} LineState;

// For an owned vehicle whose approach is guarded, or does not lead on, and ends this far ahead.
LineState permits_update(const DrivingContext *context, const Occupant *occupant, VehicleGap leader,
                         double distance);
// How far ahead of a line a driver must know whether it may pass.
double permits_horizon(const DrivingContext *context, const Occupant *occupant);

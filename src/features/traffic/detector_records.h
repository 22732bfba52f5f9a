// What a detector records of a vehicle.
#pragma once

#include "features/traffic/settings.h"

typedef struct {
  uint64_t id;
  uint32_t step, detector;
  uint32_t type, lane;
  uint32_t norm; // its index + 1, or 0
  uint32_t began;
  double speed, gap, travelled;
  double settings[VEHICLE_WAITING];
} Passing;

typedef LIST(Passing) Passings;

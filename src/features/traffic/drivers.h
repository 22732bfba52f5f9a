// Drivers in batches, for the Intelligent Driver Model of Treiber, Hennecke and Helbing, and for MOBIL, the
// lane changes of Kesting, Treiber and Helbing.
#pragma once

#include "base/kernel.h"
#include "features/traffic/leaders.h"

enum { DRIVERS = 128 };

typedef struct {
  float speed[DRIVERS], desired[DRIVERS];
  float safety_time[DRIVERS], min_gap[DRIVERS], acceleration[DRIVERS], braking[DRIVERS];
} Drivers;

// One for each driver. A gap may be infinite.
typedef struct {
  float gap[DRIVERS], speed[DRIVERS];
} Others;

typedef struct {
  Drivers drivers;
  Others leaders, obstacles;
  float room[DRIVERS];                 // no move is longer, whatever braking that takes
  float move[DRIVERS], speed[DRIVERS]; // the result
} Following;

// The first of each pair is on the driver's lane, and the second on the one that it considers.
typedef struct {
  Drivers drivers;
  Others leaders[2], followers[2];
  float length[DRIVERS], politeness[DRIVERS];
  float safe_braking[DRIVERS], threshold[DRIVERS];
  int32_t changes[DRIVERS]; // the result
} Changing;

KERNEL_DECLARE(void, drivers_follow, Following *batch, float dt, size_t count);
KERNEL_DECLARE(void, drivers_change, Changing *batch, size_t count);

static inline void drivers_set(Drivers *drivers, size_t i, const DrivingContext *context,
                               const Occupant *occupant, double desired) {
  drivers->speed[i] = occupant->speed;
  drivers->desired[i] = (float)desired;
  drivers->safety_time[i] = (float)driver_setting(context, VEHICLE_SAFETY_TIME, occupant->row);
  drivers->min_gap[i] = (float)driver_setting(context, VEHICLE_MIN_GAP, occupant->row);
  drivers->acceleration[i] = (float)driver_setting(context, VEHICLE_ACCELERATION, occupant->row);
  drivers->braking[i] = (float)driver_setting(context, VEHICLE_BRAKING, occupant->row);
}
static inline void others_set(Others *others, size_t i, VehicleGap sighting) {
  others->gap[i] = (float)sighting.gap;
  others->speed[i] = sighting.occupant ? sighting.occupant->speed : 0;
}

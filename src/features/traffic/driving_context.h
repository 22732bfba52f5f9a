// The context of drivers' decisions in one step: the network, the lanes' occupancy, and the vehicles' trips
// and settings.
#pragma once

#include "features/traffic/occupancy.h"
#include "features/traffic/route_cursor.h"

// In metres: how near a vehicle ever comes to another, and to a line that it may not pass.
#define LEAST_GAP 0.1
#define LEAST_SETBACK 0.01

// Valid for one step.
typedef struct {
  const Model *model;
  const Network *network;
  const Occupancy *occupancy;
  Trip *trips;
  const uint64_t *ids;
  void *const *settings; // the columns of the vehicles' fields
  Row owned;
  uint32_t step;
} DrivingContext;

// A value that is out of range counts as the nearest that is in it.
static inline double driver_setting(const DrivingContext *context, int setting, Row row) {
  return lesser_of(
      greater_of(((const double *)context->settings[setting])[row], VEHICLE_SETTINGS[setting].least),
      VEHICLE_SETTINGS[setting].most);
}
static inline double roadway_desired_speed(const DrivingContext *context, Row row, double limit) {
  return lesser_of(driver_setting(context, VEHICLE_TOP_SPEED, row),
                   limit * driver_setting(context, VEHICLE_LIMIT_FACTOR, row));
}
// Vehicles are taken lane by lane, and their rows lie in another order.
static inline __attribute__((always_inline)) void roadway_prefetch(const DrivingContext *context,
                                                                   const Occupant *occupant, int settings) {
  enum { AHEAD = 12, CACHED_OCCUPANTS = 4096 };
  const Occupants *occupants = &context->occupancy->occupants;
  if (occupants->count < CACHED_OCCUPANTS || occupants->items + occupants->count - occupant <= AHEAD) return;
  Row row = occupant[AHEAD].row;
  __builtin_prefetch(&context->trips[row]);
  __builtin_prefetch(&context->trips[row].state);
  for (int i = 0; i < settings; i++) __builtin_prefetch((const double *)context->settings[i] + row);
}
// No stride is over a quarter of what a driver sees.
static inline float roadway_stride(const DrivingContext *context, double speed, double acceleration) {
  double dt = context->model->dt;
  return (float)lesser_of((speed + acceleration * dt / 2) * dt * (1 + 1e-5), context->network->sight / 4);
}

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
static inline double roadway_setting(const DrivingContext *driving_context, int setting, Row row) {
  return lesser_of(
      greater_of(((const double *)driving_context->settings[setting])[row], VEHICLE_SETTINGS[setting].least),
      VEHICLE_SETTINGS[setting].most);
}
static inline double roadway_desired_speed(const DrivingContext *driving_context, Row row, double limit) {
  return lesser_of(roadway_setting(driving_context, VEHICLE_TOP_SPEED, row),
                   limit * roadway_setting(driving_context, VEHICLE_LIMIT_FACTOR, row));
}
// Vehicles are taken lane by lane, and their rows lie in another order.
static inline __attribute__((always_inline)) void roadway_prefetch(const DrivingContext *driving_context,
                                                                   const Occupant *occupant, int settings) {
  enum { AHEAD = 12, CACHED_OCCUPANTS = 4096 };
  const Occupants *occupants = &driving_context->occupancy->occupants;
  if (occupants->count < CACHED_OCCUPANTS || occupants->items + occupants->count - occupant <= AHEAD) return;
  Row row = occupant[AHEAD].row;
  __builtin_prefetch(&driving_context->trips[row]);
  __builtin_prefetch(&driving_context->trips[row].state);
  for (int i = 0; i < settings; i++) __builtin_prefetch((const double *)driving_context->settings[i] + row);
}
// No stride is over a quarter of what a driver sees.
static inline float roadway_stride(const DrivingContext *driving_context, double speed, double acceleration) {
  double dt = driving_context->model->dt;
  return (float)lesser_of((speed + acceleration * dt / 2) * dt * (1 + 1e-5),
                          driving_context->network->sight / 4);
}

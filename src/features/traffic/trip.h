// A vehicle's state: its lane, offset and speed, and its progress along its route.
#pragma once

#include "features/traffic/settings.h"
#include "world/agents.h"

// The approach is the lane that a vehicle is on or, if that is a link, the one that the link leads to.
typedef struct {
  uint32_t lane;
  uint32_t next_road; // after the approach, or NO_ROAD if the trip ends there
  uint32_t link;      // from the approach to that road, or NO_LANE if it must change lanes first
  uint32_t stage;     // of its itinerary + 1, or 0
  uint32_t turns;     // links taken so far
} RouteCursor;

enum { TRIP_NONE, TRIP_WAITING, TRIP_DRIVING, TRIP_OVER };
// Leave to pass the end of a guarded approach.
enum { PERMIT_NONE, PERMIT_ASKED, PERMIT_GRANTED };
enum { TRAIL_LANES = 6 };

typedef struct {
  double offset; // of its front
  double travelled;
  float speed, length;
  float gap;    // to its leader before its last move; infinite if none was in sight
  float stride; // the farthest that it will go in the next step, on which others rely
  RouteCursor cursor;
  uint32_t trail[TRAIL_LANES]; // the lanes that it came by, latest first
  uint32_t bend;               // of its lane
  uint32_t began;              // the step in which it entered or, while it waits, was made
  uint32_t asked;              // the step in which it first asked for its link, or 0
  uint32_t stuck;              // steps for which it has stood at a line with no way on
  uint8_t state, permit;
  uint8_t signals[2]; // to be let into the lane on its right, or on its left
} Trip;

typedef struct {
  Trip *trip;
  uint32_t *occupant; // where it last was among the vehicles in order
} VehicleColumns;

static inline VehicleColumns *vehicle_columns(const Agents *agents) {
  return agents->columns[traffic_feature.slot];
}

// The part of a model that puts vehicles on roads.
#pragma once

#include "model/terms.h"
#include "roads/network.h"

// The fields of a vehicle, in order. The model sets those before VEHICLE_WAITING.
enum {
  VEHICLE_TOP_SPEED,
  VEHICLE_LIMIT_FACTOR,
  VEHICLE_SAFETY_TIME,
  VEHICLE_MIN_GAP,
  VEHICLE_ACCELERATION,
  VEHICLE_BRAKING,
  VEHICLE_LENGTH,
  VEHICLE_POLITENESS,
  VEHICLE_OVERTAKING_RISK,
  VEHICLE_OBEYS_LIGHTS,
  VEHICLE_WAITING,
  VEHICLE_ROAD,
  VEHICLE_LANE,
  VEHICLE_OFFSET,
  VEHICLE_GAP,
  VEHICLE_FIELDS
};

// How far ahead a driver watches for those that it stops for.
#define VEHICLE_WATCH 20.0

// One destination of an itinerary. The next follows it in the list.
typedef struct {
  const uint32_t *signs; // from signposts_to()
  Slice destination;
  bool is_last;
} Stage;

// The facts of a detector, in order.
enum { DETECTOR_COUNT, DETECTOR_TOTAL_SPEED, DETECTOR_FACTS };

typedef struct {
  const char *name;
  Slice roads;
  double offset;
  int facts;
  const struct Action *additions; // one for each fact
} Detector;

// All zeros is no roads.
typedef struct {
  Network network;
  TypeSet vehicles;
  int fields;
  TypeSet watchers;              // those that stop for others
  int watch_search[MAX_TYPES];   // and their searches for them
  LIST(Stage) stages;
  LIST(Detector) detectors; // the first counts arrivals, and lies nowhere
} RoadSpace;

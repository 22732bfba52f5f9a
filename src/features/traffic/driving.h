// Vehicles on roads. Nothing here is collective.
#pragma once

#include "features/traffic/detector_records.h"
#include "features/traffic/progress.h"
#include "world/searches.h"

typedef struct {
  World *world;
  Occupancy occupancy;
  LIST(float) hazards;
  Detections detections;
  Passings passings; // the caller clears them
} Driving;

void driving_init(Driving *driving, World *world);
void driving_free(Driving *driving);

// Takes the trips one step on. Call after an exchange. Rules see no change yet.
void driving_decide(Driving *driving, Neighbours *neighbours);
// Brings the vehicles' places and fields up to their trips, removes those that have arrived, and asks for the
// detectors' counts to be raised.
void driving_carry_out(Driving *driving, Requests *requests, Error *error);

// Brings the places and the fields of the vehicles among these rows up to their trips.
void driving_show(World *world, Row first, Row end);
DrivingContext driving_context_of(World *world);

// Advances a vehicle from lane to lane, past detectors, and to the end of its trip.
#pragma once

#include "features/traffic/driving_context.h"

// A vehicle's front has passed a detector in this step.
typedef struct {
  Row row;
  uint32_t detector, lane;
} Detection;

typedef LIST(Detection) Detections;

// Those between two offsets of a lane.
void progress_detect(const DrivingContext *context, Row row, uint32_t lane, double from, double to,
                     Detections *detections);
// For a trip whose offset has just grown from `from`, and may be past the end of its lane.
void progress_follow_through(const DrivingContext *context, Row row, double from, Detections *detections);

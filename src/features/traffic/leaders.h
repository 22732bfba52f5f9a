// Finds the vehicles ahead of a driver and behind it, along the lanes. Nothing beyond its sight counts, since
// that may be on another rank.
#pragma once

#include "features/traffic/driving_context.h"

// Another vehicle, and the gap between the two. Without one, the gap is infinite.
typedef struct {
  const Occupant *occupant;
  double gap;
} VehicleGap;

typedef struct {
  VehicleGap leader;
  double bar; // the distance to a line beyond the approach's, which cannot be passed yet; or infinite
} Leader;

Leader leader_beyond(const DrivingContext *context, uint64_t id, RouteCursor cursor, double offset,
                     uint32_t next);

// `next` is the index of the lane's first spot ahead, as from occupancy_seek().
static inline Leader leader_ahead(const DrivingContext *context, uint64_t id, const RouteCursor *cursor,
                                  double offset, uint32_t next) {
  const Occupant *leader = occupancy_from(context->occupancy, cursor->lane, next);
  if (!leader || cursor->lane >= context->network->first_link)
    return leader_beyond(context, id, *cursor, offset, next);
  double gap = leader->offset - leader->length - offset;
  return (Leader){gap < context->network->sight ? (VehicleGap){leader, gap} : (VehicleGap){NULL, INFINITY},
                  INFINITY};
}

// Finds the most pressing of those that would follow a vehicle whose rear were put here. False if any could
// reach it within the step.
bool follower_behind(const DrivingContext *context, uint32_t lane, double rear, uint32_t next,
                     VehicleGap *follower);

// What a driver sees along the lanes. Nothing beyond its sight counts, since that may be on another rank.
#pragma once

#include "features/traffic/roadway.h"

// Another vehicle, and the gap between the two. Without one, the gap is infinite.
typedef struct {
  const Spot *spot;
  double gap;
} Sighting;

typedef struct {
  Sighting leader;
  double bar; // the distance to a line beyond the approach's, which cannot be passed yet; or infinite
} Outlook;

Outlook outlook_beyond(const Roadway *roadway, uint64_t id, Bearing bearing, double offset, uint32_t next);

// `next` is the index of the lane's first spot ahead, as from occupancy_seek().
static inline Outlook outlook_ahead(const Roadway *roadway, uint64_t id, const Bearing *bearing,
                                    double offset, uint32_t next) {
  const Spot *leader = occupancy_from(roadway->occupancy, bearing->lane, next);
  if (!leader || bearing->lane >= roadway->network->first_link)
    return outlook_beyond(roadway, id, *bearing, offset, next);
  double gap = leader->offset - leader->length - offset;
  return (Outlook){gap < roadway->network->sight ? (Sighting){leader, gap} : (Sighting){NULL, INFINITY},
                   INFINITY};
}

// Finds the most pressing of those that would follow a vehicle whose rear were put here. False if any could
// reach it within the step.
bool outlook_behind(const Roadway *roadway, uint32_t lane, double rear, uint32_t next, Sighting *follower);

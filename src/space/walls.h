// A model's walls. A wall is the surface of a region, and holds agents' centres one radius away. One that has
// an opening has two sides, and keeps each agent on the side where it is.
#pragma once

#include "base/random.h"
#include "model/model.h"

// Whether an agent may be put at this point: in the space, and on the kept side of every wall or in its
// opening.
bool walls_allow(const Model *model, Vec point);
// Whether an agent could have come to this point: a wall with an opening may have let it through.
bool walls_could_hold(const Model *model, Vec point);
// Sets `point` to one that is uniform over where the region (NO_INDEX: the space) overlaps what walls allow.
// False if none is found.
bool walls_random_point(const Model *model, int region, RandomKey key, uint64_t id, Vec *point);

typedef struct {
  Vec reached;
  Vec normal; // of the walls that were met, towards the agent; zero if there were none
} Passage;

// Where an agent ends that heads straight from `from` for `to`, sliding along walls. The way may cross
// periodic seams, and the result is not wrapped. The faces of the box are not looked at.
Passage walls_stop(const Model *model, Vec from, Vec to, double radius);
// The nearest point that keeps this radius within the box's walled faces.
Vec walls_clamp(const Box *box, Vec point, double radius);
// Where an agent ends that is set down at `to`: it may pass through walls, but not stay on the wrong side.
Vec walls_land(const Model *model, Vec from, Vec to, double radius);

// A model's walls. A wall is the surface of a region, and holds agents' centres one radius away. One that has
// an opening has two sides, and keeps each agent on the side where it is.
#pragma once

#include "base/random.h"
#include "geometry/solid_index.h"
#include "model/model.h"

// Goes through the walls that are within `reach` of a point, or that it may be beyond, and perhaps some more.
static inline SolidCursor walls_within(const Model *model, Vec point, double reach) {
  return solid_index_within(model->wall_index, point, reach);
}
// NULL after the last.
static inline const Wall *walls_next(const Model *model, SolidCursor *cursor) {
  int number = solid_cursor_next(cursor);
  return number == NO_SOLID ? NULL : &model->walls.items[number];
}

// Whether an agent may be put at this point: in the space, and on the kept side of every wall or in its
// opening.
bool walls_allow(const Model *model, Vec point);
// Whether an agent could have come to this point: a wall with an opening may have let it through.
bool walls_could_hold(const Model *model, Vec point);
// Bounds of where the region (NO_INDEX: the space) overlaps what walls allow.
Bounds walls_open_bounds(const Model *model, int region);
// Sets `point` to one that is uniform over where the region (NO_INDEX: the space) overlaps what walls allow.
// False if none is found.
bool walls_random_point(const Model *model, int region, RandomKey key, uint64_t id, Vec *point);

typedef struct {
  Vec reached;
  Vec normal; // of the walls that were met, towards the agent; zero if there were none
} WallPassage;

// Where an agent ends that heads straight from `from` for `to`, sliding along walls. The way may cross
// periodic seams, and the result is not wrapped. The faces of the box are not looked at.
WallPassage walls_stop(const Model *model, Vec from, Vec to, double radius);
// Lists in `found` which of `count` moves walls_stop might alter, and returns how many. The rest, nearly all,
// cost a few nanoseconds each. Both lists of places are read up to MAX_LANES beyond their ends.
size_t walls_find_near(const Model *model, const Position *before, const Position *after, size_t count,
                       uint32_t *found);
// True only if the point is on a side of each wall where agents belong, and no wall or walled face of the box
// is within `distance`. It makes no search, and so may be false although they are clear: by a crease
// in a mesh, where parts of a region meet, or for a distance of more than about a third of a mesh's radius.
bool walls_are_clear(const Model *model, Vec point, double distance);
// The nearest point that keeps this radius within the box's walled faces.
Vec walls_clamp(const Box *box, Vec point, double radius);
// Where an agent ends that is set down at `to`: it may pass through walls, but not stay on the wrong side.
Vec walls_land(const Model *model, Vec from, Vec to, double radius);

// Lines of sight, which are blocked by a building's walls and objects, or else by the model's `walls`.
#pragma once

#include "geometry/points.h"
#include "world/world.h"

// The shortest way to a point, which may cross a periodic seam.
Vec line_of_sight_offset(const Box *box, Vec from, Vec to);
// Sets each result to 1 if nothing but `object`, which may be NO_INDEX, hides the point from the agent in its
// row; or else to 0. The results must not overlap the points.
void line_of_sight_test(const World *world, int object, const Row *rows, const Points *points,
                        double *results);
bool line_of_sight_is_clear(const World *world, Vec from, Vec to);
// The walls, solid objects and ceilings that a sound passes through. It may stop counting once there are over
// `most`.
int line_of_sight_count_walls(const World *world, Vec from, Vec to, int most);

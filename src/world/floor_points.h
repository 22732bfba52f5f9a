// Random points at which agents may be placed, in a model that has floors.
#pragma once

#include "base/random.h"
#include "model/model.h"

// Whether the point is on a floor, and has this much room to every object that is solid at the start. The
// room is at most BUILDING_MARGIN.
bool floor_points_allow(const Model *model, Vec point, double room);
// Draws a point within the bounds at the height of some floor. False if it is on stairs or, in a model with
// walkers, has no room for one.
bool floor_points_draw(const Model *model, Bounds bounds, RandomBits bits, Vec *point);
// Puts the point at the height of a floor. False if no one is set down there.
bool floor_points_settle(const Model *model, int floor, Vec *point);

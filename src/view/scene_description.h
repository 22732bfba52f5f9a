// Describes to the viewer what never moves in a model, and what can be edited. Nothing here is collective.
#pragma once

#include "model/model.h"
#include "view/answer.h"

json_t *scene_description_describe(const Model *model);
// A region's signed distances on a grid: seven doubles, which are its first point from the origin of the
// space, its spacing and its counts, and then a signed byte for each point, x fastest, in 64ths of the
// spacing.
Answer scene_description_solid(const Model *model, double region);
// Floats: x and y of both ends of each piece of lane, from the origin of the space.
Answer scene_description_lanes(const Model *model);

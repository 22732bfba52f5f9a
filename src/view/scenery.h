// What a model fixes of the picture, and what can be edited in it. Nothing here is collective.
#pragma once

#include "model/model.h"
#include "view/answer.h"

json_t *scenery_describe(const Model *model);
// A region's signed distances on a grid: seven doubles, which are its first point from the origin of the
// space, its spacing and its counts, and then a signed byte for each point, x fastest, in 64ths of the
// spacing.
Answer scenery_solid(const Model *model, double region);
// Floats: x and y of both ends of each piece of lane, from the origin of the space.
Answer scenery_lanes(const Model *model);

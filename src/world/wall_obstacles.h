// A model's walls, as obstacles to substances. A wall with an opening is a sheet, with open space on both
// sides; behind any other, all is solid.
#pragma once

#include "lattice/obstacles.h"
#include "model/model.h"

// Borrows the model. Release the result with wall_obstacles_free().
Obstacles wall_obstacles_create(const Model *model);
void wall_obstacles_free(Obstacles *obstacles);

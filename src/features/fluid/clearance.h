// How far a cell is from the walls, leaving out the openings.
#pragma once

#include "features/fluid/openings.h"

// In spacings, and negative in a wall. It is exact for the cells around any point that is within one spacing
// of a wall. NaN near an opening that is not flat.
float clearance_of_cell(const FluidOpenings *openings, FluidCell cell);

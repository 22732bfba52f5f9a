// The fluid's table of cells, seen as the grids of which the viewer shows slices.
#pragma once

#include "io/output_tables.h"

// The names of those grids, such as "fluid.speed". It is empty if the tables have no fluid.
json_t *fluid_raster_names(const OutputTables *output_tables);
// False if there is none of that name. The raster borrows the tables, and gives NaN for a cell that this rank
// lacks.
bool fluid_raster(const OutputTables *output_tables, const char *name, Raster *raster);

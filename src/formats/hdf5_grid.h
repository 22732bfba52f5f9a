// Velocities in an HDF5 dataset of the shape [frames,] [z,] y, x, components. Nothing here is collective.
#pragma once

#include "base/error.h"
#include "formats/flow_grid.h"

typedef struct Hdf5Grid Hdf5Grid;

// There is an axis z if `dimensions` is 3, and a scalar has no axis of components. Borrows both texts. NULL
// on bad input.
Hdf5Grid *hdf5_grid_open(const char *path, const char *name, int dimensions, bool is_scalar, FlowGrid *grid,
                         uint64_t *frames, Error *error);
// Whether the numbers are in other files, to which this one links.
bool hdf5_grid_is_elsewhere(const Hdf5Grid *file);
// Accepts NULL.
void hdf5_grid_close(Hdf5Grid *file);
bool hdf5_grid_read(Hdf5Grid *file, uint64_t frame, GridPatch patch, double *values, Error *error);

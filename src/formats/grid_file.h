// An open file of velocities on a grid, in any of the formats. Nothing here is collective.
#pragma once

#include "formats/hdf5_grid.h"
#include "formats/vtk_numbers.h"

// All zeros is a closed one.
typedef struct {
  const char *path, *array; // borrowed
  FlowGrid grid;
  uint64_t frames;
  Hdf5Grid *hdf5; // one of these is NULL
  VtkNumbers *vtk;
} GridFile;

// The format is told from the contents. The array is of vectors, unless it is to be a scalar. The grid is
// checked to suit a space of `dimensions`. On bad input the file is left closed.
bool grid_file_open(GridFile *file, const char *path, const char *array, int dimensions, bool is_scalar,
                    Error *error);
void grid_file_close(GridFile *file);
// `values` gets grid.components numbers for each place in the patch.
bool grid_file_read(GridFile *file, uint64_t frame, GridPatch patch, double *values, Error *error);

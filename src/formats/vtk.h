// The headers of VTK's files. These return false on bad input.
#pragma once

#include "base/memory.h"
#include "formats/flow_grid.h"
#include "formats/vtk_numbers.h"

typedef struct {
  FlowGrid grid;
  VtkArray array;
} VtkImage;

// Finds the array of that name in XML image data (.vti).
bool vtk_xml_describe(const char *path, const char *name, VtkImage *image, Error *error);
// Likewise, in legacy structured points (.vtk).
bool vtk_legacy_describe(const char *path, const char *name, VtkImage *image, Error *error);

typedef struct {
  const char *path; // as it is written, on this line
  long line;
  double time;
} VtkDataSet;

typedef LIST(VtkDataSet) VtkDataSets;

// The files of a collection (.pvd) in order of time; at least one. The arena owns all.
bool vtk_xml_list(const char *path, VtkDataSets *sets, Arena *arena, Error *error);

// This rank's sites, with their fields, and its arcs, as the columns of a snapshot.
#pragma once

#include "io/hdf5_file.h"
#include "sites/sites.h"

// The caller frees the columns' items, and then the arena that they point into.
typedef struct {
  uint64_t rows;
  Hdf5Columns columns;
  Arena arena;
} SiteColumns;

SiteColumns site_columns(const Sites *sites, const Model *model);
// Each arc once, from its lower id.
SiteColumns arc_columns(const SiteGraph *graph);

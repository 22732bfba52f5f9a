// The grid of a substance or of a variable of patches, for output, whose values come from a live run or from
// a file. Axes are x, y and z, and x varies fastest.
#pragma once

#include "formats/hdf5_reader.h"
#include "io/hdf5_file.h"
#include "model/category.h"

// Some cells of a grid: along each axis, `count` of them from `first` on, and `stride` apart.
typedef struct {
  uint64_t first[3], count[3], stride[3];
} Hyperslab;

typedef struct Raster {
  const char *name;
  const Category *category; // whose labels its values number, or NULL
  int dimensions;
  uint64_t cells[3];
  Vec origin, spacing; // the first is the grid's low corner
  Hyperslab own;       // this rank's cells, with strides of 1
  // A new array of some of this rank's cells, at least one. Release it with free().
  double *(*load)(const struct Raster *raster, const Hyperslab *slab);
  const void *source; // for `load`
  size_t key;         // likewise
} Raster;

static inline size_t slab_size(const Hyperslab *slab) {
  return slab->count[0] * slab->count[1] * slab->count[2];
}

// Collective: writes it as a dataset in this group, with its attributes.
void raster_write(const Raster *raster, Hdf5File *file, const char *group);
// The dataset at `path`, all of which is this rank's. It borrows the path, and the reader, which notes any
// failure.
Raster raster_read(Hdf5Reader *reader, const char *path, Arena *arena);

// These two keep only the origin, spacing and cells, as attributes of a group. The first is collective.
void raster_write_lattice(const Raster *lattice, Hdf5File *file, const char *group);
Raster raster_read_lattice(Hdf5Reader *reader, const char *group);

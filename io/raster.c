// Writes a substance's grid to an HDF5 file, and reads parts of it back.
#include "io/raster.h"

#include <string.h>

// HDF5 lists the slowest axis first.
static void reverse(hsize_t reversed[3], const uint64_t along[3], int dimensions) {
  for (int axis = 0; axis < dimensions; axis++) reversed[dimensions - 1 - axis] = along[axis];
}

void raster_write(const Raster *raster, Hdf5File *file, const char *group) {
  Hdf5Block block = {.dimensions = raster->dimensions};
  reverse(block.whole, raster->cells, raster->dimensions);
  reverse(block.first, raster->own.first, raster->dimensions);
  reverse(block.count, raster->own.count, raster->dimensions);
  char *path = memory_printf("%s/%s", group, raster->name);
  double *values = slab_size(&raster->own) > 0 ? raster->load(raster, &raster->own) : NULL;
  hdf5_file_reserve(file, raster->cells[0] * raster->cells[1] * raster->cells[2] * sizeof *values, 1);
  hdf5_file_add_block(file, path, &block, values);
  hdf5_file_add_numbers(file, path, "origin", HDF5_F64, (size_t)raster->dimensions, raster->origin.at);
  hdf5_file_add_numbers(file, path, "spacing", HDF5_F64, (size_t)raster->dimensions, raster->spacing.at);
  if (raster->category)
    hdf5_file_add_words(file, path, "names", raster->category->count + 1, raster->category->labels);
  free(values);
  free(path);
}

typedef struct {
  Hdf5Reader *reader;
  const char *path;
} RasterDataset;

static double *load_from_file(const Raster *raster, const Hyperslab *slab) {
  const RasterDataset *source = raster->source;
  hsize_t first[3], count[3], stride[3];
  reverse(first, slab->first, raster->dimensions);
  reverse(count, slab->count, raster->dimensions);
  reverse(stride, slab->stride, raster->dimensions);
  double *values = NEW(double, slab_size(slab));
  hid_t dataset = H5Dopen2(source->reader->id, source->path, H5P_DEFAULT), in_file = H5Dget_space(dataset),
        in_memory = H5Screate_simple(raster->dimensions, count, NULL);
  source->reader->good &= H5Sselect_hyperslab(in_file, H5S_SELECT_SET, first, stride, count, NULL) >= 0 &&
                          H5Dread(dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, values) >= 0;
  H5Sclose(in_memory);
  H5Sclose(in_file);
  H5Dclose(dataset);
  return values;
}

static Vec read_vector(Hdf5Reader *reader, const char *path, const char *name, int dimensions) {
  Vec vector = {0};
  size_t count;
  double *values = hdf5_reader_numbers(reader, path, name, &count);
  reader->good &= count == (size_t)dimensions;
  if (reader->good) memcpy(vector.at, values, count * sizeof *values);
  free(values);
  return vector;
}

Raster raster_read(Hdf5Reader *reader, const char *path, Arena *arena) {
  RasterDataset *source = ARENA_NEW(arena, RasterDataset, 1);
  *source = (RasterDataset){reader, path};
  Raster raster = {.name = strrchr(path, '/') + 1, .load = load_from_file, .source = source};
  hid_t dataset = H5Dopen2(reader->id, path, H5P_DEFAULT), space = H5Dget_space(dataset);
  hsize_t extent[H5S_MAX_RANK] = {0};
  raster.dimensions = H5Sget_simple_extent_dims(space, extent, NULL);
  H5Sclose(space);
  H5Dclose(dataset);
  reader->good &= raster.dimensions == 2 || raster.dimensions == 3;
  for (int axis = 0; axis < 3 && reader->good; axis++) {
    raster.cells[axis] = axis < raster.dimensions ? extent[raster.dimensions - 1 - axis] : 1;
    raster.own.count[axis] = raster.cells[axis];
    raster.own.stride[axis] = 1;
    reader->good &= raster.cells[axis] > 0;
  }
  raster.origin = read_vector(reader, path, "origin", raster.dimensions);
  raster.spacing = read_vector(reader, path, "spacing", raster.dimensions);
  return raster;
}

void raster_write_lattice(const Raster *lattice, Hdf5File *file, const char *group) {
  size_t dimensions = (size_t)lattice->dimensions;
  hdf5_file_add_numbers(file, group, "origin", HDF5_F64, dimensions, lattice->origin.at);
  hdf5_file_add_numbers(file, group, "spacing", HDF5_F64, dimensions, lattice->spacing.at);
  hdf5_file_add_numbers(file, group, "cells", HDF5_U64, dimensions, lattice->cells);
}

Raster raster_read_lattice(Hdf5Reader *reader, const char *group) {
  size_t dimensions;
  free(hdf5_reader_numbers(reader, group, "cells", &dimensions));
  Raster lattice = {.dimensions = dimensions == 2 ? 2 : 3, .cells = {1, 1, 1}};
  Vec cells = read_vector(reader, group, "cells", lattice.dimensions);
  lattice.origin = read_vector(reader, group, "origin", lattice.dimensions);
  lattice.spacing = read_vector(reader, group, "spacing", lattice.dimensions);
  for (int axis = 0; axis < lattice.dimensions; axis++) {
    reader->good &= cells.at[axis] >= 1 && cells.at[axis] <= UINT32_MAX;
    if (reader->good) lattice.cells[axis] = (uint64_t)cells.at[axis];
  }
  return reader->good ? lattice : (Raster){0};
}

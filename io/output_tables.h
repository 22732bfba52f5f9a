// The state of one step as tables of columns and grids, which snapshots write and the viewer reads.
#pragma once

#include "io/raster.h"

#define SUBSTANCES_GROUP "substances"
#define PATCHES_GROUP "patches"
#define FLUID_TABLE "fluid"
#define FLUID_MESH "fluid_mesh"

// A column that holds the numbers of a category's labels.
typedef struct {
  const char *column;
  const Category *category;
} LabelledColumn;

// This rank's rows.
typedef struct {
  const char *name; // its path, which may go through a group
  uint64_t rows;
  Hdf5Columns columns;
  const char *coded; // a column whose values are indices into `names`, or NULL
  StringList names;
  LIST(LabelledColumn) labelled;
  LIST(double) rank_rows; // from a file: how many rows each rank wrote
} OutputTable;

typedef LIST(Raster) Rasters;

// All zeros is none. The columns' sources live in the arena.
typedef struct OutputTables {
  LIST(OutputTable) all;
  Rasters substances, patches;
  Raster fluid_lattice; // whose cells FLUID_TABLE lists. It has no values, and without a fluid no dimensions
  Arena arena;
} OutputTables;

// It is valid until the next is added.
OutputTable *output_tables_add(OutputTables *output_tables, const char *name, uint64_t rows);
// A column that borrows an array of its rows.
void output_table_add_array(OutputTable *output_table, const char *name, Hdf5Type type, size_t width,
                            const void *array);
// Adds to the latest table a column that borrows one member from an array of structs of this size. Its source
// is the array, and its key is the member's offset.
void output_tables_add_member(OutputTables *output_tables, Hdf5Column column, size_t stride);
void output_tables_free(OutputTables *output_tables);
// These three give NULL if there is none of that name. `output_table` may be NULL.
const OutputTable *output_tables_find(const OutputTables *output_tables, const char *name);
const Raster *rasters_find(const Rasters *rasters, const char *name);
const Hdf5Column *output_table_column(const OutputTable *output_table, const char *name);

// Those under a group of a snapshot, "" for its root. They borrow the reader, which notes any failure.
OutputTables output_tables_read(Hdf5Reader *reader, const char *group);
// Adds the substances and the patches alone.
void output_tables_read_grids(OutputTables *output_tables, Hdf5Reader *reader, const char *group);

// `values` has room for every part of each row. A column of NULL gives a 0 for each.
void column_load(const Hdf5Column *column, size_t first, size_t count, double *values);

// The state of one step as tables of columns and grids, which snapshots write and the viewer reads.
#pragma once

#include "io/raster.h"

#define SUBSTANCES_GROUP "substances"

// This rank's rows.
typedef struct {
  const char *name; // its path, which may go through a group
  uint64_t rows;
  Hdf5Columns columns;
  const char *coded; // a column whose values are indices into `names`, or NULL
  Texts names;
  LIST(double) rank_rows; // from a file: how many rows each rank wrote
} Sheet;

// All zeros is none. The columns' sources live in the arena.
typedef struct Sheets {
  LIST(Sheet) all;
  LIST(Raster) substances;
  Arena arena;
} Sheets;

// It is valid until the next is added.
Sheet *sheets_add(Sheets *sheets, const char *name, uint64_t rows);
// A column that borrows an array of its rows.
void sheet_add_array(Sheet *sheet, const char *name, Hdf5Type type, size_t width, const void *array);
// Adds to the latest table a column that borrows one member from an array of structs of this size. Its source
// is the array, and its key is the member's offset.
void sheets_add_member(Sheets *sheets, Hdf5Column column, size_t stride);
void sheets_free(Sheets *sheets);
// These three give NULL if there is none of that name. `sheet` may be NULL.
const Sheet *sheets_find(const Sheets *sheets, const char *name);
const Raster *sheets_substance(const Sheets *sheets, const char *name);
const Hdf5Column *sheet_column(const Sheet *sheet, const char *name);

// Those under a group of a snapshot, "" for its root. They borrow the reader, which notes any failure.
Sheets sheets_read(Hdf5Reader *reader, const char *group);
// Adds the substances alone.
void sheets_read_substances(Sheets *sheets, Hdf5Reader *reader, const char *group);

// `values` has room for every part of each row. A column of NULL gives a 0 for each.
void column_load(const Hdf5Column *column, size_t first, size_t count, double *values);

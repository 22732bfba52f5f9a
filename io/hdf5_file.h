// One HDF5 file that all ranks write together, whole or not at all. Every call is collective, and takes the
// same names and values on every rank. The ranks agree on a failure as soon as it happens; later calls then
// do nothing, and hdf5_file_close() reports it.
#pragma once

#include "io/file_checksum.h"
#include "io/provenance.h"

#include <hdf5.h>

typedef enum { HDF5_U8, HDF5_U32, HDF5_U64, HDF5_I64, HDF5_F32, HDF5_F64 } Hdf5Type;

// Rows are written this many at a time, which bounds the scratch memory.
enum { HDF5_SLICE_ROWS = 1 << 16 };

typedef struct {
  const Comm *comm;
  const char *path; // borrowed; may be changed until the file is closed
  char *draft;
  hid_t id, transfer;
  uint64_t reserved, alignment;
  FileChecksum file_checksum;
  bool synced;       // set this to have it flushed to the disk before it gets its name
  bool has_checksum; // or this, before adding columns, to have it closed with a checksum too; it is not
                     // compressed
  bool compressed;   // set this before adding columns
  Error error;
} Hdf5File;

// How a table's rows are shared among the ranks.
typedef struct {
  uint64_t own, before, total, slices;
} Hdf5Rows;

typedef struct Hdf5Column {
  const char *name;
  Hdf5Type type;
  size_t width; // values in a row, or 0 for a dataset of one dimension
  // Packs `count` of this rank's rows, from `first` on, into `values`.
  void (*fill)(const struct Hdf5Column *column, size_t first, size_t count, void *values);
  const void *source; // for `fill`
  size_t key;         // likewise
} Hdf5Column;

typedef LIST(Hdf5Column) Hdf5Columns;

// This rank's part of an array, which may be empty. The slowest axis comes first.
typedef struct {
  int dimensions;
  hsize_t whole[3], first[3], count[3];
} Hdf5Block;

static inline size_t column_parts(const Hdf5Column *column) {
  return column->width ? column->width : 1;
}

// Not collective. Call it before MPI starts.
void hdf5_start(void);
// Not collective, but the same on every rank: hints for MPI-IO as KEY=VALUE, for all later files. They are
// borrowed.
void hdf5_set_hints(StringList hints);

Hdf5Rows hdf5_rows(const Comm *comm, uint64_t own);
// Not collective.
hid_t hdf5_native_type(Hdf5Type type);
// Not collective: the bytes in one row.
size_t hdf5_column_row_size(const Hdf5Column *column);

// `data_size` is the bytes that are known to come. Close the file even if this fails.
Hdf5File hdf5_file_create(const Comm *comm, const char *path, uint64_t data_size);
// Takes room for more columns, so that the disk cannot fill in a collective write. Closing gives back what
// was not used.
void hdf5_file_reserve(Hdf5File *file, uint64_t data_size, size_t columns);
// Also makes the groups above it.
void hdf5_file_add_group(Hdf5File *file, const char *group);
void hdf5_file_add_column(Hdf5File *file, const char *group, const Hdf5Column *column, Hdf5Rows rows);
// A dataset of doubles, which the ranks' blocks must fill. `values` is NULL for an empty block.
void hdf5_file_add_block(Hdf5File *file, const char *path, const Hdf5Block *block, const double *values);
// An attribute of the group or dataset `owner`. A `count` of 0 stands for a scalar.
void hdf5_file_add_numbers(Hdf5File *file, const char *owner, const char *name, Hdf5Type type, size_t count,
                           const void *values);
// Here too a `count` of 0 stands for a scalar.
void hdf5_file_add_words(Hdf5File *file, const char *owner, const char *name, size_t count,
                         const char *const *words);
// The attributes `step` and `time`.
void hdf5_file_add_moment(Hdf5File *file, const char *owner, uint32_t step, const Model *model);
// The root attributes that every file has.
void hdf5_file_add_heading(Hdf5File *file, int64_t format_version, uint32_t step, const Model *model,
                           const Provenance *provenance);
// Gives the file its name; or removes it, and leaves the same error on every rank.
bool hdf5_file_close(Hdf5File *file, Error *error);

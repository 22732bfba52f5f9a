// Reads an HDF5 file on one rank by itself, so a rank that fails cannot leave the others waiting. After a
// failure `good` stays false, and what is read is zeros or is left as it was.
#pragma once

#include "base/memory.h"

#include <hdf5.h>

typedef struct {
  hid_t id;
  bool good;
} Hdf5Reader;

typedef struct {
  uint64_t rows, width; // the width is 0 in a dataset of one dimension
  bool is_real;
  size_t number_size;
} Hdf5Shape;

Hdf5Reader hdf5_reader_open(const char *path);
void hdf5_reader_close(Hdf5Reader *reader);

// Whether HDF5 can read the header and the attributes of every object, whose checksums it then tests.
bool hdf5_is_sound(const char *path);

// Absence is no failure here.
bool hdf5_reader_has(const Hdf5Reader *reader, const char *path);
// The names in a group, in order. They live in the arena; release the items with free().
StringList hdf5_reader_list(Hdf5Reader *reader, const char *group, Arena *arena);
// An attribute of `owner`: one number, or strings of a fixed length, which are kept like the names.
double hdf5_reader_number(Hdf5Reader *reader, const char *owner, const char *name);
// NULL if the attribute is absent. Release with free().
double *hdf5_reader_numbers(Hdf5Reader *reader, const char *owner, const char *name, size_t *count);
StringList hdf5_reader_words(Hdf5Reader *reader, const char *owner, const char *name, Arena *arena);

Hdf5Shape hdf5_reader_shape(Hdf5Reader *reader, const char *path);
// Reads `count` rows of this width, converted to `type`.
void hdf5_reader_rows(Hdf5Reader *reader, const char *path, hid_t type, uint64_t width, uint64_t first,
                      uint64_t count, void *values);

// Any stretch of an array in a VTK file, without reading or holding the rest.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef enum { VTK_TEXT, VTK_RAW, VTK_BASE64 } VtkEncoding;

// Where an array is, and how it is written.
typedef struct {
  VtkEncoding encoding;
  uint64_t offset;
  size_t width;        // of a number: 4 or 8 bytes
  size_t header_width; // of the sizes that precede the numbers: 4, 8, or 0 if there are none
  bool big_endian, compressed;
} VtkArray;

typedef struct VtkNumbers VtkNumbers;

// The array should have `total` numbers. Borrows both texts. NULL on bad input.
VtkNumbers *vtk_numbers_open(const char *path, const char *name, VtkArray array, uint64_t total,
                             Error *error);
// Accepts NULL.
void vtk_numbers_close(VtkNumbers *numbers);
bool vtk_numbers_read(VtkNumbers *numbers, uint64_t first, size_t count, double *values, Error *error);

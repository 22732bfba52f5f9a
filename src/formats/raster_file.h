// A grid of numbers in a file: an ESRI ASCII grid, a PGM image, or a plain matrix in CSV or text. It is read
// a row at a time. Nothing here is collective.
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint32_t columns, rows; // that the file must have
  const char *encoding;   // iconv's name, or NULL for UTF-8
  bool allows_gaps;       // cells without data, which are then not a number
  // May be NULL. It is given each row in turn, from row 0 at the top.
  void (*take)(void *context, uint32_t row, const double *values);
  void *context;
} RasterRequest;

// The format is told from the contents. False on bad input.
bool raster_file_read(const char *path, const RasterRequest *request, Error *error);

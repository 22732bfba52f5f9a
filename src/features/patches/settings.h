// What a model says of its patches.
#pragma once

#include "features/patches/tiling.h"
#include "model/model.h"

// The cells that a search covers. This is the search's `variant`, and its `subject` is how many cells they
// reach along an axis.
typedef enum { SHAPE_SQUARE, SHAPE_DIAMOND, SHAPE_CROSS, SHAPE_DISC } Shape;
enum {
  SHAPE_BITS = 3,
  WITHOUT_OWN_CELL = 4,
  WITH_ASKER = 8 // a patch finds itself
};

// A variable whose starting values are in a file.
typedef struct {
  const char *name, *path, *encoding; // the last may be NULL
  int field;
  double missing; // for the cells that have no data; not a number if there must be none
} PatchRaster;

typedef struct {
  PatchTiling tiling;
  Origin origin;
  unsigned type;
  bool have_rows; // the model reads or changes them, and not only the agents on them
  bool jumps;     // or places agents on vacant ones
  int vacant;     // the field, or 0
  PatchRaster *rasters;
  size_t raster_count;
} PatchSettings;

extern Feature patches_feature;

static inline PatchSettings *patch_settings(const Model *model) {
  return model->settings[patches_feature.slot];
}

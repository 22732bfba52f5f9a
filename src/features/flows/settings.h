// A velocity field that a model imports. The model holds its description; the numbers stay in the files.
#pragma once

#include "formats/flow_grid.h"
#include "model/model.h"

#include <stddef.h>

// The results of a sample; the velocity comes first.
enum { SHEAR_RATE_PART = 3, FLOW_PARTS };

typedef struct {
  const char *path;
  uint64_t index; // among the file's frames
  double time;    // since the first frame
} FlowFrame;

typedef struct {
  const struct Yaml *entry; // of `flows`
  int region;               // its `in`, or NO_INDEX
  const char *array;
  const FlowFrame *frames;
  size_t frame_count;
  double start, period; // when the first frame holds, and how often; for several frames only
  int dimensions;
  FlowGrid grid; // in model units
  bool wraps[3]; // the axis is periodic, and the first velocity along it follows the last
  double speed_scale;
} FlowFile;

// Where along an axis the velocity with index 0 belongs.
static inline double flow_file_first_place(const FlowFile *file, int axis) {
  return file->grid.origin.at[axis] + (file->grid.of_cells ? file->grid.spacing.at[axis] / 2 : 0);
}

typedef struct {
  LIST(FlowFile) flow_files;
} FlowSettings;

extern Feature flows_feature;
extern const NodeType FLOW_SAMPLE;

static inline FlowSettings *flow_settings(const Model *model) {
  return model->settings[flows_feature.slot];
}

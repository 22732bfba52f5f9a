// The flows that a model gives. Of one that it imports it holds a description; the numbers stay in the files.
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

// One array of a flow's files. A pressure is kept as a velocity along x.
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
  bool is_scalar;
  double scale; // the file's unit, in the model's
} FlowFile;

// Where along an axis the velocity with index 0 belongs.
static inline double flow_file_first_place(const FlowFile *file, int axis) {
  return file->grid.origin.at[axis] + (file->grid.of_cells ? file->grid.spacing.at[axis] / 2 : 0);
}

// An entry of `flows` that is switched on.
typedef struct {
  struct Yaml *entry;
  int region, file, pressure_file; // each may be NO_INDEX
  const char *why_not_medium;      // or NULL
} Flow;

// An imported flow that fills the space is taken to be free of divergence, whatever its samples say.
typedef enum { MEDIUM_AS_WRITTEN, MEDIUM_INCOMPRESSIBLE, MEDIUM_PARTS } MediumPart;

// See medium.h. All zeros unless a substance has asked for it.
typedef struct {
  bool has[MEDIUM_PARTS], has_frames;
  const Node *velocity[MEDIUM_PARTS][3]; // at the point in the inputs
  Origin origin;                         // of the last of its flows
} MediumSettings;

typedef struct {
  LIST(Flow) flows;
  LIST(FlowFile) flow_files;
  MediumSettings medium;
  bool is_reading_flow; // while the loader is in one of a flow's own expressions
} FlowSettings;

extern Feature flows_feature;
// The last two give twice the rate of strain: xx, yy, zz; and yz, zx, xy.
extern const NodeType FLOW_SAMPLE, FLOW_STRETCHING, FLOW_SHEARING;
// As the first, but in the middle of the step.
extern const NodeType MEDIUM_SAMPLE;

static inline FlowSettings *flow_settings(const Model *model) {
  return model->settings[flows_feature.slot];
}

// Reads and checks patches of the frames of a flow's files.
#include "features/flows/frame_reader.h"

#include "base/memory.h"

#include <inttypes.h>

enum { CHECKED_AT_ONCE = 1 << 19 }; // places

// Anything larger is some program's mark for a missing value, and differences of it would overflow.
static const double largest_component = 1e30;

static bool open_frame(FlowSource *source, const FlowFrame *frame, Error *error) {
  if (source->latest.path == frame->path) return true;
  GridFile other = source->earlier;
  source->earlier = source->latest;
  source->latest = other;
  if (source->latest.path == frame->path) return true;
  const FlowFile *flow = source->flow;
  GridFile *file = &source->latest;
  grid_file_close(file);
  if (!grid_file_open(file, frame->path, flow->array, flow->dimensions, flow->is_scalar, error)) return false;
  if (flow_grids_match(&file->grid, &flow->grid) && frame->index < file->frames) return true;
  grid_file_close(file);
  return error_at(error, (Origin){frame->path, 0}, "the file has changed since the run began; put it back");
}

static bool fail_value(const FlowSource *source, size_t frame, GridPatch patch, uint64_t place, double value,
                       Error *error) {
  const FlowFile *flow = source->flow;
  TextStream text;
  FILE *stream = text_open(&text);
  double position[3];
  for (int axis = 0; axis < 3; place /= patch.count[axis++]) {
    uint64_t index = patch.first[axis] + place % patch.count[axis];
    position[axis] = flow_file_first_place(flow, axis) + (double)index * flow->grid.spacing.at[axis];
    if (axis < flow->dimensions) fprintf(stream, "%s%c %" PRIu64, axis ? ", " : "", 'x' + axis, index);
  }
  if (source->latest.frames > 1) fprintf(stream, " of frame %" PRIu64, flow->frames[frame].index);
  fprintf(stream, " (counted from 0), which is at [%g, %g", position[0], position[1]);
  if (flow->dimensions == 3) fprintf(stream, ", %g", position[2]);
  char *where = text_close(&text), shown[32] = "NaN";
  if (!isnan(value)) snprintf(shown, sizeof shown, "%g", value);
  error_at(error, (Origin){source->latest.path, 0},
           "array '%.80s' holds %s at %s %s]; write a %s there, or 0 where there is no fluid", flow->array,
           shown, flow->grid.of_cells ? "cell" : "point", where, flow->is_scalar ? "pressure" : "velocity");
  free(where);
  return false;
}

float *flow_source_read(FlowSource *source, size_t frame, GridPatch patch, Error *error) {
  const FlowFile *flow = source->flow;
  if (!open_frame(source, &flow->frames[frame], error)) return NULL;
  uint64_t places = grid_patch_total(patch), components = flow->grid.components;
  double *values = NEW(double, (places * components));
  float *velocities = NEW(float, 3 * places);
  bool good = grid_file_read(&source->latest, flow->frames[frame].index, patch, values, error);
  for (uint64_t place = 0; good && place < places; place++)
    for (uint64_t axis = 0; good && axis < components && axis < (uint64_t)flow->dimensions; axis++) {
      double value = values[place * components + axis];
      if (fabs(value) < largest_component)
        velocities[3 * place + axis] = (float)value;
      else
        good = fail_value(source, frame, patch, place, value, error);
    }
  free(values);
  if (good) return velocities;
  free(velocities);
  return NULL;
}

static uint64_t least(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

bool flow_source_check(FlowSource *source, uint64_t first, uint64_t count, Error *error) {
  const FlowGrid *grid = &source->flow->grid;
  uint64_t width = flow_grid_count(grid, 0), height = flow_grid_count(grid, 1),
           depth = flow_grid_count(grid, 2);
  for (uint64_t row = first, end = first + count; row < end;) {
    uint64_t y = row % height, z = row / height % depth, rows = least(end - row, CHECKED_AT_ONCE / width + 1);
    GridPatch patch = {{0, y, z}, {width, least(rows, height - y), 1}};
    if (y == 0 && rows >= height) patch.count[2] = least(rows / height, depth - z);
    float *velocities = flow_source_read(source, row / height / depth, patch, error);
    if (!velocities) return false;
    free(velocities);
    row += patch.count[1] * patch.count[2];
  }
  return true;
}

void flow_source_close(FlowSource *source) {
  grid_file_close(&source->latest);
  grid_file_close(&source->earlier);
}

// Samples the velocity and shear of imported flows at agents' positions.
#include "features/flows/velocity_field.h"

#include "features/flows/flow_tiles.h"

// How a coordinate becomes a count of spans from the first node.
typedef struct {
  double first, per_length;
  double least, most; // cells reach half a span beyond their nodes
  uint32_t spans;
  bool wraps;
} AxisScale;

// Two frames, and how much each counts.
typedef struct {
  size_t frame[2];
  double weight[2];
} FramePair;

typedef struct {
  FlowTiles tiles;
  AxisScale axis_scales[3];
  uint32_t step;
  FramePair frames; // of that step
} VelocityField;

struct VelocityFields {
  const Model *model;
  double lag;
  VelocityField *each;
  Error failure; // the first of a sample
};

static AxisScale axis_scale_of(const FlowFile *flow, int axis) {
  uint32_t spans = flow_span_count(flow, axis);
  if (flow_grid_count(&flow->grid, axis) == 1) return (AxisScale){.spans = spans};
  double margin = flow->grid.of_cells && !flow->wraps[axis] ? 0.5 : 0;
  return (AxisScale){flow_file_first_place(flow, axis),
                     1 / flow->grid.spacing.at[axis],
                     -margin,
                     spans + margin,
                     spans,
                     flow->wraps[axis]};
}

static FramePair frames_at(const FlowFile *flow, double time) {
  if (flow->frame_count == 1) return (FramePair){.weight = {1, 0}};
  double phase = fmod(time - flow->start, flow->period);
  if (phase < 0) phase += flow->period;
  size_t before = 0;
  for (size_t after = flow->frame_count; after - before > 1;) {
    size_t middle = (before + after) / 2;
    *(flow->frames[middle].time <= phase ? &before : &after) = middle;
  }
  size_t next = before + 1 < flow->frame_count ? before + 1 : 0;
  double from = flow->frames[before].time, until = next ? flow->frames[next].time : flow->period,
         share = until > from ? (phase - from) / (until - from) : 0;
  return (FramePair){{before, next}, {1 - share, share}};
}

VelocityFields *velocity_fields_create(const Model *model, double lag) {
  VelocityFields *fields = NEW(VelocityFields, 1);
  *fields = (VelocityFields){
      .model = model, .lag = lag, .each = NEW(VelocityField, flow_settings(model)->flow_files.count)};
  for (size_t i = 0; i < flow_settings(model)->flow_files.count; i++) {
    const FlowFile *flow = &flow_settings(model)->flow_files.items[i];
    fields->each[i] = (VelocityField){
        .tiles = flow_tiles_create(flow),
        .axis_scales = {axis_scale_of(flow, 0), axis_scale_of(flow, 1), axis_scale_of(flow, 2)},
        .frames = frames_at(flow, 0)};
  }
  return fields;
}

// Ranks agree after each flow, so that the fault they report is the first, however many they are.
bool velocity_fields_check(VelocityFields *fields, const Comm *comm, Error *error) {
  for (size_t i = 0; i < flow_settings(fields->model)->flow_files.count; i++) {
    FlowSource source = {.flow = &flow_settings(fields->model)->flow_files.items[i]};
    const FlowGrid *grid = &source.flow->grid;
    Share rows =
        comm_share(comm, source.flow->frame_count * flow_grid_count(grid, 1) * flow_grid_count(grid, 2));
    if (error->status == STATUS_OK) flow_source_check(&source, rows.first, rows.count, error);
    flow_source_close(&source);
    if (!comm_agree(comm, error)) return false;
  }
  return true;
}

void velocity_fields_free(VelocityFields *fields) {

  for (size_t i = 0; i < flow_settings(fields->model)->flow_files.count; i++)
    flow_tiles_free(&fields->each[i].tiles);
  free(fields->each);
  free(fields);
}

static void locate(const AxisScale axis_scales[3], Vec point, FlowPoint *located) {
  for (int axis = 0; axis < 3; axis++) {
    const AxisScale *axis_scale = &axis_scales[axis];
    double along = (point.at[axis] - axis_scale->first) * axis_scale->per_length;
    if (axis_scale->wraps && (along < 0 || along >= axis_scale->spans))
      along -= axis_scale->spans * floor(along / axis_scale->spans);
    along = lesser_of(greater_of(along, axis_scale->least), axis_scale->most); // NaN too comes within range
    located->span.at[axis] = (uint32_t)lesser_of(greater_of(along, 0), axis_scale->spans - 1);
    located->fraction.at[axis] = along - located->span.at[axis];
  }
}

static double twice_strain_rate(const FlowSample *sample, const AxisScale axis_scales[3], int i, int j) {
  return sample->gradient[i][j] * axis_scales[i].per_length +
         sample->gradient[j][i] * axis_scales[j].per_length;
}

// sqrt(2 D:D), where D is the symmetric part of the gradient.
static double shear_rate(const FlowSample *sample, const AxisScale axis_scales[3]) {
  double sum = 0;
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++) {
      double twice = twice_strain_rate(sample, axis_scales, i, j);
      sum += twice * twice;
    }
  return sqrt(sum / 2);
}

static double part_of(const FlowSample *sample, const AxisScale axis_scales[3], FlowQuantity quantity,
                      int axis) {
  if (quantity == FLOW_VELOCITY_AND_RATE) return sample->velocity[axis];
  return quantity == FLOW_STRETCHES ? twice_strain_rate(sample, axis_scales, axis, axis)
                                    : twice_strain_rate(sample, axis_scales, (axis + 1) % 3, (axis + 2) % 3);
}

typedef struct {
  bool velocity, gradient;
} Wanted;

// A large flow is far bigger than the processor's caches, so a batch's nodes are all asked for before any is
// used.
static void add_frame(VelocityField *field, int end, const FlowPoint *located, size_t count, Wanted wanted,
                      FlowSample *samples, Error *error) {
  double weight = field->frames.weight[end] * field->tiles.source.flow->scale;
  if (weight == 0) return;
  const float *corners[POINTS_BATCH];
  for (size_t i = 0; i < count; i++) {
    corners[i] = flow_tiles_find(&field->tiles, field->frames.frame[end], located[i].span, error);
    if (!corners[i]) return;
  }
  for (size_t i = 0; i < count; i++) flow_tiles_prefetch(&field->tiles, corners[i]);
  for (size_t i = 0; wanted.velocity && i < count; i++)
    flow_tiles_add_velocity(&field->tiles, corners[i], located[i].fraction, weight, &samples[i]);
  for (size_t i = 0; wanted.gradient && i < count; i++)
    flow_tiles_add_gradient(&field->tiles, corners[i], located[i].fraction, weight, &samples[i]);
}

void velocity_fields_sample(VelocityFields *fields, int index, FlowQuantity quantity, uint32_t step,
                            const Points *points, double *const out[FLOW_PARTS], Error *error) {
  VelocityField *field = &fields->each[index];
  if (step != field->step) {
    field->step = step;
    field->frames = frames_at(field->tiles.source.flow, (step - fields->lag) * fields->model->dt);
    tile_cache_begin_round(&field->tiles.cache);
  }
  Error *failure = &fields->failure;
  Wanted wanted = {out[0] || out[1] || out[2], out[SHEAR_RATE_PART]};
  if (quantity != FLOW_VELOCITY_AND_RATE) wanted = (Wanted){.gradient = true};
  for (size_t first = 0; first < points->count; first += POINTS_BATCH) {
    Points batch = points_batch(points, first);
    FlowPoint located[POINTS_BATCH];
    FlowSample samples[POINTS_BATCH] = {0};
    for (size_t i = 0; i < batch.count; i++) locate(field->axis_scales, points_get(&batch, i), &located[i]);
    for (int end = 0; end < 2 && failure->status == STATUS_OK; end++)
      add_frame(field, end, located, batch.count, wanted, samples, failure);
    for (int axis = 0; axis < 3; axis++)
      for (size_t i = 0; out[axis] && i < batch.count; i++)
        out[axis][first + i] = part_of(&samples[i], field->axis_scales, quantity, axis);
    for (size_t i = 0; out[SHEAR_RATE_PART] && i < batch.count; i++)
      out[SHEAR_RATE_PART][first + i] = shear_rate(&samples[i], field->axis_scales);
  }
  if (failure->status != STATUS_OK && error) error_set(error, failure->status, "%s", failure->message);
}

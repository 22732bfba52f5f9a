// Samples the velocity and shear of imported flows at agents' positions.
#include "features/fluid/velocity_field.h"

#include "features/fluid/tile_cache.h"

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
  TileCache cache;
  AxisScale axis_scales[3];
  uint32_t step;
  FramePair moment; // of that step
} VelocityField;

struct VelocityFields {
  const Model *model;
  VelocityField *each;
  Error failure; // the first of a sample
};

static AxisScale ruler_of(const FlowFile *flow, int axis) {
  uint32_t spans = tile_spans_in_grid(flow, axis);
  if (flow_grid_count(&flow->grid, axis) == 1) return (AxisScale){.spans = spans};
  double margin = flow->grid.of_cells && !flow->wraps[axis] ? 0.5 : 0;
  return (AxisScale){flow_file_first_place(flow, axis),
                     1 / flow->grid.spacing.at[axis],
                     -margin,
                     spans + margin,
                     spans,
                     flow->wraps[axis]};
}

static FramePair moment_at(const FlowFile *flow, double time) {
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

VelocityFields *velocity_fields_create(const Model *model) {
  if (fluid_settings(model)->flow_files.count == 0) return NULL;
  VelocityFields *fields = NEW(VelocityFields, 1);
  *fields =
      (VelocityFields){.model = model, .each = NEW(VelocityField, fluid_settings(model)->flow_files.count)};
  for (size_t i = 0; i < fluid_settings(model)->flow_files.count; i++) {
    const FlowFile *flow = &fluid_settings(model)->flow_files.items[i];
    fields->each[i] =
        (VelocityField){.cache.source.flow = flow,
                        .axis_scales = {ruler_of(flow, 0), ruler_of(flow, 1), ruler_of(flow, 2)},
                        .moment = moment_at(flow, 0)};
  }
  return fields;
}

// Ranks agree after each flow, so that the fault they report is the first, however many they are.
bool velocity_fields_check(VelocityFields *fields, const Comm *comm, Error *error) {
  for (size_t i = 0; fields && i < fluid_settings(fields->model)->flow_files.count; i++) {
    FlowSource source = {.flow = &fluid_settings(fields->model)->flow_files.items[i]};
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
  if (!fields) return;
  for (size_t i = 0; i < fluid_settings(fields->model)->flow_files.count; i++)
    tile_cache_free(&fields->each[i].cache);
  free(fields->each);
  free(fields);
}

static void locate(const AxisScale axis_scales[3], Vec point, Spot *spot) {
  for (int axis = 0; axis < 3; axis++) {
    const AxisScale *axis_scale = &axis_scales[axis];
    double along = (point.at[axis] - axis_scale->first) * axis_scale->per_length;
    if (axis_scale->wraps && (along < 0 || along >= axis_scale->spans))
      along -= axis_scale->spans * floor(along / axis_scale->spans);
    along = lesser_of(greater_of(along, axis_scale->least), axis_scale->most); // NaN too comes within range
    spot->span[axis] = (uint32_t)lesser_of(greater_of(along, 0), axis_scale->spans - 1);
    spot->fraction[axis] = along - spot->span[axis];
  }
}

// sqrt(2 D:D), where D is the symmetric part of the gradient.
static double shear_rate(const FlowSample *motion, const AxisScale axis_scales[3]) {
  double sum = 0;
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++) {
      double twice = motion->gradient[i][j] * axis_scales[i].per_length +
                     motion->gradient[j][i] * axis_scales[j].per_length;
      sum += twice * twice;
    }
  return sqrt(sum / 2);
}

typedef struct {
  bool velocity, gradient;
} Wanted;

// A large flow is far bigger than the processor's caches, so a batch's nodes are all asked for before any is
// used.
static void add_frame(VelocityField *current, int end, const Spot *spots, size_t count, Wanted wanted,
                      FlowSample *motions, Error *error) {
  double weight = current->moment.weight[end] * current->cache.source.flow->speed_scale;
  if (weight == 0) return;
  const Tile *tiles[POINTS_BATCH];
  for (size_t i = 0; i < count; i++) {
    tiles[i] = tile_cache_find(&current->cache, current->moment.frame[end], &spots[i], error);
    if (!tiles[i]) return;
  }
  for (size_t i = 0; i < count; i++) tile_prefetch(tiles[i], &spots[i]);
  for (size_t i = 0; wanted.velocity && i < count; i++)
    tile_add_velocity(tiles[i], &spots[i], weight, &motions[i]);
  for (size_t i = 0; wanted.gradient && i < count; i++)
    tile_add_gradient(tiles[i], &spots[i], weight, &motions[i]);
}

void velocity_fields_sample(VelocityFields *fields, int index, uint32_t step, const Points *points,
                            double *const out[CURRENT_PARTS], Error *error) {
  VelocityField *current = &fields->each[index];
  if (step != current->step) {
    current->step = step;
    current->moment = moment_at(current->cache.source.flow, step * fields->model->dt);
    tile_cache_begin_round(&current->cache);
  }
  Error *failure = &fields->failure;
  Wanted wanted = {out[0] || out[1] || out[2], out[SHEAR_RATE_PART]};
  for (size_t first = 0; first < points->count; first += POINTS_BATCH) {
    Points batch = points_batch(points, first);
    Spot spots[POINTS_BATCH];
    FlowSample motions[POINTS_BATCH] = {0};
    for (size_t i = 0; i < batch.count; i++) locate(current->axis_scales, points_get(&batch, i), &spots[i]);
    for (int end = 0; end < 2 && failure->status == STATUS_OK; end++)
      add_frame(current, end, spots, batch.count, wanted, motions, failure);
    for (int axis = 0; axis < 3; axis++)
      for (size_t i = 0; out[axis] && i < batch.count; i++) out[axis][first + i] = motions[i].velocity[axis];
    for (size_t i = 0; wanted.gradient && i < batch.count; i++)
      out[SHEAR_RATE_PART][first + i] = shear_rate(&motions[i], current->axis_scales);
  }
  if (failure->status != STATUS_OK && error) error_set(error, failure->status, "%s", failure->message);
}

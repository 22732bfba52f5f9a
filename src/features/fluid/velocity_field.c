#include "features/fluid/velocity_field.h"

#include "features/fluid/tile_cache.h"

// How a coordinate becomes a count of spans from the first node.
typedef struct {
  double first, per_length;
  double least, most; // cells reach half a span beyond their nodes
  uint32_t spans;
  bool wraps;
} Ruler;

// Two frames, and how much each counts.
typedef struct {
  size_t frame[2];
  double weight[2];
} Moment;

typedef struct {
  TileCache cache;
  Ruler rulers[3];
  uint32_t step;
  Moment moment; // of that step
} Current;

struct Currents {
  const Model *model;
  Current *each;
  Error failure; // the first of a sample
};

static Ruler ruler_of(const FlowFile *flow, int axis) {
  uint32_t spans = tile_spans_in_grid(flow, axis);
  if (flow_grid_count(&flow->grid, axis) == 1) return (Ruler){.spans = spans};
  double margin = flow->grid.of_cells && !flow->wraps[axis] ? 0.5 : 0;
  return (Ruler){flow_file_first_place(flow, axis),
                 1 / flow->grid.spacing.at[axis],
                 -margin,
                 spans + margin,
                 spans,
                 flow->wraps[axis]};
}

static Moment moment_at(const FlowFile *flow, double time) {
  if (flow->frame_count == 1) return (Moment){.weight = {1, 0}};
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
  return (Moment){{before, next}, {1 - share, share}};
}

Currents *currents_create(const Model *model) {
  if (fluid_settings(model)->flow_files.count == 0) return NULL;
  Currents *currents = NEW(Currents, 1);
  *currents = (Currents){.model = model, .each = NEW(Current, fluid_settings(model)->flow_files.count)};
  for (size_t i = 0; i < fluid_settings(model)->flow_files.count; i++) {
    const FlowFile *flow = &fluid_settings(model)->flow_files.items[i];
    currents->each[i] = (Current){.cache.source.flow = flow,
                                  .rulers = {ruler_of(flow, 0), ruler_of(flow, 1), ruler_of(flow, 2)},
                                  .moment = moment_at(flow, 0)};
  }
  return currents;
}

// Ranks agree after each flow, so that the fault they report is the first, however many they are.
bool currents_check(Currents *currents, const Comm *comm, Error *error) {
  for (size_t i = 0; currents && i < fluid_settings(currents->model)->flow_files.count; i++) {
    FlowSource source = {.flow = &fluid_settings(currents->model)->flow_files.items[i]};
    const FlowGrid *grid = &source.flow->grid;
    Share rows =
        comm_share(comm, source.flow->frame_count * flow_grid_count(grid, 1) * flow_grid_count(grid, 2));
    if (error->status == STATUS_OK) flow_source_check(&source, rows.first, rows.count, error);
    flow_source_close(&source);
    if (!comm_agree(comm, error)) return false;
  }
  return true;
}

void currents_free(Currents *currents) {
  if (!currents) return;
  for (size_t i = 0; i < fluid_settings(currents->model)->flow_files.count; i++)
    tile_cache_free(&currents->each[i].cache);
  free(currents->each);
  free(currents);
}

static void locate(const Ruler rulers[3], Vec point, Spot *spot) {
  for (int axis = 0; axis < 3; axis++) {
    const Ruler *ruler = &rulers[axis];
    double along = (point.at[axis] - ruler->first) * ruler->per_length;
    if (ruler->wraps && (along < 0 || along >= ruler->spans))
      along -= ruler->spans * floor(along / ruler->spans);
    along = lesser_of(greater_of(along, ruler->least), ruler->most); // NaN too comes within range
    spot->span[axis] = (uint32_t)lesser_of(greater_of(along, 0), ruler->spans - 1);
    spot->fraction[axis] = along - spot->span[axis];
  }
}

// sqrt(2 D:D), where D is the symmetric part of the gradient.
static double shear_rate(const Motion *motion, const Ruler rulers[3]) {
  double sum = 0;
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++) {
      double twice =
          motion->gradient[i][j] * rulers[i].per_length + motion->gradient[j][i] * rulers[j].per_length;
      sum += twice * twice;
    }
  return sqrt(sum / 2);
}

typedef struct {
  bool velocity, gradient;
} Wanted;

// A large flow is far bigger than the processor's caches, so a batch's nodes are all asked for before any is
// used.
static void add_frame(Current *current, int end, const Spot *spots, size_t count, Wanted wanted,
                      Motion *motions, Error *error) {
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

void currents_sample(Currents *currents, int index, uint32_t step, const Points *points,
                     double *const out[CURRENT_PARTS], Error *error) {
  Current *current = &currents->each[index];
  if (step != current->step) {
    current->step = step;
    current->moment = moment_at(current->cache.source.flow, step * currents->model->dt);
    tile_cache_begin_round(&current->cache);
  }
  Error *failure = &currents->failure;
  Wanted wanted = {out[0] || out[1] || out[2], out[SHEAR_RATE_PART]};
  for (size_t first = 0; first < points->count; first += POINTS_BATCH) {
    Points batch = points_batch(points, first);
    Spot spots[POINTS_BATCH];
    Motion motions[POINTS_BATCH] = {0};
    for (size_t i = 0; i < batch.count; i++) locate(current->rulers, points_get(&batch, i), &spots[i]);
    for (int end = 0; end < 2 && failure->status == STATUS_OK; end++)
      add_frame(current, end, spots, batch.count, wanted, motions, failure);
    for (int axis = 0; axis < 3; axis++)
      for (size_t i = 0; out[axis] && i < batch.count; i++) out[axis][first + i] = motions[i].velocity[axis];
    for (size_t i = 0; wanted.gradient && i < batch.count; i++)
      out[SHEAR_RATE_PART][first + i] = shear_rate(&motions[i], current->rulers);
  }
  if (failure->status != STATUS_OK && error) error_set(error, failure->status, "%s", failure->message);
}

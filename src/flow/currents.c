#include "flow/currents.h"

#include "flow/tile_cache.h"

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
  if (model->flow_files.count == 0) return NULL;
  Currents *currents = NEW(Currents, 1);
  *currents = (Currents){.model = model, .each = NEW(Current, model->flow_files.count)};
  for (size_t i = 0; i < model->flow_files.count; i++) {
    const FlowFile *flow = &model->flow_files.items[i];
    currents->each[i] = (Current){.cache.source.flow = flow,
                                  .rulers = {ruler_of(flow, 0), ruler_of(flow, 1), ruler_of(flow, 2)},
                                  .moment = moment_at(flow, 0)};
  }
  return currents;
}

// Ranks agree after each flow, so that the fault they report is the first, however many they are.
bool currents_check(Currents *currents, const Comm *comm, Error *error) {
  for (size_t i = 0; currents && i < currents->model->flow_files.count; i++) {
    FlowSource source = {.flow = &currents->model->flow_files.items[i]};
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
  for (size_t i = 0; i < currents->model->flow_files.count; i++) tile_cache_free(&currents->each[i].cache);
  free(currents->each);
  free(currents);
}

static Spot locate(const Ruler rulers[3], Vec point) {
  Spot spot;
  for (int axis = 0; axis < 3; axis++) {
    const Ruler *ruler = &rulers[axis];
    double along = (point.at[axis] - ruler->first) * ruler->per_length;
    if (ruler->wraps) along -= ruler->spans * floor(along / ruler->spans);
    along = lesser_of(greater_of(along, ruler->least), ruler->most); // NaN too comes within range
    spot.span[axis] = (uint32_t)lesser_of(greater_of(along, 0), ruler->spans - 1);
    spot.fraction[axis] = along - spot.span[axis];
  }
  return spot;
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

void currents_sample(Currents *currents, int index, uint32_t step, const Points *points,
                     double *const out[CURRENT_PARTS], Error *error) {
  Current *current = &currents->each[index];
  const FlowFile *flow = current->cache.source.flow;
  if (step != current->step) {
    current->step = step;
    current->moment = moment_at(flow, step * currents->model->dt);
    tile_cache_begin_round(&current->cache);
  }
  const Moment *moment = &current->moment;
  Error *failure = &currents->failure;
  bool wants_velocity = out[0] || out[1] || out[2];
  for (size_t i = 0; i < points->count; i++) {
    Spot spot = locate(current->rulers, points_get(points, i));
    Motion motion = {0};
    for (int end = 0; end < 2 && failure->status == STATUS_OK; end++) {
      double weight = moment->weight[end] * flow->speed_scale;
      const Tile *tile =
          weight != 0 ? tile_cache_find(&current->cache, moment->frame[end], &spot, failure) : NULL;
      if (tile && wants_velocity) tile_add_velocity(tile, &spot, weight, &motion);
      if (tile && out[SHEAR_RATE_PART]) tile_add_gradient(tile, &spot, weight, &motion);
    }
    for (int axis = 0; axis < 3; axis++)
      if (out[axis]) out[axis][i] = motion.velocity[axis];
    if (out[SHEAR_RATE_PART]) out[SHEAR_RATE_PART][i] = shear_rate(&motion, current->rulers);
  }
  if (failure->status != STATUS_OK && error) error_set(error, failure->status, "%s", failure->message);
}

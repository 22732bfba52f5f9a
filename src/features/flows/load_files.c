// Flows that are read from files. Only their headers are read here.
#include "features/flows/load.h"
#include "formats/grid_file.h"
#include "formats/vtk.h"
#include "language/as_written.h"

#include <inttypes.h>
#include <string.h>

// Of a spacing. Files often give their geometry to six digits.
static const double slack = 0.01;

static _Noreturn void fail_as_read(Loader *loader) {
  longjmp(loader->escape, 1);
}

// A collection's files go into the resolved model, and so become part of what a resumed run must match.
static void find_members(Loader *loader, Yaml *entry, Input collection, VtkDataSets sets) {
  Arena *arena = &loader->model->arena;
  Yaml *items = ARENA_NEW(arena, Yaml, sets.count);
  for (size_t i = 0; i < sets.count; i++) {
    const char *file = sets.items[i].path;
    int folder = file[0] == '/' ? 0 : (int)(strrchr(collection.name, '/') + 1 - collection.name);
    Input member = inputs_add(
        loader, (InputRequest){.path = arena_adopt(&loader->scratch,
                                                   memory_printf("%.*s%s", folder, collection.name, file)),
                               .shown = file,
                               .origin = {collection.path, sets.items[i].line},
                               .is_from_flag = !collection.sha256});
    items[i] = (Yaml){.origin = entry->origin, .text = member.name};
    sets.items[i].path = member.path;
  }
  *yaml_put(entry, "frames", arena) = (Yaml){.kind = YAML_LIST,
                                             .key = "frames",
                                             .key_origin = entry->origin,
                                             .origin = entry->origin,
                                             .text = "",
                                             .items = items,
                                             .count = sets.count};
}

// Their times are NaN unless a collection gives them.
static VtkDataSets list_files(Loader *loader, Yaml *entry) {
  VtkDataSets sets = {0};
  Yaml *names = loader_items(loader_require(loader, entry, "file", "a flow"), &sets.count);
  if (sets.count == 0) loader_fail(loader, entry->origin, "'file' is an empty list; name a file");
  sets.items = ARENA_NEW(&loader->scratch, VtkDataSet, sets.count);
  for (size_t i = 0; i < sets.count; i++) {
    Input input = inputs_read(loader, &names[i], false);
    const char *path = input.path, *ending = strrchr(path, '.');
    sets.items[i] = (VtkDataSet){.path = path, .time = NAN};
    if (!ending || strcasecmp(ending, ".pvd") != 0) continue;
    if (sets.count > 1) loader_fail(loader, names[i].origin, "a .pvd lists all the frames; name it alone");
    if (!vtk_xml_list(path, &sets, &loader->model->arena, loader->error)) fail_as_read(loader);
    find_members(loader, entry, input, sets);
    return sets;
  }
  for (const char *const *key = KEYS("time_scale", "frames"); *key; key++)
    if (yaml_get(entry, *key))
      loader_fail(
          loader, yaml_get(entry, *key)->key_origin,
          "'%s' goes with a .pvd; other frames are listed under 'file', and spread evenly over 'period'",
          *key);
  return sets;
}

// The model's value replaces the file's.
static Vec read_geometry(Loader *loader, const Yaml *entry, const char *key, Vec in_file, const char *path) {
  const Yaml *given = yaml_get(entry, key);
  if (!given && !vec_is_finite(in_file))
    loader_fail(loader, entry->origin,
                "%s does not give the grid's %s; add '%s' here, or as an attribute there", path, key, key);
  if (!given) return in_file;
  if (expression_read(loader, given, (Scope){0}).kind == VALUE_VECTOR) return loader_vector(loader, given);
  double value = loader_number(loader, given, ANY_NUMBER, 0);
  return vec(value, value, value);
}

// In model units. Returns how many frames the file has.
static uint64_t read_grid(Loader *loader, const FlowFile *flow, const char *path, FlowGrid *grid) {
  GridFile file;
  if (!grid_file_open(&file, path, flow->array, flow->dimensions, flow->is_scalar, loader->error))
    fail_as_read(loader);
  uint64_t frames = file.frames;
  *grid = file.grid;
  if (file.hdf5 && hdf5_grid_is_elsewhere(file.hdf5))
    for (size_t i = 0; i < loader->model->inputs.count; i++)
      loader->model->inputs.items[i].is_tied |= loader->model->inputs.items[i].path == path;
  grid_file_close(&file);
  double scale = loader_number(loader, yaml_get(flow->entry, "length_scale"), POSITIVE, 1);
  grid->origin = vec_scale(read_geometry(loader, flow->entry, "origin", grid->origin, path), scale);
  grid->spacing = vec_scale(read_geometry(loader, flow->entry, "spacing", grid->spacing, path), scale);
  for (int axis = 0; axis < flow->dimensions; axis++)
    if (!(grid->spacing.at[axis] >= 1e-30 && grid->spacing.at[axis] <= 1e30))
      loader_fail(loader, flow->entry->origin, "the spacing of %s along %c is %g; make it from 1e-30 to 1e30",
                  path, 'x' + axis, grid->spacing.at[axis]);
  return frames;
}

static double far_edge(const FlowGrid *grid, int axis) {
  return grid->origin.at[axis] + (double)(grid->points[axis] - 1) * grid->spacing.at[axis];
}

static const char *describe_grid(Loader *loader, const FlowGrid *grid) {
  TextStream text;
  FILE *stream = text_open(&text);
  fprintf(stream, "%" PRIu64 " components at the %s of a grid with", grid->components,
          grid->of_cells ? "cells" : "points");
  for (int axis = 0; axis < loader->dimensions; axis++)
    fprintf(stream, "%s %" PRIu64 " points from %c = %g to %g", axis ? "," : "", grid->points[axis],
            'x' + axis, grid->origin.at[axis], far_edge(grid, axis));
  return arena_adopt(&loader->scratch, text_close(&text));
}

static void check_same_grid(Loader *loader, const FlowFile *flow, const FlowGrid *grid, const char *path,
                            const char *first_path) {
  bool same = flow_grids_match(grid, &flow->grid);
  for (int axis = 0; axis < flow->dimensions; axis++) {
    double margin = slack * grid->spacing.at[axis];
    same &= fabs(grid->origin.at[axis] - flow->grid.origin.at[axis]) <= margin &&
            fabs(far_edge(grid, axis) - far_edge(&flow->grid, axis)) <= margin;
  }
  if (!same)
    loader_fail(loader, (Origin){path, 0}, "this frame has %s, but %s has %s; put all frames on one grid",
                describe_grid(loader, grid), first_path, describe_grid(loader, &flow->grid));
}

static FlowFrame *read_frames(Loader *loader, FlowFile *flow, VtkDataSets files) {
  uint64_t *counts = ARENA_NEW(&loader->scratch, uint64_t, files.count);
  for (size_t i = 0; i < files.count; i++) {
    const char *path = files.items[i].path;
    FlowGrid grid;
    counts[i] = read_grid(loader, flow, path, &grid);
    if (i == 0) flow->grid = grid;
    check_same_grid(loader, flow, &grid, path, files.items[0].path);
    if (counts[i] > 1 && !isnan(files.items[i].time))
      loader_fail(loader, (Origin){path, 0},
                  "this file has several frames, and a .pvd gives it one time; name it alone");
    flow->frame_count += counts[i];
  }
  FlowFrame *frames = ARENA_NEW(&loader->model->arena, FlowFrame, flow->frame_count), *frame = frames;
  for (size_t i = 0; i < files.count; i++)
    for (uint64_t index = 0; index < counts[i]; index++)
      *frame++ = (FlowFrame){files.items[i].path, index, files.items[i].time};
  return frames;
}

// Timesteps in another unit than the period's would give a flow that looks plausible, so they are refused.
static void scale_timesteps(Loader *loader, FlowFile *flow, FlowFrame *frames, const Yaml *period) {
  double scale = loader_number(loader, yaml_get(flow->entry, "time_scale"), POSITIVE, 1), longest_gap = 0;
  flow->start = frames[0].time * scale;
  for (size_t i = 0; i < flow->frame_count; i++) {
    frames[i].time = frames[i].time * scale - flow->start;
    if (i > 0) longest_gap = fmax(longest_gap, frames[i].time - frames[i - 1].time);
  }
  double span = frames[flow->frame_count - 1].time;
  if (!(span <= flow->period * (1 + 1e-6) && flow->period - span <= 2 * longest_gap))
    loader_fail(
        loader, period->origin,
        "the frames run from time %g to %g, which does not suit a period of %g; make it from %g to %g, or "
        "set 'time_scale'",
        flow->start, flow->start + span, flow->period, span, span + 2 * longest_gap);
}

static void time_frames(Loader *loader, FlowFile *flow, FlowFrame *frames) {
  const Yaml *period = yaml_get(flow->entry, "period");
  if (flow->frame_count == 1 && period)
    loader_fail(loader, period->key_origin, "%s has one frame, so the flow is steady; remove 'period'",
                frames[0].path);
  if (flow->frame_count == 1) {
    written_refuse_keys(loader, flow->entry, KEYS("time_scale"), "one frame is a steady flow; remove it");
    return;
  }
  if (!period)
    loader_fail(loader, flow->entry->origin,
                "the flow has %zu frames; add 'period', the time after which they repeat", flow->frame_count);
  flow->period = loader_number(loader, period, POSITIVE, 0);
  if (!isnan(frames[0].time))
    scale_timesteps(loader, flow, frames, period);
  else
    for (size_t i = 0; i < flow->frame_count; i++)
      frames[i].time = flow->period * (double)i / (double)flow->frame_count;
}

static void fit_to_space(Loader *loader, FlowFile *flow) {
  const Model *model = loader->model;
  const FlowGrid *grid = &flow->grid;
  Bounds needed = {model->box.origin, vec_add(model->box.origin, model->box.size)};
  if (flow->region != NO_INDEX)
    needed = bounds_intersection(needed, region_bounds(model->regions.items[flow->region].shape));
  for (int axis = 0; axis < flow->dimensions; axis++) {
    double spacing = grid->spacing.at[axis], margin = slack * spacing, low = needed.low.at[axis],
           high = needed.high.at[axis];
    flow->wraps[axis] = model->box.periodic[axis] && fabs((double)flow_grid_count(grid, axis) * spacing -
                                                          model->box.size.at[axis]) <= margin;
    if (flow->wraps[axis] || (grid->origin.at[axis] <= low + margin && far_edge(grid, axis) >= high - margin))
      continue;
    loader_fail(
        loader, flow->entry->origin,
        "%s covers %c from %g to %g, but %s runs from %g to %g; check 'length_scale' and 'origin', or "
        "confine the flow with 'in'",
        flow->frames[0].path, 'x' + axis, grid->origin.at[axis], far_edge(grid, axis),
        flow->region == NO_INDEX ? "the space" : "the flow's region", low, high);
  }
}

static int add_array(Loader *loader, FlowFile array, VtkDataSets files) {
  FlowSettings *settings = flow_settings(loader->model);
  FlowFrame *frames = read_frames(loader, &array, files);
  array.frames = frames;
  time_frames(loader, &array, frames);
  fit_to_space(loader, &array);
  LIST_PUSH(settings->flow_files, array);
  return (int)settings->flow_files.count - 1;
}

void flow_files_load(Loader *loader, Flow *flow) {
  Yaml *entry = flow->entry, *name = yaml_get(entry, "array"), *pressure = yaml_get(entry, "pressure");
  VtkDataSets files = list_files(loader, entry);
  FlowFile array = {.entry = entry,
                    .region = flow->region,
                    .array = name ? loader_text(loader, name) : "velocity",
                    .dimensions = loader->dimensions,
                    .scale = loader_number(loader, yaml_get(entry, "speed_scale"), ANY_NUMBER, 1)};
  flow->file = add_array(loader, array, files);
  if (!pressure) return;
  array.array = loader_text(loader, pressure);
  array.is_scalar = true;
  array.scale = loader_number(loader, yaml_get(entry, "pressure_scale"), ANY_NUMBER, 1);
  flow->pressure_file = add_array(loader, array, files);
}

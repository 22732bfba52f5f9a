// Fills tiles of a flow's velocities from its files, and samples them.
#include "features/flows/flow_tiles.h"

#include "base/memory.h"
#include "lattice/sampler.h"

#include <string.h>

enum { SPAN_SHIFT = 4, TILE_SPANS = 1 << SPAN_SHIFT, MAX_TILE_NODES = TILE_SPANS + 3 };

// Nodes that follow one another both in the file and in a tile.
typedef struct {
  uint64_t first, count;
  ptrdiff_t in_tile;
} NodeRun;

// A tile's nodes along one axis.
typedef struct {
  ptrdiff_t nodes;
  NodeRun runs[MAX_TILE_NODES];
  size_t run_count;
  bool lacks_first, lacks_last; // that node is beyond the grid
} Side;

uint32_t flow_span_count(const FlowFile *flow, int axis) {
  uint32_t nodes = (uint32_t)flow_grid_count(&flow->grid, axis);
  return flow->wraps[axis] || nodes == 1 ? nodes : nodes - 1;
}

static Side plan_side(const FlowFile *flow, int axis, uint32_t span) {
  int64_t nodes = (int64_t)flow_grid_count(&flow->grid, axis), first = span - span % TILE_SPANS,
          spans = flow_span_count(flow, axis) - first;
  if (nodes < 2) return (Side){.nodes = 1, .runs = {{.count = 1}}, .run_count = 1};
  Side side = {.nodes = spans < TILE_SPANS ? spans + 3 : MAX_TILE_NODES};
  for (ptrdiff_t i = 0; i < side.nodes; i++) {
    int64_t node = flow->wraps[axis] ? (first - 1 + i + nodes) % nodes : first - 1 + i;
    side.lacks_first |= node < 0;
    side.lacks_last |= node >= nodes;
    if (node < 0 || node >= nodes) continue;
    if (side.run_count == 0 || node == 0) side.runs[side.run_count++] = (NodeRun){(uint64_t)node, 0, i};
    side.runs[side.run_count - 1].count++;
  }
  return side;
}

static bool read_runs(FlowTiles *tiles, float *tile, size_t frame, NodeRun x, NodeRun y, NodeRun z,
                      Error *error) {
  float *velocities = flow_source_read(
      &tiles->source, frame, (GridPatch){{x.first, y.first, z.first}, {x.count, y.count, z.count}}, error);
  if (!velocities) return false;
  const float *row = velocities;
  for (ptrdiff_t k = z.in_tile; k < z.in_tile + (ptrdiff_t)z.count; k++)
    for (ptrdiff_t j = y.in_tile; j < y.in_tile + (ptrdiff_t)y.count; j++, row += 3 * x.count)
      memcpy(tile + x.in_tile * tiles->stride[0] + j * tiles->stride[1] + k * tiles->stride[2], row,
             3 * x.count * sizeof(float));
  free(velocities);
  return true;
}

// Continues the parabola through the nearest three nodes, so that a central difference at the grid's edge
// becomes a one-sided one of the same order. With only two nodes it is a line.
static void extrapolate(float *beyond, ptrdiff_t inward, bool curves) {
  for (int part = 0; part < 3; part++, beyond++) {
    double near = beyond[inward], next = beyond[2 * inward];
    *beyond = (float)(curves ? 3 * (near - next) + beyond[3 * inward] : 2 * near - next);
  }
}

static void extend(const FlowTiles *tiles, float *tile, const Side sides[3], int axis) {
  const Side *side = &sides[axis];
  int across = (axis + 1) % 3, up = (axis + 2) % 3;
  ptrdiff_t stride = tiles->stride[axis];
  bool curves = side->nodes - side->lacks_first - side->lacks_last > 2;
  for (ptrdiff_t i = 0; i < sides[across].nodes; i++)
    for (ptrdiff_t j = 0; j < sides[up].nodes; j++) {
      float *line = tile + i * tiles->stride[across] + j * tiles->stride[up];
      if (side->lacks_first) extrapolate(line, stride, curves);
      if (side->lacks_last) extrapolate(line + (side->nodes - 1) * stride, -stride, curves);
    }
}

static bool read_tile(FlowTiles *tiles, size_t frame, LatticeIndex span, float *tile, Error *error) {
  Side sides[3];
  for (int axis = 0; axis < 3; axis++) sides[axis] = plan_side(tiles->source.flow, axis, span.at[axis]);
  for (size_t k = 0; k < sides[2].run_count; k++)
    for (size_t j = 0; j < sides[1].run_count; j++)
      for (size_t i = 0; i < sides[0].run_count; i++)
        if (!read_runs(tiles, tile, frame, sides[0].runs[i], sides[1].runs[j], sides[2].runs[k], error))
          return false;
  for (int axis = 0; axis < 3; axis++) extend(tiles, tile, sides, axis);
  return true;
}

FlowTiles flow_tiles_create(const FlowFile *flow) {
  const uint32_t spans[] = {flow_span_count(flow, 0), flow_span_count(flow, 1), flow_span_count(flow, 2)};
  FlowTiles tiles = {.source.flow = flow, .tiling = tiling_over(spans, SPAN_SHIFT, 3)};
  ptrdiff_t floats = 3;
  for (int axis = 0; axis < 3; axis++) {
    ptrdiff_t nodes = plan_side(flow, axis, 0).nodes; // no later tile has more
    tiles.stride[axis] = nodes > 1 ? floats : 0;
    floats *= nodes;
  }
  tiles.cache.tile_bytes = (size_t)(floats + floats % 2) * sizeof(float);
  return tiles;
}

void flow_tiles_free(FlowTiles *tiles) {
  tile_cache_clear(&tiles->cache);
  flow_source_close(&tiles->source);
}

const float *flow_tiles_find(FlowTiles *tiles, size_t frame, LatticeIndex span, Error *error) {
  uint32_t slot = tile_cache_add(&tiles->cache, frame * tiling_count(&tiles->tiling) +
                                                    tiling_id_of_cell(&tiles->tiling, span));
  float *tile = tiles->cache.tiles.items[slot].values;
  if (!tile && !read_tile(tiles, frame, span, tile = tile_cache_fill(&tiles->cache, slot), error))
    return NULL;
  for (int axis = 0; axis < 3; axis++) tile += (span.at[axis] % TILE_SPANS + 1) * tiles->stride[axis];
  return tile;
}

void flow_tiles_prefetch(const FlowTiles *tiles, const float *corner) {
  for (unsigned row = 0; row < CORNERS; row += 2) {
    const float *start = corner + sampler_offset(tiles->stride, row);
    __builtin_prefetch(start);
    __builtin_prefetch(start + tiles->stride[0] + 2);
  }
}

void flow_tiles_add_velocity(const FlowTiles *tiles, const float *corner, Vec fraction, double weight,
                             FlowSample *sample) {
  for (int part = 0; part < 3; part++) {
    double values[CORNERS];
#pragma GCC unroll 8
    for (unsigned i = 0; i < CORNERS; i++) values[i] = corner[sampler_offset(tiles->stride, i) + part];
    sample->velocity[part] += weight * sampler_interpolate(values, fraction);
  }
}

// Central differences at the nodes, interpolated. Unlike the gradient of the interpolated velocity, this is
// continuous, and exact for a parabola.
void flow_tiles_add_gradient(const FlowTiles *tiles, const float *corner, Vec fraction, double weight,
                             FlowSample *sample) {
  for (int axis = 0; axis < 3; axis++)
    for (int part = 0; part < 3; part++) {
      const float *ahead = corner + part + tiles->stride[axis], *behind = corner + part - tiles->stride[axis];
      double differences[CORNERS];
#pragma GCC unroll 8
      for (unsigned i = 0; i < CORNERS; i++)
        differences[i] = ahead[sampler_offset(tiles->stride, i)] - behind[sampler_offset(tiles->stride, i)];
      sample->gradient[axis][part] += weight / 2 * sampler_interpolate(differences, fraction);
    }
}

// Fills a tile of a flow's velocities, and samples it.
#include "features/fluid/tile.h"

#include "base/memory.h"

#include <string.h>

enum { MAX_TILE_NODES = TILE_SPANS + 3, CORNERS = 8 };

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

uint32_t tile_spans_in_grid(const FlowFile *flow, int axis) {
  uint32_t nodes = (uint32_t)flow_grid_count(&flow->grid, axis);
  return flow->wraps[axis] || nodes == 1 ? nodes : nodes - 1;
}

static Side plan_side(const FlowFile *flow, int axis, uint32_t span) {
  int64_t nodes = (int64_t)flow_grid_count(&flow->grid, axis), first = span - span % TILE_SPANS,
          spans = tile_spans_in_grid(flow, axis) - first;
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

static bool read_runs(Tile *tile, FlowSource *source, size_t frame, NodeRun x, NodeRun y, NodeRun z,
                      Error *error) {
  float *velocities = flow_source_read(
      source, frame, (GridPatch){{x.first, y.first, z.first}, {x.count, y.count, z.count}}, error);
  if (!velocities) return false;
  const float *row = velocities;
  for (ptrdiff_t k = z.in_tile; k < z.in_tile + (ptrdiff_t)z.count; k++)
    for (ptrdiff_t j = y.in_tile; j < y.in_tile + (ptrdiff_t)y.count; j++, row += 3 * x.count)
      memcpy(tile->velocities + x.in_tile * tile->stride[0] + j * tile->stride[1] + k * tile->stride[2], row,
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

static void extend(Tile *tile, const Side sides[3], int axis) {
  const Side *side = &sides[axis];
  int across = (axis + 1) % 3, up = (axis + 2) % 3;
  ptrdiff_t stride = tile->stride[axis];
  bool curves = side->nodes - side->lacks_first - side->lacks_last > 2;
  for (ptrdiff_t i = 0; i < sides[across].nodes; i++)
    for (ptrdiff_t j = 0; j < sides[up].nodes; j++) {
      float *line = tile->velocities + i * tile->stride[across] + j * tile->stride[up];
      if (side->lacks_first) extrapolate(line, stride, curves);
      if (side->lacks_last) extrapolate(line + (side->nodes - 1) * stride, -stride, curves);
    }
}

Tile *tile_read(FlowSource *source, size_t frame, const Spot *spot, Error *error) {
  Side sides[3];
  ptrdiff_t stride[3], floats = 3;
  for (int axis = 0; axis < 3; axis++) {
    sides[axis] = plan_side(source->flow, axis, spot->span[axis]);
    stride[axis] = sides[axis].nodes > 1 ? floats : 0;
    floats *= sides[axis].nodes;
  }
  size_t bytes = sizeof(Tile) + (size_t)floats * sizeof(float);
  Tile *tile = memory_allocate(1, bytes);
  *tile = (Tile){bytes, {stride[0], stride[1], stride[2]}};
  for (size_t k = 0; k < sides[2].run_count; k++)
    for (size_t j = 0; j < sides[1].run_count; j++)
      for (size_t i = 0; i < sides[0].run_count; i++)
        if (!read_runs(tile, source, frame, sides[0].runs[i], sides[1].runs[j], sides[2].runs[k], error)) {
          free(tile);
          return NULL;
        }
  for (int axis = 0; axis < 3; axis++) extend(tile, sides, axis);
  return tile;
}

typedef struct {
  const float *velocity[CORNERS];
  double weight[CORNERS];
} Corners;

static const float *first_corner(const Tile *tile, const Spot *spot) {
  const float *corner = tile->velocities;
  for (int axis = 0; axis < 3; axis++) corner += (spot->span[axis] % TILE_SPANS + 1) * tile->stride[axis];
  return corner;
}

void tile_prefetch(const Tile *tile, const Spot *spot) {
  const float *corner = first_corner(tile, spot);
  for (int row = 0; row < 4; row++) {
    const float *start = corner + row % 2 * tile->stride[1] + row / 2 * tile->stride[2];
    __builtin_prefetch(start);
    __builtin_prefetch(start + tile->stride[0] + 2);
  }
}

static inline Corners corners_of(const Tile *tile, const Spot *spot, double weight) {
  const float *first = first_corner(tile, spot);
  Corners corners;
#pragma GCC unroll 8
  for (int i = 0; i < CORNERS; i++) {
    corners.velocity[i] = first;
    corners.weight[i] = weight;
    for (int axis = 0; axis < 3; axis++) {
      int is_far = i >> axis & 1;
      corners.velocity[i] += is_far * tile->stride[axis];
      corners.weight[i] *= is_far ? spot->fraction[axis] : 1 - spot->fraction[axis];
    }
  }
  return corners;
}

void tile_add_velocity(const Tile *tile, const Spot *spot, double weight, FlowSample *motion) {
  Corners corners = corners_of(tile, spot, weight);
  for (int part = 0; part < 3; part++) {
    double sum = 0;
    for (int i = 0; i < CORNERS; i++) sum += corners.weight[i] * corners.velocity[i][part];
    motion->velocity[part] += sum;
  }
}

// Central differences at the nodes, interpolated. Unlike the gradient of the interpolated velocity, this is
// continuous, and exact for a parabola.
void tile_add_gradient(const Tile *tile, const Spot *spot, double weight, FlowSample *motion) {
  Corners corners = corners_of(tile, spot, weight / 2);
  for (int axis = 0; axis < 3; axis++)
    for (int part = 0; part < 3; part++) {
      ptrdiff_t ahead = part + tile->stride[axis], behind = part - tile->stride[axis];
      double sum = 0;
      for (int i = 0; i < CORNERS; i++)
        sum += corners.weight[i] * (corners.velocity[i][ahead] - corners.velocity[i][behind]);
      motion->gradient[axis][part] += sum;
    }
}

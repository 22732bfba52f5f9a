// A flow's velocities in tiles, which are read from its files when first wanted. A node is a point that has a
// velocity, and a span lies between two nodes along an axis. A tile has the nodes of its spans, and one more
// on every side for differences.
#pragma once

#include "features/flows/frame_reader.h"
#include "lattice/tile_cache.h"
#include "lattice/tiling.h"

// A point, as the span that it is in along each axis and how far through it.
typedef struct {
  LatticeIndex span;
  Vec fraction;
} FlowPoint;

typedef struct {
  FlowSource source;
  Tiling tiling;       // of one frame's spans
  ptrdiff_t stride[3]; // in a tile's floats; 0 along an axis with a single node
  TileCache cache;
} FlowTiles;

// In the file's units of speed, and per span.
typedef struct {
  double velocity[3];
  double gradient[3][3]; // by axis, then by component
} FlowSample;

FlowTiles flow_tiles_create(const FlowFile *flow);
void flow_tiles_free(FlowTiles *tiles);
uint32_t flow_span_count(const FlowFile *flow, int axis);

// The velocity at the lowest corner of a span, in its tile. It lasts until the cache's next round. NULL on
// bad input.
const float *flow_tiles_find(FlowTiles *tiles, size_t frame, LatticeIndex span, Error *error);
void flow_tiles_prefetch(const FlowTiles *tiles, const float *corner);
// These add `weight` times what is interpolated in the span of that corner.
void flow_tiles_add_velocity(const FlowTiles *tiles, const float *corner, Vec fraction, double weight,
                             FlowSample *sample);
void flow_tiles_add_gradient(const FlowTiles *tiles, const float *corner, Vec fraction, double weight,
                             FlowSample *sample);

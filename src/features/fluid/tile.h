// A block of one frame's velocities. A node is a place that has one, and a span lies between two nodes along
// an axis. A tile has the nodes of TILE_SPANS spans each way, and one more on every side for differences.
#pragma once

#include "features/fluid/frame_reader.h"

enum { TILE_SPANS = 16 };

// A point, as the span that it is in along each axis and how far through it.
typedef struct {
  uint32_t span[3];
  double fraction[3];
} Spot;

typedef struct {
  size_t bytes;
  ptrdiff_t stride[3]; // 0 along an axis with a single node
  float velocities[];
} Tile;

// In the file's units of speed, and per span.
typedef struct {
  double velocity[3];
  double gradient[3][3]; // by axis, then by component
} FlowSample;

uint32_t tile_spans_in_grid(const FlowFile *flow, int axis);
// The one that holds the spot. Release with free(). NULL on bad input.
Tile *tile_read(FlowSource *source, size_t frame, const Spot *spot, Error *error);
void tile_prefetch(const Tile *tile, const Spot *spot);
// These add `weight` times what is interpolated at a spot in the tile.
void tile_add_velocity(const Tile *tile, const Spot *spot, double weight, FlowSample *motion);
void tile_add_gradient(const Tile *tile, const Spot *spot, double weight, FlowSample *motion);

// Makes lanes and junctions of roads that are drawn as lines. Those whose ends meet are joined.
#pragma once

#include "features/traffic/network.h"

enum { MAX_ENDS_AT_A_JUNCTION = 256 };

// The line is the road's left edge, since traffic keeps right.
typedef struct {
  const char *name;
  const Vec2 *path; // no point repeats the one before
  size_t count;
  uint32_t lanes;
  double limit;
  int priority;
  Light light; // at its end
} RoadSketch;

// The network must have no roads yet, and is left to be finished. If too many ends meet at a point, returns
// the index of a sketch that has one there, and lays nothing out; otherwise NO_ROAD.
uint32_t sketch_lay_out(Network *network, const RoadSketch *sketches, size_t count);

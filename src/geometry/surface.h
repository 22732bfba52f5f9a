// Loose triangles joined at their corners, so that the edges at which the surface is open can be found.
#pragma once

#include "formats/stl.h"

typedef struct {
  uint32_t corners[3];
} Face;

typedef struct {
  uint32_t from, to;
} Edge;
typedef LIST(Edge) Edges;

typedef struct {
  LIST(Vec) vertices;
  LIST(Face) faces; // in no particular winding
  // Those that an odd number of faces share, each in both directions, and sorted. Every vertex has an even
  // number of them, so they form loops.
  Edges open_edges;
} Surface;

// Joins equal corners, and corners that nearly meet across a crack. Drops faces that repeat a corner or
// another face. The result does not depend on the order or winding of the triangles.
Surface surface_weld(const Triangles *triangles);
void surface_free(Surface *surface);

// Caps that close the openings of a triangulated surface.
#pragma once

#include "geometry/ends.h"
#include "geometry/surface.h"

typedef struct {
  VesselEnd face; // whose normal may point either way
  size_t edges;
} MeshHole;
typedef LIST(MeshHole) MeshHoles;

// Adds faces across every loop of open edges, after which all rays from a point agree on whether it is
// inside. Returns the openings, but not slits without area. Release with free(holes.items).
MeshHoles caps_add(Surface *surface);

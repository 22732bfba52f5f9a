// Caps that close the openings of a triangulated surface.
#pragma once

#include "geometry/surface.h"

// Adds faces across every loop of open edges, after which all rays from a point agree on whether it is
// inside. Returns the number of openings, not counting slits without area.
size_t caps_add(Surface *surface);

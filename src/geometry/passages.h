// The visibility graph of a building, for one layout of its obstacles. A waypoint's links are found when they
// are first asked for, and kept until an obstacle changes near them.
#pragma once

#include "geometry/waypoints.h"

// A straight way to a waypoint, which may yet turn out to be barred.
typedef struct {
  unsigned from : 31, is_checked : 1;
  float length; // infinite once it has
} WayLink;

typedef struct {
  WayLink *items; // NULL until they are found
  uint32_t count;
  CellRange searched; // no edge or waypoint of another cell has a bearing on them
} WayLinks;

typedef struct {
  const Building *building;
  const Waypoints *waypoints;
  bool *blocks; // by obstacle
  Barriers barriers;
  bool *point_is_open;
  WayLinks *links; // by the waypoint that they lead to
} Passages;

// Borrows the first two, and copies which obstacles block.
Passages passages_create(const Building *building, const Waypoints *waypoints, const bool *blocks);
// Leaves the passages as if they had been created so.
void passages_update(Passages *passages, const bool *blocks);
// Accepts all zeros.
void passages_free(Passages *passages);

// Those from open waypoints to this one.
WayLinks *passages_links(Passages *passages, size_t waypoint);
// Whether a walker can take one of the waypoint's links.
bool passages_admit(const Passages *passages, size_t waypoint, WayLink *link);

static inline const Outline *passages_outline(const Passages *passages, int floor) {
  return &passages->building->floors.items[floor].outline;
}

// The ends of a vessel or a pipe, through which a fluid may enter and leave.
#pragma once

#include "geometry/region.h"

enum { MAX_VESSEL_ENDS = 1000 };

typedef struct {
  Vec centre, normal; // the normal is a unit vector that points outwards
  double area;        // a width in two dimensions. For a rounded end, that of the tube behind it
  // The face lies within `radius` of the normal through the centre, and from `low` to `high` along it.
  double radius, low, high;
} VesselEnd;
typedef LIST(VesselEnd) VesselEnds;

// Those of a mesh or a cylinder, or those of a combination's parts that lie on its surface. They are in order
// of falling area, and equal ones in order of x, y and z. Release with free(ends.items).
VesselEnds region_ends(const Region *region);
// A thin cylinder that holds the whole face.
Region *region_around_end(int dimensions, const VesselEnd *end);

// The point at a distance from a centre, in the plane across a unit axis. `turn` is in whole turns.
Vec ends_point_around(Vec centre, Vec axis, double distance, double turn);
// Widens the end's radius, low and high to hold a point of its face.
void ends_include(VesselEnd *end, Vec point);

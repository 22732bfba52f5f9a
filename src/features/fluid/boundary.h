// Where the fluid ends: at the walls, and at the faces of the space that are not periodic.
#pragma once

#include "model/model.h"

enum { NO_BOX_FACE = -1 };

typedef struct {
  double share; // of the way
  Vec point, outward;
  int box_face; // twice the axis, plus 1 on the upper side; or NO_BOX_FACE
} BoundaryHit;

// Start with the model, and zeros.
typedef struct {
  const Model *model;
  Cuts of_region;
  LIST(struct BoundaryCut) cuts;
} FluidBoundary;

void boundary_free(FluidBoundary *boundary);
// Points may lie beyond a periodic face.
bool boundary_holds(const Model *model, Vec point);
// Positive in the fluid. It is never larger in size than the distance to the boundary, or than `limit`.
double boundary_clearance(const Model *model, Vec point, double limit);
// Where a segment from a point in the fluid first leaves it, however thin the wall. False if it does not.
bool boundary_hit(FluidBoundary *boundary, Vec from, Vec way, BoundaryHit *hit);

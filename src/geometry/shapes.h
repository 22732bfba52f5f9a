// Exact signed distances to the primitive solids. `outward` may be NULL. In two dimensions every z must be 0.
#pragma once

#include "geometry/bounds.h"

typedef struct {
  Vec centre;
  double radius;
} Ball;

typedef struct {
  Vec from, axis; // the axis has unit length
  double length, radius;
} Cylinder;

double ball_distance(const Ball *ball, Vec point, Vec *outward);
double box_distance(const Bounds *box, int dimensions, Vec point, Vec *outward);
double cylinder_distance(const Cylinder *cylinder, Vec point, Vec *outward);

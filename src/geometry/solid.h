// What a region is made of, for the files that answer its queries.
#pragma once

#include "geometry/mesh.h"
#include "geometry/region.h"
#include "geometry/shapes.h"

typedef enum { SOLID_BALL, SOLID_BOX, SOLID_CYLINDER, SOLID_MESH, SOLID_PRISM, SOLID_COMBINATION } SolidKind;

typedef struct {
  RegionOperation operation;
  const Region *first, *second;
  SolidIndex *index; // of a large union's parts, or NULL
} RegionCombination;

typedef struct {
  Polygons *polygons;
  Outline outline;
} Prism;

// How a plain shape repeats in a periodic space.
typedef struct {
  Vec home;      // a point is moved by whole periods to lie nearest to this
  Vec stride;    // from one image to the next; 0 along an axis on which no other image matters
  Bounds window; // what lies outside it is cut off
  Bounds piece;  // holds what is left
  bool is_cut;
  bool home_is_nearest; // as the shape is symmetric about it
} Images;

struct Region {
  SolidKind kind;
  int dimensions;
  Bounds drawn, bounds; // they differ only in a periodic space
  double volume;        // of a plain shape, as drawn
  double slack;         // how far rounding may have moved its surface
  size_t parts;
  // Whether, seen from within or from without, a part's surface may be none of the whole.
  bool hides_within, hides_without;
  bool is_periodic;
  Period period;
  Images images;
  Cylinder drawn_cylinder;
  union {
    Ball ball;
    Bounds box;
    Cylinder cylinder;
    Mesh *mesh;
    Prism prism;
    RegionCombination combination;
  };
};

static inline Vec solid_flatten(const Region *region, Vec point) {
  return vec(point.x, point.y, region->dimensions == 3 ? point.z : 0);
}

// Surfaces that are nearer to each other than this coincide.
static inline double solid_tolerance(const Region *region, Vec point) {
  return region->slack + 1e-12 * (fabs(point.x) + fabs(point.y) + fabs(point.z)) + 1e-100;
}

// 1 if the second part of a combination counts as it is, and -1 if it is taken away.
static inline double solid_second_sign(const RegionCombination *parts) {
  return parts->operation == REGION_DIFFERENCE ? -1 : 1;
}

// The shift of the image that a point is first compared with.
static inline Vec period_home_shift(const Region *shape, Vec point) {
  Vec offset = vec_sub(point, shape->images.home), size = shape->period.size;
  return vec(period_whole_part(offset.x, size.x), period_whole_part(offset.y, size.y),
             period_whole_part(offset.z, size.z));
}

// region.c
// Works out what a combination takes from its parts.
void solid_join(Region *combination);

// distance.c
// As region_distance(), for one image of a plain shape, uncut.
double solid_distance(const Region *shape, Vec point, double limit, Vec *outward);
// No point of the region is nearer than this. It is 0 within the bounds.
double solid_gap(const Region *region, Vec point);

// period.c
enum { MAX_NEAR_IMAGES = 8 };
// The shifts of the images that may be the nearest, beginning with the home one. Returns how many.
int period_near_images(const Region *shape, Vec point, Vec shifts[MAX_NEAR_IMAGES]);
// As region_underestimate(), for the image with this shift.
double period_image_distance(const Region *shape, Vec shift, Vec point, double limit, Vec *outward);

// patch.c
// For a ball that a mesh cuts, seen from a point of the ball that has been cut away. Sets `distance` and
// `outward` as region_distance() does. False for any other region or point.
bool patch_distance(const Region *region, Vec point, double limit, double *distance, Vec *outward);

// exposed_surface.c
// The distance to the surface of the whole from a point on the given side, or `limit` if that is less. It is
// known to be at least `least`. `towards` is set to the unit direction there, unless the limit is returned.
double exposed_surface_distance(const Region *region, Vec point, bool is_inside, double least, double limit,
                                Vec *towards);

// Static solids, known by their signed distance. Every rank builds the same bits from the same input, and a
// query's answer depends on its arguments alone.
#pragma once

#include "base/error.h"
#include "geometry/bounds.h"
#include "geometry/period.h"
#include "geometry/points.h"
#include "geometry/polygons.h"

#include <stddef.h>

typedef struct Region Region;
typedef struct SolidIndex SolidIndex;

// With `dimensions` 2, z is ignored: a sphere is a disc, a box a rectangle, and a cylinder a rectangle that
// reaches `radius` to either side of its axis. The caller has checked that sizes are positive.
Region *region_sphere(int dimensions, Vec centre, double radius);
Region *region_box(int dimensions, Vec low, Vec high);
Region *region_cylinder(int dimensions, Vec from, Vec to, double radius);
// The solid that an STL file bounds, each corner multiplied by `scale` and then moved by `shift`. Openings
// are capped, and the winding does not matter: a point is inside if a ray from it crosses the surface an odd
// number of times, so a shell within another is a cavity. Three dimensions only. NULL on bad input.
Region *region_mesh(const char *path, double scale, Vec shift, Error *error);

// Takes over the polygons, which must not be empty. In three dimensions they reach from `low` to `high`.
Region *region_polygons(int dimensions, Polygons *polygons, double low, double high);

typedef enum { REGION_UNION, REGION_INTERSECTION, REGION_DIFFERENCE } RegionOperation;
// Borrows both parts, which must outlive the result. Where the parts' faces coincide, as when those of a
// union only touch, there is no surface.
Region *region_combine(RegionOperation operation, const Region *first, const Region *second);
// If it is a union of many parts, lets a query find those nearby at a cost that does not grow with their
// count.
void region_index_parts(Region *region);
// Makes it a region of a periodic space, as docs/regions.md describes. Its parts must have been made so
// first. Queries then take points beyond the faces too.
void region_repeat(Region *region, Period period);
Period region_period(const Region *region);
// How many plain shapes a query visits. One that is used twice counts twice.
size_t region_parts(const Region *region);
// Accepts NULL.
void region_free(Region *region);

// Distance to the surface, negative inside. The sign is always right. At `limit` or farther from the surface
// the size may be anything that is at least `limit`, which is what keeps the query cheap. Nearer than that,
// `outward` (which may be NULL) gets the unit direction in which the distance grows.
double region_distance(const Region *region, Vec point, double limit, Vec *outward);
// Whether the distance is negative.
bool region_contains(const Region *region, Vec point);

// Finds the shares of the way at which a segment enters or leaves, in order, however thin the parts. Returns
// whether it starts inside. The list's memory is used again.
bool region_crossings(const Region *region, Vec from, Vec way, Cuts *cuts);

// Like region_distance(), but to the nearest surface of any part, even one that another part hides. So it is
// quicker, and never larger in size.
double region_underestimate(const Region *region, Vec point, double limit, Vec *outward);
// Something between 0 and the distance, found without a search. Exact for primitives. For a mesh it is nearly
// so by a smooth wall, and levels off at a share of the solid's thickness.
double region_estimate(const Region *region, Vec point);
// Such estimates for up to POINTS_BATCH points. No work is spent on improving one whose size is beyond that
// of its limit.
void region_estimate_batch(const Region *region, const Points *points, const double *limits,
                           double *estimates);

bool region_is_mesh(const Region *region);
// The width of the finest plain shape whose surface is within `reach` of the point, or INFINITY. In three
// dimensions a plate counts by its lesser side, and not by its thickness.
double region_finest_width(const Region *region, Vec point, double reach);

int region_dimensions(const Region *region);
// Along a periodic axis they lie within the space, and span it if the region wraps around.
Bounds region_bounds(const Region *region);
Bounds region_drawn_bounds(const Region *region);
// Area, in two dimensions; and in a periodic space, of one period. Exact for a plain shape that is not cut.
// Otherwise it has a standard error of 0.04%, and takes some milliseconds a call.
double region_volume(const Region *region);
Vec region_nearest_surface_point(const Region *region, Vec point);
// Where it meets a level plane, as drawn and with corners for curves. NULL if it has a mesh, or a part that
// is beyond FARTHEST_COORDINATE.
Polygons *region_section(const Region *region, double z);
// How far the edge of a section may lie from the curve that it stands for.
double region_section_error(const Region *region);
// A section with copies of the shapes that wrap around a periodic space.
Polygons *region_section_with_images(const Region *region, double z);
// One line for people, such as "mesh of 2,654 triangles, 3 openings capped".
void region_describe(const Region *region, char *text, size_t size);

// Sets of flat polygons, while a model is loaded. GEOS reads, checks and combines them.
#pragma once

#include "formats/geojson.h"
#include "geometry/outline.h"

enum { MAX_CORNERS = 1000000 };
// The edge of a disc lies within this share of its radius from the circle.
#define DISC_ERROR 0.006

typedef struct GEOSGeom_t Polygons;
typedef LIST(Polygons *) PolygonList;

// What a text holds. Its holder releases the parts.
typedef struct {
  Polygons *kept, *cut; // the second may be empty
  GeoJsonNotes notes;   // for WKT, the extent alone
  bool overlaps;        // whether features that are kept do
} PolygonDrawing;

// Parts that overlap or touch are joined. On bad input these two say where, and give no polygons.
// WKT or GeoJSON, whichever the text is. Only GeoJSON has features to choose from.
PolygonDrawing polygons_parse(const char *text, Origin origin, const FeatureChoice *choice, Error *error);
Polygons *polygons_from_corners(const Vec2 *corners, size_t count, Origin origin, Error *error);
// Accepts NULL.
void polygons_free(Polygons *polygons);

Polygons *polygons_none(void);
Polygons *polygons_copy(const Polygons *polygons);
Polygons *polygons_disc(Vec2 centre, double radius);
// A copy without the parts and holes that lie wholly beyond the bounds, so it is the same within them.
Polygons *polygons_copy_near(const Polygons *polygons, Bounds bounds);
// Reaches `half_width` to each side of the line.
Polygons *polygons_strip(Vec2 from, Vec2 to, double half_width);

// These release their arguments.
Polygons *polygons_union(Polygons *a, Polygons *b);
Polygons *polygons_union_of(PolygonList list);
Polygons *polygons_without_parts_under(Polygons *polygons, double area);
Polygons *polygons_intersection(Polygons *a, Polygons *b);
Polygons *polygons_difference(Polygons *a, Polygons *b);
// Shrinks them if the distance is negative. Corners stay sharp.
Polygons *polygons_grown(Polygons *polygons, double distance);
Polygons *polygons_placed(Polygons *polygons, double scale, Vec2 shift);
// `move` returns 1, or else 0 if it fails, and then the result is NULL.
Polygons *polygons_moved(Polygons *polygons, int (*move)(double *x, double *y, void *context), void *context);
Polygons *polygons_repeated(Polygons *polygons, int across, int up, Vec2 every);

// In order of their lowest corners, from west to east.
size_t polygons_count(const Polygons *polygons);
const Polygons *polygons_part(const Polygons *polygons, size_t index);
// The part that holds the point, or -1.
int polygons_part_at(const Polygons *polygons, Vec2 point);
double polygons_area(const Polygons *polygons);
size_t polygons_corners(const Polygons *polygons);
// They must not be empty.
Bounds polygons_bounds(const Polygons *polygons, double z);
Vec2 polygons_inner_point(const Polygons *polygons);
// An obstacle is free on its outside.
void polygons_add_edges(const Polygons *polygons, int owner, Edges2 *edges);
Outline polygons_outline(const Polygons *polygons);
// Release with free().
char *polygons_wkt(const Polygons *polygons);

// Builds, checks and combines polygons with GEOS.
#include "geometry/polygons.h"

#include "base/comm.h"
#include "base/maths.h"

#define GEOS_USE_ONLY_R_API
#include <geos_c.h>
#include <string.h>

enum { DISC_CORNERS = 24, TREE_BRANCHES = 10 };

static const double longest_mitre = 2;
// In anything smaller, products of lengths could vanish.
static const double least_area = 1e-100;

// As a share of the smallest feature. Less is taken for rounding.
static const double least_overlap = 0.01;

static char complaint[400];

static void note_complaint(const char *message, void *unused) {
  (void)unused;
  snprintf(complaint, sizeof complaint, "%s", message);
}

static GEOSContextHandle_t polygons_context(void) {
  static GEOSContextHandle_t context;
  if (!context) GEOSContext_setErrorMessageHandler_r(context = GEOS_init_r(), note_complaint, NULL);
  return context;
}

#define GEOS(function, ...) GEOS##function##_r(polygons_context(), __VA_ARGS__)

void polygons_free(Polygons *polygons) {
  if (polygons) GEOS(Geom_destroy, polygons);
}

// Operations on valid polygons fail only for want of memory.
static Polygons *surely(Polygons *result) {
  if (result) return result;
  fprintf(stderr, "holon: GEOS failed on a floor plan: %s\n", complaint);
  comm_abort();
}

// Returns whether there was nothing but polygons.
static bool collect(const Polygons *geometry, PolygonList *pieces) {
  int kind = GEOS(GeomTypeId, geometry);
  if (GEOS(isEmpty, geometry)) return true;
  if (kind == GEOS_POLYGON) LIST_PUSH(*pieces, polygons_copy(geometry));
  bool pure = kind == GEOS_POLYGON || kind >= GEOS_MULTIPOLYGON;
  for (int i = 0; kind >= GEOS_MULTIPOLYGON && i < GEOS(GetNumGeometries, geometry); i++)
    pure &= collect(GEOS(GetGeometryN, geometry, i), pieces);
  return pure;
}

static int from_west(const void *first, const void *second) {
  Vec2 lows[2];
  for (int i = 0; i < 2; i++) {
    const Polygons *part = *(Polygons *const *)(i ? second : first);
    GEOS(Geom_getXMin, part, &lows[i].x);
    GEOS(Geom_getYMin, part, &lows[i].y);
  }
  double gap = lows[0].x != lows[1].x ? lows[0].x - lows[1].x : lows[0].y - lows[1].y;
  return (gap > 0) - (gap < 0);
}

static void drop_specks(PolygonList *pieces, double area) {
  size_t kept = 0;
  for (size_t i = 0; i < pieces->count; i++)
    if (polygons_area(pieces->items[i]) >= area)
      pieces->items[kept++] = pieces->items[i];
    else
      polygons_free(pieces->items[i]);
  pieces->count = kept;
}

// Takes over the list.
static Polygons *collection_of(PolygonList list, int kind) {
  Polygons *all = surely(GEOS(Geom_createCollection, kind, list.items, (unsigned)list.count));
  free((void *)list.items);
  return all;
}

Polygons *polygons_without_parts_under(Polygons *polygons, double area) {
  PolygonList pieces = {0};
  collect(polygons, &pieces);
  drop_specks(&pieces, area);
  polygons_free(polygons);
  if (pieces.count > 1) qsort((void *)pieces.items, pieces.count, sizeof *pieces.items, from_west);
  return collection_of(pieces, GEOS_MULTIPOLYGON);
}

// Drops the lines, points and specks that an operation may leave, and puts the rest in one order.
static Polygons *tidied(Polygons *result) {
  GEOS(Normalize, surely(result));
  return polygons_without_parts_under(result, least_area);
}

static bool check_piece(const Polygons *piece, Origin origin, Error *error) {
  char *reason = NULL;
  Polygons *where = NULL;
  Vec2 at = {0}, low = {0}, high = {0};
  if (GEOS(isValidDetail, piece, 0, &reason, &where) != 1) {
    if (where) GEOS(GeomGetX, where, &at.x);
    if (where) GEOS(GeomGetY, where, &at.y);
    error_at(error, origin, "the polygon is not valid: %s at (%.10g, %.10g); redraw it there",
             reason ? reason : complaint, at.x, at.y);
  }
  GEOS(Free, reason);
  polygons_free(where);
  GEOS(Geom_getExtent, piece, &low.x, &low.y, &high.x, &high.y);
  if (!(vec2_length(low) + vec2_length(high) < FARTHEST_COORDINATE))
    error_at(error, origin, "the polygon has coordinates beyond %g; check its units", FARTHEST_COORDINATE);
  return error->status == STATUS_OK;
}

// Why GEOS last failed.
static const char *polygons_complaint(void) {
  const char *detail = strstr(complaint, "] "), *cause = strstr(complaint, "Exception: ");
  if (!strstr(complaint, "[json.exception") || !detail)
    return cause ? cause + strlen("Exception: ") : complaint;
  // The JSON library's words come in quotes, after its own code for them.
  char *quote = strrchr(complaint, '\'');
  if (quote && !quote[1]) *quote = 0;
  return detail + strlen("] ");
}

// Takes over one geometry as GEOS read it.
static Polygons *polygons_checked(Polygons *read, Origin origin, Error *error) {
  PolygonList pieces = {0};
  if (!collect(read, &pieces))
    error_at(error, origin, "there are points or lines here, which have no area; keep only polygons");
  if (GEOS(GetNumCoordinates, read) > MAX_CORNERS)
    error_at(error, origin, "the polygons have more than %d corners; simplify them", MAX_CORNERS);
  polygons_free(read);
  for (size_t i = 0; i < pieces.count && error->status == STATUS_OK; i++)
    check_piece(pieces.items[i], origin, error);
  if (error->status == STATUS_OK) return polygons_union_of(pieces);
  polygons_free(collection_of(pieces, GEOS_GEOMETRYCOLLECTION));
  return NULL;
}

static Polygons *enclosed_by(const Vec2 *corners, size_t count) {
  GEOSCoordSequence *ring = GEOS(CoordSeq_create, (unsigned)count + 1, 2);
  for (unsigned i = 0; i <= count; i++)
    GEOS(CoordSeq_setXY, ring, i, corners[i % count].x, corners[i % count].y);
  return surely(GEOS(Geom_createPolygon, surely(GEOS(Geom_createLinearRing, ring)), NULL, 0));
}

Polygons *polygons_from_corners(const Vec2 *corners, size_t count, Origin origin, Error *error) {
  return polygons_checked(enclosed_by(corners, count), origin, error);
}

static const char *take_geometry(void *context, const char *text, bool is_json, Origin origin, Error *error) {
  Polygons *read;
  if (is_json) {
    GEOSGeoJSONReader *reader = GEOSGeoJSONReader_create_r(polygons_context());
    read = GEOS(GeoJSONReader_readGeometry, reader, text);
    GEOS(GeoJSONReader_destroy, reader);
  } else {
    GEOSWKTReader *reader = GEOSWKTReader_create_r(polygons_context());
    read = GEOS(WKTReader_read, reader, text);
    GEOS(WKTReader_destroy, reader);
  }
  if (!read) return polygons_complaint();
  PolygonList *found = context;
  if ((read = polygons_checked(read, origin, error))) LIST_PUSH(*found, read);
  return NULL;
}

static Polygons *all_of(PolygonList found, Origin origin, Error *error) {
  return polygons_checked(collection_of(found, GEOS_GEOMETRYCOLLECTION), origin, error);
}

PolygonDrawing polygons_parse(const char *text, Origin origin, const FeatureChoice *choice, Error *error) {
  PolygonList kept = {0}, cut = {0};
  PolygonDrawing drawing = {0};
  bool is_json = geojson_starts(text);
  if (is_json)
    drawing.notes = geojson_split(text, origin, choice, (GeometrySink){&kept, take_geometry},
                                  (GeometrySink){&cut, take_geometry}, error);
  else
    polygon_text_split(text, origin, (GeometrySink){&kept, take_geometry}, error);
  double total = 0, smallest = INFINITY;
  for (size_t i = 0; i < kept.count; i++) {
    double area = polygons_area(kept.items[i]);
    total += area;
    if (area > 0) smallest = fmin(smallest, area);
  }
  drawing.kept = all_of(kept, origin, error);
  drawing.cut = all_of(cut, origin, error);
  if (drawing.kept && polygons_count(drawing.kept) == 0) {
    if (choice->except.count > 0)
      error_at(error, choice->except.tests->origin, "'except' leaves no feature; make it pick fewer");
    polygon_text_refuse_empty(text, origin, error);
  }
  if (error->status != STATUS_OK) {
    polygons_free(drawing.kept);
    polygons_free(drawing.cut);
    free(drawing.notes.kinds);
    return (PolygonDrawing){0};
  }
  drawing.overlaps = is_json && total - polygons_area(drawing.kept) > least_overlap * smallest + 1e-9 * total;
  if (is_json) return drawing;
  Bounds bounds = polygons_bounds(drawing.kept, 0);
  drawing.notes = (GeoJsonNotes){.low = vec2_of(bounds.low), .high = vec2_of(bounds.high)};
  return drawing;
}

Polygons *polygons_none(void) {
  return surely(GEOS(Geom_createEmptyCollection, GEOS_MULTIPOLYGON));
}

Polygons *polygons_copy(const Polygons *polygons) {
  return surely(GEOS(Geom_clone, polygons));
}

static bool comes_near(const Polygons *geometry, Bounds bounds) {
  Bounds own = polygons_bounds(geometry, 0);
  return own.low.x <= bounds.high.x && own.high.x >= bounds.low.x && own.low.y <= bounds.high.y &&
         own.high.y >= bounds.low.y;
}

Polygons *polygons_copy_near(const Polygons *polygons, Bounds bounds) {
  PolygonList parts = {0}, holes = {0};
  for (size_t i = 0; i < polygons_count(polygons); i++) {
    const Polygons *part = polygons_part(polygons, i);
    if (!comes_near(part, bounds)) continue;
    holes.count = 0;
    for (int k = 0, count = GEOS(GetNumInteriorRings, part); k < count; k++) {
      const Polygons *hole = GEOS(GetInteriorRingN, part, k);
      if (comes_near(hole, bounds)) LIST_PUSH(holes, polygons_copy(hole));
    }
    LIST_PUSH(parts, surely(GEOS(Geom_createPolygon, polygons_copy(GEOS(GetExteriorRing, part)), holes.items,
                                 (unsigned)holes.count)));
  }
  free((void *)holes.items);
  return collection_of(parts, GEOS_MULTIPOLYGON);
}

// Rounding can fold a shape that is tiny beside its coordinates, and GEOS would fail on that.
static Polygons *unless_folded(Polygons *shape) {
  if (GEOS(isValid, shape) == 1) return tidied(shape);
  polygons_free(shape);
  return polygons_none();
}

// The corners lie a little outside the circle, so that the two have the same area.
Polygons *polygons_disc(Vec2 centre, double radius) {
  Vec2 corners[DISC_CORNERS];
  radius *= sqrt(2 * MATHS_PI / DISC_CORNERS / maths_sin(2 * MATHS_PI / DISC_CORNERS));
  for (int i = 0; i < DISC_CORNERS; i++) {
    double angle = 2 * MATHS_PI * i / DISC_CORNERS;
    corners[i] = vec2_add_scaled(centre, (Vec2){maths_cos(angle), maths_sin(angle)}, radius);
  }
  return unless_folded(enclosed_by(corners, DISC_CORNERS));
}

Polygons *polygons_strip(Vec2 from, Vec2 to, double half_width) {
  Vec2 left = vec2_left(vec2_unit(vec2_sub(to, from)));
  const Vec2 corners[] = {vec2_add_scaled(from, left, -half_width), vec2_add_scaled(to, left, -half_width),
                          vec2_add_scaled(to, left, half_width), vec2_add_scaled(from, left, half_width)};
  return unless_folded(enclosed_by(corners, LENGTH(corners)));
}

static Polygons *in_place_of(Polygons *result, Polygons *a, Polygons *b) {
  polygons_free(a);
  polygons_free(b);
  return tidied(result);
}

Polygons *polygons_union(Polygons *a, Polygons *b) {
  return in_place_of(GEOS(Union, a, b), a, b);
}

// Moves a piece from its slot to the cluster, unless it has gone already.
static void take_piece(void *slot, void *cluster) {
  Polygons **piece = slot;
  if (*piece) LIST_PUSH(*(PolygonList *)cluster, *piece);
  *piece = NULL;
}

// GEOS overlays even pieces that lie far apart, so it is given each cluster of touching bounds alone.
Polygons *polygons_union_of(PolygonList list) {
  Polygons *all = collection_of(list, GEOS_GEOMETRYCOLLECTION);
  PolygonList pieces = {0}, joined = {0}, spent = {0};
  collect(all, &pieces);
  polygons_free(all);
  GEOSSTRtree *tree = GEOS(STRtree_create, TREE_BRANCHES);
  for (size_t i = 0; i < pieces.count; i++)
    GEOS(STRtree_insert, tree, pieces.items[i], (void *)&pieces.items[i]);
  for (size_t i = 0; i < pieces.count; i++) {
    PolygonList cluster = {0};
    take_piece((void *)&pieces.items[i], &cluster);
    for (size_t k = 0; k < cluster.count; k++)
      GEOS(STRtree_query, tree, cluster.items[k], take_piece, &cluster);
    if (cluster.count == 1) LIST_PUSH(joined, cluster.items[0]);
    if (cluster.count > 1) {
      LIST_PUSH(spent, collection_of(cluster, GEOS_GEOMETRYCOLLECTION));
      LIST_PUSH(joined, surely(GEOS(UnaryUnion, spent.items[spent.count - 1])));
    } else {
      free((void *)cluster.items);
    }
  }
  GEOS(STRtree_destroy, tree);
  free((void *)pieces.items);
  polygons_free(collection_of(spent, GEOS_GEOMETRYCOLLECTION));
  return tidied(collection_of(joined, GEOS_GEOMETRYCOLLECTION));
}

Polygons *polygons_intersection(Polygons *a, Polygons *b) {
  return in_place_of(GEOS(Intersection, a, b), a, b);
}

Polygons *polygons_difference(Polygons *a, Polygons *b) {
  return in_place_of(GEOS(Difference, a, b), a, b);
}

// What the ring encloses, grown. Round corners would bring in the C library's sine, which differs between
// versions.
static Polygons *ring_grown(const Polygons *ring, double distance) {
  Polygons *enclosed = surely(GEOS(Geom_createPolygon, polygons_copy(ring), NULL, 0));
  return in_place_of(
      GEOS(BufferWithStyle, enclosed, distance, 1, GEOSBUF_CAP_FLAT, GEOSBUF_JOIN_MITRE, longest_mitre),
      enclosed, NULL);
}

static Polygons *part_grown(const Polygons *part, double distance) {
  Polygons *shell = ring_grown(GEOS(GetExteriorRing, part), distance);
  PolygonList holes = {0};
  for (int i = 0, count = GEOS(GetNumInteriorRings, part); i < count; i++)
    LIST_PUSH(holes, ring_grown(GEOS(GetInteriorRingN, part, i), -distance));
  return holes.count > 0 ? polygons_difference(shell, polygons_union_of(holes)) : shell;
}

// Ring by ring, since the time of one buffer goes with the square of the number of its rings.
Polygons *polygons_grown(Polygons *polygons, double distance) {
  PolygonList parts = {0};
  for (size_t i = 0; i < polygons_count(polygons); i++)
    LIST_PUSH(parts, part_grown(polygons_part(polygons, i), distance));
  polygons_free(polygons);
  // Parts that shrink stay apart.
  return distance < 0 ? tidied(collection_of(parts, GEOS_GEOMETRYCOLLECTION)) : polygons_union_of(parts);
}

static int place_corner(double *x, double *y, void *placing) {
  const Vec *by = placing;
  *x = *x * by->z + by->x;
  *y = *y * by->z + by->y;
  return 1;
}

// Rounding may make edges meet or cross, and GEOS would fail on that later.
static Polygons *made_valid(Polygons *copy) {
  if (GEOS(isValid, copy) == 1) return copy;
  GEOSMakeValidParams *how = GEOSMakeValidParams_create_r(polygons_context());
  GEOS(MakeValidParams_setMethod, how, GEOS_MAKE_VALID_STRUCTURE);
  Polygons *mended = in_place_of(GEOS(MakeValidWithParams, copy, how), copy, NULL);
  GEOS(MakeValidParams_destroy, how);
  return mended;
}

static Polygons *placed_copy(const Polygons *polygons, double scale, Vec2 shift) {
  Vec placing = vec(shift.x, shift.y, scale);
  return made_valid(surely(GEOS(Geom_transformXY, polygons, place_corner, &placing)));
}

Polygons *polygons_moved(Polygons *polygons, int (*move)(double *x, double *y, void *context),
                         void *context) {
  Polygons *moved = GEOS(Geom_transformXY, polygons, move, context);
  polygons_free(polygons);
  return moved ? tidied(made_valid(moved)) : NULL;
}

Polygons *polygons_placed(Polygons *polygons, double scale, Vec2 shift) {
  return in_place_of(placed_copy(polygons, scale, shift), polygons, NULL);
}

Polygons *polygons_repeated(Polygons *polygons, int across, int up, Vec2 every) {
  PolygonList copies = {0};
  for (int y = 0; y < up; y++)
    for (int x = 0; x < across; x++)
      LIST_PUSH(copies, placed_copy(polygons, 1, (Vec2){x * every.x, y * every.y}));
  polygons_free(polygons);
  return polygons_union_of(copies);
}

size_t polygons_corners(const Polygons *polygons) {
  return (size_t)GEOS(GetNumCoordinates, polygons);
}

Bounds polygons_bounds(const Polygons *polygons, double z) {
  Bounds bounds = {vec(0, 0, z), vec(0, 0, z)};
  GEOS(Geom_getExtent, polygons, &bounds.low.x, &bounds.low.y, &bounds.high.x, &bounds.high.y);
  return bounds;
}

size_t polygons_count(const Polygons *polygons) {
  return (size_t)GEOS(GetNumGeometries, polygons);
}

const Polygons *polygons_part(const Polygons *polygons, size_t index) {
  return GEOS(GetGeometryN, polygons, (int)index);
}

int polygons_part_at(const Polygons *polygons, Vec2 point) {
  Bounds at = {vec(point.x, point.y, 0), vec(point.x, point.y, 0)};
  Polygons *probe = surely(GEOS(Geom_createPointFromXY, point.x, point.y));
  int found = -1;
  for (size_t i = 0; i < polygons_count(polygons) && found < 0; i++) {
    double distance = INFINITY;
    if (comes_near(polygons_part(polygons, i), at))
      GEOS(Distance, polygons_part(polygons, i), probe, &distance);
    if (distance == 0) found = (int)i;
  }
  polygons_free(probe);
  return found;
}

double polygons_area(const Polygons *polygons) {
  double area = 0;
  GEOS(Area, polygons, &area);
  return area;
}

Vec2 polygons_inner_point(const Polygons *polygons) {
  Polygons *point = surely(GEOS(PointOnSurface, polygons));
  Vec2 at = {0};
  GEOS(GeomGetX, point, &at.x);
  GEOS(GeomGetY, point, &at.y);
  polygons_free(point);
  return at;
}

static void add_ring(const Polygons *ring, bool anticlockwise, int owner, Edges2 *edges) {
  const GEOSCoordSequence *corners = GEOS(Geom_getCoordSeq, ring);
  unsigned count = 0;
  char is_anticlockwise = 0;
  GEOS(CoordSeq_getSize, corners, &count);
  GEOS(CoordSeq_isCCW, corners, &is_anticlockwise);
  size_t first = edges->count;
  for (unsigned i = 0; i + 1 < count; i++) {
    bool keeps_order = (is_anticlockwise != 0) == anticlockwise;
    Edge2 edge = {.owner = owner};
    GEOS(CoordSeq_getXY, corners, keeps_order ? i : count - 1 - i, &edge.from.x, &edge.from.y);
    GEOS(CoordSeq_getXY, corners, keeps_order ? i + 1 : count - 2 - i, &edge.to.x, &edge.to.y);
    if (vec2_distance(edge.from, edge.to) > 0) LIST_PUSH(*edges, edge);
  }
  for (size_t i = first; i < edges->count; i++)
    edges->items[i].before = edges->items[i > first ? i - 1 : edges->count - 1].from;
}

void polygons_add_edges(const Polygons *polygons, int owner, Edges2 *edges) {
  for (size_t i = 0; i < polygons_count(polygons); i++) {
    const Polygons *part = polygons_part(polygons, i);
    add_ring(GEOS(GetExteriorRing, part), owner == NO_OWNER, owner, edges);
    for (int hole = 0; hole < GEOS(GetNumInteriorRings, part); hole++)
      add_ring(GEOS(GetInteriorRingN, part, hole), owner != NO_OWNER, owner, edges);
  }
}

Outline polygons_outline(const Polygons *polygons) {
  Edges2 edges = {0};
  polygons_add_edges(polygons, NO_OWNER, &edges);
  return outline_create(edges, 0);
}

char *polygons_wkt(const Polygons *polygons) {
  GEOSWKTWriter *writer = GEOSWKTWriter_create_r(polygons_context());
  GEOS(WKTWriter_setTrim, writer, 1);
  GEOS(WKTWriter_setOutputDimension, writer, 2);
  char *written =
      GEOS(WKTWriter_write, writer, polygons_count(polygons) == 1 ? polygons_part(polygons, 0) : polygons);
  char *text = memory_printf("%s", written);
  GEOS(Free, written);
  GEOS(WKTWriter_destroy, writer);
  return text;
}

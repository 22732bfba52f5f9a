// The part of polygons that finds them in a file: GeoJSON, or any number of WKT geometries among other text,
// as a spreadsheet or a database exports them.
#include "geometry/polygons.h"

#include "formats/reader.h"

#define GEOS_USE_ONLY_R_API
#include <ctype.h>
#include <geos_c.h>
#include <jansson.h>
#include <string.h>

enum { MOST_TEXT_BYTES = 16 << 20, DEEPEST = 16, MOST_GEOMETRIES = 10000 };

// GEOS takes no heights in GeoJSON. False if it nests too deeply.
static bool drop_heights(json_t *json, int depth) {
  const char *key;
  size_t index;
  json_t *inner;
  if (depth > 2 * DEEPEST) return false;
  while (json_array_size(json) > 2 && json_is_number(json_array_get(json, 0))) json_array_remove(json, 2);
  json_object_foreach(json, key, inner) if (!drop_heights(inner, depth + 1)) return false;
  json_array_foreach(json, index, inner) if (!drop_heights(inner, depth + 1)) return false;
  return true;
}

static Polygons *parse_geojson(const char *text, Origin origin, Error *error) {
  json_error_t failure;
  json_t *root = json_loads(text, JSON_DECODE_INT_AS_REAL, &failure);
  if (!root)
    error_at(error, (Origin){origin.file, origin.line + failure.line - 1},
             "this is not valid GeoJSON: %s; mend it", failure.text);
  else if (!drop_heights(root, 0))
    error_at(error, origin, "the GeoJSON nests more than %d deep; flatten it", 2 * DEEPEST);
  char *flat = error->status == STATUS_OK ? json_dumps(root, JSON_COMPACT) : NULL;
  json_decref(root);
  if (!flat) return NULL;
  GEOSGeoJSONReader *reader = GEOSGeoJSONReader_create_r(polygons_context());
  Polygons *read = GEOSGeoJSONReader_readGeometry_r(polygons_context(), reader, flat);
  GEOSGeoJSONReader_destroy_r(polygons_context(), reader);
  free(flat);
  return polygons_checked(read, origin, error);
}

// Whether the text starts with a geometry's name and goes on to its bracket.
static bool starts_geometry(const char *text) {
  static const char *const names[] = {"POLYGON",         "MULTIPOLYGON", "GEOMETRYCOLLECTION", "LINESTRING",
                                      "MULTILINESTRING", "POINT",        "MULTIPOINT"};
  for (size_t i = 0; i < LENGTH(names); i++) {
    if (strncasecmp(text, names[i], strlen(names[i])) != 0) continue;
    const char *rest = text + strlen(names[i]);
    return rest[strspn(rest, " \t\nZzMm")] == '(';
  }
  return false;
}

bool polygons_are_text(const char *text) {
  text += strspn(text, " \t\n");
  return *text == '{' || starts_geometry(text);
}

// 0 if its brackets do not close, or nest too deeply.
static size_t geometry_length(const char *text) {
  int depth = 0;
  for (const char *at = text; *at && depth <= DEEPEST; at++) {
    depth += (*at == '(') - (*at == ')');
    if (*at == ')' && depth == 0) return (size_t)(at + 1 - text);
  }
  return 0;
}

static Polygons *parse_geometry(const char *text, size_t length, Origin origin, Error *error) {
  if (length == 0) {
    error_at(error, origin, "the polygon's brackets do not close, or nest more than %d deep; check its end",
             DEEPEST);
    return NULL;
  }
  char *alone = memory_printf("%.*s", (int)length, text);
  GEOSWKTReader *reader = GEOSWKTReader_create_r(polygons_context());
  Polygons *read = GEOSWKTReader_read_r(polygons_context(), reader, alone);
  GEOSWKTReader_destroy_r(polygons_context(), reader);
  free(alone);
  return polygons_checked(read, origin, error);
}

static Polygons *parse_wkt(const char *text, Origin origin, Error *error) {
  LIST(Polygons *) found = {0};
  Origin here = origin;
  for (const char *at = text, *end; *at && error->status == STATUS_OK; at = end) {
    end = at + (*at == '#' ? strcspn(at, "\n") : 1);
    if ((at == text || !isalpha((unsigned char)at[-1])) && starts_geometry(at)) {
      end = at + geometry_length(at);
      Polygons *read = parse_geometry(at, (size_t)(end - at), here, error);
      if (read) LIST_PUSH(found, read);
    }
    for (; at < end; at++) here.line += *at == '\n';
    if (found.count > MOST_GEOMETRIES)
      error_at(error, here, "more than %d polygons; join some", MOST_GEOMETRIES);
  }
  Polygons *all = GEOSGeom_createCollection_r(polygons_context(), GEOS_GEOMETRYCOLLECTION, found.items,
                                              (unsigned)found.count);
  free((void *)found.items);
  return polygons_checked(all, origin, error);
}

Polygons *polygons_parse(const char *text, Origin origin, Error *error) {
  Polygons *polygons = (text[strspn(text, " \t\n")] == '{' ? parse_geojson : parse_wkt)(text, origin, error);
  if (!polygons || polygons_count(polygons) > 0) return polygons;
  polygons_free(polygons);
  error_at(error, origin,
           "there is no polygon here; give GeoJSON, or WKT such as POLYGON ((0 0, 4 0, 4 3, 0 0))");
  return NULL;
}

Polygons *polygons_read(const char *path, Error *error) {
  Reader *reader = reader_open(path, error);
  TextStream whole;
  FILE *stream = text_open(&whole);
  for (const char *line; reader && error->status == STATUS_OK && (line = reader_line(reader, error));) {
    fprintf(stream, "%s\n", line);
    if (ftell(stream) > MOST_TEXT_BYTES)
      error_at(error, (Origin){path, 0}, "is larger than %d MiB; simplify the polygons",
               MOST_TEXT_BYTES >> 20);
  }
  reader_close(reader);
  char *text = text_close(&whole);
  Polygons *polygons = error->status == STATUS_OK ? polygons_parse(text, (Origin){path, 1}, error) : NULL;
  free(text);
  return polygons;
}

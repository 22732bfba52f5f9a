// Cuts WKT into single geometries, and mends the spellings that GEOS does not know.
#include "formats/polygon_text.h"

#include "base/memory.h"
#include "formats/reader.h"

#include <ctype.h>
#include <string.h>

enum { MAX_TEXT_BYTES = 16 << 20, DEEPEST = 16, MAX_GEOMETRIES = 100000 };

// What follows the number that the text starts with, and the blanks after it. NULL if it starts with none.
static const char *after_number(const char *text) {
  size_t length = strchr("eE", *text) ? 0 : strspn(text, "0123456789+-.eE");
  return length ? text + length + strspn(text + length, " \t\n") : NULL;
}

// How many numbers stand in a row after the bracket that the text starts with. The last is followed by *end.
static int numbers_in_bracket(const char *text, const char **end) {
  int count = 0;
  *end = text + 1 + strspn(text + 1, " \t\n");
  for (const char *next; (next = after_number(*end)); count++) *end = next;
  return count;
}

static bool starts_ring(const char *text) {
  const char *end;
  return *text == '(' && numbers_in_bracket(text, &end) >= 2 && *end == ',';
}

// Whether the text starts with a geometry's name and goes on to its bracket. A room may be called a point.
static bool starts_geometry(const char *text) {
  static const char *const names[] = {"POLYGON",         "MULTIPOLYGON", "GEOMETRYCOLLECTION", "LINESTRING",
                                      "MULTILINESTRING", "POINT",        "MULTIPOINT"};
  for (size_t i = 0; i < LENGTH(names); i++) {
    if (strncasecmp(text, names[i], strlen(names[i])) != 0) continue;
    const char *rest = text + strlen(names[i]), *end;
    rest += strspn(rest, " \t\nZzMm");
    return *rest == '(' && (strcmp(names[i], "POINT") != 0 || numbers_in_bracket(rest, &end) >= 2);
  }
  return false;
}

bool polygon_text_is_inline(const char *text) {
  text += strspn(text, " \t\n");
  for (const char *at = text; *at; at++)
    if (starts_ring(at)) return true;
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

// QGIS writes PolygonZ, which GEOS does not know. It tells heights by the count of numbers anyway.
static void blank_dimensions(char *wkt) {
  for (char *bracket = wkt; (bracket = strchr(bracket, '(')); bracket++)
    for (char *at = bracket; at > wkt && strchr(" \t\nZzMm", at[-1]); at--) at[-1] = ' ';
}

// Where the comma is the decimal mark, corners are parted by a semicolon, or by a comma and a blank. False if
// the text cannot be meant so.
static bool take_commas_as_decimal(char *wkt) {
  if (strchr(wkt, '.')) return false;
  bool has_parting = false;
  for (char *at = wkt + 1; *at; at++) {
    bool is_decimal = *at == ',' && isdigit((unsigned char)at[-1]) && isdigit((unsigned char)at[1]);
    if (is_decimal) *at = '.';
    if (*at == ';') *at = ',';
    has_parting |= *at == ',' && at[-1] != ')';
  }
  return has_parting;
}

static void pass_wkt_geometry(const char *text, size_t length, Origin origin, GeometrySink sink,
                              Error *error) {
  if (length == 0) {
    error_at(error, origin, "the polygon's brackets do not close, or nest more than %d deep; check its end",
             DEEPEST);
    return;
  }
  char *alone = memory_printf("%.*s", (int)length, text);
  blank_dimensions(alone);
  const char *complaint = sink.take(sink.context, alone, false, origin, error);
  if (complaint && take_commas_as_decimal(alone))
    complaint = sink.take(sink.context, alone, false, origin, error);
  free(alone);
  if (complaint)
    error_at(error, origin,
             "cannot read the polygon: %s; each ring lists 'x y' pairs with commas between, and ends where "
             "it began",
             complaint);
}

// A row of a table may start with '#' too, as in a colour, and to guess wrong would lose a room.
static size_t comment_length(const char *text, Origin origin, Error *error) {
  size_t length = strcspn(text, "\n");
  for (size_t i = 1; i < length; i++)
    if (strchr(",;|\"", text[i - 1]) && starts_geometry(text + i))
      error_at(error, origin,
               "a polygon in a table's row follows '#', which starts a comment; remove the '#', or the row");
  return length;
}

void polygon_text_split(const char *text, Origin origin, GeometrySink sink, Error *error) {
  size_t found = 0;
  Origin here = origin;
  bool may_comment = true; // there are only blanks since the line began, or a geometry ended
  for (const char *at = text, *end; *at && error->status == STATUS_OK; at = end) {
    end = at + (*at == '#' && may_comment ? comment_length(at, here, error) : 1);
    may_comment = *at == '\n' || (may_comment && isblank((unsigned char)*at));
    if ((at == text || !isalpha((unsigned char)at[-1])) && starts_geometry(at)) {
      end = at + geometry_length(at);
      pass_wkt_geometry(at, (size_t)(end - at), here, sink, error);
      found++;
      may_comment = *end == ' ';
    } else if (starts_ring(at)) {
      error_at(
          error, here,
          "the corners at \"%.*s\" belong to no POLYGON or MULTIPOLYGON; check the name and the brackets "
          "before them, and turn curves into straight segments",
          (int)strcspn(at, ","), at);
    }
    for (; at < end; at++) here.line += *at == '\n';
    if (found > MAX_GEOMETRIES) error_at(error, here, "more than %d polygons; join some", MAX_GEOMETRIES);
  }
}

void polygon_text_refuse_empty(const char *text, Origin origin, Error *error) {
  if (text[strspn(text, " \t\n")] != '{' && strstr(text, "\"coordinates\""))
    error_at(error, origin, "GeoJSON starts with '{'; remove what stands before that");
  error_at(error, origin,
           "there is no polygon here; give GeoJSON, or WKT such as POLYGON ((0 0, 4 0, 4 3, 0 0))");
}

char *polygon_text_read(const char *path, Error *error) {
  Reader *reader = reader_open(path, error);
  if (reader) reader_allow_lines_of(reader, MAX_TEXT_BYTES >> 20);
  TextStream whole;
  FILE *stream = text_open(&whole);
  for (const char *line; reader && error->status == STATUS_OK && (line = reader_line(reader, error));) {
    fprintf(stream, "%s\n", line);
    if (ftell(stream) > MAX_TEXT_BYTES)
      error_at(error, (Origin){path, 0}, "is larger than %d MiB; simplify the polygons",
               MAX_TEXT_BYTES >> 20);
  }
  reader_close(reader);
  char *text = text_close(&whole);
  if (error->status == STATUS_OK) return text;
  free(text);
  return NULL;
}

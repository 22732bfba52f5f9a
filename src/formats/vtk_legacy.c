// Reads the header of a legacy VTK file.
// A legacy file is a series of keyword lines, some of which are followed by numbers, as text or big-endian.
#include "base/spelling.h"
#include "formats/numeral.h"
#include "formats/vtk.h"

#include <errno.h>
#include <string.h>

enum { LONGEST_LINE = 1024, MAX_WORDS = 4, MAX_TITLE_LINES = 10 };

typedef struct {
  const char *path, *name;
  Error *error;
  FILE *stream;
  VtkImage *image;
  char line[LONGEST_LINE];
  const char *words[MAX_WORDS]; // of the line; "" beyond its end
  bool in_data, found;
  uint64_t tuples, fields_left;
  Spelling others;
  Arena names;
} Legacy;

PRINTF_LIKE(2) static bool fail(Legacy *legacy, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  error_at_list(legacy->error, (Origin){legacy->path, 0}, format, arguments);
  va_end(arguments);
  return false;
}

// Up to an LF, a CRLF or a CR, after which numbers may follow as bytes.
static bool fetch_line(Legacy *legacy) {
  size_t length = 0;
  int letter = 0;
  while (length + 1 < LONGEST_LINE && (letter = getc(legacy->stream)) != EOF && letter != '\n' &&
         letter != '\r')
    legacy->line[length++] = (char)letter;
  legacy->line[length] = '\0';
  int next = letter == '\r' ? getc(legacy->stream) : EOF;
  if (next != EOF && next != '\n') ungetc(next, legacy->stream);
  return length > 0 || letter != EOF;
}

static bool read_line(Legacy *legacy) {
  bool has_line = fetch_line(legacy);
  char *rest;
  for (int i = 0; i < MAX_WORDS; i++) {
    const char *word = has_line ? strtok_r(i == 0 ? legacy->line : NULL, " \t\r\n", &rest) : NULL;
    legacy->words[i] = word ? word : "";
  }
  return has_line;
}

static bool read_filled_line(Legacy *legacy) {
  while (read_line(legacy))
    if (legacy->words[0][0]) return true;
  return false;
}

static bool is(const Legacy *legacy, const char *keyword) {
  return strcasecmp(legacy->words[0], keyword) == 0;
}

static double read_number(Legacy *legacy, int word) {
  char *end;
  double value = numeral_scan(legacy->words[word], &end);
  if (end != legacy->words[word] && !*end && isfinite(value)) return value;
  fail(legacy, "%.80s has '%.80s' for a number; write the file again", legacy->words[0], legacy->words[word]);
  return 0;
}

static uint64_t read_count(Legacy *legacy, int word, double least, double most) {
  double value = read_number(legacy, word);
  if (value >= least && value <= most && value == floor(value)) return (uint64_t)value;
  fail(legacy, "%.80s has the count %g; give from %.0f to %.0f", legacy->words[0], value, least, most);
  return 0;
}

static Vec read_vector(Legacy *legacy) {
  Vec vector;
  for (int axis = 0; axis < 3; axis++) vector.at[axis] = read_number(legacy, axis + 1);
  return vector;
}

// 0 if the type is unknown.
static size_t width_of(const char *type) {
  static const struct {
    const char *ending;
    size_t width;
  } types[] = {{"char", 1},   {"short", 2}, {"int", 4},   {"float", 4},
               {"idtype", 4}, {"long", 8},  {"int64", 8}, {"double", 8}};
  for (size_t i = 0, length = strlen(type); i < LENGTH(types); i++) {
    size_t ending = strlen(types[i].ending);
    if (length >= ending && strcasecmp(type + length - ending, types[i].ending) == 0) return types[i].width;
  }
  return 0;
}

static void skip_numbers(Legacy *legacy, uint64_t count, size_t width) {
  if (legacy->image->array.encoding == VTK_RAW)
    fseeko(legacy->stream, (off_t)(count * width), SEEK_CUR);
  else
    while (count-- > 0 && fscanf(legacy->stream, "%*s") != EOF) continue;
}

// Writers often leave it out.
static void skip_lookup_table(Legacy *legacy) {
  off_t before = ftello(legacy->stream);
  if (!read_filled_line(legacy) || !is(legacy, "LOOKUP_TABLE")) fseeko(legacy->stream, before, SEEK_SET);
}

static void read_array(Legacy *legacy, const char *name, const char *type, uint64_t components,
                       uint64_t tuples) {
  VtkImage *image = legacy->image;
  size_t width = width_of(type);
  legacy->found = legacy->in_data && strcmp(name, legacy->name) == 0;
  if (legacy->found ? strcasecmp(type, "float") != 0 && strcasecmp(type, "double") != 0 : width == 0)
    fail(legacy, "array '%.80s' is of type '%.80s'; write it as float or double", name, type);
  if (legacy->found && tuples != flow_grid_total(&image->grid))
    fail(legacy, "array '%.80s' has %.0f values, but its grid needs %.0f; check DIMENSIONS", name,
         (double)tuples, (double)flow_grid_total(&image->grid));
  if (legacy->in_data)
    spelling_offer(&legacy->others, arena_adopt(&legacy->names, memory_printf("%.80s", name)));
  if (legacy->fields_left == 0 && is(legacy, "SCALARS")) skip_lookup_table(legacy);
  image->grid.components = components;
  image->array.width = width;
  image->array.offset = (uint64_t)ftello(legacy->stream);
  if (!legacy->found) skip_numbers(legacy, components * tuples, width);
}

static void read_section(Legacy *legacy) {
  const double most_components = 1024, most_tuples = 0x1p48;
  const char *const *words = legacy->words;
  FlowGrid *grid = &legacy->image->grid;
  if (is(legacy, "METADATA")) {
    while (read_line(legacy) && words[0][0]) continue;
  } else if (legacy->fields_left > 0) {
    uint64_t components = read_count(legacy, 1, 1, most_components);
    read_array(legacy, words[0], words[3], components, read_count(legacy, 2, 0, most_tuples));
    legacy->fields_left--;
  } else if (is(legacy, "DATASET")) {
    if (strcasecmp(words[1], "STRUCTURED_POINTS") != 0)
      fail(legacy, "this is %.80s, not STRUCTURED_POINTS; in ParaView, use Resample To Image", words[1]);
  } else if (is(legacy, "DIMENSIONS")) {
    for (int axis = 0; axis < 3; axis++)
      grid->points[axis] = read_count(legacy, axis + 1, 1, MAX_GRID_POINTS);
  } else if (is(legacy, "ORIGIN")) {
    grid->origin = read_vector(legacy);
  } else if (is(legacy, "SPACING") || is(legacy, "ASPECT_RATIO")) {
    grid->spacing = read_vector(legacy);
  } else if (is(legacy, "POINT_DATA") || is(legacy, "CELL_DATA")) {
    if (grid->points[0] == 0) fail(legacy, "there are no DIMENSIONS before %s; add them", words[0]);
    legacy->in_data = true;
    grid->of_cells = is(legacy, "CELL_DATA");
    legacy->tuples = read_count(legacy, 1, 0, most_tuples);
  } else if (is(legacy, "FIELD")) {
    legacy->fields_left = read_count(legacy, 2, 0, most_tuples);
  } else if (is(legacy, "SCALARS")) {
    read_array(legacy, words[1], words[2], words[3][0] ? read_count(legacy, 3, 1, most_components) : 1,
               legacy->tuples);
  } else if (is(legacy, "VECTORS") || is(legacy, "NORMALS") || is(legacy, "TENSORS")) {
    read_array(legacy, words[1], words[2], is(legacy, "TENSORS") ? 9 : 3, legacy->tuples);
  } else {
    fail(legacy, "'%.40s', before byte %.0f, is no section that holon reads; write the file as .vti",
         words[0], (double)ftello(legacy->stream));
  }
}

// The version and the title come first. The title may be missing, take several lines, or be one of these
// words.
static bool find_encoding(Legacy *legacy) {
  for (int line = 0; line < MAX_TITLE_LINES && read_filled_line(legacy); line++) {
    if ((!is(legacy, "ASCII") && !is(legacy, "BINARY")) || legacy->words[1][0]) continue;
    legacy->image->array.encoding = is(legacy, "ASCII") ? VTK_TEXT : VTK_RAW;
    off_t after = ftello(legacy->stream);
    bool is_title = read_filled_line(legacy) && (is(legacy, "ASCII") || is(legacy, "BINARY"));
    fseeko(legacy->stream, after, SEEK_SET);
    if (!is_title) return true;
  }
  return false;
}

bool vtk_legacy_describe(const char *path, const char *name, VtkImage *image, Error *error) {
  Legacy legacy = {.path = path,
                   .name = name,
                   .error = error,
                   .stream = fopen(path, "rb"),
                   .image = image,
                   .others = {.word = name}};
  if (!legacy.stream) return fail(&legacy, "cannot open the file (%s); check the path", strerror(errno));
  *image = (VtkImage){.grid.spacing = vec(1, 1, 1), .array.big_endian = true};
  if (!find_encoding(&legacy))
    fail(&legacy, "the third line is neither ASCII nor BINARY; write the file again");
  while (error->status == STATUS_OK && !legacy.found && read_filled_line(&legacy)) read_section(&legacy);
  if (!legacy.found)
    fail(&legacy, "there is no array '%.80s' of points or cells%s", name,
         legacy.others.offered ? spelling_hint(&legacy.others) : "; write the velocity into the file");
  fclose(legacy.stream);
  arena_free(&legacy.names);
  return error->status == STATUS_OK;
}

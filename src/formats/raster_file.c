// Reads ESRI ASCII grids, PGM images and plain matrices.
#include "formats/raster_file.h"

#include "base/memory.h"
#include "formats/csv_file.h"
#include "formats/numeral.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { LONGEST_LINE_MIB = 64, HIGHEST_GREY = 65535 };

#define BLANKS " \t"

typedef struct {
  const RasterRequest *request;
  Reader *reader;
  Error *error;
  double no_data;
  double *row;
  uint64_t count; // of the cells so far
  char mark;      // the decimal one, once a cell has had any
} RasterReading;

static bool refuse_size(const RasterReading *reading, double columns, double rows) {
  return error_at(
      reading->error, (Origin){reader_origin(reading->reader).file, 0},
      "the raster has %.0f columns and %.0f rows, and there are %u by %u patches; make them alike, by the "
      "'size' of the space or of the patches, and give a matrix no labels",
      columns, rows, reading->request->columns, reading->request->rows);
}

static uint64_t cell_count(const RasterRequest *request) {
  return (uint64_t)request->columns * request->rows;
}

static bool add_cell(RasterReading *reading, double value) {
  const RasterRequest *request = reading->request;
  if (reading->count == cell_count(request))
    return error_at(reading->error, reader_origin(reading->reader),
                    "there are more cells than the header says; check the file");
  uint32_t column = (uint32_t)(reading->count % request->columns),
           row = (uint32_t)(reading->count / request->columns);
  if (value == reading->no_data) value = NAN;
  if (isnan(value) && !request->allows_gaps)
    return error_at(
        reading->error, reader_origin(reading->reader),
        "column %u of row %u has no data; say what such cells get, as in {raster: FILE, missing: 0}",
        column + 1, row + 1);
  reading->row[column] = value;
  reading->count++;
  if (column + 1 == request->columns && request->take) request->take(request->context, row, reading->row);
  return true;
}

static bool check_complete(const RasterReading *reading) {
  return reading->error->status == STATUS_OK &&
         (reading->count == cell_count(reading->request) ||
          error_at(reading->error, reader_origin(reading->reader),
                   "the file ends before its last cell; check that it is whole"));
}

// Without the blanks and the quotes around it.
static char *trimmed(char *text) {
  text += strspn(text, BLANKS "\"");
  size_t length = strlen(text);
  while (length > 0 && strchr(BLANKS "\"", text[length - 1])) text[--length] = '\0';
  return text;
}

// A comma that separates no cells is a decimal mark.
static bool read_number(const RasterReading *reading, const char *text, double *value) {
  char *end = NULL;
  *value = NAN;
  if (!*text || strcasecmp(text, "NA") == 0 || strcasecmp(text + (*text == '-'), "nan") == 0) return true;
  *value = numeral_scan(text, &end);
  return (!*end && isfinite(*value) && !strpbrk(text, "xX")) ||
         error_at(reading->error, reader_origin(reading->reader),
                  "'%.40s' is no number; a raster is an ESRI ASCII grid, a PGM image, or a matrix of numbers "
                  "without labels",
                  text);
}

// With both, one of them would be marking off thousands.
static bool check_mark(RasterReading *reading, const char *text) {
  const char *mark = strpbrk(text, ".,");
  if (mark && !reading->mark) reading->mark = *mark;
  return !mark || *mark == reading->mark ||
         error_at(reading->error, reader_origin(reading->reader),
                  "'%.40s' has a '%c', and earlier numbers have a '%c'; save the file with one decimal mark, "
                  "and none for thousands",
                  text, *mark, reading->mark);
}

static bool add_text(RasterReading *reading, char *text) {
  double value = 0;
  text = trimmed(text);
  return read_number(reading, text, &value) && check_mark(reading, text) && add_cell(reading, value);
}

// The next that is neither blank nor a comment, and has more than separators.
static char *next_line(const RasterReading *reading) {
  char *line;
  while ((line = reader_line(reading->reader, reading->error)))
    if (line[strspn(line, BLANKS)] != '#' && line[strspn(line, BLANKS ",;")]) break;
  return line;
}

static bool is_esri_header(const char *line) {
  static const char *const keys[] = {"ncols", "nrows", "xllc", "yllc", "cellsize", "dx", "dy", "nodata"};
  line += strspn(line, BLANKS);
  bool is = false;
  for (size_t i = 0; i < LENGTH(keys); i++) is |= strncasecmp(line, keys[i], strlen(keys[i])) == 0;
  return is;
}

// Where it lies on the earth is not used. Its rows may be broken over lines anywhere.
static bool read_esri(RasterReading *reading, char *line) {
  double columns = 0, rows = 0, no_data = NAN;
  for (; line && is_esri_header(line); line = next_line(reading)) {
    line += strspn(line, BLANKS);
    double *value = strncasecmp(line, "ncols", 5) == 0    ? &columns
                    : strncasecmp(line, "nrows", 5) == 0  ? &rows
                    : strncasecmp(line, "nodata", 6) == 0 ? &no_data
                                                          : NULL;
    if (value && !read_number(reading, trimmed(line + strcspn(line, BLANKS)), value)) return false;
  }
  if (columns != reading->request->columns || rows != reading->request->rows)
    return refuse_size(reading, columns, rows);
  reading->no_data = no_data;
  for (; line; line = next_line(reading))
    for (char *rest = NULL, *word = strtok_r(line, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest))
      if (!add_text(reading, word)) return false;
  return check_complete(reading);
}

// A space stands for any run of blanks.
static char *next_cell(char **rest, char separator) {
  if (*rest && separator == ' ') *rest += strspn(*rest, BLANKS);
  char *cell = *rest;
  if (!cell || (separator == ' ' && !*cell)) return NULL;
  char *end = separator == ' ' ? strpbrk(cell, BLANKS) : strchr(cell, separator);
  *rest = end ? end + 1 : NULL;
  if (end) *end = '\0';
  return cell;
}

// Empty cells at the end count only as far as they are wanted.
static size_t count_cells(const char *line, char separator, size_t wanted) {
  char *copy = memory_printf("%s", line), *rest = copy;
  size_t all = 0, filled = 0;
  for (char *cell; (cell = next_cell(&rest, separator));)
    if (all++, *trimmed(cell)) filled = all;
  free(copy);
  return filled <= wanted && wanted <= all ? wanted : filled;
}

// The first that gives the line the right number of cells, or else the one that gives it the most.
static char choose_separator(const char *line, size_t wanted) {
  char best = ',';
  for (const char *separator = ";|\t, "; *separator; separator++) {
    size_t count = count_cells(line, *separator, wanted);
    if (count == wanted && (wanted > 1 || *separator == ' ' || strchr(line, *separator))) return *separator;
    if (count > count_cells(line, best, wanted)) best = *separator;
  }
  return best;
}

static bool read_matrix(RasterReading *reading, char *line) {
  const RasterRequest *request = reading->request;
  char separator = choose_separator(line, request->columns);
  size_t columns = count_cells(line, separator, request->columns), rows = 0;
  for (; line; line = next_line(reading)) {
    if (rows++ >= request->rows || columns != request->columns) continue;
    size_t count = count_cells(line, separator, columns);
    if (count != columns)
      return error_at(reading->error, reader_origin(reading->reader),
                      "this row has %zu cells, and the first has %zu; make them alike", count, columns);
    for (size_t i = 0; i < columns; i++)
      if (!add_text(reading, next_cell(&line, separator))) return false;
  }
  if (reading->error->status != STATUS_OK) return false;
  return (columns == request->columns && rows == request->rows) ||
         refuse_size(reading, (double)columns, (double)rows);
}

// EOF at the end of the file.
static int next_byte(const RasterReading *reading) {
  const unsigned char *byte;
  if (reader_peek(reading->reader, 1, &byte, reading->error) == 0) return EOF;
  reader_skip(reading->reader, 1);
  return *byte;
}

// It takes the one blank that follows. Negative if there is no such number.
static double next_pgm_number(const RasterReading *reading) {
  int byte = next_byte(reading);
  for (bool in_comment = false; byte != EOF && (in_comment || isspace(byte) || byte == '#');
       byte = next_byte(reading))
    in_comment = (in_comment || byte == '#') && byte != '\n' && byte != '\r';
  double number = isdigit(byte) ? 0 : -1;
  for (; isdigit(byte); byte = next_byte(reading)) number = 10 * number + (byte - '0');
  return byte == EOF || isspace(byte) ? number : -1;
}

static double next_binary_grey(const RasterReading *reading, bool is_wide) {
  int high = is_wide ? next_byte(reading) : 0, low = next_byte(reading);
  return low == EOF ? -1 : high * 256 + low;
}

static bool read_pgm(RasterReading *reading, bool is_binary) {
  double columns = next_pgm_number(reading), rows = next_pgm_number(reading),
         white = next_pgm_number(reading);
  Origin origin = {reader_origin(reading->reader).file, 0};
  if (columns < 0 || rows < 0 || white < 1 || white > HIGHEST_GREY)
    return error_at(reading->error, origin,
                    "the image has no width, height and highest grey; save it again as PGM");
  if (columns != reading->request->columns || rows != reading->request->rows)
    return refuse_size(reading, columns, rows);
  while (reading->count < cell_count(reading->request)) {
    double grey = is_binary ? next_binary_grey(reading, white > UINT8_MAX) : next_pgm_number(reading);
    if (grey < 0 || grey > white)
      return error_at(reading->error, origin,
                      "pixel %.0f is missing, or is no grey from 0 to %g; check that the file is whole",
                      (double)reading->count + 1, white);
    add_cell(reading, grey);
  }
  return reading->error->status == STATUS_OK;
}

static bool read_text(RasterReading *reading, const char *path) {
  reader_close(reading->reader);
  if (!(reading->reader = csv_file_open(&(CsvFile){.path = path, .encoding = reading->request->encoding}, 0,
                                        reading->error)))
    return false;
  reader_allow_lines_of(reading->reader, LONGEST_LINE_MIB);
  char *line = next_line(reading);
  if (!line)
    return error_at(reading->error, (Origin){path, 0},
                    "the file has no numbers; check that it is the right one");
  return is_esri_header(line) ? read_esri(reading, line) : read_matrix(reading, line);
}

bool raster_file_read(const char *path, const RasterRequest *request, Error *error) {
  RasterReading reading = {
      .request = request, .reader = reader_open(path, error), .error = error, .no_data = NAN};
  if (!reading.reader) return false;
  reading.row = NEW(double, request->columns);
  const unsigned char *start;
  bool is_image = reader_peek(reading.reader, 2, &start, error) == 2 && start[0] == 'P' &&
                  (start[1] == '2' || start[1] == '5'),
       is_binary = is_image && start[1] == '5';
  if (is_image) reader_skip(reading.reader, 2);
  bool good = is_image ? read_pgm(&reading, is_binary) : read_text(&reading, path);
  reader_close(reading.reader);
  free(reading.row);
  return good;
}

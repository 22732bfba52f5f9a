// Reads a table's rows, and the values in their cells.
#include "formats/csv.h"

#include "formats/date.h"
#include "formats/numeral.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

// R's write.table() starts each row with a name that the header has no cell for.
typedef enum { ROW_NAMES_NONE, ROW_NAMES_QUOTED, ROW_NAMES_FROM_0, ROW_NAMES_FROM_1 } RowNames;

// A place among the rows.
typedef struct {
  Reader *reader;
  Origin origin;
  CsvRow row;
  uint64_t count; // of the rows so far
  RowNames names;
} Cursor;

struct Csv {
  CsvFile file;
  CsvLayout layout;
  bool *is_used; // for each column
  size_t reach;  // the columns up to the last that is used
  Cursor cursor;
  bool has_sought_mark;
  char mark;      // the decimal one, or 0 while it is unknown
  long mark_line; // which showed it, or 0 if none had to
};

static bool cursor_open(Cursor *cursor, const Csv *csv, Error *error) {
  *cursor = (Cursor){.reader = csv_file_open(&csv->file, csv->layout.lines_above, error),
                     .origin = {csv->file.path, csv->file.header ? 0 : csv->layout.lines_above}};
  return cursor->reader;
}

static void cursor_close(Cursor *cursor) {
  reader_close(cursor->reader);
  csv_row_free(&cursor->row);
}

static const char *cursor_text(const Cursor *cursor, size_t column) {
  size_t cell = column + (cursor->names != ROW_NAMES_NONE);
  return cell < cursor->row.starts.count ? csv_row_cell(&cursor->row, cell) : "";
}

Csv *csv_open(const CsvFile *file, CsvNames names, Error *error) {
  Csv *csv = NEW(Csv, 1);
  csv->file = *file;
  if (!csv_layout_find(&csv->layout, file, names, error) || !cursor_open(&csv->cursor, csv, error)) {
    csv_close(csv);
    return NULL;
  }
  csv->is_used = NEW(bool, csv_column_count(csv));
  csv->mark = (char)(csv->layout.is_dump ? '.' : file->decimal);
  return csv;
}

void csv_close(Csv *csv) {
  if (!csv) return;
  cursor_close(&csv->cursor);
  csv_row_free(&csv->layout.header);
  free(csv->is_used);
  free(csv);
}

size_t csv_column_count(const Csv *csv) {
  return csv->layout.header.filled;
}

const char *csv_column_name(const Csv *csv, size_t column) {
  return csv_row_cell(&csv->layout.header, column);
}

int csv_find_column(const Csv *csv, const char *name) {
  return csv_row_find(&csv->layout.header, name);
}

int csv_use_column(Csv *csv, const char *name) {
  int column = csv_find_column(csv, name);
  if (column >= 0) csv->is_used[column] = true;
  if (column >= (int)csv->reach) csv->reach = (size_t)column + 1;
  return column;
}

char *csv_skipped_columns(const Csv *csv) {
  TextStream text;
  FILE *stream = text_open(&text);
  for (size_t column = 0, listed = 0; column < csv_column_count(csv); column++)
    if (!csv->is_used[column] && *csv_column_name(csv, column))
      fprintf(stream, "%s'%s'", listed++ ? ", " : "", csv_column_name(csv, column));
  return text_close(&text);
}

const LammpsFrame *csv_frame(const Csv *csv) {
  return csv->layout.is_dump ? &csv->layout.frame : NULL;
}

// A line that starts with # is a row if it has the cells of one. Prose has a space after the #, and must then
// have them all; where spaces separate cells, or there is only one, any prose might.
static bool is_comment(const Csv *csv, CsvRow *row, const char *line) {
  char separator = csv->layout.header.separator;
  // After a tab, a # starts the second cell.
  const char *start = line + strspn(line, separator == '\t' ? " " : " \t");
  if (*start != '#') return false;
  size_t columns = csv_column_count(csv);
  start += strspn(start, "#");
  bool is_prose = !*start || *start == ' ', is_spaced = separator == ' ';
  if (is_prose && (is_spaced || columns == 1)) return true;
  csv_row_start(row, separator);
  return !csv_row_add_line(row, line) || row->filled > columns || (row->filled == 1 && columns > 1) ||
         row->starts.count < (is_prose || is_spaced ? columns : csv->reach);
}

// Reads on while a quoted cell is open.
static bool read_row(const Csv *csv, Cursor *cursor, const char *line, Error *error) {
  cursor->origin = reader_origin(cursor->reader);
  csv_row_start(&cursor->row, csv->layout.header.separator);
  for (size_t bytes = 0; line && (bytes += strlen(line) + 1) <= CSV_MAX_ROW_BYTES + 1;
       line = reader_line(cursor->reader, error)) {
    if (!csv_row_add_line(&cursor->row, line))
      return error_at(
          error, cursor->origin,
          "a quotation mark is out of place; quote the whole cell, and double any quotation marks in it");
    if (cursor->row.is_complete) return true;
  }
  return error_at(error, cursor->origin, "a quotation mark is not closed; close or remove it");
}

// One cell too many may also be a slip, so the first must look as R or pandas writes it: quoted where numbers
// are not, or a count of the rows. Before a comma, a count could be the whole part of a number.
static RowNames find_row_names(const Csv *csv, const CsvRow *first) {
  size_t cells = first->starts.count;
  if (csv->file.header || csv->layout.is_dump || cells != csv->layout.header.starts.count + 1)
    return ROW_NAMES_NONE;
  const char *name = csv_row_cell(first, 0);
  bool is_one = strcmp(name, "1") == 0, is_full = first->filled == cells;
  if (first->starts_quoted)
    return first->quoted < first->filled && (is_full || is_one) ? ROW_NAMES_QUOTED : ROW_NAMES_NONE;
  if (!is_full || first->separator == ',') return ROW_NAMES_NONE;
  return is_one ? ROW_NAMES_FROM_1 : strcmp(name, "0") == 0 ? ROW_NAMES_FROM_0 : ROW_NAMES_NONE;
}

static bool has_row_name(const Cursor *cursor, size_t columns) {
  if (cursor->row.starts.count != columns + 1) return false;
  if (cursor->names == ROW_NAMES_QUOTED) return cursor->row.starts_quoted;
  char *end;
  return strtoull(csv_row_cell(&cursor->row, 0), &end, 10) + (cursor->names == ROW_NAMES_FROM_0) ==
             cursor->count &&
         !*end;
}

static bool check_row(const Csv *csv, const Cursor *cursor, Error *error) {
  const CsvRow *row = &cursor->row;
  size_t columns = csv_column_count(csv);
  if (cursor->names != ROW_NAMES_NONE)
    return has_row_name(cursor, columns) ||
           error_at(error, cursor->origin,
                    "the first row has a cell more than the header, as with R's row names, but this row does "
                    "not follow it; name every column in the header");
  // Spaces do not show which cell is missing.
  if (row->starts.count < columns && row->separator == ' ')
    return error_at(error, cursor->origin,
                    "the row has %zu of the header's %zu cells; complete it, or separate cells by commas",
                    row->starts.count, columns);
  return row->filled <= columns ||
         error_at(error, cursor->origin, "the row has %zu cells but the header has %zu; %s", row->filled,
                  columns,
                  row->separator == ',' && !csv->file.header
                      ? "write decimals with a point, quote text that holds a comma, or name every column"
                      : "remove the extra cells, or name their columns");
}

// A frame says how many rows it has. False at its end.
static bool check_frame_end(const Csv *csv, Cursor *cursor, const char *line, Error *error) {
  uint64_t atoms = csv->layout.frame.atoms;
  bool is_over = !line || lammps_dump_starts_with(line);
  if (is_over ? cursor->count != atoms : cursor->count == atoms && line[strspn(line, " \t")])
    return error_at(error, reader_origin(cursor->reader),
                    "the frame has %s than its %" PRIu64
                    " atoms; write the dump again, or choose another 'step'",
                    is_over ? "fewer" : "more", atoms);
  return !is_over;
}

static bool cursor_next(const Csv *csv, Cursor *cursor, Error *fault, Error *error) {
  for (;;) {
    const char *line = reader_line(cursor->reader, error);
    if ((csv->layout.is_dump && !check_frame_end(csv, cursor, line, error)) || !line) return false;
    if (is_comment(csv, &cursor->row, line)) continue;
    if (!read_row(csv, cursor, line, error)) return false;
    if (cursor->row.filled == 0) continue;
    if (++cursor->count == 1) cursor->names = find_row_names(csv, &cursor->row);
    // Row names shift every column, so a doubt about them is about all the rows.
    Error *complaint = cursor->names == ROW_NAMES_NONE ? fault : error;
    return check_row(csv, cursor, complaint) || complaint != error;
  }
}

bool csv_next_ragged(Csv *csv, Error *fault, Error *error) {
  return cursor_next(csv, &csv->cursor, fault, error);
}

bool csv_next(Csv *csv, Error *error) {
  return csv_next_ragged(csv, error, error);
}

Origin csv_origin(const Csv *csv) {
  return csv->cursor.origin;
}

const char *csv_text(const Csv *csv, size_t column) {
  return cursor_text(&csv->cursor, column);
}

bool csv_reject(const Csv *csv, size_t column, Error *error, const char *cause, ...) {
  const char *name = csv_column_name(csv, column), *text = csv_text(csv, column);
  size_t cells = csv->cursor.row.starts.count;
  Origin origin = csv_origin(csv);
  if (column >= cells)
    return error_at(error, origin,
                    "the row has %zu of the header's %zu cells, so none for '%s'; complete or remove it",
                    cells, csv_column_count(csv), name);
  if (!*text) return error_at(error, origin, "column '%s' is empty; fill it in or remove the row", name);
  if (column == 0 && *text == '#')
    return error_at(error, origin,
                    "column '%s' holds '%.80s', and a line with a row's cells is no comment; remove the # or "
                    "the row",
                    name, text);
  char rest[800];
  va_list arguments;
  va_start(arguments, cause);
  vsnprintf(rest, sizeof rest, cause, arguments);
  va_end(arguments);
  return error_at(error, origin, "column '%s' holds '%.80s', %s", name, text, rest);
}

// The decimal mark that a cell needs, or 0. Either will do for 1.250, unless the separator tells: commas and
// spaces go with decimal points, and semicolons with decimal commas.
static char mark_shown(const Csv *csv, const char *text) {
  if (!strpbrk(text, ".,")) return 0;
  bool by_point = numeral_is_valid(text, '.'), by_comma = numeral_is_valid(text, ',');
  if (by_point != by_comma) return by_point ? '.' : ',';
  if (!by_point || csv->file.decimal || csv_column_count(csv) == 1) return 0;
  char separator = csv->layout.header.separator;
  if (strchr(text, '.')) return separator == ',' || separator == ' ' ? '.' : '\0';
  return separator == ';' ? ',' : '\0';
}

// Reads from the top with a cursor of its own, so the mark does not depend on the row that first needs it.
static bool seek_mark(Csv *csv, Error *error) {
  Cursor ahead;
  Error fault = {0}, failure = {0};
  csv->has_sought_mark = true;
  bool is_open = cursor_open(&ahead, csv, &failure);
  for (; is_open && !csv->mark && cursor_next(csv, &ahead, &fault, &failure); fault.status = STATUS_OK)
    for (size_t column = 0; column < csv->reach && !csv->mark && fault.status == STATUS_OK; column++)
      if (csv->is_used[column]) csv->mark = mark_shown(csv, cursor_text(&ahead, column));
  csv->mark_line = ahead.origin.line;
  cursor_close(&ahead);
  return failure.status == STATUS_OK || error_set(error, failure.status, "%s", failure.message);
}

static bool check_mark(Csv *csv, size_t column, Error *error) {
  const char *text = csv_text(csv, column);
  if (!csv->mark && strpbrk(text, ".,") && csv_is_numeral(csv, column)) {
    if (!csv->has_sought_mark && !seek_mark(csv, error)) return false;
    if (!csv->mark)
      return csv_reject(csv, column, error,
                        "and no number shows whether that is a decimal mark or separates thousands; give the "
                        "decimal mark with %s or %s",
                        csv_option_text(&csv->file, "decimal", "point").text,
                        csv_option_text(&csv->file, "decimal", "comma").text);
  }
  if (!csv->mark || !strchr(text, csv->mark == '.' ? ',' : '.')) return true;
  char shown = mark_shown(csv, text);
  if (!shown || shown == csv->mark) return true;
  if (csv->mark_line == 0)
    return csv_reject(csv, column, error, "but the decimal mark is a %s; correct the one or the other",
                      csv_mark_name(csv->mark));
  return csv_reject(csv, column, error,
                    "but line %ld has a decimal %s; use one mark throughout, or say which it is, as in %s",
                    csv->mark_line, csv_mark_name(csv->mark),
                    csv_option_text(&csv->file, "decimal", csv_mark_name(csv->mark)).text);
}

bool csv_is_numeral(const Csv *csv, size_t column) {
  return numeral_is_valid(csv_text(csv, column), '.') || numeral_is_valid(csv_text(csv, column), ',');
}

static bool is_date_with(const char *before, const char *text, const char *after) {
  char *whole = memory_printf("%s%s%s", before, text, after);
  bool is = !isnan(date_parse(whole, DAY_FIRST, 0)) || !isnan(date_parse(whole, MONTH_FIRST, 0));
  free(whole);
  return is;
}

static const char *why_no_number(const char *text) {
  if (strchr(text, '%')) return "which is a percentage; write it as a fraction, such as 0.01 for 1%";
  if (is_date_with("", text, ""))
    return "which is a date, where a number is needed; write one such as an age, or the days since the start";
  if (is_date_with("1 ", text, "") || is_date_with("", text, "-01"))
    return "which is not a finite number, and as a date lacks a part; write a number, or a date such as "
           "2024-01-01";
  if (*text == '<' || *text == '>') return "which is a bound, where a number is needed; write a plain number";
  return "which is not a finite number; write a plain number, without a unit or a currency";
}

bool csv_number(Csv *csv, size_t column, double *value, Error *error) {
  static const char *const causes[] = {
      [NUMERAL_GROUPED] = "which has separators that are out of place; write a plain number",
      [NUMERAL_TOO_LARGE] = "which is too large; numbers must be below 1.8e308",
  };
  if (!check_mark(csv, column, error)) return false;
  NumeralKind kind = numeral_parse(csv_text(csv, column), csv->mark == ',' ? ',' : '.', value);
  return kind == NUMERAL_VALID ||
         csv_reject(csv, column, error, "%s",
                    kind == NUMERAL_MALFORMED ? why_no_number(csv_text(csv, column)) : causes[kind]);
}

bool csv_truth(const Csv *csv, size_t column, bool *value, Error *error) {
  static const char *const words[] = {"false", "true", "no", "yes", "f", "t", "n", "y"};
  const char *text = csv_text(csv, column);
  double number = NAN;
  numeral_parse(text, strchr(text, ',') ? ',' : '.', &number);
  for (size_t i = 0; i < LENGTH(words); i++)
    if (strcasecmp(text, words[i]) == 0) number = (double)(i % 2);
  *value = number == 1;
  return number == 0 || number == 1 ||
         csv_reject(csv, column, error,
                    "which is neither true nor false; write true, false, yes, no, 1 or 0");
}

double csv_count_rows(Csv *csv, Error *error) {
  double rows = 0;
  while (csv && csv_next(csv, error)) rows++;
  csv_close(csv);
  return rows;
}

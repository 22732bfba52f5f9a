// Reads a table: finds its header, its separator and its decimal mark.
#include "formats/csv.h"

#include "formats/csv_row.h"
#include "formats/numeral.h"
#include "formats/reader.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

// The decimal marks that numbers have shown so far. A doubtful one could be a thousands separator.
enum {
  SURE_POINT = 1,
  SURE_COMMA = 2,
  DOUBTFUL_POINT = 4,
  DOUBTFUL_COMMA = 8,
  POINT_GROUPS = 16,
  COMMA_GROUPS = 32
};
typedef struct {
  unsigned file, columns[CSV_MAX_COLUMNS];
} Marks;

struct Csv {
  Reader *reader;
  Origin origin;
  CsvRow header, row;
  Marks *marks;
};

typedef struct {
  const char *const *required;
  size_t required_count;
  bool in_comments;
  // The row that came closest to being the header, for the error message.
  struct {
    long line;
    size_t found;
    const char *missing;
    char text[200];
  } closest;
} HeaderSearch;

static const char *skip_spaces(const char *text) {
  return text + strspn(text, " \t");
}

static int find_cell(const CsvRow *row, const char *name) {
  for (size_t cell = 0; cell < row->filled; cell++)
    if (strcasecmp(csv_row_cell(row, cell), name) == 0) return (int)cell;
  return -1;
}

// A lone # is the name of a column of row numbers, not a comment.
static bool may_be_header(const char *line) {
  line = skip_spaces(line);
  if (*line == '#') return line[1] && strchr(",;\t|", line[1]);
  return *line && strncasecmp(line + (*line == '"'), "sep=", 4) != 0;
}

static bool split_line(CsvRow *row, const char *line, char separator) {
  csv_row_start(row, separator);
  return csv_row_add_line(row, line) && row->is_complete && row->filled > 0;
}

static bool holds_required(const Csv *csv, HeaderSearch *search, const char *line) {
  const char *missing = NULL;
  size_t found = 0;
  for (size_t i = 0; i < search->required_count; i++) {
    if (find_cell(&csv->header, search->required[i]) >= 0)
      found++;
    else if (!missing)
      missing = search->required[i];
  }
  if (missing && !search->in_comments && (!search->closest.missing || found > search->closest.found)) {
    search->closest.line = reader_origin(csv->reader).line;
    search->closest.found = found;
    search->closest.missing = missing;
    snprintf(search->closest.text, sizeof search->closest.text, "%s", line);
  }
  return !missing;
}

// Takes the separator that gives the most cells, and the first of equals.
static bool csv_try_header(Csv *csv, HeaderSearch *search, const char *line, const char *separators) {
  char best = 0;
  size_t most = 0;
  for (; *separators && !(*separators == ' ' && most > 1); separators++) {
    if (!split_line(&csv->header, line, *separators) || !holds_required(csv, search, line)) continue;
    if (csv->header.starts.count <= most) continue;
    most = csv->header.starts.count;
    best = *separators;
  }
  return best && split_line(&csv->header, line, best);
}

static bool csv_scan_for_header(Csv *csv, HeaderSearch *search, const char *separators, Error *error) {
  reader_close(csv->reader);
  csv->reader = reader_open(csv->origin.file, error);
  const char *line;
  for (int titles = 0;
       csv->reader && titles <= CSV_MAX_TITLE_ROWS && (line = reader_line(csv->reader, error));) {
    if (search->in_comments) line += strspn(line, "#% \t");
    if (!may_be_header(line)) continue;
    if (csv_try_header(csv, search, line, separators)) return true;
    titles++;
  }
  return false;
}

static bool fail_without_header(const char *path, const HeaderSearch *search, Error *error) {
  if (!search->closest.missing)
    return error_at(error, (Origin){path, 0},
                    "the file is empty or has no header; start it with a row of column names");
  char names[512] = "";
  for (size_t i = 0, used = 0; i < search->required_count; i++, used = strlen(names))
    snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", search->required[i]);
  return error_at(error, (Origin){path, search->closest.line},
                  "no column is named '%s' in '%s'; the header must name %s", search->closest.missing,
                  search->closest.text, names);
}

// Spaces come last, or any title that mentions the required names would pass for the header. Commas do not
// come first, so that a single column can have decimal commas. NumPy writes its header as a comment.
static bool csv_find_header(Csv *csv, HeaderSearch *search, Error *error) {
  Error failure = {0};
  if (csv_scan_for_header(csv, search, search->required_count ? ";,\t|" : ";,\t| ", &failure)) return true;
  if (failure.status == STATUS_OK && csv_scan_for_header(csv, search, " ", &failure)) return true;
  search->in_comments = search->required_count > 0;
  if (failure.status == STATUS_OK && search->in_comments &&
      csv_scan_for_header(csv, search, ";,\t| ", &failure))
    return true;
  if (failure.status != STATUS_OK) return error_set(error, failure.status, "%s", failure.message);
  return fail_without_header(csv->origin.file, search, error);
}

static bool csv_check_header(Csv *csv, Error *error) {
  csv->origin = reader_origin(csv->reader);
  size_t count = csv_column_count(csv);
  if (count > CSV_MAX_COLUMNS)
    return error_at(error, csv->origin,
                    "the header has %zu columns and the limit is %d; remove those that are not needed", count,
                    CSV_MAX_COLUMNS);
  for (size_t column = 0; column < count; column++) {
    const char *name = csv_column_name(csv, column);
    int first = csv_find_column(csv, name);
    if (*name && first != (int)column)
      return error_at(error, csv->origin, "columns %d and %zu are both named '%s'; rename or remove one",
                      first + 1, column + 1, name);
  }
  return true;
}

Csv *csv_open(const char *path, const char *const *required, size_t required_count, Error *error) {
  Csv *csv = NEW(Csv, 1);
  csv->origin.file = path;
  csv->marks = NEW(Marks, 1);
  HeaderSearch search = {.required = required, .required_count = required_count};
  if (csv_find_header(csv, &search, error) && csv_check_header(csv, error)) return csv;
  csv_close(csv);
  return NULL;
}

void csv_close(Csv *csv) {
  if (!csv) return;
  reader_close(csv->reader);
  csv_row_free(&csv->header);
  csv_row_free(&csv->row);
  free(csv->marks);
  free(csv);
}

size_t csv_column_count(const Csv *csv) {
  return csv->header.filled;
}

const char *csv_column_name(const Csv *csv, size_t column) {
  return csv_row_cell(&csv->header, column);
}

int csv_find_column(const Csv *csv, const char *name) {
  return find_cell(&csv->header, name);
}

// Reads on while a quoted cell is open.
static bool csv_read_row(Csv *csv, const char *line, Error *error) {
  csv->origin = reader_origin(csv->reader);
  csv_row_start(&csv->row, csv->header.separator);
  for (size_t bytes = 0; line && (bytes += strlen(line) + 1) <= CSV_MAX_ROW_BYTES + 1;
       line = reader_line(csv->reader, error)) {
    if (!csv_row_add_line(&csv->row, line))
      return error_at(
          error, csv->origin,
          "a quotation mark is out of place; quote the whole cell, and double any quotation marks in it");
    if (csv->row.is_complete) return true;
  }
  return error_at(error, csv->origin, "a quotation mark is not closed; close or remove it");
}

static bool csv_check_row(const Csv *csv, Error *error) {
  size_t columns = csv_column_count(csv), cells = csv->row.starts.count;
  if (cells < columns)
    return error_at(error, csv->origin,
                    "the row has %zu of the header's %zu cells, so none for '%s'; complete or remove it",
                    cells, columns, csv_column_name(csv, cells));
  if (csv->row.filled > columns)
    return error_at(
        error, csv->origin, "the row has %zu cells but the header has %zu; %s", csv->row.filled, columns,
        csv->row.separator == ',' ? "write decimals with a point, and quote text that holds a comma"
                                  : "remove the extra cells, or name their columns");
  return true;
}

bool csv_next_ragged(Csv *csv, Error *fault, Error *error) {
  for (const char *line; (line = reader_line(csv->reader, error));) {
    // After a tab, a # starts the second cell.
    if (line[strspn(line, csv->header.separator == '\t' ? " " : " \t")] == '#') continue;
    if (!csv_read_row(csv, line, error)) return false;
    if (csv->row.filled == 0) continue;
    return csv_check_row(csv, fault) || fault != error;
  }
  return false;
}

bool csv_next(Csv *csv, Error *error) {
  return csv_next_ragged(csv, error, error);
}

Origin csv_origin(const Csv *csv) {
  return csv->origin;
}

const char *csv_text(const Csv *csv, size_t column) {
  return column < csv->row.starts.count ? csv_row_cell(&csv->row, column) : "";
}

static bool csv_reject(const Csv *csv, size_t column, const char *cause, Error *error) {
  const char *name = csv_column_name(csv, column), *text = csv_text(csv, column);
  if (!*text) return error_at(error, csv->origin, "column '%s' is empty; fill it in or remove the row", name);
  return error_at(error, csv->origin, "column '%s' holds '%.80s', %s", name, text, cause);
}

static bool csv_expects_decimal_comma(const Csv *csv) {
  if (csv->marks->file & SURE_POINT) return false;
  return (csv->marks->file & SURE_COMMA) || (csv->header.separator == ';' && csv->header.starts.count > 1);
}

// Thousands that are separated by one mark leave the other for decimals.
static unsigned marks_of(Numeral numeral) {
  if (numeral.group == '.') return POINT_GROUPS | SURE_COMMA;
  if (numeral.group == ',') return COMMA_GROUPS | SURE_POINT;
  if (numeral.mark == ',') return numeral.may_group ? DOUBTFUL_COMMA : SURE_COMMA;
  if (numeral.mark == '.') return numeral.may_group ? DOUBTFUL_POINT : SURE_POINT;
  return 0;
}

static bool is_mixed(unsigned marks) {
  return (marks & (SURE_POINT | DOUBTFUL_POINT)) && (marks & (SURE_COMMA | DOUBTFUL_COMMA));
}

static bool has_only(unsigned marks, unsigned wanted, unsigned unwanted) {
  return (marks & (wanted | unwanted)) == wanted;
}

static bool csv_choose_mark(const Csv *csv, size_t column, Numeral *numeral, Error *error) {
  unsigned mark = marks_of(*numeral), *seen = &csv->marks->columns[column];
  if ((mark == DOUBTFUL_POINT && has_only(*seen, POINT_GROUPS, SURE_POINT)) ||
      (mark == DOUBTFUL_COMMA && has_only(*seen, COMMA_GROUPS, SURE_COMMA))) {
    numeral->value = round(1000 * numeral->value);
    return true;
  }
  *seen |= mark;
  unsigned file = csv->marks->file |= mark;
  if (is_mixed(*seen) && (*seen & (DOUBTFUL_POINT | DOUBTFUL_COMMA)))
    return csv_reject(csv, column,
                      "but the column mixes points and commas, so one may be a thousands separator; use "
                      "decimal points only",
                      error);
  if (mark == DOUBTFUL_COMMA && !(*seen & SURE_COMMA) && !csv_expects_decimal_comma(csv))
    return csv_reject(csv, column,
                      "whose comma may be a decimal comma or a thousands separator; use a decimal point and "
                      "no thousands separators",
                      error);
  if (is_mixed(file) &&
      (has_only(file, DOUBTFUL_POINT, SURE_POINT) || has_only(file, DOUBTFUL_COMMA, SURE_COMMA)))
    return csv_reject(csv, column,
                      "but the file mixes points and commas, so one may be a thousands separator; use "
                      "decimal points only",
                      error);
  return true;
}

bool csv_number(const Csv *csv, size_t column, double *value, Error *error) {
  static const char *const causes[] = {
      [NUMERAL_MALFORMED] = "which is not a finite number; write a plain number or remove the row",
      [NUMERAL_GROUPED] = "which has separators that are out of place; write a plain number",
      [NUMERAL_TOO_LARGE] = "which is too large; numbers must be below 1.8e308",
  };
  Numeral numeral = numeral_parse(csv_text(csv, column));
  if (numeral.kind != NUMERAL_VALID) return csv_reject(csv, column, causes[numeral.kind], error);
  if ((numeral.mark || numeral.group) && !csv_choose_mark(csv, column, &numeral, error)) return false;
  *value = numeral.value;
  return true;
}

bool csv_truth(const Csv *csv, size_t column, bool *value, Error *error) {
  static const char *const words[] = {"false", "true", "no", "yes", "0",   "1",   "f",
                                      "t",     "n",    "y",  "0.0", "1.0", "0,0", "1,0"};
  for (size_t i = 0; i < LENGTH(words); i++) {
    if (strcasecmp(csv_text(csv, column), words[i]) != 0) continue;
    *value = i % 2 == 1;
    return true;
  }
  return csv_reject(csv, column, "which is neither true nor false; write true, false, yes, no, 1 or 0",
                    error);
}

double csv_count_rows(Csv *csv, Error *error) {
  double rows = 0;
  while (csv && csv_next(csv, error)) rows++;
  csv_close(csv);
  return rows;
}

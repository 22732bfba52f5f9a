// Finds a table's header and its separator.
#include "formats/csv_layout.h"

#include "base/spelling.h"

#include <string.h>
#include <strings.h>

typedef struct {
  CsvLayout *layout;
  const CsvFile *file;
  CsvNames names;
  Error *error;
  bool in_comments;
  // The row that came closest to being the header, for the message.
  struct {
    bool exists;
    long line;
    size_t found;
    char culprit[100], text[200];
  } closest;
} HeaderSearch;

// A lone # is the name of a column of row numbers, not a comment.
static bool may_be_header(const char *line) {
  line += strspn(line, " \t");
  if (*line == '#') return line[1] && strchr(",;\t|", line[1]);
  return *line && strncasecmp(line + (*line == '"'), "sep=", 4) != 0;
}

// A name that the header lacks, or one that it should not have. NULL if it suits the names.
static const char *find_culprit(const CsvRow *header, CsvNames names, size_t *found) {
  const char *missing = NULL;
  *found = 0;
  for (size_t i = 0; i < names.count; i++) {
    if (csv_row_find(header, names.items[i]) >= 0)
      ++*found;
    else if (!missing)
      missing = names.items[i];
  }
  if (names.kind == CSV_ANY_OF && *found > 0) return NULL;
  if (names.kind != CSV_SOME_OF) return missing;
  for (size_t column = 0; column < header->filled; column++) {
    const char *cell = csv_row_cell(header, column);
    bool is_known = !*cell || strcmp(cell, "#") == 0;
    for (size_t i = 0; i < names.count && !is_known; i++)
      is_known = spelling_stands_for(cell, names.items[i]);
    if (!is_known) return cell;
  }
  return *found ? NULL : "#";
}

static bool suits(HeaderSearch *search, const char *text) {
  size_t found;
  const char *culprit = find_culprit(&search->layout->header, search->names, &found);
  if (culprit && !search->in_comments && (!search->closest.exists || found > search->closest.found)) {
    search->closest.exists = true;
    search->closest.line = search->layout->lines_above;
    search->closest.found = found;
    snprintf(search->closest.culprit, sizeof search->closest.culprit, "%s", culprit);
    snprintf(search->closest.text, sizeof search->closest.text, "%s", text);
  }
  return !culprit;
}

static bool refuse_closest(const HeaderSearch *search) {
  const CsvFile *file = search->file;
  Origin origin = {file->path, file->header ? 0 : search->closest.line};
  if (!search->closest.exists)
    return error_at(search->error, origin,
                    "the file is empty or has no header; start it with a row of column names");
  Spelling spelling = {.word = search->closest.culprit};
  for (size_t i = 0; i < search->names.count; i++) spelling_offer(&spelling, search->names.items[i]);
  char advice[300] = "";
  if (search->closest.found == 0 && !file->header && !search->layout->is_dump)
    snprintf(advice, sizeof advice, ". If the file has no header, give one with %s",
             csv_option_text(file, "header", file->has_flags ? "A,B" : "[A, B]").text);
  if (search->names.kind == CSV_ANY_OF)
    return error_at(search->error, origin, "no column in '%s' can be used; the header must name one of %s%s",
                    search->closest.text, spelling.listed, advice);
  if (search->names.kind == CSV_SOME_OF)
    return error_at(search->error, origin, "unknown column '%s'%s%s", spelling.word, spelling_hint(&spelling),
                    advice);
  return error_at(search->error, origin, "no column is named '%s' in '%s'; the header must name %s%s",
                  spelling.word, search->closest.text, spelling.listed, advice);
}

// Takes the separator that gives the most cells, and the first of equals.
static bool try_header(HeaderSearch *search, const char *line, const char *separators) {
  CsvRow *header = &search->layout->header;
  char best = 0;
  size_t most = 0;
  for (; *separators && !(*separators == ' ' && most > 1); separators++) {
    if (!csv_row_split(header, line, *separators) || !suits(search, line)) continue;
    if (header->starts.count <= most) continue;
    most = header->starts.count;
    best = *separators;
  }
  return best && csv_row_split(header, line, best);
}

static bool scan_for_header(HeaderSearch *search, const char *separators) {
  Reader *reader = search->error->status == STATUS_OK ? csv_file_open(search->file, 0, search->error) : NULL;
  const char *line;
  bool is_found = false;
  for (int titles = 0;
       reader && !is_found && titles <= CSV_MAX_TITLE_ROWS && (line = reader_line(reader, search->error));) {
    if (search->in_comments) line += strspn(line, "#% \t");
    if (!may_be_header(line)) continue;
    search->layout->lines_above = reader_origin(reader).line;
    is_found = try_header(search, line, separators);
    titles++;
  }
  reader_close(reader);
  return is_found;
}

// Spaces come last, or any title that mentions the names would pass for the header. Commas do not come first,
// so that a single column can have decimal commas. NumPy writes its header as a comment.
static bool find_header(HeaderSearch *search) {
  if (scan_for_header(search, ";,\t|") || scan_for_header(search, " ")) return true;
  search->in_comments = true;
  return scan_for_header(search, ";,\t| ") || refuse_closest(search);
}

// The first separator that gives a cell for each name, or else the first that parts the row at all. Commas
// come late, as they may be decimal ones.
static char choose_separator(const char *line, size_t columns) {
  CsvRow row = {0};
  char exact = 0, parting = 0;
  for (const char *separator = ";\t|, "; *separator && !exact; separator++) {
    if (!csv_row_split(&row, line, *separator)) continue;
    if (row.filled <= columns && row.starts.count >= columns) exact = *separator;
    if (row.starts.count > 1 && !parting) parting = *separator;
    if (parting && parting != ',') break;
  }
  csv_row_free(&row);
  if (exact) return exact;
  return (char)(parting ? parting : ',');
}

static bool take_given_header(HeaderSearch *search) {
  CsvLayout *layout = search->layout;
  const CsvFile *file = search->file;
  Reader *reader = csv_file_open(file, 0, search->error);
  char separator = ',';
  bool has_begun = false;
  for (const char *line; reader && (line = reader_line(reader, search->error));) {
    line += strspn(line, " ");
    bool is_row = *line != '#' && may_be_header(line);
    // What starts as #7 may be a row or a comment, so a plain row has the last word on the separator.
    bool may_be_row = *line == '#' && line[1] && !strchr(" #", line[1]);
    if (is_row || may_be_row) separator = choose_separator(line, file->header_count);
    if (is_row) break;
    has_begun |= may_be_row;
    layout->lines_above += !has_begun;
  }
  reader_close(reader);
  csv_row_start(&layout->header, separator);
  Spelling names = {.word = ""};
  for (size_t i = 0; i < file->header_count; i++) {
    csv_row_add_cell(&layout->header, file->header[i]);
    spelling_offer(&names, file->header[i]);
  }
  return search->error->status == STATUS_OK && (suits(search, names.listed) || refuse_closest(search));
}

static bool take_dump(HeaderSearch *search) {
  CsvLayout *layout = search->layout;
  if (search->file->header)
    return error_at(search->error, (Origin){search->file->path, 0},
                    "a LAMMPS dump names its own columns; give it no header");
  if (!lammps_dump_find_frame(search->file, &layout->frame, &layout->header, search->error)) return false;
  layout->lines_above = layout->frame.line;
  return search->names.kind == CSV_COORDINATES || suits(search, "ITEM: ATOMS") || refuse_closest(search);
}

static bool check_header(const CsvRow *header, Origin origin, Error *error) {
  if (header->filled > CSV_MAX_COLUMNS)
    return error_at(error, origin,
                    "the header has %zu columns and the limit is %d; remove those that are not needed",
                    header->filled, CSV_MAX_COLUMNS);
  for (size_t column = 0; column < header->filled; column++) {
    const char *name = csv_row_cell(header, column);
    int first = csv_row_find(header, name);
    if (*name && first != (int)column)
      return error_at(error, origin, "columns %d and %zu are both named '%s'; rename or remove one",
                      first + 1, column + 1, name);
  }
  return true;
}

bool csv_layout_find(CsvLayout *layout, const CsvFile *file, CsvNames names, Error *error) {
  Error failure = {0};
  HeaderSearch search = {.layout = layout, .file = file, .names = names, .error = &failure};
  Reader *reader = csv_file_open(file, 0, &failure);
  const char *first_line = reader ? reader_line(reader, &failure) : NULL;
  layout->is_dump = first_line && lammps_dump_starts_with(first_line);
  reader_close(reader);
  if (file->has_step && !layout->is_dump)
    error_at(&failure, (Origin){file->path, 0}, "this is no LAMMPS dump, so it has no frames; remove 'step'");
  if (failure.status == STATUS_OK && (layout->is_dump ? take_dump
                                      : file->header  ? take_given_header
                                                      : find_header)(&search))
    return check_header(&layout->header, (Origin){file->path, file->header ? 0 : layout->lines_above}, error);
  return error_set(error, failure.status, "%s", failure.message);
}

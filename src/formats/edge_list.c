// Reads the links of a network from a table, which may have no header.
#include "formats/edge_list.h"

#include "base/spelling.h"
#include "formats/numeral.h"

#include <math.h>
#include <string.h>

struct EdgeList {
  Csv *csv;
  const EdgeVariable *variables;
  size_t count;
  int ends[2], *columns;
  const char **header;   // that stands in for the file's own, or NULL
  bool has_dictionaries; // as NetworkX writes a link's values: 0 1 {'weight': 3}
  LIST(char) dictionary;
};

static const char *const end_names[][2] = {{"source", "target"}, {"from", "to"}, {"first", "second"}};

static bool is_digits(const char *text) {
  return *text && !text[strspn(text, "0123456789")];
}

// The cells of the first row, if it begins with two whole numbers and so is no header; otherwise 0.
static size_t count_bare_cells(const CsvFile *file, bool *has_dictionary, Error *error) {
  Reader *reader = csv_file_open(file, 0, error);
  const char *line = NULL;
  while (reader && (line = reader_line(reader, error)) && strchr("#", line[strspn(line, " \t,;")])) continue;
  CsvRow row = {0};
  size_t cells = 0;
  for (const char *separator = ";\t|, "; line && *separator && cells == 0; separator++)
    if (csv_row_split(&row, line, *separator) && row.filled >= 2 && is_digits(csv_row_cell(&row, 0)) &&
        is_digits(csv_row_cell(&row, 1)))
      cells = row.filled;
  *has_dictionary = cells > 2 && csv_row_cell(&row, 2)[0] == '{';
  csv_row_free(&row);
  reader_close(reader);
  return cells;
}

// What is known of a table, if some of its first rows and columns are taken for labels.
typedef struct {
  size_t label_rows, label_columns;
  bool has_weights, has_diagonal;
} MatrixForm;

static void note_matrix_row(MatrixForm *form, const CsvRow *row, size_t place) {
  for (size_t cell = form->label_columns; place >= form->label_rows && cell < row->filled; cell++) {
    double value = 0;
    if (numeral_parse(csv_row_cell(row, cell), '.', &value) != NUMERAL_VALID) value = NAN;
    form->has_weights |= value != 0 && value != 1;
    form->has_diagonal |= value != 0 && cell - form->label_columns == place - form->label_rows;
  }
}

// Whether it is square, and has only 0s and 1s or a diagonal of 0s. Two columns are always ids.
static bool is_matrix(const CsvFile *file) {
  enum { LEAST_SIDE = 3 };
  MatrixForm forms[] = {{0}, {.label_rows = 1}, {.label_columns = 1}, {.label_rows = 1, .label_columns = 1}};
  Error unheard = {0};
  Reader *reader = csv_file_open(file, 0, &unheard);
  CsvRow row = {0};
  size_t rows = 0, columns = 0;
  for (const char *line; reader && rows <= columns + 1 && (line = reader_line(reader, &unheard));) {
    if (strchr("#", line[strspn(line, " \t,;")])) continue;
    const char *separator = ";\t|, ";
    while (*separator && !(csv_row_split(&row, line, *separator) && row.filled >= 2)) separator++;
    columns = *separator ? row.filled : 0;
    for (size_t i = 0; *separator && i < LENGTH(forms); i++) note_matrix_row(&forms[i], &row, rows);
    rows++;
  }
  csv_row_free(&row);
  reader_close(reader);
  bool is = false;
  for (const MatrixForm *form = forms; form < forms + LENGTH(forms); form++)
    is |= rows + form->label_columns == columns + form->label_rows && rows >= LEAST_SIDE + form->label_rows &&
          !(form->has_weights && form->has_diagonal);
  return is;
}

// Prose in a comment may have the names too, so a header there must have as many cells as the rows.
static bool open_with_header(EdgeList *list, const CsvFile *file, size_t bare_cells) {
  for (size_t i = 0; i < LENGTH(end_names); i++) {
    Error unheard = {0};
    list->csv = csv_open(file, (CsvNames){CSV_ALL_OF, end_names[i], 2}, &unheard);
    if (list->csv && (bare_cells == 0 || csv_column_count(list->csv) == bare_cells)) {
      for (int end = 0; end < 2; end++) list->ends[end] = csv_use_column(list->csv, end_names[i][end]);
      return true;
    }
    csv_close(list->csv);
    list->csv = NULL;
  }
  return false;
}

static bool open_bare(EdgeList *list, CsvFile file, size_t cells, Error *error) {
  if (cells > 2 && list->count > 0 && !list->has_dictionaries)
    return error_at(error, (Origin){file.path, 0},
                    "the rows have %zu cells and no header says what they are; name them, as in {file: ..., "
                    "header: [source, target, %s]}",
                    cells, list->variables[0].name);
  file.header = list->header = NEW(const char *, cells);
  file.header_count = cells;
  for (size_t i = 0; i < cells; i++) list->header[i] = i < 2 ? end_names[0][i] : "";
  list->csv = csv_open(&file, (CsvNames){CSV_ALL_OF, end_names[0], 2}, error);
  for (int end = 0; list->csv && end < 2; end++)
    list->ends[end] = csv_use_column(list->csv, end_names[0][end]);
  return list->csv;
}

// Other columns are skipped, so one that was meant to be a variable would leave its values out without a
// word.
static bool bind_columns(EdgeList *list, Error *error) {
  for (size_t i = 0; i < list->count; i++)
    list->columns[i] = csv_use_column(list->csv, list->variables[i].name);
  for (size_t column = 0; column < csv_column_count(list->csv); column++) {
    const char *given = csv_column_name(list->csv, column);
    bool is_used = (int)column == list->ends[0] || (int)column == list->ends[1];
    for (size_t i = 0; i < list->count; i++) is_used |= list->columns[i] == (int)column;
    for (size_t i = 0; *given && !is_used && i < list->count; i++)
      if (list->columns[i] < 0 && spelling_resembles(given, list->variables[i].name))
        return error_at(error, csv_origin(list->csv),
                        "unknown column '%.80s'; name it '%s', or something unlike that to have it skipped",
                        given, list->variables[i].name);
  }
  return true;
}

static bool open_table(EdgeList *list, const CsvFile *file, Error *error) {
  size_t bare_cells = file->header ? 0 : count_bare_cells(file, &list->has_dictionaries, error);
  if (error->status != STATUS_OK) return false;
  if (!list->has_dictionaries && open_with_header(list, file, bare_cells)) return true;
  if (!file->header && is_matrix(file))
    return error_at(
        error, (Origin){file->path, 0},
        "this looks like an adjacency matrix; save an edge list, which has a row 'source,target' for "
        "each link, or name the columns with 'header' if it is one");
  if (bare_cells > 0) return open_bare(list, *file, bare_cells, error);
  // The complaint is about the first pair of names.
  csv_close(csv_open(file, (CsvNames){CSV_ALL_OF, end_names[0], 2}, error));
  return false;
}

EdgeList *edge_list_open(const CsvFile *file, const EdgeVariable *variables, size_t count, Error *error) {
  EdgeList *list = NEW(EdgeList, 1);
  *list = (EdgeList){.variables = variables, .count = count, .columns = NEW(int, count)};
  if (open_table(list, file, error) && bind_columns(list, error)) return list;
  edge_list_close(list);
  return NULL;
}

void edge_list_close(EdgeList *list) {
  if (!list) return;
  csv_close(list->csv);
  free(list->columns);
  free((void *)list->header);
  free(list->dictionary.items);
  free(list);
}

const Csv *edge_list_table(const EdgeList *list) {
  return list->csv;
}

static bool read_id(const EdgeList *list, int end, uint64_t *id, Error *error) {
  size_t column = (size_t)list->ends[end];
  double value = -1;
  if (csv_is_numeral(list->csv, column) && !csv_number(list->csv, column, &value, error)) return false;
  if (value < 0 || value >= 0x1p53 || value != floor(value))
    return csv_reject(list->csv, column, error, "which is no agent's id; write a whole number from 0");
  *id = (uint64_t)value;
  return true;
}

static bool read_label(const EdgeList *list, const EdgeVariable *variable, const char *text, double *value,
                       Error *error) {
  Spelling spelling = {.word = text};
  for (size_t label = 1; label <= variable->label_count; label++) {
    *value = (double)label;
    if (spelling_stands_for(text, variable->labels[label])) return true;
    spelling_offer(&spelling, variable->labels[label]);
  }
  return error_at(error, csv_origin(list->csv), "'%s' is '%.80s', which is none of its labels%s",
                  variable->name, text, spelling_hint(&spelling));
}

static bool read_cell(const EdgeList *list, size_t variable, double *value, Error *error) {
  size_t column = (size_t)list->columns[variable];
  bool truth = false;
  if (list->variables[variable].labels)
    return read_label(list, &list->variables[variable], csv_text(list->csv, column), value, error);
  if (!list->variables[variable].is_truth) return csv_number(list->csv, column, value, error);
  if (!csv_truth(list->csv, column, &truth, error)) return false;
  *value = truth;
  return true;
}

// The separator has cut it into cells.
static void join_dictionary(EdgeList *list) {
  list->dictionary.count = 0;
  for (size_t column = 2; *csv_text(list->csv, column); column++) {
    for (const char *letter = csv_text(list->csv, column); *letter; letter++)
      LIST_PUSH(list->dictionary, *letter);
    LIST_PUSH(list->dictionary, ' ');
  }
  LIST_PUSH(list->dictionary, '\0');
}

static bool read_from_dictionary(const EdgeList *list, const EdgeVariable *variable, double *value,
                                 Error *error) {
  const char *name = variable->name;
  char key[80], text[80];
  snprintf(key, sizeof key, "'%s':", name);
  const char *at = strstr(list->dictionary.items, key);
  if (!at) return true;
  at += strlen(key);
  at += strspn(at, " ");
  // NumPy shows its numbers as np.float64(0.5).
  if (strncmp(at, "np.", 3) == 0 && strchr(at, '(')) at = strchr(at, '(') + 1;
  bool is_quoted = *at == '\'';
  snprintf(text, sizeof text, "%.*s", (int)strcspn(at + is_quoted, is_quoted ? "'" : ",}) "), at + is_quoted);
  if (variable->labels) return read_label(list, variable, text, value, error);
  *value = strcmp(text, "True") == 0;
  return *value == 1 || strcmp(text, "False") == 0 || numeral_parse(text, '.', value) == NUMERAL_VALID ||
         error_at(error, csv_origin(list->csv),
                  "'%s' is %s, which is not a finite number; correct or remove it", name, text);
}

static bool read_value(const EdgeList *list, size_t variable, double *value, Error *error) {
  const EdgeVariable *about = &list->variables[variable];
  *value = NAN;
  if (!list->has_dictionaries) return list->columns[variable] < 0 || read_cell(list, variable, value, error);
  return read_from_dictionary(list, about, value, error) &&
         (!about->is_truth || isnan(*value) || *value == 0 || *value == 1 ||
          error_at(error, csv_origin(list->csv), "'%s' is %g; make it True or False", about->name, *value));
}

bool edge_list_next(EdgeList *list, uint64_t ids[2], double *values, long *line, Error *error) {
  Error ragged;
  ragged.status = STATUS_BAD_INPUT; // so that no message is worded
  if (!csv_next_ragged(list->csv, list->has_dictionaries ? &ragged : error, error) ||
      !read_id(list, 0, &ids[0], error) || !read_id(list, 1, &ids[1], error))
    return false;
  *line = csv_origin(list->csv).line;
  if (list->has_dictionaries) join_dictionary(list);
  for (size_t i = 0; i < list->count; i++)
    if (!read_value(list, i, &values[i], error)) return false;
  return true;
}

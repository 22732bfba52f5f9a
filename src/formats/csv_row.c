#include "formats/csv_row.h"

#include <string.h>

static bool is_space(char c) {
  return c == ' ' || c == '\t' || c == '\n';
}

static void take_cell(void *bytes, size_t length, void *context) {
  CsvRow *row = context;
  const char *cell = bytes;
  for (; length > 0 && is_space(*cell); length--) cell++;
  while (length > 0 && is_space(cell[length - 1])) length--;
  size_t start = row->text.count;
  LIST_PUSH(row->starts, start);
  LIST_RESIZE(row->text, start + length + 1);
  if (length > 0) memcpy(row->text.items + start, cell, length);
  row->text.items[start + length] = '\0';
  if (length > 0) row->filled = row->starts.count;
}

static void end_row(int terminator, void *context) {
  (void)terminator;
  ((CsvRow *)context)->is_complete = true;
}

void csv_row_start(CsvRow *row, char separator) {
  // Strict, because a stray quotation mark would otherwise swallow rows unnoticed.
  if (!row->is_complete) {
    csv_free(&row->parser);
    csv_init(&row->parser, CSV_STRICT | CSV_REPALL_NL);
  }
  csv_set_delim(&row->parser, (unsigned char)separator);
  row->separator = separator;
  row->text.count = row->starts.count = row->filled = 0;
  row->is_complete = false;
}

// Leaves one space between cells, which is all that libcsv understands.
static const char *csv_row_squeeze(CsvRow *row, const char *line) {
  bool is_quoted = false;
  row->squeezed.count = 0;
  for (line += strspn(line, " \t"); *line; line++) {
    if (*line == '"') is_quoted = !is_quoted;
    if (is_quoted || !is_space(*line))
      LIST_PUSH(row->squeezed, *line);
    else if (line[1] && !is_space(line[1]))
      LIST_PUSH(row->squeezed, ' ');
  }
  LIST_PUSH(row->squeezed, '\0');
  return row->squeezed.items;
}

static bool csv_row_parse(CsvRow *row, const char *text) {
  size_t length = strlen(text);
  return csv_parse(&row->parser, text, length, take_cell, end_row, row) == length;
}

bool csv_row_add_line(CsvRow *row, const char *line) {
  return csv_row_parse(row, row->separator == ' ' ? csv_row_squeeze(row, line) : line) &&
         csv_row_parse(row, "\n");
}

void csv_row_free(CsvRow *row) {
  csv_free(&row->parser);
  free(row->text.items);
  free(row->starts.items);
  free(row->squeezed.items);
}

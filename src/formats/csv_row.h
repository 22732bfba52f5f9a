// One row of a table, split into trimmed cells. Quotation marks work as in RFC 4180.
#pragma once

#include "base/memory.h"

// All zeros is ready for csv_row_start.
typedef struct {
  char separator;      // a space stands for any run of spaces and tabs
  LIST(char) text;     // the cells, each ending in NUL
  LIST(size_t) starts; // of the cells in `text`
  size_t filled;       // the number of cells up to the last that is not empty
  bool is_complete;    // false while a quoted cell runs on to the next line
} CsvRow;

void csv_row_start(CsvRow *row, char separator);
// False if a quotation mark is out of place.
bool csv_row_add_line(CsvRow *row, const char *line);
void csv_row_free(CsvRow *row);

static inline const char *csv_row_cell(const CsvRow *row, size_t cell) {
  return row->text.items + row->starts.items[cell];
}

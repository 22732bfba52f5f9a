// Tables as people save them, read one row at a time in bounded memory. Text may be UTF-8, with or without a
// byte-order mark, or UTF-16 with one; lines may end in LF, CRLF or CR.
#pragma once

#include "base/error.h"

#include <stddef.h>

enum {
  CSV_MAX_ROW_BYTES = 1 << 20,
  CSV_MAX_COLUMNS = 4096,
  CSV_MAX_TITLE_ROWS = 100, // above the header, not counting blank lines and comments
};

typedef struct Csv Csv;

// The header is the first row that holds all the required names, trimmed and in any letter case; with none
// required, it is the first row. The separator is the one of comma, semicolon, tab, pipe and runs of spaces
// that makes such a header. Title rows and a "sep=;" line above it are skipped. Failing that, it may be a
// comment. NULL if there is no such row, or if it repeats a name. Borrows `path`, which origins point to.
Csv *csv_open(const char *path, const char *const *required, size_t required_count, Error *error);
// Accepts NULL.
void csv_close(Csv *csv);

// Unnamed columns at the end of the header do not count. Others, such as an index, have the name "".
size_t csv_column_count(const Csv *csv);
const char *csv_column_name(const Csv *csv, size_t column);
// In any letter case. -1 if absent.
int csv_find_column(const Csv *csv, const char *name);

// Moves to the next row, past blank rows, rows of only separators, and lines that start with #. False at the
// end, or on an error, such as a short row or one with extra cells that are not empty.
bool csv_next(Csv *csv, Error *error);
// The same, where a row with too few cells or too many is a `fault` of its own, and reading may go on.
bool csv_next_ragged(Csv *csv, Error *fault, Error *error);
// The line on which the current row starts; before the first row, the header's.
Origin csv_origin(const Csv *csv);
// Trimmed, and valid until the next row is read.
const char *csv_text(const Csv *csv, size_t column);
// A finite number. A decimal comma is accepted where it cannot be a thousands separator: 1,5 and 0,125
// always, and 1,250 if the separator is a semicolon or the file has already shown such a decimal comma.
// Thousands separators are accepted where they can be nothing else, and then in the rest of their column. To
// use both marks where either could be one is an error.
bool csv_number(const Csv *csv, size_t column, double *value, Error *error);
// True, false, yes, no, their initials, 1 or 0, in any letter case.
bool csv_truth(const Csv *csv, size_t column, bool *value, Error *error);
// Reads the rest of the rows, and closes the file, which may be NULL.
double csv_count_rows(Csv *csv, Error *error);

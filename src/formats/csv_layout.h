// Where a table's rows are in its file, how they are separated, and what the columns are called.
#pragma once

#include "formats/lammps_dump.h"

enum {
  CSV_MAX_COLUMNS = 4096,
  CSV_MAX_TITLE_ROWS = 100, // above the header, not counting blank lines and comments
};

// The names by which the header is told from a title.
typedef struct {
  enum {
    CSV_ALL_OF,     // it has each of them, and maybe others
    CSV_SOME_OF,    // it has no others
    CSV_ANY_OF,     // it has at least one of them, and maybe others
    CSV_COORDINATES // as the first, unless the file is a LAMMPS dump, which has several names for those
  } kind;
  const char *const *items;
  size_t count;
} CsvNames;

typedef struct {
  CsvRow header;    // with the separator
  long lines_above; // the first row; the last of them is the header, if the file has one
  bool is_dump;
  LammpsFrame frame; // of a dump
} CsvLayout;

// The header is the first row that suits the names, and the separator is the one of comma, semicolon, tab,
// pipe and runs of spaces that makes it so. Failing that, the header may be a comment. Start with all zeros,
// and release the header even after a failure.
bool csv_layout_find(CsvLayout *layout, const CsvFile *file, CsvNames names, Error *error);

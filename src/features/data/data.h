// Tables of data, and draws from distributions. All of it becomes expressions as the model is loaded.
#pragma once

#include "formats/csv_file.h"
#include "formats/date.h"
#include "language/vocabulary.h"
#include "loader/load_sources.h"

enum { MAX_TABLE_ROWS = 10000000, MAX_KEYS = 8 };

// Why a key finds no row.
typedef enum { BEFORE_ROWS, AFTER_ROWS, MISSING_ROW, ABSENCES } Absence;

// What a table gives then.
typedef struct {
  enum { FALL_UNSTATED, FALL_HOLD, FALL_NUMBER } kind;
  double number;
} Fallback;

typedef struct {
  const char *name;
  const Yaml *yaml;
  CsvFile file; // its path is NULL if the rows are in the model, or an optional parameter names no file
  Fallback fallbacks[ABSENCES];
  bool has_date_order;
  DateOrder date_order;
  // For `holon check`.
  size_t rows;
  StringList uses;
} DataTable;

// A column to be read, and then its values.
typedef struct {
  const char *name;
  Value like;       // what it holds
  bool infers_kind; // that is found from its name or its first cell, and `like` is only what is expected
  bool is_key;      // a band such as 10-19 stands for its lower bound
  bool is_unread;   // it only finds the header
  double *values;   // by row. They last as long as the load
  double *ends;     // likewise, of a key: where its band is written to end, or else not a number
} TableColumn;

typedef enum { CELL_TEXT, CELL_NUMBER, CELL_DATE } CellKind;

typedef struct {
  size_t count;
  const long *lines;
} TableRows;

struct Index;
struct Fetch;

typedef struct {
  DataTable *tables;
  size_t table_count;
  double start_date; // in days, or not a number
  size_t bytes;      // that each rank keeps
  // What has been read already. These and the rest serve only while the model is loaded.
  struct Index *indices;
  struct Fetch *fetches;
  DataTable *drawn_table; // that the latest entry of `start` draws from
  const Yaml *drawn_counts;
} DataSettings;

extern Feature data_feature;

static inline DataSettings *data_settings(const Model *model) {
  return model->settings[data_feature.slot];
}

// tables.c
void data_declare_tables(Loader *loader, Yaml *root);
// NULL if there is none of that name.
DataTable *data_find_table(const Model *model, const char *name);
// Where a row is written, given its line.
Origin data_origin(const DataTable *table, long line);
// Zeros that last as long as the model, and count towards its memory.
void *data_allocate(Loader *loader, size_t count, size_t size);
// Notes a use for `holon check`. Takes over the text.
void data_note_use(Loader *loader, DataTable *table, char *text);

// cells.c
// The columns that have names. The header is the row that has this one.
StringList data_read_header(Loader *loader, const DataTable *table, const char *column);
// What the first cell of a column looks like. The header is the row that has `known`.
CellKind data_first_cell(Loader *loader, const DataTable *table, const char *known, const char *column);
// There is at least one row.
TableRows data_read_columns(Loader *loader, DataTable *table, TableColumn *columns, size_t count);
// The running total of a column of weights or, given NULL, of ones. The model owns it.
double *data_read_weights(Loader *loader, DataTable *table, const char *column, size_t *rows);

// look_ups.c
// TABLE.COLUMN(KEY, ...), from after the table's name.
Value data_read_look_up(Parser *parser, DataTable *table, const char *column);
// A column's value in the row that a node gives.
Value data_column_at(Parser *parser, DataTable *table, const char *column, const Node *row);
// One of some values, which must last as long as the model, by its index.
const Node *data_element(Parser *parser, const double *values, const Node *index);

// draws.c
extern const Word DRAW_WORDS[];

// groups.c
void data_place_groups(Loader *loader, Source *source, const SourceEntry *entry);
// Whether the parser is in the `set` of an entry that draws groups.
bool data_is_drawing(const Parser *parser);
const Node *data_drawn_row(Loader *loader);
Value data_read_drawn(Parser *parser, const Word *word);

// Reads columns of a table, from its file or from the model: numbers, truths, labels, bands and dates.
#include "features/data/data.h"
#include "formats/csv.h"
#include "formats/numeral.h"
#include "language/as_written.h"

#include <ctype.h>
#include <string.h>

typedef struct {
  TableColumn *column;
  size_t place; // in a row
  LIST(double) values, ends;
  // If it holds dates, `values` has them with the day first.
  bool has_dates;
  LIST(double) month_first;
  long doubtful_line, impossible_line[2]; // the first whose date has two readings, or none in that order
} ColumnReader;

// A file must be closed before the load fails, so its errors are returned. Those of the model's rows need not
// be.
typedef struct {
  Loader *loader;
  const DataTable *table;
  Csv *csv;  // or NULL
  Yaml *row; // likewise
} RowReader;

_Noreturn static void give_up(Loader *loader) {
  longjmp(loader->escape, 1);
}

static const Yaml *written_header(Loader *loader, const DataTable *table) {
  if (!yaml_get(table->yaml, "rows"))
    loader_fail(loader, table->yaml->key_origin,
                "table '%s' is used, and its parameter names no file; give one with --set", table->name);
  return yaml_get(table->yaml, "header");
}

StringList data_read_header(Loader *loader, const DataTable *table, const char *column) {
  StringList names = {0};
  const Yaml *header = table->file.path ? NULL : written_header(loader, table);
  Csv *csv = header ? NULL : csv_open(&table->file, (CsvNames){CSV_ALL_OF, &column, 1}, loader->error);
  if (!header && !csv) give_up(loader);
  for (size_t i = 0; i < (header ? header->count : csv_column_count(csv)); i++) {
    const char *name = header ? header->items[i].text : csv_column_name(csv, i);
    if (name[0] && strcmp(name, "#") != 0) LIST_PUSH(names, loader_keep(loader, memory_printf("%s", name)));
  }
  csv_close(csv);
  arena_adopt(&loader->scratch, (void *)names.items);
  return names;
}

static const Yaml *written_cell(const RowReader *reader, size_t place) {
  size_t count = 0;
  return &loader_items(reader->row, &count)[place];
}

static const char *text_of(const RowReader *reader, const ColumnReader *column) {
  return reader->csv ? csv_text(reader->csv, column->place) : written_cell(reader, column->place)->text;
}

static Origin origin_of(const RowReader *reader) {
  return reader->csv ? csv_origin(reader->csv) : reader->row->origin;
}

static bool reject(const RowReader *reader, const ColumnReader *column, const char *cause) {
  if (reader->csv) return csv_reject(reader->csv, column->place, reader->loader->error, "%s", cause);
  return error_at(reader->loader->error, origin_of(reader), "column '%s' holds '%.80s', %s",
                  column->column->name, text_of(reader, column), cause);
}

static bool is_date(const char *text) {
  return !numeral_is_valid(text, '.') && !numeral_is_valid(text, ',') &&
         (!isnan(date_parse(text, DAY_FIRST, 0)) || !isnan(date_parse(text, MONTH_FIRST, 0)));
}

// Of the categories that have the label: the one with the column's name, or the one that is expected, or the
// only.
static const Category *category_for(const Model *model, const TableColumn *column, const char *text,
                                    bool *is_shared) {
  const Category *named = categories_find(model, column->name), *found = NULL;
  if (named && category_find(named, text) != NO_LABEL) return named;
  if (column->like.category && category_find(column->like.category, text) != NO_LABEL)
    return column->like.category;
  for (const Category *category = model->categories; category < model->categories + model->category_count;
       category++) {
    if (category_find(category, text) == NO_LABEL) continue;
    *is_shared |= found != NULL;
    found = category;
  }
  return found;
}

static bool infer_kind(const RowReader *reader, const ColumnReader *column) {
  const char *text = text_of(reader, column);
  bool is_shared = false, is_truth = false;
  const Category *category = category_for(reader->loader->model, column->column, text, &is_shared);
  for (const char *const *word = KEYS("true", "false", "yes", "no"); *word; word++)
    is_truth |= strcasecmp(text, *word) == 0;
  column->column->like = category   ? value_label(category, NULL)
                         : is_truth ? value_truth(NULL)
                                    : value_number(NULL);
  return !is_shared ||
         reject(reader, column, "which is a label of several categories; give the column the name of one");
}

static bool read_date(const RowReader *reader, ColumnReader *column, double *value) {
  double start = data_settings(reader->loader->model)->start_date;
  if (isnan(start))
    return reject(reader, column,
                  "which is a date; give the date at time 0, as in 'time: {start: 2021-03-01}'");
  const char *text = text_of(reader, column);
  double days[] = {date_parse(text, DAY_FIRST, start) - start, date_parse(text, MONTH_FIRST, start) - start};
  long line = origin_of(reader).line;
  for (size_t order = 0; order < LENGTH(days); order++)
    if (isnan(days[order]) && !column->impossible_line[order]) column->impossible_line[order] = line;
  if (days[DAY_FIRST] != days[MONTH_FIRST] && !column->doubtful_line) column->doubtful_line = line;
  *value = days[DAY_FIRST];
  LIST_PUSH(column->month_first, days[MONTH_FIRST]);
  const DataTable *table = reader->table;
  if (table->has_date_order && isnan(days[table->date_order]))
    return reject(reader, column, "which is no date in the order that 'dates' gives; correct one of them");
  return !column->impossible_line[DAY_FIRST] || !column->impossible_line[MONTH_FIRST] ||
         reject(reader, column, "which is no date like those above it; write each as in 2021-03-01");
}

// What follows one of the words and any spaces, or NULL if the text begins with none.
static const char *after_any(const char *text, const char *const *words) {
  for (; *words; words++)
    if (strncasecmp(text, *words, strlen(*words)) == 0)
      return text + strlen(*words) + strspn(text + strlen(*words), " ");
  return NULL;
}

static bool is_whole(const char *text) {
  return text && text[0] && !text[strspn(text, "0123456789")];
}

// As in 10-19, which ends at 20; or 80+, or <1.
static bool read_band(const char *text, double *lower, double *end) {
  const char *limit = after_any(text, KEYS("<", "under", "less than"));
  if (is_whole(limit)) {
    *lower = 0;
    *end = strtod(limit, NULL);
    return true;
  }
  size_t length = strspn(text, "0123456789");
  if (length == 0) return false;
  *lower = strtod(text, NULL);
  const char *rest = text + length + strspn(text + length, " "),
             *beyond = after_any(rest, KEYS("+", "and over", "and above", "and older", "or more", "or over")),
             *upper = after_any(rest, KEYS("-", "\xe2\x80\x93", "to"));
  if (beyond) return !*beyond;
  if (!is_whole(upper) || strtod(upper, NULL) < *lower) return false;
  *end = strtod(upper, NULL) + 1;
  return true;
}

// As in 2.5% or 2,5 %. The comma of 1,250% leaves doubt.
static bool read_percentage(const char *text, double *value) {
  char number[64];
  size_t length = strlen(text);
  if (length < 2 || length > sizeof number || text[--length] != '%') return false;
  length -= text[length - 1] == ' ';
  *(char *)mempcpy(number, text, length) = '\0';
  bool has_comma = strchr(number, ',');
  if (has_comma && numeral_is_valid(number, '.')) return false;
  if (numeral_parse(number, has_comma ? ',' : '.', value) != NUMERAL_VALID) return false;
  *value /= 100;
  return true;
}

static bool read_cell(const RowReader *reader, ColumnReader *column, double *value, double *end) {
  Loader *loader = reader->loader;
  const char *text = text_of(reader, column);
  bool is_first = column->values.count == 0, truth = false;
  if (is_first && column->column->infers_kind && !infer_kind(reader, column)) return false;
  Value like = column->column->like;
  if (like.category) {
    *value = category_find(like.category, text);
    return *value != NO_LABEL ||
           reject(reader, column, arena_adopt(&loader->scratch, category_objection(like.category, text)));
  }
  if (like.kind == VALUE_TRUTH) {
    if (!reader->csv) truth = loader_truth(loader, written_cell(reader, column->place), false);
    bool good = !reader->csv || csv_truth(reader->csv, column->place, &truth, loader->error);
    *value = truth;
    return good;
  }
  if (is_first) column->has_dates = is_date(text);
  if (column->has_dates) return read_date(reader, column, value);
  if ((column->column->is_key && read_band(text, value, end)) || read_percentage(text, value)) return true;
  if (reader->csv) return csv_number(reader->csv, column->place, value, loader->error);
  if (is_date(text)) return reject(reader, column, "which is a date below a number; make them alike");
  *value = loader_number(loader, written_cell(reader, column->place), ANY_NUMBER, 0);
  return true;
}

static bool read_row(const RowReader *reader, ColumnReader *columns, size_t count) {
  for (ColumnReader *column = columns; column < columns + count; column++) {
    double value = 0, end = NAN;
    if (!column->column->is_unread && !read_cell(reader, column, &value, &end)) return false;
    LIST_PUSH(column->values, value);
    if (column->column->is_key) LIST_PUSH(column->ends, end);
  }
  return true;
}

typedef LIST(long) Lines;

static void read_file(RowReader reader, ColumnReader *columns, size_t count, Lines *lines) {
  Loader *loader = reader.loader;
  const char **names = ARENA_NEW(&loader->scratch, const char *, count);
  for (size_t i = 0; i < count; i++) names[i] = columns[i].column->name;
  reader.csv = csv_open(&reader.table->file, (CsvNames){CSV_ALL_OF, names, count}, loader->error);
  for (size_t i = 0; reader.csv && i < count; i++)
    columns[i].place = (size_t)csv_find_column(reader.csv, names[i]);
  // Each reading takes a few columns, and all must find the same decimal mark.
  for (size_t i = 0; reader.csv && i < csv_column_count(reader.csv); i++)
    csv_use_column(reader.csv, csv_column_name(reader.csv, i));
  while (reader.csv && csv_next(reader.csv, loader->error) && read_row(&reader, columns, count)) {
    LIST_PUSH(*lines, csv_origin(reader.csv).line);
    if (lines->count <= MAX_TABLE_ROWS) continue;
    error_at(loader->error, csv_origin(reader.csv), "a table has at most %d rows; join some", MAX_TABLE_ROWS);
    break;
  }
  csv_close(reader.csv);
  arena_adopt(&loader->scratch, lines->items);
  for (size_t i = 0; i < count; i++) {
    arena_adopt(&loader->scratch, columns[i].values.items);
    arena_adopt(&loader->scratch, columns[i].ends.items);
    arena_adopt(&loader->scratch, columns[i].month_first.items);
  }
}

static size_t written_place(Loader *loader, const DataTable *table, const char *name) {
  const Yaml *header = written_header(loader, table);
  Spelling spelling = {.word = name};
  for (size_t i = 0; i < header->count; i++) {
    if (spelling_stands_for(header->items[i].text, name)) return i;
    spelling_offer(&spelling, header->items[i].text);
  }
  loader_fail(loader, header->origin, "table '%s' has no column '%.80s'%s", table->name, name,
              spelling_hint(&spelling));
}

// The lists have room for all the rows, so they stay in the arena.
static void read_written(RowReader reader, ColumnReader *columns, size_t count, Lines *lines) {
  Loader *loader = reader.loader;
  for (size_t i = 0; i < count; i++)
    columns[i].place = written_place(loader, reader.table, columns[i].column->name);
  const Yaml *rows = yaml_get(reader.table->yaml, "rows");
  lines->items = ARENA_NEW(&loader->scratch, long, rows->count + 1);
  for (ColumnReader *column = columns; column < columns + count; column++) {
    column->values.capacity = column->ends.capacity = column->month_first.capacity = rows->count + 1;
    column->values.items = ARENA_NEW(&loader->scratch, double, rows->count + 1);
    column->ends.items = ARENA_NEW(&loader->scratch, double, rows->count + 1);
    column->month_first.items = ARENA_NEW(&loader->scratch, double, rows->count + 1);
  }
  for (reader.row = rows->items; reader.row < rows->items + rows->count && read_row(&reader, columns, count);
       reader.row++)
    lines->items[lines->count++] = reader.row->origin.line;
}

static CellKind kind_of_cell(const char *text) {
  double lower, end;
  if (is_date(text)) return CELL_DATE;
  return numeral_is_valid(text, '.') || numeral_is_valid(text, ',') || read_band(text, &lower, &end) ||
                 read_percentage(text, &lower)
             ? CELL_NUMBER
             : CELL_TEXT;
}

CellKind data_first_cell(Loader *loader, const DataTable *table, const char *known, const char *column) {
  if (!table->file.path) {
    size_t place = written_place(loader, table, column);
    const Yaml *rows = yaml_get(table->yaml, "rows");
    if (rows->count == 0) return CELL_TEXT;
    const Yaml *cell = written_cell(&(RowReader){.row = rows->items}, place);
    CellKind kind = kind_of_cell(cell->text);
    bool is_formula = !isalpha((unsigned char)cell->text[0]) || !written_is_literal(loader, cell);
    return kind == CELL_TEXT && is_formula ? CELL_NUMBER : kind;
  }
  Csv *csv = csv_open(&table->file, (CsvNames){CSV_ALL_OF, &known, 1}, loader->error);
  int place = csv ? csv_find_column(csv, column) : -1;
  CellKind kind =
      place >= 0 && csv_next(csv, loader->error) ? kind_of_cell(csv_text(csv, (size_t)place)) : CELL_TEXT;
  csv_close(csv);
  if (loader->error->status != STATUS_OK) give_up(loader);
  return kind;
}

static double *settle_dates(Loader *loader, const DataTable *table, const ColumnReader *column) {
  bool is_open =
      !table->has_date_order && !column->impossible_line[DAY_FIRST] && !column->impossible_line[MONTH_FIRST];
  if (is_open && column->doubtful_line)
    loader_fail(loader, data_origin(table, column->doubtful_line),
                "the dates in column '%s' may have the day or the month first; give table '%s' "
                "'dates: day_first' or 'dates: month_first'",
                column->column->name, table->name);
  bool is_month_first =
      table->has_date_order ? table->date_order == MONTH_FIRST : column->impossible_line[DAY_FIRST] != 0;
  return is_month_first ? column->month_first.items : column->values.items;
}

TableRows data_read_columns(Loader *loader, DataTable *table, TableColumn *columns, size_t count) {
  ColumnReader *readers = ARENA_NEW(&loader->scratch, ColumnReader, count);
  for (size_t i = 0; i < count; i++) readers[i].column = &columns[i];
  Lines lines = {0};
  (table->file.path ? read_file : read_written)((RowReader){.loader = loader, .table = table}, readers, count,
                                                &lines);
  if (loader->error->status != STATUS_OK) give_up(loader);
  if (lines.count == 0)
    loader_fail(loader, table->file.path ? data_origin(table, 0) : table->yaml->key_origin,
                "table '%s' has no rows; add some", table->name);
  for (size_t i = 0; i < count; i++) {
    columns[i].values =
        readers[i].has_dates ? settle_dates(loader, table, &readers[i]) : readers[i].values.items;
    columns[i].ends = readers[i].ends.items;
  }
  table->rows = lines.count;
  return (TableRows){lines.count, lines.items};
}

double *data_read_weights(Loader *loader, DataTable *table, const char *column, size_t *rows) {
  TableColumn weights = {.name = column};
  TableRows read = column ? data_read_columns(loader, table, &weights, 1) : (TableRows){table->rows, NULL};
  double *cumulative = data_allocate(loader, read.count, sizeof(double)), total = 0;
  for (size_t row = 0; row < read.count; row++) {
    if (column && weights.values[row] < 0)
      loader_fail(loader, data_origin(table, read.lines[row]), "the weight '%s' is %g; it must be 0 or more",
                  column, weights.values[row]);
    cumulative[row] = total += column ? weights.values[row] : 1;
  }
  if (!(total > 0) || isinf(total))
    loader_fail(loader, table->yaml->key_origin,
                "the weights '%s' of table '%s' add up to %g; give some row a finite weight above 0", column,
                table->name, total);
  *rows = read.count;
  return cumulative;
}

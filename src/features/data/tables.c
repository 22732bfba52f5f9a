// Declares a model's tables, and reads their options.
#include "features/data/data.h"
#include "language/dates.h"
#include "loader/load_tables.h"

#include <string.h>

DataTable *data_find_table(const Model *model, const char *name) {
  const DataSettings *settings = data_settings(model);
  for (size_t i = 0; i < settings->table_count; i++)
    if (strcmp(settings->tables[i].name, name) == 0) return &settings->tables[i];
  return NULL;
}

Origin data_origin(const DataTable *table, long line) {
  return (Origin){table->file.path ? table->file.path : table->yaml->origin.file, line};
}

void *data_allocate(Loader *loader, size_t count, size_t size) {
  data_settings(loader->model)->bytes += count * size;
  return arena_allocate(&loader->model->arena, count, size);
}

void data_note_use(Loader *loader, DataTable *table, char *text) {
  const char *use = loader_keep(loader, text);
  for (size_t i = 0; i < table->uses.count; i++)
    if (strcmp(table->uses.items[i], use) == 0) return;
  LIST_PUSH(table->uses, use);
}

static Value read_column(Parser *parser, const Word *word) {
  DataTable *table = &data_settings(parser->loader->model)->tables[word->variant];
  parser_expect(parser, ".");
  const char *column = parser_name(parser);
  if (parser_accept(parser, "(")) return data_read_look_up(parser, table, column);
  if (!data_is_drawing(parser) || data_settings(parser->loader->model)->drawn_table != table)
    parser_fail(parser,
                "a column has many values; look one up with %s.%s(KEY), or draw one with one_of(%s.%s)",
                table->name, column, table->name, column);
  return data_column_at(parser, table, column, data_drawn_row(parser->loader));
}

static void check_rows(Loader *loader, const Yaml *yaml) {
  const Yaml *header = loader_require(loader, yaml, "header", "a table that has 'rows'"),
             *rows = yaml_get(yaml, "rows");
  if (header->kind != YAML_LIST || rows->kind != YAML_LIST)
    loader_fail(loader, yaml->key_origin,
                "write a table as in {header: [age, risk], rows: [[0, 0.1], [65, 0.4]]}");
  for (size_t i = 0; i < header->count; i++)
    for (size_t k = 0; loader_text(loader, &header->items[i]) && k < i; k++)
      if (spelling_stands_for(header->items[i].text, header->items[k].text))
        loader_fail(loader, header->origin, "two columns are named '%.80s'; rename one",
                    header->items[i].text);
  for (Yaml *row = rows->items; row < rows->items + rows->count; row++) {
    size_t cells = 0;
    loader_items(row, &cells);
    if (cells != header->count || row->kind == YAML_MAP)
      loader_fail(loader, row->origin, "this row has %zu cells, and the header %zu; write it as in [0, 0.1]",
                  cells, header->count);
  }
}

// A file that an optional parameter names takes the place of the rows in the model.
static void read_source(Loader *loader, DataTable *table, Yaml *yaml) {
  Yaml *file = yaml->kind == YAML_MAP ? yaml_get(yaml, "file") : yaml, *rows = yaml_get(yaml, "rows");
  const Definition *parameter = file ? definitions_find(loader, file->text, DEFINES_PARAMETER) : NULL;
  if (!file && !rows)
    loader_fail(loader, yaml->key_origin, "a table needs 'file', or 'header' and 'rows'; add them");
  if (file && rows && !parameter)
    loader_fail(loader, rows->key_origin, "the table has both 'file' and 'rows'; remove one");
  if (rows) check_rows(loader, yaml);
  if (!file || (parameter && yaml_is_empty(parameter->yaml))) return;
  table->file = tables_read_options(loader, yaml, loader_path(loader, file));
  if (rows) table->file.header = NULL, table->file.header_count = 0;
}

static Fallback read_fallback(Loader *loader, const Yaml *yaml, bool may_hold) {
  if (!yaml) return (Fallback){FALL_UNSTATED, 0};
  if (may_hold && strcmp(loader_text(loader, yaml), "hold") == 0) return (Fallback){FALL_HOLD, 0};
  return (Fallback){FALL_NUMBER, loader_number(loader, yaml, ANY_NUMBER, 0)};
}

static void read_options(Loader *loader, DataTable *table) {
  const Yaml *dates = yaml_get(table->yaml, "dates");
  table->fallbacks[BEFORE_ROWS] = read_fallback(loader, yaml_get(table->yaml, "before"), true);
  table->fallbacks[AFTER_ROWS] = read_fallback(loader, yaml_get(table->yaml, "after"), true);
  table->fallbacks[MISSING_ROW] = read_fallback(loader, yaml_get(table->yaml, "missing"), false);
  table->has_date_order = dates != NULL;
  if (!dates || strcmp(loader_text(loader, dates), "day_first") == 0) return;
  if (strcmp(dates->text, "month_first") != 0)
    loader_fail(loader, dates->origin, "'dates' is '%.80s'; make it day_first or month_first", dates->text);
  table->date_order = MONTH_FIRST;
}

void data_declare_tables(Loader *loader, Yaml *root) {
  DataSettings *settings = data_settings(loader->model);
  Yaml *tables = yaml_get(root, "tables");
  settings->start_date = dates_start(loader);
  loader_expect_map(loader, tables, "'tables'");
  if (!tables) return;
  settings->tables = ARENA_NEW(&loader->model->arena, DataTable, tables->count);
  for (Yaml *yaml = tables->items; yaml < tables->items + tables->count; yaml++) {
    definitions_check_unused(loader, yaml, "a table");
    if (yaml->kind != YAML_TEXT)
      loader_check_keys(loader, yaml, "a table",
                        KEYS("file", "header", "rows", "decimal", "encoding", "keys", "interpolate", "exact",
                             "before", "after", "missing", "dates"));
    DataTable *table = &settings->tables[settings->table_count];
    *table = (DataTable){.name = yaml->key, .yaml = yaml};
    vocabulary_add(loader, (Word){WORD_THING, yaml->key, (int)settings->table_count++, .read = read_column,
                                  .text = "a table"});
    read_source(loader, table, yaml);
    read_options(loader, table);
  }
}

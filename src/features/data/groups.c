// Reads an entry of `start` that draws groups from a table, and what its `set` may know of them.
#include "features/data/data.h"
#include "model/group_table.h"

#include <string.h>

static const double largest_group = 1e9;

static DataTable *require_table(Loader *loader, const Yaml *name) {
  const DataSettings *settings = data_settings(loader->model);
  DataTable *table = data_find_table(loader->model, loader_text(loader, name));
  if (table) return table;
  Spelling spelling = {.word = name->text};
  for (size_t i = 0; i < settings->table_count; i++) spelling_offer(&spelling, settings->tables[i].name);
  loader_fail(loader, name->origin, "there is no table '%.80s' under 'tables'%s", name->text,
              spelling_hint(&spelling));
}

static TableColumn *list_columns(Loader *loader, Yaml *counts, size_t *count) {
  bool is_map = counts->kind == YAML_MAP;
  const Yaml *items = loader_items(counts, count);
  if (is_map) items = counts->items, *count = counts->count;
  if (*count == 0)
    loader_fail(loader, counts->origin, "'counts' is empty; name the columns that count a row's agents");
  TableColumn *columns = ARENA_NEW(&loader->scratch, TableColumn, *count);
  for (size_t i = 0; i < *count; i++) {
    columns[i].name = is_map ? items[i].key : loader_text(loader, &items[i]);
    for (size_t k = 0; k < i; k++)
      if (spelling_stands_for(columns[i].name, columns[k].name))
        loader_fail(loader, items[i].origin, "'counts' has '%.80s' twice; name it once", columns[i].name);
  }
  return columns;
}

// The header is told from a title by a column's name, so one that `set` reads must serve.
static const char *column_in(Loader *loader, const DataTable *table, const SourceEntry *entry,
                             Origin origin) {
  const Yaml *settings = entry->settings[0];
  for (size_t i = 0; settings && i < settings->count; i++) {
    if (settings->items[i].kind != YAML_TEXT) continue;
    for (const Token *token = parser_start(loader, &settings->items[i], (Scope){0}).next;
         token->kind != TOKEN_END; token++)
      if (token_is(token, table->name) && token_is(token + 1, ".")) return token[2].text;
  }
  loader_fail(loader, origin,
              "nothing is taken from the rows; give 'draw' its 'counts', or read %s.COLUMN under 'set'",
              table->name);
}

static void count_one_each(Loader *loader, DataTable *table, const char *column, GroupTable *groups) {
  size_t rows = data_read_columns(loader, table, &(TableColumn){.name = column, .is_unread = true}, 1).count;
  uint32_t *ends = data_allocate(loader, rows, sizeof(uint32_t));
  for (size_t row = 0; row < rows; row++) ends[row] = 1;
  groups->ends = ends;
  groups->columns = 1;
}

static void read_counts(Loader *loader, DataTable *table, Yaml *counts, GroupTable *groups) {
  TableColumn *columns = list_columns(loader, counts, &groups->columns);
  TableRows rows = data_read_columns(loader, table, columns, groups->columns);
  uint32_t *ends = data_allocate(loader, rows.count * groups->columns, sizeof(uint32_t));
  groups->ends = ends;
  for (size_t row = 0; row < rows.count; row++) {
    double size = 0;
    for (const TableColumn *column = columns; column < columns + groups->columns; column++) {
      double count = column->values[row];
      if (count < 0 || count != floor(count) || (size += count) > largest_group)
        loader_fail(loader, data_origin(table, rows.lines[row]),
                    "'%s' is %.12g; make each count a whole number from 0, with at most %g in a row",
                    column->name, count, largest_group);
      *ends++ = (uint32_t)size;
    }
  }
}

// A row without members is never drawn.
static void weigh_rows(Loader *loader, DataTable *table, const Yaml *weight, GroupTable *groups,
                       Origin origin) {
  double *cumulative =
      data_read_weights(loader, table, weight ? loader_text(loader, weight) : NULL, &groups->rows);
  double before = 0, total = 0, members = 0;
  for (size_t row = 0; row < groups->rows; row++) {
    double size = group_table_size(groups, row), own = size > 0 ? cumulative[row] - before : 0;
    before = cumulative[row];
    cumulative[row] = total += own;
    members += own * size;
  }
  if (total == 0 || isinf(members))
    loader_fail(loader, origin, "no row of table '%s' has both members and a weight; check 'counts'",
                table->name);
  groups->cumulative = cumulative;
  groups->mean_size = members / total;
}

void data_place_groups(Loader *loader, Source *source, const SourceEntry *entry) {
  DataSettings *settings = data_settings(loader->model);
  const Yaml *draw = source_entry_get(entry, "draw");
  if (!draw) return;
  if (!entry->starting)
    loader_fail(loader, draw->key_origin,
                "only 'start' draws groups; in a source, give each agent one_of(TABLE.COLUMN)");
  loader_check_keys(loader, draw, "'draw'", KEYS("from", "counts", "weight"));
  DataTable *table = require_table(loader, loader_require(loader, draw, "from", "'draw'"));
  GroupTable *groups = ARENA_NEW(&loader->model->arena, GroupTable, 1);
  groups->name = table->name;
  Yaml *counts = yaml_get(draw, "counts"), *weight = yaml_get(draw, "weight");
  if (counts)
    read_counts(loader, table, counts, groups);
  else
    count_one_each(loader, table, column_in(loader, table, entry, draw->key_origin), groups);
  weigh_rows(loader, table, weight, groups, draw->key_origin);
  data_note_use(loader, table, memory_printf("rows at random, of %.3g agents on average", groups->mean_size));
  source->groups = groups;
  settings->drawn_table = table;
  settings->drawn_counts = counts;
}

// An entry is in the model before its settings are read, and those of a source cannot read an id.
bool data_is_drawing(const Parser *parser) {
  const Model *model = parser->loader->model;
  return parser->scope.at_birth && !parser->scope.unnumbered && model->start.count > 0 &&
         model->start.items[model->start.count - 1].groups;
}

static const Node *input(Loader *loader, int index) {
  return graph_add(&loader->model->graph, (Node){.op = OP_INPUT, .index = index, .reads = READS_SELF});
}

const Node *data_drawn_row(Loader *loader) {
  return input(loader, GROUP_ROW);
}

static Value read_column(Parser *parser) {
  Loader *loader = parser->loader;
  const Yaml *counts = data_settings(loader->model)->drawn_counts;
  if (!counts || counts->kind != YAML_MAP) return value_number(input(loader, GROUP_COLUMN));
  Scope scope = {.expected = parser->scope.expected};
  Value value = expression_read(loader, &counts->items[0], scope);
  double *values = data_allocate(loader, counts->count, sizeof(double));
  for (size_t i = 0; i < counts->count; i++) {
    Value own = expression_read_like(loader, &counts->items[i], scope, value);
    if (value_parts(own) != 1 || own.kind == VALUE_TYPE || !value_is_constant(own))
      loader_fail(loader, counts->items[i].origin,
                  "what a column stands for is a fixed number, truth or label; write one");
    values[i] = own.at[0]->value;
  }
  value.at[0] = data_element(parser, values, input(loader, GROUP_COLUMN));
  return value;
}

static Value read_size(Parser *parser) {
  const Model *model = parser->loader->model;
  const GroupTable *groups = model->start.items[model->start.count - 1].groups;
  double *sizes = data_allocate(parser->loader, groups->rows, sizeof(double));
  for (size_t row = 0; row < groups->rows; row++) sizes[row] = group_table_size(groups, row);
  return value_number(data_element(parser, sizes, data_drawn_row(parser->loader)));
}

Value data_read_drawn(Parser *parser, const Word *word) {
  parser_expect(parser, ".");
  const char *name = parser_name(parser), *table = data_settings(parser->loader->model)->drawn_table->name;
  if (strcmp(name, "group") == 0) return value_number(input(parser->loader, GROUP_NUMBER));
  if (strcmp(name, "member") == 0) return value_number(input(parser->loader, GROUP_MEMBER));
  if (strcmp(name, "column") == 0) return read_column(parser);
  if (strcmp(name, "size") == 0) return read_size(parser);
  parser_fail(parser, "'%s' has no '%s'; use group, member, column or size, or %s.%s for a cell of the row",
              word->name, name, table, name);
}

// Looks rows up by their keys. The rows are sorted into a tree with a level for each key, and one operation
// goes down each level.
#include "features/data/data.h"

#include <ctype.h>
#include <string.h>

// In the order of the levels, so that each label may have bands of its own.
typedef enum { KEY_LABEL, KEY_EXACT, KEY_BAND, KEY_INTERPOLATED } KeyKind;

// An entry that is not found is a negative number, -1 - its Absence, which passes through the later levels.
typedef struct KeyLevel {
  NodeType type;
  const DataTable *table;
  const struct KeyLevel *above; // or NULL
  const char *name;
  Value like;
  KeyKind kind;
  bool is_endless; // its last band has no end
  size_t count;
  const double *keys;     // by entry
  const double *ends;     // likewise, where a band is written to end, or not a number; NULL if none is
  const uint32_t *starts; // by entry of the level above: its first here; and then the count
} KeyLevel;

// It serves only while the model is loaded.
typedef struct Index {
  struct Index *next;
  const DataTable *table;
  size_t count;
  Value likes[MAX_KEYS]; // these two are by argument
  const char *names[MAX_KEYS];
  size_t argument[MAX_KEYS];     // by level
  KeyLevel *levels[MAX_KEYS][2]; // and by whether the key is the clock
  const uint32_t *rows;          // by entry of the last level
} Index;

// A column in the order of an index or, without one, of the rows.
typedef struct Fetch {
  struct Fetch *next;
  const DataTable *table;
  const Index *index;
  const char *column;
  const Category *expected;
  Value like;
  const NodeType *values, *keys, *slopes; // the last two if it is interpolated
} Fetch;

typedef struct {
  NodeType type;
  const double *values; // ABSENCES of them lie before the first
} Elements;

// A time such as 0.3 - 0.1 is to find the row of 0.2.
static const double key_rounding = 0x1p-44;

static double absent(const KeyLevel *level, Absence absence, size_t nearest) {
  Fallback fallback = level->table->fallbacks[absence];
  return fallback.kind == FALL_HOLD     ? (double)nearest
         : fallback.kind == FALL_NUMBER ? -1.0 - (int)absence
                                        : NAN;
}

static bool has_written_end(const KeyLevel *level, size_t entry) {
  return level->ends && !isnan(level->ends[entry]);
}

// The last band of a series is as long as the one before it.
static double end_of(const KeyLevel *level, size_t first, size_t last) {
  if (has_written_end(level, last)) return level->ends[last];
  if (level->kind == KEY_INTERPOLATED) return level->keys[last];
  return last > first ? 2 * level->keys[last] - level->keys[last - 1] : INFINITY;
}

static inline double find(const KeyLevel *level, double key, double above) {
  if (!(above >= 0) || isnan(key)) return above < 0 ? above : NAN;
  size_t first = level->starts[(int)above], last = level->starts[(int)above + 1] - 1, entry = first;
  // Most tables have a row for each label.
  if (level->like.category && key >= 1 && key <= (double)level->like.category->count &&
      last - first + 1 == level->like.category->count)
    return (double)(int)first + key - 1;
  double slack = (fabs(key) < 0x1p20 ? fabs(key) : 0x1p20) * key_rounding;
  // A product has no branch to mispredict.
  for (size_t left = last + 1 - first; left > 1; left -= left / 2)
    entry += (level->keys[entry + left / 2] <= key + slack) * (left / 2);
  if (level->kind < KEY_BAND)
    return fabs(level->keys[entry] - key) <= slack ? (double)entry : absent(level, MISSING_ROW, 0);
  if (key + slack < level->keys[first]) return absent(level, BEFORE_ROWS, first);
  bool has_end = has_written_end(level, entry);
  if (has_end && entry < last && key + slack >= level->ends[entry]) return absent(level, MISSING_ROW, 0);
  if ((level->is_endless && !has_end) || key <= level->keys[last]) return (double)entry;
  // A run that is as long as its table ends at the end of the last row, where only a stated value takes over.
  bool is_open = level->is_endless ||
                 (level->kind == KEY_BAND && level->table->fallbacks[AFTER_ROWS].kind == FALL_NUMBER);
  double end = end_of(level, first, last);
  return (is_open ? key + slack >= end : key - slack > end) ? absent(level, AFTER_ROWS, last) : (double)last;
}

static void find_each(const Node *node, const double *const in[3], double *restrict out, size_t count) {
  const KeyLevel *level = (const KeyLevel *)node->type;
  const double *keys = in[0], *above = in[1];
  for (size_t i = 0; i < count; i++) out[i] = find(level, keys[i], above[i]);
}

static void print_key(FILE *stream, const KeyLevel *level, double key) {
  const Category *category = level->like.category;
  fprintf(stream, "%s = ", level->name);
  if (category && key >= 0 && key <= (double)category->count)
    fputs(key == NO_LABEL ? "no label" : category->labels[(size_t)key], stream);
  else if (level->like.kind == VALUE_TRUTH)
    fputs(key != 0 ? "true" : "false", stream);
  else
    fprintf(stream, "%.12g", key);
}

static void print_keys_above(FILE *stream, const KeyLevel *level, size_t entry) {
  if (!level) return;
  size_t above = 0;
  while (level->starts[above + 1] <= entry) above++;
  print_keys_above(stream, level->above, above);
  print_key(stream, level, level->keys[entry]);
  fputs(" and ", stream);
}

static void refuse_key(const Node *node, const double in[3], const char *when, Error *error) {
  const KeyLevel *level = (const KeyLevel *)node->type;
  size_t above = in[1] >= 0 ? (size_t)in[1] : 0, first = level->starts[above],
         last = level->starts[above + 1] - 1;
  TextStream text;
  FILE *stream = text_open(&text);
  print_keys_above(stream, level->above, above);
  print_key(stream, level, in[0]);
  if (isnan(in[0]))
    fputs("; the key is not a number (0/0, or the root or log of a negative)", stream);
  else if (level->kind < KEY_BAND)
    fputs("; add the row, or give the table 'missing: NUMBER'", stream);
  else if (in[0] < level->keys[first])
    fprintf(stream,
            ", as it begins at %.12g; add a row, or give the table 'before: hold' or 'before: NUMBER'",
            level->keys[first]);
  else if (in[0] < level->keys[last])
    fputs(", which lies between two bands; add a row, or give the table 'missing: NUMBER'", stream);
  else
    fprintf(stream, ", as it ends at %.12g; add a row, or give the table 'after: hold' or 'after: NUMBER'",
            end_of(level, first, last));
  char *cause = text_close(&text);
  error_at(error, level->table->yaml->key_origin, "%stable '%s' has no row for %s", when, level->table->name,
           cause);
  free(cause);
}

static void fetch_each(const Node *node, const double *const in[3], double *out, size_t count) {
  const double *values = ((const Elements *)node->type)->values;
  for (size_t i = 0; i < count; i++) out[i] = isnan(in[0][i]) ? NAN : values[(ptrdiff_t)in[0][i]];
}

static const NodeType *elements_of(Loader *loader, const double *values) {
  Elements *elements = ARENA_NEW(&loader->model->arena, Elements, 1);
  *elements = (Elements){{.apply = fetch_each}, values};
  return &elements->type;
}

const Node *data_element(Parser *parser, const double *values, const Node *index) {
  return partial_apply(parser, elements_of(parser->loader, values), index, NULL, NULL);
}

static bool lists(Loader *loader, const DataTable *table, const char *option, const char *key) {
  size_t count = 0;
  bool is_listed = false;
  for (const Yaml *name = loader_items(yaml_get(table->yaml, option), &count); count-- > 0; name++)
    is_listed |= spelling_stands_for(key, loader_text(loader, name));
  return is_listed;
}

static KeyKind kind_of_key(Loader *loader, const Index *index, size_t argument) {
  const char *name = index->names[argument];
  if (index->likes[argument].kind != VALUE_NUMBER) return KEY_LABEL;
  if (lists(loader, index->table, "exact", name)) return KEY_EXACT;
  return lists(loader, index->table, "interpolate", name) ? KEY_INTERPOLATED : KEY_BAND;
}

// An option that named no key would leave the look-up in steps without a word.
static void check_option(Loader *loader, const Index *index, const char *option, KeyKind kind, size_t most) {
  size_t listed = 0, found = 0;
  const Yaml *names = loader_items(yaml_get(index->table->yaml, option), &listed);
  Spelling keys = {.word = ""};
  for (size_t i = 0; i < index->count; i++) {
    found += kind_of_key(loader, index, i) == kind;
    spelling_offer(&keys, index->names[i]);
  }
  if (found != listed || listed > most)
    loader_fail(loader, names->origin, "'%s' takes the name of %s that is a number; the keys are %s", option,
                most == 1 ? "one key" : "each key", keys.listed);
}

typedef struct {
  const Index *index;
  const TableColumn *columns; // by argument
} Keys;

// The first level at which two rows differ, or else the number of levels.
static size_t first_difference(const Keys *keys, uint32_t a, uint32_t b) {
  size_t level = 0;
  while (level < keys->index->count && keys->columns[keys->index->argument[level]].values[a] ==
                                           keys->columns[keys->index->argument[level]].values[b])
    level++;
  return level;
}

static int by_keys(const void *first, const void *second, void *context) {
  const Keys *keys = context;
  uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
  size_t level = first_difference(keys, a, b);
  if (level == keys->index->count) return (a > b) - (a < b);
  const double *values = keys->columns[keys->index->argument[level]].values;
  return values[a] < values[b] ? -1 : 1;
}

static bool has_ends(const TableColumn *column, size_t rows) {
  bool has = false;
  for (size_t row = 0; row < rows; row++) has |= !isnan(column->ends[row]);
  return has;
}

static void build_level(Loader *loader, Index *index, const Keys *keys, size_t depth, size_t rows) {
  size_t argument = index->argument[depth], count = 0, parents = 0;
  const KeyLevel *above = depth > 0 ? index->levels[depth - 1][false] : NULL;
  for (size_t i = 0; i < rows; i++)
    count += i == 0 || first_difference(keys, index->rows[i - 1], index->rows[i]) <= depth;
  KeyKind kind = kind_of_key(loader, index, argument);
  const TableColumn *column = &keys->columns[argument];
  double *values = data_allocate(loader, count, sizeof(double)),
         *ends =
             kind == KEY_BAND && has_ends(column, rows) ? data_allocate(loader, count, sizeof(double)) : NULL;
  uint32_t *starts = data_allocate(loader, (above ? above->count : 1) + 1, sizeof(uint32_t)), entry = 0;
  for (size_t i = 0; i < rows; i++) {
    size_t differs = i == 0 ? 0 : first_difference(keys, index->rows[i - 1], index->rows[i]);
    if (i == 0 || differs < depth) starts[parents++] = entry;
    if (differs <= depth && ends) ends[entry] = column->ends[index->rows[i]];
    if (differs <= depth) values[entry++] = column->values[index->rows[i]];
  }
  starts[parents] = entry;
  bool may_be_endless = kind == KEY_BAND && index->table->fallbacks[AFTER_ROWS].kind != FALL_NUMBER;
  for (int is_series = 0; is_series < 2; is_series++)
    *(index->levels[depth][is_series] = ARENA_NEW(&loader->model->arena, KeyLevel, 1)) =
        (KeyLevel){{.apply = find_each, .refuse = refuse_key},
                   index->table,
                   above,
                   index->names[argument],
                   index->likes[argument],
                   kind,
                   may_be_endless && !is_series,
                   count,
                   values,
                   ends,
                   starts};
}

static void build_index(Loader *loader, DataTable *table, Index *index) {
  check_option(loader, index, "exact", KEY_EXACT, MAX_KEYS);
  check_option(loader, index, "interpolate", KEY_INTERPOLATED, 1);
  TableColumn columns[MAX_KEYS];
  size_t depth = 0;
  for (KeyKind kind = KEY_LABEL; kind <= KEY_INTERPOLATED; kind++)
    for (size_t i = 0; i < index->count; i++)
      if (kind_of_key(loader, index, i) == kind) index->argument[depth++] = i;
  for (size_t i = 0; i < index->count; i++)
    columns[i] = (TableColumn){.name = index->names[i], .like = index->likes[i], .is_key = true};
  TableRows read = data_read_columns(loader, table, columns, index->count);
  uint32_t *rows = ARENA_NEW(&loader->scratch, uint32_t, read.count);
  for (uint32_t row = 0; row < read.count; row++) rows[row] = row;
  Keys keys = {index, columns};
  qsort_r(rows, read.count, sizeof *rows, by_keys, &keys);
  Spelling names = {.word = ""};
  for (size_t i = 0; i < index->count; i++) spelling_offer(&names, index->names[i]);
  for (size_t i = 1; i < read.count; i++)
    if (first_difference(&keys, rows[i - 1], rows[i]) == index->count)
      loader_fail(
          loader, data_origin(table, read.lines[rows[i]]),
          "this row has the same %s as that on line %ld; remove one, or look table '%s' up by more keys, "
          "which its 'keys' may name",
          names.listed, read.lines[rows[i - 1]], table->name);
  index->rows = rows;
  for (depth = 0; depth < index->count; depth++) build_level(loader, index, &keys, depth, read.count);
}

static const Index *index_like(Loader *loader, DataTable *table, const Index *wanted) {
  DataSettings *settings = data_settings(loader->model);
  for (const Index *index = settings->indices; index; index = index->next) {
    bool is_same = index->table == table && index->count == wanted->count;
    for (size_t i = 0; is_same && i < index->count; i++)
      is_same = index->likes[i].kind == wanted->likes[i].kind &&
                index->likes[i].category == wanted->likes[i].category &&
                strcmp(index->names[i], wanted->names[i]) == 0;
    if (is_same) return index;
  }
  Index *index = ARENA_NEW(&loader->scratch, Index, 1);
  *index = *wanted;
  build_index(loader, table, index);
  index->next = settings->indices;
  return settings->indices = index;
}

static double *allocate_elements(Loader *loader, size_t count) {
  return (double *)data_allocate(loader, ABSENCES + count, sizeof(double)) + ABSENCES;
}

// Each run of entries ends with a slope of 0, so its last value holds.
static void add_slopes(Loader *loader, Fetch *fetch, const KeyLevel *level, const double *values) {
  double *keys = allocate_elements(loader, level->count), *slopes = allocate_elements(loader, level->count);
  memcpy(keys, level->keys, level->count * sizeof *keys);
  for (size_t above = 0; above < (level->above ? level->above->count : 1); above++)
    for (size_t i = level->starts[above]; i + 1 < level->starts[above + 1]; i++)
      slopes[i] = (values[i + 1] - values[i]) / (keys[i + 1] - keys[i]);
  fetch->keys = elements_of(loader, keys);
  fetch->slopes = elements_of(loader, slopes);
}

static void fill_fetch(Parser *parser, DataTable *table, Fetch *fetch) {
  Loader *loader = parser->loader;
  const Index *index = fetch->index;
  TableColumn column = {.name = fetch->column, .like.category = fetch->expected, .infers_kind = true};
  size_t rows = data_read_columns(loader, table, &column, 1).count;
  const KeyLevel *last = index ? index->levels[index->count - 1][false] : NULL;
  if (last && rows != last->count)
    parser_fail(parser, "table '%s' changed while it was read; try again", table->name);
  double *values = allocate_elements(loader, rows);
  for (size_t i = 0; i < rows; i++) values[i] = column.values[index ? index->rows[i] : i];
  bool needs_numbers = last && last->kind == KEY_INTERPOLATED;
  if (needs_numbers) add_slopes(loader, fetch, last, values);
  for (int absence = 0; index && absence < ABSENCES; absence++) {
    values[-1 - absence] = table->fallbacks[absence].number;
    needs_numbers |= table->fallbacks[absence].kind == FALL_NUMBER;
  }
  if (needs_numbers && column.like.kind != VALUE_NUMBER)
    parser_fail(
        parser,
        "column '%s' holds no numbers, so its table cannot interpolate, or give a number where it has no "
        "row; name the file again as another table",
        fetch->column);
  fetch->like = column.like;
  fetch->values = elements_of(loader, values);
}

static const Fetch *fetch_for(Parser *parser, DataTable *table, const Index *index, const char *column) {
  DataSettings *settings = data_settings(parser->loader->model);
  for (const Fetch *fetch = settings->fetches; fetch; fetch = fetch->next)
    if (fetch->table == table && fetch->index == index && strcmp(fetch->column, column) == 0 &&
        fetch->expected == parser->scope.expected)
      return fetch;
  Fetch *fetch = ARENA_NEW(&parser->loader->scratch, Fetch, 1);
  *fetch = (Fetch){.table = table, .index = index, .column = column, .expected = parser->scope.expected};
  fill_fetch(parser, table, fetch);
  fetch->next = settings->fetches;
  return settings->fetches = fetch;
}

static Value value_at(Parser *parser, const Fetch *fetch, const Node *entry) {
  Value value = fetch->like;
  value.at[0] = partial_apply(parser, fetch->values, entry, NULL, NULL);
  return value;
}

Value data_column_at(Parser *parser, DataTable *table, const char *column, const Node *row) {
  return value_at(parser, fetch_for(parser, table, NULL, column), row);
}

static bool is_clock(const Graph *graph, const Node *key) {
  double value;
  return node_is_uniform(key) && key->op != OP_CONSTANT && graph_evaluate_at(graph, key, 0, &value);
}

// Gives an argument the first column that is still free, and has one of the names. NULL stands for any name.
static void take_column(StringList *columns, const char *const *names, const char **key) {
  for (size_t i = 0; i < columns->count && !*key; i++) {
    bool suits = !names;
    for (const char *const *name = names; name && *name && columns->items[i]; name++)
      suits |= spelling_stands_for(columns->items[i], *name);
    if (!suits || !columns->items[i]) continue;
    *key = columns->items[i];
    columns->items[i] = NULL;
  }
}

// Whether this part of the model has TABLE.COLUMN.
static bool reads_column(Loader *loader, const Yaml *yaml, const char *table, const char *column) {
  size_t length = strlen(table);
  for (const char *at = yaml->text; at && (at = strstr(at, table)); at++) {
    if (at[length] != '.' || (at > yaml->text && (isalnum((unsigned char)at[-1]) || at[-1] == '_'))) continue;
    const char *name = at + length + 1, *end = name;
    while (isalnum((unsigned char)*end) || *end == '_') end++;
    if (spelling_stands_for(column,
                            arena_adopt(&loader->scratch, memory_printf("%.*s", (int)(end - name), name))))
      return true;
  }
  for (size_t i = 0; i < yaml->count; i++)
    if (reads_column(loader, &yaml->items[i], table, column)) return true;
  return false;
}

// A number that no name has matched is for the first column of numbers. Returns that if it is a guess, which
// it is not if the table's options call the column a key; otherwise NULL.
static const char *take_numbers(Loader *loader, const DataTable *table, const char *known,
                                StringList *columns, const char **key) {
  for (size_t i = 0; i < columns->count; i++) {
    const char *name = columns->items[i];
    if (name && (lists(loader, table, "interpolate", name) || lists(loader, table, "exact", name)))
      take_column(columns, KEYS(name), key);
  }
  if (*key) return NULL;
  for (size_t i = 0; i < columns->count && !*key; i++) {
    if (!columns->items[i] || data_first_cell(loader, table, known, columns->items[i]) == CELL_TEXT) continue;
    *key = columns->items[i];
    columns->items[i] = NULL;
  }
  return *key;
}

static void refuse_doubtful_key(Parser *parser, const DataTable *table, const char *known,
                                const StringList *left, const char *guess) {
  Loader *loader = parser->loader;
  for (size_t i = 0; i < left->count; i++)
    if (left->items[i] && !reads_column(loader, loader->model->document, table->name, left->items[i]) &&
        data_first_cell(loader, table, known, left->items[i]) != CELL_TEXT)
      parser_fail(
          parser,
          "no column of table '%s' has the key's name, and it could be for '%.80s' or '%.80s'; name the "
          "columns of the keys in the table, as in 'keys: [COLUMN]'",
          table->name, guess, left->items[i]);
}

// `written` has the name that each argument is, or NULL. Names come before places, so that another order of
// the columns, or one more, cannot change what is looked up.
static void find_keys(Parser *parser, Index *index, const char *column, const char *const *written,
                      const Node *const *arguments) {
  StringList columns = data_read_header(parser->loader, index->table, column);
  take_column(&columns, KEYS(column), &(const char *){NULL});
  for (size_t i = 0; i < index->count; i++) take_column(&columns, KEYS(written[i]), &index->names[i]);
  for (size_t i = 0; i < index->count; i++)
    if (index->likes[i].category)
      take_column(&columns, KEYS(index->likes[i].category->name), &index->names[i]);
    else if (is_clock(&parser->loader->model->graph, arguments[i]))
      take_column(&columns, KEYS("date", "time", "step", "hour", "day", "week", "month", "year"),
                  &index->names[i]);
  const char *guess = NULL;
  for (size_t i = 0; i < index->count; i++) {
    const char *taken = !index->names[i] && index->likes[i].kind == VALUE_NUMBER
                            ? take_numbers(parser->loader, index->table, column, &columns, &index->names[i])
                            : NULL;
    if (taken) guess = taken;
    take_column(&columns, NULL, &index->names[i]);
    if (!index->names[i])
      parser_fail(parser, "table '%s' has too few columns for %zu keys; leave some out", index->table->name,
                  index->count);
  }
  if (guess) refuse_doubtful_key(parser, index->table, column, &columns, guess);
}

// As `time` and `time - dt` do.
static bool counts_days(const Model *model, const Node *key) {
  enum { STEPS = 1000 };
  double first, last;
  return !isnan(data_settings(model)->start_date) && is_clock(&model->graph, key) &&
         graph_evaluate_at(&model->graph, key, 1, &first) &&
         graph_evaluate_at(&model->graph, key, 1 + STEPS, &last) &&
         fabs(last - first - STEPS * model->dt) < model->dt;
}

static void refuse_other_unit(Parser *parser, const DataTable *table, const char *known, const char *name,
                              const Node *key) {
  bool is_other = false;
  for (const char *const *unit =
           KEYS("hour", "hours", "week", "weeks", "month", "months", "quarter", "year", "years");
       *unit; unit++)
    is_other |= spelling_stands_for(name, *unit);
  if (is_other && counts_days(parser->loader->model, key) &&
      data_first_cell(parser->loader, table, known, name) == CELL_NUMBER)
    parser_fail(parser,
                "with 'time.start', time counts days, and column '%s' holds numbers of another unit; write "
                "dates there, or convert the key, as in 'time / 7' for weeks from 0",
                name);
}

// An argument that has the name of another key is most likely meant for that one.
static void take_stated_keys(Parser *parser, Index *index, Yaml *stated, const char *const *written) {
  size_t count = 0;
  const Yaml *keys = loader_items(stated, &count);
  if (count != index->count)
    parser_fail(parser, "table '%s' has %zu 'keys', and this gives %zu; give one for each",
                index->table->name, count, index->count);
  for (size_t i = 0; i < count; i++) index->names[i] = loader_text(parser->loader, &keys[i]);
  for (size_t i = 0; i < count; i++)
    for (size_t k = 0; written[i] && k < count; k++)
      if (k != i && spelling_stands_for(index->names[k], written[i]))
        parser_fail(parser,
                    "'%s' is given for the key '%s'; put the arguments in the order of the table's 'keys'",
                    written[i], index->names[i]);
}

// As in `age` or `other.age`; otherwise NULL.
static const char *name_between(const Token *first, const Token *end) {
  bool is_name =
      end[-1].kind == TOKEN_NAME && (end - first == 1 || (end - first == 3 && token_is(first + 1, ".")));
  return is_name ? end[-1].text : NULL;
}

static void read_keys(Parser *parser, const char *column, Index *index, const Node **arguments) {
  const char *written[MAX_KEYS] = {0};
  const Category *expected = parser->scope.expected;
  parser->scope.expected = NULL;
  do {
    if (index->count == MAX_KEYS) parser_fail(parser, "a look-up has at most %d keys; join some", MAX_KEYS);
    const Token *first = parser->next;
    Value key = parser_expression(parser);
    if (!kind_is_byte(key.kind))
      parser_need(parser, key, VALUE_NUMBER, "a key, unless it is a label or a truth,");
    written[index->count] = name_between(first, parser->next);
    arguments[index->count] = key.at[0];
    index->likes[index->count++] = (Value){.kind = key.kind, .category = key.category};
  } while (parser_accept(parser, ","));
  parser_expect(parser, ")");
  parser->scope.expected = expected;
  Yaml *stated = yaml_get(index->table->yaml, "keys");
  if (stated)
    take_stated_keys(parser, index, stated, written);
  else
    find_keys(parser, index, column, written, arguments);
  for (size_t i = 0; i < index->count; i++)
    refuse_other_unit(parser, index->table, column, index->names[i], arguments[i]);
}

static void note_look_up(Loader *loader, DataTable *table, const char *column, const Index *index) {
  static const char *const kinds[] = {"", " (exact)", " (in bands)", " (interpolated)"};
  TextStream text;
  FILE *stream = text_open(&text);
  fprintf(stream, "%s by ", column);
  for (size_t i = 0; i < index->count; i++)
    fprintf(stream, "%s%s%s", i > 0 ? ", " : "", index->names[i], kinds[kind_of_key(loader, index, i)]);
  data_note_use(loader, table, text_close(&text));
}

Value data_read_look_up(Parser *parser, DataTable *table, const char *column) {
  Loader *loader = parser->loader;
  Index wanted = {.table = table};
  const Node *arguments[MAX_KEYS] = {0}, *entry = node_constant(loader, 0), *key = entry;
  read_keys(parser, column, &wanted, arguments);
  const Index *index = index_like(loader, table, &wanted);
  const Fetch *fetch = fetch_for(parser, table, index, column);
  note_look_up(loader, table, column, index);
  for (size_t depth = 0; depth < index->count; depth++) {
    key = arguments[index->argument[depth]];
    entry = partial_apply(parser, &index->levels[depth][is_clock(&loader->model->graph, key)]->type, key,
                          entry, NULL);
  }
  Value value = value_at(parser, fetch, entry);
  if (!fetch->slopes) return value;
  // As arithmetic, the slope is there for whatever takes derivatives.
  const Node *beyond =
                 node_binary(loader, OP_SUBTRACT, key, partial_apply(parser, fetch->keys, entry, NULL, NULL)),
             *rise = node_binary(loader, OP_MULTIPLY_OR_ZERO,
                                 node_binary(loader, OP_MAX, beyond, node_constant(loader, 0)),
                                 partial_apply(parser, fetch->slopes, entry, NULL, NULL));
  return value_number(node_binary(loader, OP_ADD, value.at[0], rise));
}

// Reads what a model says of the tables that it names.
#include "loader/load_tables.h"

#include "formats/numeral.h"
#include "loader/sections.h"

static void read_header(Loader *loader, CsvFile *file, const Yaml *header) {
  if (header->kind != YAML_LIST || header->count == 0)
    loader_fail(loader, header->origin,
                "'header' names the columns of a file that has no header; write it as in 'header: [x, y]'");
  const char **names = ARENA_NEW(&loader->model->arena, const char *, header->count);
  for (size_t i = 0; i < header->count; i++) names[i] = loader_text(loader, &header->items[i]);
  file->header = names;
  file->header_count = header->count;
}

CsvFile tables_read_options(Loader *loader, const Yaml *entry, const char *path) {
  CsvFile file = {.path = path};
  const Yaml *header = yaml_get(entry, "header"), *decimal = yaml_get(entry, "decimal"),
             *encoding = yaml_get(entry, "encoding");
  if (header) read_header(loader, &file, header);
  if (decimal && !(file.decimal = csv_mark_named(loader_text(loader, decimal))))
    loader_fail(loader, decimal->origin, "'decimal' is '%.80s'; make it point or comma", decimal->text);
  if (!yaml_is_empty(encoding)) file.encoding = loader_text(loader, encoding);
  return file;
}

CsvFile tables_read_file(Loader *loader, Yaml *yaml) {
  if (yaml->kind != YAML_MAP) return (CsvFile){.path = loader_path(loader, yaml)};
  loader_check_keys(loader, yaml, "a table", KEYS("file", "header", "decimal", "encoding"));
  return tables_read_options(loader, yaml,
                             loader_path(loader, loader_require(loader, yaml, "file", "a table")));
}

static void read_labels(Loader *loader, StartTable *table, const Yaml *types) {
  if (types->kind != YAML_MAP)
    loader_fail(loader, types->origin,
                "'types' says what the file calls each type; write it as in 'types: {0: host, 1: virus}'");
  TypeLabel *labels = ARENA_NEW(&loader->model->arena, TypeLabel, types->count);
  for (size_t i = 0; i < types->count; i++) {
    const Yaml *item = &types->items[i];
    labels[i] = (TypeLabel){item->key, NAN, types_require(loader, loader_text(loader, item), item->origin)};
    numeral_parse(item->key, '.', &labels[i].number);
  }
  table->labels = labels;
  table->label_count = types->count;
}

const StartTable *tables_read_start(Loader *loader, const Yaml *entry) {
  StartTable *table = ARENA_NEW(&loader->model->arena, StartTable, 1);
  table->file = tables_read_options(loader, entry, inputs_read(loader, yaml_get(entry, "file"), true).path);
  const Yaml *types = yaml_get(entry, "types"), *step = yaml_get(entry, "step");
  if (types) read_labels(loader, table, types);
  double number = loader_number(loader, step, NOT_NEGATIVE, 0);
  if (step && (number != floor(number) || number > 0x1p53))
    loader_fail(loader, step->origin, "'step' is %g; make it the TIMESTEP of one of the dump's frames",
                number);
  table->file.has_step = step;
  table->file.step = (uint64_t)number;
  return table;
}

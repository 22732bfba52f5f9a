// Data: tables, and draws from distributions. It has no part in a step.
#include "features/data/data.h"
#include "io/explanation_text.h"
#include "model/footprint.h"

static const Word words[] = {
    {WORD_THING, "drawn", .read = data_read_drawn, .applies = data_is_drawing},
    {WORD_NOT_A_VALUE, "drawn", .text = "'drawn' is for the 'set' of an entry of 'start' that has 'draw'"},
    {0}};

static void declare(Loader *loader, Yaml *root) {
  for (const Word *word = DRAW_WORDS; word->name; word++) vocabulary_add(loader, *word);
  data_declare_tables(loader, root);
}

static void free_settings(Model *model) {
  const DataSettings *settings = data_settings(model);
  for (size_t i = 0; i < settings->table_count; i++) free((void *)settings->tables[i].uses.items);
}

static bool is_used(const Model *model) {
  return data_settings(model)->table_count > 0;
}

static void estimate_memory(const Model *model, Footprint *footprint, Error *error) {
  (void)error;
  footprint->bytes_on_each_rank += (double)data_settings(model)->bytes;
}

static void explain_categories(const Model *model) {
  print_heading("Categories", model->category_count);
  for (const Category *category = model->categories; category < model->categories + model->category_count;
       category++) {
    printf("  %s", category->name);
    for (size_t label = 1; label <= category->count; label++)
      printf("%s %s", label == 1 ? ":" : ",", category->labels[label]);
    putchar('\n');
  }
}

static void explain(const Model *model) {
  const DataSettings *settings = data_settings(model);
  explain_categories(model);
  print_heading("Tables", settings->table_count);
  for (const DataTable *table = settings->tables; table < settings->tables + settings->table_count; table++) {
    printf("  %s: ", table->name);
    if (table->uses.count == 0)
      fputs("not used", stdout);
    else
      printf("%zu row%s from %s", table->rows, table->rows == 1 ? "" : "s",
             table->file.path ? table->file.path : "the model");
    print_yaml("; before the first row, ", yaml_get(table->yaml, "before"));
    print_yaml("; after the last, ", yaml_get(table->yaml, "after"));
    print_yaml("; for a missing key, ", yaml_get(table->yaml, "missing"));
    putchar('\n');
    for (size_t i = 0; i < table->uses.count; i++) print_line("    ", table->uses.items[i]);
  }
}

Feature data_feature = {
    .settings_size = sizeof(DataSettings),
    .keys = {[KEYS_OF_MODEL] = KEYS("tables"), [KEYS_OF_SOURCE] = KEYS("draw")},
    .words = words,
    .load[LOAD_DIMENSIONS] = declare,
    .place_source = data_place_groups,
    .free_settings = free_settings,
    .is_used = is_used,
    .estimate_memory = estimate_memory,
    .explain[EXPLAIN_SURROUNDINGS] = explain,
};

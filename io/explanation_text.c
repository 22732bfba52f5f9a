// Prints lists of types, names and numbers for `holon check`.
#include "io/explanation_text.h"

#include "io/number_text.h"

#include <stdio.h>
#include <string.h>

void print_heading(const char *title, size_t entries) {
  if (entries) printf("\n%s\n", title);
}

// What was written may span lines.
void print_on_one_line(const char *text) {
  static const char BLANKS[] = " \t\r\n";
  for (const char *gap = ""; *(text += strspn(text, BLANKS)); gap = " ") {
    size_t length = strcspn(text, BLANKS);
    printf("%s%.*s", gap, (int)length, text);
    text += length;
  }
}

void print_line(const char *lead, const char *text) {
  fputs(lead, stdout);
  print_on_one_line(text);
  putchar('\n');
}

void print_vector(const Model *model, Vec vector) {
  for (int axis = 0; axis < model->box.dimensions; axis++) printf("%s%g", axis ? ", " : "[", vector.at[axis]);
  putchar(']');
}

// One that was written in place has no name, so its shape stands for it.
void print_region(const Model *model, const char *lead, int index) {
  const NamedRegion *region = &model->regions.items[index];
  char shape[512];
  region_describe(region->shape, shape, sizeof shape);
  printf("%s%s%s", lead, region->name ? "" : "a ", region->name ? region->name : shape);
}

void print_interval(uint32_t every) {
  printf("every %s", every == 1 ? "step" : number_of(every, "step").text);
}

void print_yaml(const char *lead, const Yaml *yaml) {
  if (yaml_is_empty(yaml)) return;
  Arena scratch = {0};
  fputs(lead, stdout);
  print_on_one_line(yaml_summary(yaml, &scratch));
  arena_free(&scratch);
}

static size_t count_maps(const Yaml *yaml, const char *key, long line, const Yaml **found) {
  const Yaml *entry = yaml_get(yaml, key);
  size_t count = entry && entry->origin.line == line;
  if (count) *found = yaml;
  for (size_t i = 0; i < yaml->count; i++) count += count_maps(&yaml->items[i], key, line, found);
  return count;
}

const Yaml *written_map(const Yaml *document, const char *key, long line) {
  const Yaml *found = NULL;
  return count_maps(document, key, line, &found) == 1 ? found : NULL;
}

size_t item_count(const Yaml *list) {
  return yaml_is_empty(list) ? 0 : list->kind == YAML_LIST ? list->count : 1;
}

const Yaml *item_at(const Yaml *list, size_t index) {
  return list->kind == YAML_LIST ? &list->items[index] : list;
}

void print_clause(const char *lead, const Yaml *yaml) {
  print_yaml(lead, yaml);
  if (!yaml_is_empty(yaml)) putchar('\n');
}

void print_assignments(const char *lead, const Yaml *map) {
  for (size_t i = 0; map && i < map->count; i++) {
    printf("%s%s", lead, map->items[i].key);
    print_clause(" = ", &map->items[i]);
  }
}

static void print_steps_or_time(const char *lead, const char *of_steps, const char *of_time,
                                const Yaml *yaml) {
  if (yaml) fputs(lead, stdout);
  print_yaml(yaml_get(yaml, "time") ? of_time : of_steps,
             yaml_get(yaml, "time") ? yaml_get(yaml, "time") : yaml);
}

// Where there are dates, what is not a plain number may be one.
static void print_moment(const Model *model, const char *lead, const Yaml *yaml) {
  bool may_be_date = yaml && yaml->text[strspn(yaml->text, "0123456789")] &&
                     yaml_get(yaml_get(model->document, "time"), "start");
  print_steps_or_time(lead, may_be_date ? "" : "step ", "time ", yaml);
}

void print_occasion(const Model *model, const Yaml *entry) {
  print_moment(model, ", at ", yaml_get(entry, "at"));
  print_moment(model, ", from ", yaml_get(entry, "from"));
  print_moment(model, ", until ", yaml_get(entry, "until"));
  print_steps_or_time(", at ", "steps that are multiples of ", "times that are multiples of ",
                      yaml_get(entry, "every"));
  print_yaml(", for ", yaml_get(entry, "for"));
  print_yaml(", with weight ", yaml_get(entry, "weight"));
  print_yaml(", only if ", yaml_get(entry, "if"));
  putchar('\n');
}

void print_entries(const char *lead, const Yaml *list) {
  if (yaml_is_empty(list)) return;
  for (size_t i = 0; i < (list->kind == YAML_LIST ? list->count : 1); i++) {
    print_yaml(lead, list->kind == YAML_LIST ? &list->items[i] : list);
    putchar('\n');
  }
}

void print_fields(const Model *model, const char *lead, const bool *chosen) {
  const char *last = "";
  size_t printed = 0, last_length = 0;
  for (size_t i = 0; i < model->fields.count; i++) {
    const Field *field = &model->fields.items[i];
    size_t length = field->access == FIELD_HIDDEN ? strcspn(field->name, ".") : strlen(field->name);
    if (!chosen[i] || (length == last_length && strncmp(field->name, last, length) == 0)) continue;
    printf("%s%.*s", printed++ ? ", " : lead, (int)length, field->name);
    last = field->name;
    last_length = length;
  }
  if (printed) putchar('\n');
}

void print_skipped_columns(const Csv *csv) {
  char *names = csv ? csv_skipped_columns(csv) : NULL;
  if (names && *names) print_line("    columns that are skipped: ", names);
  free(names);
}

#include "cli/explanation_text.h"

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

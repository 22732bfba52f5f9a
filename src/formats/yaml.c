// Looks up, copies, changes and writes the parts of a YAML tree.
#include "formats/yaml.h"

#include <stdio.h>
#include <string.h>
#include <yaml.h>

Yaml *yaml_get(const Yaml *map, const char *key) {
  for (size_t i = 0; map && map->kind == YAML_MAP && i < map->count; i++)
    if (strcmp(map->items[i].key, key) == 0) return &map->items[i];
  return NULL;
}

Yaml *yaml_put(Yaml *map, const char *key, Arena *arena) {
  Yaml *entry = yaml_get(map, key);
  if (entry) return entry;
  Yaml *items = ARENA_NEW(arena, Yaml, map->count + 1);
  for (size_t i = 0; i < map->count; i++) items[i] = map->items[i];
  items[map->count] =
      (Yaml){.kind = YAML_TEXT, .text = "", .key = key, .origin = map->origin, .key_origin = map->origin};
  map->kind = YAML_MAP;
  map->items = items;
  return &items[map->count++];
}

static void copy_items(Yaml *yaml, Arena *arena) {
  if (yaml->count == 0) return;
  yaml->items = memcpy(ARENA_NEW(arena, Yaml, yaml->count), yaml->items, yaml->count * sizeof(Yaml));
  for (size_t i = 0; i < yaml->count; i++) copy_items(&yaml->items[i], arena);
}

Yaml *yaml_copy(const Yaml *yaml, Arena *arena) {
  Yaml *copy = memcpy(ARENA_NEW(arena, Yaml, 1), yaml, sizeof *yaml);
  copy_items(copy, arena);
  return copy;
}

static void summarise(const Yaml *yaml, FILE *stream) {
  if (yaml->kind == YAML_TEXT) {
    for (const char *at = yaml->text; *at; at++)
      if (*at != '\n' || at[1]) fputc(*at == '\n' ? ' ' : *at, stream);
    return;
  }
  fputc(yaml->kind == YAML_MAP ? '{' : '[', stream);
  for (size_t i = 0; i < yaml->count; i++) {
    if (i > 0) fputs(", ", stream);
    if (yaml->kind == YAML_MAP) fprintf(stream, "%s: ", yaml->items[i].key);
    summarise(&yaml->items[i], stream);
  }
  fputc(yaml->kind == YAML_MAP ? '}' : ']', stream);
}

const char *yaml_summary(const Yaml *yaml, Arena *arena) {
  if (!yaml) return "";
  TextStream text;
  summarise(yaml, text_open(&text));
  return arena_adopt(arena, text_close(&text));
}

static int add_text(yaml_document_t *document, const char *text) {
  return yaml_document_add_scalar(document, NULL, (const yaml_char_t *)text, -1, YAML_ANY_SCALAR_STYLE);
}

static int add_part(yaml_document_t *document, const Yaml *yaml) {
  if (yaml->kind == YAML_TEXT) return add_text(document, yaml->text);
  int whole = yaml->kind == YAML_MAP ? yaml_document_add_mapping(document, NULL, YAML_ANY_MAPPING_STYLE)
                                     : yaml_document_add_sequence(document, NULL, YAML_ANY_SEQUENCE_STYLE);
  for (size_t i = 0; whole && i < yaml->count; i++) {
    int part = add_part(document, &yaml->items[i]);
    if (!part) return 0; // text that is not UTF-8
    if (yaml->kind == YAML_LIST)
      yaml_document_append_sequence_item(document, whole, part);
    else
      yaml_document_append_mapping_pair(document, whole, add_text(document, yaml->items[i].key), part);
  }
  return whole;
}

char *yaml_to_text(const Yaml *root, const char *path, Error *error) {
  TextStream text;
  yaml_document_t document;
  yaml_emitter_t emitter;
  yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1);
  yaml_emitter_initialize(&emitter);
  yaml_emitter_set_output_file(&emitter, text_open(&text));
  yaml_emitter_set_unicode(&emitter, 1);
  yaml_emitter_set_width(&emitter, -1);
  bool added = add_part(&document, root);
  if (!added) yaml_document_delete(&document);
  bool written = added && yaml_emitter_dump(&emitter, &document) && yaml_emitter_close(&emitter);
  yaml_emitter_delete(&emitter);
  char *result = text_close(&text);
  if (written) return result;
  free(result);
  error_set(error, STATUS_BAD_INPUT, "%s: a path or parameter is not UTF-8 text; rename it", path);
  return NULL;
}

static bool same_text(const char *a, const char *b) {
  return a && b ? strcmp(a, b) == 0 : a == b;
}

bool yaml_equal(const Yaml *a, const Yaml *b) {
  if (!a || !b) return a == b;
  bool equal =
      a->kind == b->kind && a->count == b->count && same_text(a->key, b->key) && same_text(a->text, b->text);
  for (size_t i = 0; equal && i < a->count; i++) equal = yaml_equal(&a->items[i], &b->items[i]);
  return equal;
}

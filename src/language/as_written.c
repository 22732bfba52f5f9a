// Answers questions about a model's file as it is written, and refuses the keys that can have no effect.
#include "language/as_written.h"

#include <ctype.h>
#include <string.h>

static bool is_of_name(char letter) {
  return isalnum((unsigned char)letter) || letter == '_';
}

static bool has_name(const char *text, const char *name) {
  size_t length = strlen(name);
  for (const char *at = text; at && length > 0 && (at = strstr(at, name)); at++)
    if ((at == text || !is_of_name(at[-1])) && !is_of_name(at[length])) return true;
  return false;
}

bool written_mentions(const Yaml *yaml, const char *name) {
  if (!yaml) return false;
  if (has_name(yaml->text, name)) return true;
  for (size_t i = 0; i < yaml->count; i++)
    if (has_name(yaml->items[i].key, name) || written_mentions(&yaml->items[i], name)) return true;
  return false;
}

bool written_has_any(const Yaml *map, const char *const *keys) {
  while (*keys && !yaml_get(map, *keys)) keys++;
  return *keys;
}

bool written_is_literal(const Loader *loader, const Yaml *yaml) {
  for (size_t i = 0; i < loader->definitions.count; i++) {
    const Definition *definition = &loader->definitions.items[i];
    if (definition->kind == DEFINES_PARAMETER && written_mentions(yaml, definition->yaml->key)) return false;
  }
  return yaml != NULL;
}

bool written_is_zero(Loader *loader, const Yaml *yaml) {
  if (yaml_is_empty(yaml) || yaml->kind != YAML_TEXT) return false;
  char *end = NULL;
  return strtod(yaml->text, &end) == 0 && !*end && written_is_literal(loader, yaml);
}

static bool is_switched(const Loader *loader, const Yaml *yaml) {
  return yaml && yaml->kind == YAML_TEXT && !written_is_literal(loader, yaml);
}

bool written_may_be_on(Loader *loader, const Yaml *map, const char *key) {
  return is_switched(loader, yaml_get(map, key)) || loader_is_on(loader, map, key);
}

bool written_is_on(Loader *loader, const Yaml *map, const char *key) {
  return !is_switched(loader, yaml_get(map, key)) && loader_is_on(loader, map, key);
}

bool written_for_some_type(Loader *loader, const char *key) {
  const Yaml *types = yaml_get(loader->model->document, "types");
  for (size_t i = 0; i < types->count; i++)
    if (written_may_be_on(loader, &types->items[i], key)) return true;
  return false;
}

void written_refuse_keys(Loader *loader, const Yaml *map, const char *const *keys, const char *why) {
  for (; *keys; keys++) {
    const Yaml *entry = yaml_get(map, *keys);
    if (entry) loader_refuse(loader, entry->key_origin, "'%s' has no effect, since %s", *keys, why);
  }
}

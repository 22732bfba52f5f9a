// A YAML document as a tree that remembers where each part was written.
#pragma once

#include "base/memory.h"

typedef enum { YAML_TEXT, YAML_LIST, YAML_MAP } YamlKind;

typedef struct Yaml {
  YamlKind kind;
  Origin origin;
  const char *text; // "" where nothing was written
  const char *key;  // in a map
  Origin key_origin;
  struct Yaml *items;
  size_t count;
} Yaml;

// The tree lives in the arena. Repeated keys are refused, aliases and `<<` are expanded, and a comma within
// round brackets does not end a value. NULL on bad input.
Yaml *yaml_read_file(const char *path, Arena *arena, Error *error);
// Release with free(). NULL, with an error that names `path`, if some text is not UTF-8.
char *yaml_to_text(const Yaml *root, const char *path, Error *error);

// NULL if the key is absent or `map` is NULL.
Yaml *yaml_get(const Yaml *map, const char *key);
// The entry for `key`, which is added, empty, if it is absent. Pointers to the other entries go stale.
Yaml *yaml_put(Yaml *map, const char *key, Arena *arena);
// The copy shares the texts.
Yaml *yaml_copy(const Yaml *yaml, Arena *arena);
// Either may be NULL.
bool yaml_equal(const Yaml *a, const Yaml *b);
// The part on one line, for people.
const char *yaml_summary(const Yaml *yaml, Arena *arena);

static inline bool yaml_is_empty(const Yaml *yaml) {
  return !yaml || (yaml->kind == YAML_TEXT && !yaml->text[0]);
}

// Parameters, regions, measures and globals by name.
#include "language/vocabulary.h"

#include <string.h>
#include <xxhash.h>

enum { MAX_DEFINITION_CHAIN = 200 };

static const char *const kind_names[] = {"a parameter", "a region", "a measure", "a global"};

// The kind has bits of its own. As a seed of the hash, it could cancel a difference between two short names.
static uint64_t key_of(const char *name, DefinitionKind kind) {
  return XXH3_64bits(name, strlen(name)) << 3 | (uint64_t)kind << 1 | 1;
}

Definition *definitions_find(const Loader *loader, const char *name, DefinitionKind kind) {
  uint32_t index = map_find(&loader->definition_named, key_of(name, kind));
  return index == MAP_ABSENT ? NULL : &loader->definitions.items[index];
}

void definitions_check_unused(Loader *loader, const Yaml *entry, const char *what) {
  loader_check_name(loader, entry, what);
  const char *defined = vocabulary_meaning(loader, entry->key);
  const char *taken = definitions_find(loader, entry->key, DEFINES_PARAMETER)  ? kind_names[DEFINES_PARAMETER]
                      : definitions_find(loader, entry->key, DEFINES_REGION)   ? kind_names[DEFINES_REGION]
                      : definitions_find(loader, entry->key, DEFINES_GLOBAL)   ? kind_names[DEFINES_GLOBAL]
                      : types_find(loader->model, entry->key) != NO_INDEX      ? "a type"
                      : defined                                                ? defined
                      : categories_with_label(loader->model, entry->key, NULL) ? "a label"
                      : fields_have_prefix(loader->model, entry->key)
                          ? "a stimulus, a message or the values that holon keeps"
                          : NULL;
  if (taken)
    loader_fail(loader, entry->key_origin, "'%s' already names %s; give %s another name", entry->key, taken,
                what);
}

void definitions_declare(Loader *loader, Yaml *map, DefinitionKind kind) {
  if (map) loader_expect_map(loader, map, map->key);
  for (size_t i = 0; map && i < map->count; i++) {
    if (kind == DEFINES_MEASURE)
      loader_check_name(loader, &map->items[i], kind_names[kind]);
    else
      definitions_check_unused(loader, &map->items[i], kind_names[kind]);
    map_add(&loader->definition_named, key_of(map->items[i].key, kind), (uint32_t)loader->definitions.count);
    LIST_PUSH(loader->definitions, (Definition){.kind = kind, .yaml = &map->items[i]});
  }
}

void definitions_note_walls(Loader *loader, const Yaml *walls) {
  if (!walls) return;
  for (size_t i = 0; i < walls->count; i++) definitions_note_walls(loader, &walls->items[i]);
  Definition *named = definitions_find(loader, walls->text, DEFINES_REGION);
  if (!named) named = definitions_find(loader, walls->text, DEFINES_PARAMETER);
  if (!named || named->shapes_wall || loader->chain > MAX_DEFINITION_CHAIN) return;
  named->shapes_wall = true;
  loader->chain++;
  definitions_note_walls(loader, named->yaml);
  loader->chain--;
}

static Value read_definition(Loader *loader, const Definition *definition) {
  Yaml *yaml = definition->yaml;
  if (definition->kind == DEFINES_PARAMETER) return events_read_parameter(loader, yaml, NULL);
  if (definition->kind == DEFINES_MEASURE) return expression_read(loader, yaml, (Scope){.in_measure = true});
  int region = regions_read(loader, yaml);
  if (!loader->model->regions.items[region].name) loader->model->regions.items[region].name = yaml->key;
  return (Value){.kind = VALUE_REGION, .region = region};
}

Value definitions_value(Loader *loader, Definition *definition, Origin use) {
  if (definition->read) return definition->value;
  const char *name = definition->yaml->key;
  if (definition->kind == DEFINES_GLOBAL)
    loader_fail(loader, use,
                "the global '%s' has no value yet; use a parameter, or a global that is written above", name);
  if (definition->kind == DEFINES_MEASURE && definition->yaml->kind == YAML_MAP)
    loader_fail(loader, use,
                "the measure '%s' has a value for each group; add one that is a single number, and read that",
                name);
  if (definition->reading)
    loader_fail(loader, use, "'%s' is defined in terms of itself; give it a value of its own", name);
  if (++loader->chain > MAX_DEFINITION_CHAIN)
    loader_fail(loader, use, "'%s' ends a chain of more than %d definitions; shorten it", name,
                MAX_DEFINITION_CHAIN);
  definition->reading = true;
  // A shape on a floor is read in two dimensions, and so is a parameter that it is the first to use.
  int dimensions = loader->dimensions;
  if (definition->kind == DEFINES_REGION) loader->dimensions = loader->space_dimensions;
  bool shapes_wall = loader->shapes_wall;
  loader->shapes_wall = definition->shapes_wall;
  definition->value = read_definition(loader, definition);
  loader->shapes_wall = shapes_wall;
  loader->dimensions = dimensions;
  definition->read = true;
  loader->chain--;
  return definition->value;
}

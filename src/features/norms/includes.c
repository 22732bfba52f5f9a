// Reads the files of norms, profiles and generators that a model includes.
#include "features/norms/norms.h"

#include <string.h>

enum { MAX_INCLUDED_ENTRIES = 10000 };

static void gather(Loader *loader, Yaml *all, const Yaml *more) {
  if (!more) return;
  loader_expect_map(loader, more, arena_adopt(&loader->scratch, memory_printf("'%s'", more->key)));
  if (all->count + more->count > MAX_INCLUDED_ENTRIES)
    loader_fail(loader, more->key_origin, "there are more than %d %s; join some", MAX_INCLUDED_ENTRIES,
                more->key);
  Yaml *items = ARENA_NEW(&loader->model->arena, Yaml, all->count + more->count);
  for (size_t i = 0; i < all->count; i++) items[i] = all->items[i];
  for (size_t i = 0; i < more->count; i++) {
    const Yaml *entry = &more->items[i], *twin = yaml_get(all, entry->key);
    loader_check_name(loader, entry, "a norm, a profile or a generator");
    if (twin)
      loader_fail(loader, entry->key_origin, "'%s' is among the %s at %s:%ld too; rename one", entry->key,
                  more->key, twin->key_origin.file, twin->key_origin.line);
    items[all->count + i] = *entry;
  }
  *all = (Yaml){.kind = YAML_MAP, .items = items, .count = all->count + more->count};
}

static void gather_sections(Loader *loader, const Yaml *file) {
  gather(loader, &norm_settings(loader->model)->norm_entries, yaml_get(file, "norms"));
  gather(loader, &norm_settings(loader->model)->profiles, yaml_get(file, "profiles"));
  gather(loader, &norm_settings(loader->model)->generators, yaml_get(file, "generators"));
}

void includes_load(Loader *loader, Yaml *root) {
  gather_sections(loader, root);
  size_t count = 0;
  for (Yaml *name = loader_items(yaml_get(root, "include"), &count); count-- > 0; name++) {
    const Yaml *file = yaml_read_file(loader_path(loader, name), &loader->model->arena, loader->error);
    if (!file) longjmp(loader->escape, 1);
    loader_check_keys(loader, file, "an included file", KEYS("norms", "profiles", "generators"));
    gather_sections(loader, file);
  }
}

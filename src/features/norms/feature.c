// Norms: populations drawn from norms and profiles, by sources with rates and time slices. All of it becomes
// settings and expressions as the model is loaded, so it has no part in a step.
#include "features/norms/norms.h"

// `norm.number` is a field.
static bool has_term(const Parser *parser) {
  return norm_settings(parser->loader->model)->norms && token_is(parser->next, ".") &&
         !token_is(parser->next + 1, "number");
}

static const Word words[] = {
    {WORD_THING, "norm", .read = norms_read_term, .applies = has_term},
    {WORD_FUNCTION, "follows", .read = norms_read_follows, .yields = true, .is_unlisted = true},
    {0}};

// For `holon roundtrip`.
static void replace_population(Loader *loader, Yaml *root) {
  const char *file = loader->overrides->population_file, *generator = loader->overrides->population;
  if (!generator) return;
  Arena *arena = &loader->model->arena;
  Origin origin = {loader->model->path, 0};
  size_t count = 0;
  for (Yaml *source = loader_items(yaml_get(root, "sources"), &count); count-- > 0; source++)
    if (yaml_get(source, "profiles") || yaml_get(source, "norms") || yaml_get(source, "slices") ||
        yaml_get(source, "generator"))
      *yaml_put(source, "norms", arena) =
          (Yaml){.key = "norms", .key_origin = origin, .origin = origin, .text = generator};
  Yaml *include = yaml_put(root, "include", arena), *known = loader_items(include, &count),
       *files = ARENA_NEW(arena, Yaml, count + 1);
  for (size_t i = 0; i < count; i++) files[i] = known[i];
  files[count] = (Yaml){.origin = origin, .text = loader_keep(loader, memory_printf("%s", file))};
  *include = (Yaml){.kind = YAML_LIST,
                    .key = "include",
                    .key_origin = origin,
                    .origin = origin,
                    .text = "",
                    .items = files,
                    .count = count + 1};
}

static void load(Loader *loader, Yaml *root) {
  includes_load(loader, root);
  norms_load(loader);
}

Feature norms_feature = {
    .settings_size = sizeof(NormSettings),
    .keys = {[KEYS_OF_MODEL] = KEYS("norms", "profiles", "generators", "include"),
             [KEYS_OF_SOURCE] = KEYS("profiles", "norms"),
             [KEYS_OF_ADDITION] = KEYS("profiles")},
    .words = words,
    .load = {[LOAD_DIMENSIONS] = replace_population,
             [LOAD_VARIABLES] = load,
             [LOAD_LAST_RULES] = generators_check},
    .read_source = generators_read_source,
    .divide_source = generators_divide,
};

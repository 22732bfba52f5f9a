// Carries the command line's changes to a model over to a resumed run. It keeps each change that it was
// started with, unless the model file has changed in that place since, or the command line says otherwise.
#include "loader/sections.h"
#include "model/copy_notes.h"

#include <string.h>

// What a flag may change without changing any state. The first is the step to reach.
static const char *const OF_SCHEDULE[] = {"time.steps", "output.snapshot_every", "output.checkpoint_every",
                                          NULL};

enum { DEEPEST_KEY = 3 };

typedef struct {
  const char *parts[DEEPEST_KEY + 1];
} KeyPath;

static KeyPath split(Loader *loader, const char *key) {
  KeyPath path = {0};
  char *rest = arena_adopt(&loader->model->arena, memory_printf("%s", key));
  for (int i = 0; rest && i < DEEPEST_KEY; i++) path.parts[i] = strsep(&rest, ".");
  return path;
}

static const char *text_at(Loader *loader, const Yaml *yaml, const char *key) {
  KeyPath path = split(loader, key);
  for (const char *const *part = path.parts; *part; part++) yaml = yaml_get(yaml, *part);
  return !yaml ? "" : yaml->kind == YAML_TEXT ? yaml->text : yaml_summary(yaml, &loader->model->arena);
}

static Replacement *replacement_of(const Model *model, const char *key) {
  for (size_t i = 0; i < model->replacements.count; i++)
    if (strcmp(model->replacements.items[i].key, key) == 0) return &model->replacements.items[i];
  return NULL;
}

static void note(Loader *loader, Replacement replacement) {
  Replacement *earlier = replacement_of(loader->model, replacement.key);
  if (earlier)
    earlier->inherited = NULL;
  else
    LIST_PUSH(loader->model->replacements, replacement);
}

void inheritance_note(Loader *loader, const char *const *path) {
  const char *key = *path;
  while (*++path) key = loader_keep(loader, memory_printf("%s.%s", key, *path));
  note(loader, (Replacement){.key = key, .original = text_at(loader, loader->model->document, key)});
}

bool inheritance_has(const Loader *loader, const char *key) {
  const Replacement *replacement = replacement_of(loader->model, key);
  return replacement && replacement->inherited;
}

static void inherit(Loader *loader, const Yaml *earlier, const char *key) {
  const char *value = text_at(loader, earlier, key);
  note(loader, (Replacement){key, text_at(loader, loader->model->document, key), value});
  KeyPath path = split(loader, key);
  overrides_write(loader, path.parts, loader->earlier_copy, value);
}

// The copies of 0.1.0 do not tell a flag from an edit, so only what would give less is taken to be a flag.
static void inherit_unnoted(Loader *loader, const Yaml *earlier) {
  for (const char *const *key = OF_SCHEDULE; *key; key++) {
    const char *then = text_at(loader, earlier, *key), *now = text_at(loader, loader->model->document, *key);
    char *end;
    bool is_fewer = key == OF_SCHEDULE && strtod(now, NULL) < strtod(then, &end) && !*end;
    if (then[0] && (!now[0] || is_fewer)) inherit(loader, earlier, *key);
  }
}

static bool is_of_schedule(const char *key) {
  const char *const *known = OF_SCHEDULE;
  while (*known && strcmp(*known, key) != 0) known++;
  return *known;
}

void inheritance_apply(Loader *loader, const Overrides *overrides) {
  const char *key;
  json_t *original;
  json_object_foreach(json_object_get(loader->copy_notes, "replaced"), key, original) {
    if (json_is_string(original))
      note(loader,
           (Replacement){.key = loader_keep(loader, memory_printf("%s", key)),
                         .original = loader_keep(loader, memory_printf("%s", json_string_value(original)))});
  }
  // A copy has all its run's settings in it.
  if (loader->copy_notes || !loader->earlier_notes) return;
  const Yaml *earlier = yaml_read_file(loader->earlier_copy, &loader->model->arena, loader->error);
  if (!earlier) longjmp(loader->escape, 1);
  json_t *replaced = json_object_get(loader->earlier_notes, "replaced");
  if (!replaced) inherit_unnoted(loader, earlier);
  json_object_foreach(replaced, key, original) {
    if ((overrides->inherits_all || is_of_schedule(key)) && json_is_string(original) &&
        strcmp(json_string_value(original), text_at(loader, loader->model->document, key)) == 0)
      inherit(loader, earlier, loader_keep(loader, memory_printf("%s", key)));
  }
}

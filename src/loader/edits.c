// Makes the edits of a live run in a copy of the model's document.
#include "loader/edits.h"

#include "loader/sections.h"

#include <string.h>

enum { MAX_EDIT_DEPTH = 24 };

static Yaml yaml_of(Loader *loader, json_t *json, Origin origin, int depth) {
  Yaml yaml = {.origin = origin, .key_origin = origin, .text = ""};
  if (depth > MAX_EDIT_DEPTH)
    loader_fail(loader, origin, "it nests over %d deep; flatten it", MAX_EDIT_DEPTH);
  if (json_is_string(json)) yaml.text = loader_keep(loader, memory_printf("%s", json_string_value(json)));
  if (json_is_number(json) || json_is_boolean(json))
    yaml.text = loader_keep(loader, json_dumps(json, JSON_ENCODE_ANY));
  if (!json_is_array(json) && !json_is_object(json)) return yaml;
  yaml.kind = json_is_array(json) ? YAML_LIST : YAML_MAP;
  yaml.items = ARENA_NEW(&loader->model->arena, Yaml, json_array_size(json) + json_object_size(json));
  for (; yaml.count < json_array_size(json); yaml.count++)
    yaml.items[yaml.count] = yaml_of(loader, json_array_get(json, yaml.count), origin, depth + 1);
  for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at), yaml.count++) {
    yaml.items[yaml.count] = yaml_of(loader, json_object_iter_value(at), origin, depth + 1);
    yaml.items[yaml.count].key = loader_keep(loader, memory_printf("%s", json_object_iter_key(at)));
  }
  return yaml;
}

static void put(Loader *loader, Yaml *map, const char *key, Yaml value) {
  value.key = key;
  *yaml_put(map, key, &loader->model->arena) = value;
}

void edits_put_step(Loader *loader, Yaml *entry, const char *key, uint32_t step) {
  loader_expect_map(loader, entry, entry->key);
  for (const char *const *name = KEYS("at", "from", "until", "every"); *name; name++)
    if (yaml_get(entry, *name))
      loader_fail(loader, entry->origin, "an edit takes effect in the next step; leave out '%s'", *name);
  put(loader, entry, key,
      (Yaml){.origin = entry->origin,
             .key_origin = entry->origin,
             .text = loader_keep(loader, memory_printf("%u", step))});
}

void edits_change_list(Loader *loader, Yaml *map, const char *key, const Yaml *added, const Yaml *removed) {
  if (!added && !removed) return;
  size_t count = 0, index = loader_whole(loader, removed, 1, 0), kept_count = 0;
  const Yaml *old = loader_items(yaml_get(map, key), &count), *cause = added ? added : removed;
  if (index > count)
    loader_fail(loader, cause->origin, "the list '%s' has %zu entries, and so no entry %zu", key, count,
                index);
  Yaml *items = ARENA_NEW(&loader->model->arena, Yaml, count + 1);
  for (size_t i = 0; i < count; i++)
    if (i + 1 != index) items[kept_count++] = old[i];
  if (added) items[kept_count++] = *added;
  for (size_t i = 0; i < kept_count; i++) items[i].key = NULL;
  put(loader, map, key,
      (Yaml){.kind = YAML_LIST,
             .origin = cause->origin,
             .key_origin = cause->origin,
             .text = "",
             .items = items,
             .count = kept_count});
}

// An object keeps the keys that the edit does not give.
static void change_objects(Loader *loader, Yaml *root, const Yaml *objects) {
  loader_expect_map(loader, objects, "'objects'");
  for (const Yaml *object = objects ? objects->items : NULL;
       objects && object < objects->items + objects->count; object++) {
    loader_expect_map(loader, object, "an object");
    Yaml *known = yaml_get(yaml_get(root, "objects"), object->key);
    if (!known) put(loader, yaml_put(root, "objects", &loader->model->arena), object->key, *object);
    for (size_t i = 0; known && i < object->count; i++) {
      const char *key = object->items[i].key;
      if (strcmp(key, "present") == 0 || strcmp(key, "open") == 0 || strcmp(key, "state") == 0)
        loader_fail(loader, object->origin,
                    "'%s' is how the object began; change it with an event that sets '%s.NAME'", key,
                    object->key);
      put(loader, known, key, object->items[i]);
    }
  }
}

static void make_edit(Loader *loader, Yaml *edit, uint32_t step) {
  Yaml *root = loader->model->document, *event = yaml_get(edit, "event"),
       *regions = yaml_get(edit, "regions");
  loader_check_keys(
      loader, edit, "an edit",
      loader_keys(loader, KEYS("step", "event", "objects", "regions", "wall", "remove_wall"), KEYS_OF_EDIT));
  if (edit->count < 2)
    loader_fail(loader, edit->origin, "it changes nothing; give it an 'event', for instance");
  FOR_FEATURES (feature, FEATURES, read_edit) feature->read_edit(loader, edit, step);
  if (event) edits_put_step(loader, event, "at", step + 1);
  edits_change_list(loader, root, "events", event, NULL);
  edits_change_list(loader, root, "walls", yaml_get(edit, "wall"), yaml_get(edit, "remove_wall"));
  change_objects(loader, root, yaml_get(edit, "objects"));
  loader_expect_map(loader, regions, "'regions'");
  for (size_t i = 0; regions && i < regions->count; i++)
    put(loader, yaml_put(root, "regions", &loader->model->arena), regions->items[i].key, regions->items[i]);
}

void edits_make(Loader *loader, const Revision *revision) {
  for (size_t i = 0; i < revision->count; i++) {
    json_t *json = json_array_get(revision->edits, i);
    Yaml edit = yaml_of(loader, json, (Origin){loader_keep(loader, memory_printf("edit %zu", i + 1)), 0}, 0);
    make_edit(loader, &edit, edit_step(json));
  }
}

// The text goes into count(), so it may begin with a type, as in "cell where age > 3".
void edits_read_question(Loader *loader, const char *question) {
  Yaml yaml = {.origin = {"the selection", 0},
               .text = loader_keep(loader, memory_printf("count(%s)", question))};
  const Node *count = expression_read_as(loader, &yaml, (Scope){.in_measure = true}, VALUE_NUMBER).at[0];
  if (count->op != OP_WORLD_SUM && !node_is(count, 0))
    loader_fail(loader, yaml.origin, "this is no condition on an agent; write one such as 'speed > 1'");
  loader->model->question = (Measure){.name = "question", .text = yaml.text, .value = count};
}

// Places are kept in units of the box.
void edits_check(Loader *loader) {
  const Model *model = loader->model, *base = loader->base;
  Origin origin = {"the edit", 0};
  if (!vec_is_zero(vec_sub(model->box.origin, base->box.origin)) ||
      !vec_is_zero(vec_sub(model->box.size, base->box.size)))
    loader_fail(loader, origin,
                "it would change the space, which is fitted to that region; give the model a 'size'");
}

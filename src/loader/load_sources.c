// The agents that are there at the start, and those that sources and events add.
#include "loader/load_sources.h"
#include "base/random.h"
#include "loader/sections.h"

static const double most_at_once = 1e12;

enum { MOST_SUPPLIES = 100000 };

Yaml *source_entry_get(const SourceEntry *entry, const char *key) {
  for (size_t i = 0; i < LENGTH(entry->maps); i++)
    if (yaml_get(entry->maps[i], key)) return yaml_get(entry->maps[i], key);
  return NULL;
}

static Supply *supplies_add(Loader *loader, Supply supply, bool starting) {
  Model *model = loader->model;
  supply.purpose = PURPOSE_MODEL + loader->purposes++;
  if (starting)
    LIST_PUSH(model->start, supply);
  else
    LIST_PUSH(model->sources, supply);
  return starting ? &model->start.items[model->start.count - 1]
                  : &model->sources.items[model->sources.count - 1];
}

Supply *supplies_add_placed(Loader *loader, Supply supply, const SourceEntry *entry) {
  if (loader->model->sources.count + loader->model->start.count == MOST_SUPPLIES)
    loader_fail(loader, supply.origin,
                "sources, their slices and their profiles come to more than %d; join some", MOST_SUPPLIES);
  FOR_FEATURES (feature, FEATURES, place_source) feature->place_source(loader, &supply, entry);
  return supplies_add(loader, supply, entry->starting);
}

Scope supplies_scope(const Model *model, const Supply *supply, bool starting) {
  return (Scope){.self = supply->type == NO_INDEX ? model_all_types(model) : UINT64_C(1) << supply->type,
                 .at_birth = true,
                 .unnumbered = !starting};
}

void supplies_set(Loader *loader, Supply *supply, const Yaml *settings, bool starting) {
  loader_expect_map(loader, settings, "'set'");
  for (size_t i = 0; settings && i < settings->count; i++)
    actions_add_setting(loader, &settings->items[i], supplies_scope(loader->model, supply, starting),
                        &supply->settings);
}

static Supply placed(Loader *loader, const Yaml *entry, SupplyKind kind) {
  Yaml *in = yaml_get(entry, "in");
  return (Supply){.kind = kind,
                  .origin = entry->origin,
                  .type = NO_INDEX,
                  .region = in ? regions_read(loader, in) : NO_INDEX};
}

static void add_whole_or_divided(Loader *loader, Supply supply, SourceEntry entry) {
  FOR_FEATURES (feature, FEATURES, divide_source)
    if (feature->divide_source(loader, supply, entry)) return;
  supplies_set(loader, supplies_add_placed(loader, supply, &entry), entry.settings[0], entry.starting);
}

static void add_at_random(Loader *loader, const Yaml *entry, Yaml *settings, bool starting) {
  const Yaml *add = loader_require(loader, entry, "add", starting ? "an entry of 'start'" : "a source");
  if (add->kind != YAML_MAP)
    loader_fail(loader, add->origin, "'add' says how many of each type; write it as in 'add: {cell: 100}'");
  loader_expect_map(loader, add, "'add'");
  Supply supply = placed(loader, entry, SUPPLY_RANDOM);
  supply.schedule = schedule_read(loader, entry);
  for (size_t i = 0; i < add->count; i++) {
    const Yaml *item = &add->items[i];
    supply.type = types_require(loader, item->key, item->key_origin);
    supply.count = loader_number(loader, item, NOT_NEGATIVE, 0);
    if (supply.count > most_at_once)
      loader_fail(loader, item->origin, "%g agents at once is more than the limit of %g", supply.count,
                  most_at_once);
    if (supply.schedule.from == supply.schedule.until || starting) supply.count = floor(supply.count + 0.5);
    add_whole_or_divided(loader, supply, (SourceEntry){{entry}, {settings}, starting});
  }
}

int supplies_read_type(Loader *loader, const Yaml *type) {
  if (type) return types_require(loader, loader_text(loader, type), type->origin);
  return loader->model->types.count == 1 ? 0 : NO_INDEX;
}

static void add_snapshot(Loader *loader, const Yaml *entry) {
  loader_check_keys(loader, entry, "an entry of 'start'", KEYS("snapshot", "set", "if"));
  if (!loader_enabled(loader, entry)) return;
  Supply supply = placed(loader, entry, SUPPLY_SNAPSHOT);
  supply.path = inputs_read(loader, yaml_get(entry, "snapshot"), true).path;
  supplies_set(loader, supplies_add(loader, supply, true), yaml_get(entry, "set"), true);
}

static void add_start(Loader *loader, const Yaml *entry) {
  Yaml *lattice = yaml_get(entry, "lattice"), *file = yaml_get(entry, "file"),
       *settings = yaml_get(entry, "set");
  loader_check_keys(loader, entry, "an entry of 'start'",
                    lattice ? KEYS("lattice", "type", "in", "set", "if")
                    : file
                        ? KEYS("file", "type", "set", "if")
                        : loader_keys(loader, KEYS("add", "lattice", "file", "snapshot", "in", "set", "if"),
                                      KEYS_OF_SOURCE));
  if (!loader_enabled(loader, entry)) return;
  if (!lattice && !file) {
    add_at_random(loader, entry, settings, true);
    return;
  }
  Supply supply = placed(loader, entry, file ? SUPPLY_FILE : SUPPLY_LATTICE);
  supply.type = supplies_read_type(loader, yaml_get(entry, "type"));
  if (file)
    supply.path = inputs_read(loader, file, true).path;
  else if (supply.type == NO_INDEX)
    loader_require(loader, entry, "type", "a lattice");
  if (lattice && loader->model->building.floors.count > 1)
    loader_fail(loader, lattice->key_origin,
                "a lattice fills a volume, and cannot keep to several floors; use 'add'");
  supply.spacing = loader_number(loader, lattice, POSITIVE, 0);
  supplies_set(loader, supplies_add(loader, supply, true), settings, true);
}

static void add_source(Loader *loader, const Yaml *entry) {
  FOR_FEATURES (feature, FEATURES, read_source)
    if (feature->read_source(loader, entry)) return;
  loader_check_keys(
      loader, entry, "a source",
      loader_keys(loader, KEYS("add", "in", "set", "every", "from", "until", "at", "if"), KEYS_OF_SOURCE));
  if (loader_enabled(loader, entry)) add_at_random(loader, entry, yaml_get(entry, "set"), false);
}

void supplies_load(Loader *loader, Yaml *root) {
  size_t count = 0;
  for (const Yaml *entry = loader_items(yaml_get(root, "start"), &count); count-- > 0; entry++)
    (yaml_get(entry, "snapshot") ? add_snapshot : add_start)(loader, entry);
  for (const Yaml *entry = loader_items(yaml_get(root, "sources"), &count); count-- > 0; entry++)
    add_source(loader, entry);
  for (const Yaml *entry = loader_items(yaml_get(root, "events"), &count); count-- > 0; entry++)
    if (yaml_get(entry, "add") && loader_enabled(loader, entry)) add_at_random(loader, entry, NULL, false);
}

// The agents that are there at the start, and those that sources and events add.
#include "loader/load_sources.h"
#include "language/facts.h"
#include "loader/load_tables.h"
#include "loader/sections.h"

#include <string.h>

static const double most_at_once = 1e12;

enum { MAX_SOURCES = 100000 };

Yaml *source_entry_get(const SourceEntry *entry, const char *key) {
  for (size_t i = 0; i < LENGTH(entry->maps); i++)
    if (yaml_get(entry->maps[i], key)) return yaml_get(entry->maps[i], key);
  return NULL;
}

int sources_purpose(Loader *loader, const Source *source, const SourceEntry *entry, const char *name) {
  uint64_t place = draws_hash_name(entry->starting, name);
  if (source->type != NO_INDEX) place = draws_hash_name(place, loader->model->types.items[source->type].name);
  for (const char *const *key = KEYS("in", "on", "lattice", SCHEDULE_KEYS); *key; key++)
    place = draws_hash_text(loader, draws_hash_name(place, *key), source_entry_get(entry, *key));
  return draws_purpose(loader, draws_hash_name(place, source->profile));
}

static Source *sources_add(Loader *loader, Source source, const SourceEntry *entry) {
  Model *model = loader->model;
  bool starting = entry->starting;
  loader->drawer = source.purpose = sources_purpose(loader, &source, entry, "source");
  if (starting)
    LIST_PUSH(model->start, source);
  else
    LIST_PUSH(model->sources, source);
  return starting ? &model->start.items[model->start.count - 1]
                  : &model->sources.items[model->sources.count - 1];
}

Source *sources_add_placed(Loader *loader, Source source, const SourceEntry *entry) {
  if (loader->model->sources.count + loader->model->start.count == MAX_SOURCES)
    loader_fail(loader, source.origin,
                "sources, their slices and their profiles come to more than %d; join some", MAX_SOURCES);
  FOR_FEATURES (feature, FEATURES, place_source) feature->place_source(loader, &source, entry);
  return sources_add(loader, source, entry);
}

Scope sources_scope(const Model *model, const Source *source, bool starting) {
  return (Scope){.self = source->type == NO_INDEX ? model_all_types(model) : UINT64_C(1) << source->type,
                 .at_birth = true,
                 .unnumbered = !starting};
}

void sources_set(Loader *loader, Source *source, const Yaml *settings, bool starting) {
  loader_expect_map(loader, settings, "'set'");
  for (size_t i = 0; settings && i < settings->count; i++)
    actions_add_setting(loader, &settings->items[i], sources_scope(loader->model, source, starting),
                        &source->settings);
}

static Source placed(Loader *loader, const Yaml *entry, SourceKind kind) {
  Yaml *in = yaml_get(entry, "in");
  return (Source){.kind = kind,
                  .origin = entry->origin,
                  .type = NO_INDEX,
                  .region = in ? regions_read(loader, in) : NO_INDEX};
}

static void add_whole_or_divided(Loader *loader, Source source, SourceEntry entry) {
  FOR_FEATURES (feature, FEATURES, divide_source)
    if (feature->divide_source(loader, source, entry)) return;
  sources_set(loader, sources_add_placed(loader, source, &entry), entry.settings[0], entry.starting);
}

// What the source owes is a fact, since the fraction that is left over cannot be worked out from the step.
static void carry_fraction(Loader *loader, Source *source, const Node *amount, double carried) {
  const char *name = loader_keep(loader, memory_printf("what source %d owes", ++loader->varying_sources));
  int fact = facts_keep(
      loader, (Fact){name, VALUE_NUMBER, carried, .changes = true, .read_only = true, .role = FACT_HIDDEN},
      source->origin);
  const Node *owed = node_fact(loader, fact), *zero = node_constant(loader, 0);
  source->amount = amount;
  source->due = node_unary(loader, OP_FLOOR, node_binary(loader, OP_ADD, owed, node_constant(loader, 1e-9)));
  // A bad amount is reported where the agents are added.
  const Node *added = node_binary(loader, OP_MIN, node_binary(loader, OP_MAX, amount, zero),
                                  node_constant(loader, 2 * most_at_once)),
             *left = node_binary(loader, OP_SUBTRACT, owed, source->due);
  LIST_PUSH(loader->model->fact_events, (FactEvent){source->schedule, source->origin, fact,
                                                    node_binary(loader, OP_ADD, left, added), FACT_SET, 0});
}

void sources_read_count(Loader *loader, Source *source, const Yaml *count, double scale) {
  Scope scope = {.of_world = true, .schedule = &source->schedule};
  loader->drawer = 0;
  const Node *number = expression_read_as(loader, count, scope, VALUE_NUMBER).at[0];
  source->amount = source->due = NULL;
  source->count =
      number->op == OP_CONSTANT ? loader_check_number(loader, count, number->value, NOT_NEGATIVE) * scale : 1;
  if (number->op != OP_CONSTANT)
    carry_fraction(loader, source, node_binary(loader, OP_MULTIPLY, number, node_constant(loader, scale)),
                   source->schedule.from == source->schedule.until ? 0.5 : 0);
}

bool sources_are_poisson(Loader *loader, const Yaml *arrivals) {
  if (!arrivals || strcasecmp(loader_text(loader, drawings_spelt_out(loader, arrivals)), "even") == 0)
    return false;
  if (strcasecmp(drawings_spelt_out(loader, arrivals)->text, "poisson") != 0)
    loader_fail(loader, arrivals->origin, "'arrivals' is '%.80s'; make it even or poisson",
                drawings_spelt_out(loader, arrivals)->text);
  return true;
}

// An event that comes once rounds its count. One that comes at uneven steps carries the fraction over.
static void fit_count_to_event(Loader *loader, Source *source, const Yaml *entry) {
  bool has_memory = events_have_memory(loader, entry),
       is_single = has_memory && !yaml_get(entry, "lasts") &&
                   (yaml_get(entry, "at") || loader_truth(loader, yaml_get(entry, "once"), false));
  if (is_single && source->due) loader->model->facts.items[loader->model->facts.count - 1].start = 0.5;
  if (source->due) return;
  if (is_single || source->schedule.from == source->schedule.until)
    source->count = floor(source->count + 0.5);
  const Node *guard = source->schedule.guard;
  if (source->count != floor(source->count) && guard &&
      (has_memory || yaml_get(loader->model->document, "globals") || guard->reads & READS_MEASURE))
    carry_fraction(loader, source, node_constant(loader, source->count), 0);
}

static void add_at_random(Loader *loader, const Yaml *entry, Yaml *settings, bool starting) {
  const Yaml *add = loader_require(loader, entry, "add", starting ? "an entry of 'start'" : "a source");
  if (add->kind != YAML_MAP)
    loader_fail(loader, add->origin, "'add' says how many of each type; write it as in 'add: {cell: 100}'");
  loader_expect_map(loader, add, "'add'");
  Source source = placed(loader, entry, SOURCE_RANDOM);
  source.schedule = events_schedule(loader, entry);
  source.is_poisson = sources_are_poisson(loader, yaml_get(entry, "arrivals"));
  for (size_t i = 0; i < add->count; i++) {
    const Yaml *item = &add->items[i];
    source.type = types_require(loader, item->key, item->key_origin);
    if (starting)
      source.count = floor(loader_number(loader, item, NOT_NEGATIVE, 0) + 0.5);
    else
      sources_read_count(loader, &source, item, 1);
    if (source.count > most_at_once)
      loader_fail(loader, item->origin, "%g agents at once is more than the limit of %g", source.count,
                  most_at_once);
    if (!starting && !source.is_poisson) fit_count_to_event(loader, &source, entry);
    add_whole_or_divided(loader, source, (SourceEntry){{entry}, {settings}, starting});
  }
}

int sources_read_type(Loader *loader, const Yaml *type) {
  if (type) return types_require(loader, loader_text(loader, type), type->origin);
  return model_agent_type_count(loader->model) == 1 ? 0 : NO_INDEX;
}

static void add_snapshot(Loader *loader, const Yaml *entry) {
  loader_check_keys(loader, entry, "an entry of 'start'", KEYS("snapshot", "set", "if"));
  if (!loader_enabled(loader, entry)) return;
  Source source = placed(loader, entry, SOURCE_SNAPSHOT);
  source.path = inputs_read(loader, yaml_get(entry, "snapshot"), true).path;
  sources_set(loader, sources_add(loader, source, &(SourceEntry){{entry}, .starting = true}),
              yaml_get(entry, "set"), true);
}

static void add_start(Loader *loader, const Yaml *entry) {
  Yaml *lattice = yaml_get(entry, "lattice"), *file = yaml_get(entry, "file"),
       *settings = yaml_get(entry, "set");
  loader_check_keys(loader, entry, "an entry of 'start'",
                    lattice ? KEYS("lattice", "type", "in", "set", "if")
                    : file
                        ? KEYS(START_TABLE_KEYS, "type", "set", "if")
                        : loader_keys(loader, KEYS("add", "lattice", "file", "snapshot", "in", "set", "if"),
                                      KEYS_OF_SOURCE));
  if (!loader_enabled(loader, entry)) return;
  if (!lattice && !file) {
    add_at_random(loader, entry, settings, true);
    return;
  }
  if (lattice) loader_need_space(loader, lattice->key_origin, "a lattice");
  Source source = placed(loader, entry, file ? SOURCE_FILE : SOURCE_LATTICE);
  source.type = sources_read_type(loader, yaml_get(entry, "type"));
  if (file) source.table = tables_read_start(loader, entry);
  if (file)
    source.path = source.table->file.path;
  else if (source.type == NO_INDEX)
    loader_require(loader, entry, "type", "a lattice");
  if (lattice && loader->model->building.floors.count > 1)
    loader_fail(loader, lattice->key_origin,
                "a lattice fills a volume, and cannot keep to several floors; use 'add'");
  source.spacing = loader_number(loader, lattice, POSITIVE, 0);
  sources_set(loader, sources_add(loader, source, &(SourceEntry){{entry}, .starting = true}), settings, true);
}

static void add_source(Loader *loader, const Yaml *entry) {
  FOR_FEATURES (feature, FEATURES, read_source)
    if (feature->read_source(loader, entry)) return;
  if (yaml_get(entry, "rate"))
    loader_fail(loader, entry->origin,
                "a source has 'add' or 'rate'; write {rate: R, type: TYPE}, or {add: {TYPE: R * dt}}");
  loader_check_keys(loader, entry, "a source",
                    loader_keys(loader,
                                KEYS("add", "in", "set", "every", "from", "until", "at", "if", "arrivals"),
                                KEYS_OF_SOURCE));
  if (loader_enabled(loader, entry)) add_at_random(loader, entry, yaml_get(entry, "set"), false);
}

void sources_load(Loader *loader, Yaml *root) {
  size_t count = 0;
  for (const Yaml *entry = loader_items(yaml_get(root, "start"), &count); count-- > 0; entry++)
    (yaml_get(entry, "snapshot") ? add_snapshot : add_start)(loader, entry);
  for (const Yaml *entry = loader_items(yaml_get(root, "sources"), &count); count-- > 0; entry++)
    add_source(loader, entry);
  for (const Yaml *entry = loader_items(yaml_get(root, "events"), &count); count-- > 0; entry++)
    if (yaml_get(entry, "add") && loader_enabled(loader, entry)) add_at_random(loader, entry, NULL, false);
  loader->drawer = 0;
  for (size_t i = 0; i < loader->model->start.count; i++)
    globals_check_start(loader, &loader->model->start.items[i]);
}

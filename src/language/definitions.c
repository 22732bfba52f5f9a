// Parameters, regions and measures by name, and the schedules on which events change parameters.
#include "language/vocabulary.h"

#include <string.h>

enum { MAX_DEFINITION_CHAIN = 200 };

static const char *const kind_names[] = {"a parameter", "a region", "a measure"};

Definition *definitions_find(const Loader *loader, const char *name, DefinitionKind kind) {
  for (size_t i = 0; i < loader->definitions.count; i++) {
    Definition *definition = &loader->definitions.items[i];
    if (definition->kind == kind && strcmp(definition->yaml->key, name) == 0) return definition;
  }
  return NULL;
}

void definitions_check_unused(Loader *loader, const Yaml *entry, const char *what) {
  loader_check_name(loader, entry, what);
  const char *defined = vocabulary_meaning(loader, entry->key);
  const char *taken = definitions_find(loader, entry->key, DEFINES_PARAMETER) ? kind_names[DEFINES_PARAMETER]
                      : definitions_find(loader, entry->key, DEFINES_REGION)  ? kind_names[DEFINES_REGION]
                      : types_find(loader->model, entry->key) != NO_INDEX     ? "a type"
                      : defined                                               ? defined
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
    LIST_PUSH(loader->definitions, (Definition){.kind = kind, .yaml = &map->items[i]});
  }
}

Schedule schedule_read(Loader *loader, const Yaml *entry) {
  const Yaml *at = yaml_get(entry, "at"), *from = yaml_get(entry, "from"), *until = yaml_get(entry, "until"),
             *every = yaml_get(entry, "every");
  if (at && (from || until || every))
    loader_fail(loader, at->key_origin,
                "'at' is a single step; use either it, or 'from', 'until' and 'every'");
  Schedule schedule = {.from = loader_whole(loader, at ? at : from, at ? 1 : 0, 0),
                       .every = loader_whole(loader, every, 1, 1)};
  schedule.until = at ? schedule.from : loader_whole(loader, until, schedule.from, MAX_STEPS);
  return schedule;
}

const Node *schedule_condition(Loader *loader, Schedule schedule) {
  const Node *step = node_step(loader), *holds = node_constant(loader, 1);
  if (schedule.from > 0) holds = node_binary(loader, OP_AT_MOST, node_constant(loader, schedule.from), step);
  if (schedule.until < MAX_STEPS)
    holds = node_binary(loader, OP_AND, holds,
                        node_binary(loader, OP_AT_MOST, step, node_constant(loader, schedule.until)));
  if (schedule.every == 1) return holds;
  const Node *remainder = node_binary(loader, OP_MODULO, step, node_constant(loader, schedule.every));
  return node_binary(loader, OP_AND, holds,
                     node_binary(loader, OP_EQUAL, remainder, node_constant(loader, 0)));
}

typedef struct {
  Schedule schedule;
  const Yaml *value;
} ScheduledChange;

// A parameter that events set is a function of the step, so it adds nothing to the state. Of the events in
// force, the one that began last wins.
static Value apply_events(Loader *loader, const char *name, Value value) {
  size_t count = 0, changes = 0;
  const Yaml *events = loader_items(yaml_get(loader->model->document, "events"), &count);
  ScheduledChange *by_start = ARENA_NEW(&loader->scratch, ScheduledChange, count);
  for (size_t i = 0; i < count; i++) {
    ScheduledChange change = {.value = yaml_get(yaml_get(&events[i], "set"), name)};
    if (!change.value || !loader_enabled(loader, &events[i])) continue;
    change.schedule = schedule_read(loader, &events[i]);
    if (yaml_get(&events[i], "at")) change.schedule.until = MAX_STEPS;
    size_t at = changes++;
    for (; at > 0 && by_start[at - 1].schedule.from > change.schedule.from; at--)
      by_start[at] = by_start[at - 1];
    by_start[at] = change;
  }
  for (size_t i = 0; i < changes; i++) {
    // The parameter's own name means what it would be without this event. With `every`, that would be
    // mistaken for a change that builds up.
    Binding before = {name, value, NULL};
    Scope scope = {.lets = by_start[i].schedule.every == 1 ? &before : NULL};
    if (value.kind == VALUE_REGION)
      loader_fail(loader, by_start[i].value->origin, "an event cannot change a region; use two rules");
    Value changed = expression_read_as(loader, by_start[i].value, scope, value.kind);
    value = value_select(loader, schedule_condition(loader, by_start[i].schedule), changed, value);
  }
  return value;
}

static Value read_definition(Loader *loader, const Definition *definition) {
  Yaml *yaml = definition->yaml;
  if (definition->kind == DEFINES_PARAMETER)
    return apply_events(loader, yaml->key, expression_read(loader, yaml, (Scope){0}));
  if (definition->kind == DEFINES_MEASURE) return expression_read(loader, yaml, (Scope){.in_measure = true});
  int region = regions_read(loader, yaml);
  if (!loader->model->regions.items[region].name) loader->model->regions.items[region].name = yaml->key;
  return (Value){.kind = VALUE_REGION, .region = region};
}

Value definitions_value(Loader *loader, Definition *definition, Origin use) {
  if (definition->read) return definition->value;
  const char *name = definition->yaml->key;
  if (definition->reading)
    loader_fail(loader, use, "'%s' is defined in terms of itself; give it a value of its own", name);
  if (++loader->chain > MAX_DEFINITION_CHAIN)
    loader_fail(loader, use, "'%s' ends a chain of more than %d definitions; shorten it", name,
                MAX_DEFINITION_CHAIN);
  definition->reading = true;
  // A shape on a floor is read in two dimensions, and so is a parameter that it is the first to use.
  int dimensions = loader->dimensions;
  if (definition->kind == DEFINES_REGION) loader->dimensions = loader->space_dimensions;
  definition->value = read_definition(loader, definition);
  loader->dimensions = dimensions;
  definition->read = true;
  loader->chain--;
  return definition->value;
}

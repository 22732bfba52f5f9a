// When events fire, and what their `set` does to globals and objects.
#include "language/events.h"

#include "language/as_written.h"
#include "language/facts.h"

#include <string.h>

enum { LONGEST_DELAY = 1000000 };

static const Schedule every_step = {.from = 1, .until = MAX_STEPS, .every = 1};

static bool sets_any(const Loader *loader, const Yaml *event, DefinitionKind kind) {
  const Yaml *set = yaml_get(event, "set");
  bool does = false;
  for (size_t i = 0; set && set->kind == YAML_MAP && i < set->count; i++)
    does |= definitions_find(loader, set->items[i].key, kind) != NULL;
  return does;
}

bool events_come_once(Loader *loader, const Yaml *event) {
  return loader_truth(loader, yaml_get(event, "once"), false);
}

// A parameter follows its event's `when`, which a global that the event sets could change.
bool events_have_memory(Loader *loader, const Yaml *event) {
  return events_come_once(loader, event) || written_has_any(event, KEYS("lasts", "delay")) ||
         (yaml_get(event, "when") && sets_any(loader, event, DEFINES_GLOBAL) &&
          sets_any(loader, event, DEFINES_PARAMETER));
}

bool events_act_on_world(Loader *loader, const Yaml *event) {
  return written_has_any(event, loader_keys(loader, KEYS("set", "add"), KEYS_OF_EFFECT));
}

static int number_of(const Loader *loader, const Yaml *event) {
  size_t count;
  return (int)(event - loader_items(yaml_get(loader->model->document, "events"), &count)) + 1;
}

// A live edit only adds events at the end, so a number names the same one before and after it.
static int remembered(Loader *loader, const Yaml *event, const char *what, const char *about) {
  Fact fact = {.name =
                   loader_keep(loader, memory_printf("event %d %s%s", number_of(loader, event), what, about)),
               .kind = VALUE_NUMBER,
               .changes = true,
               .read_only = true,
               .role = FACT_HIDDEN};
  return facts_keep(loader, fact, event->origin);
}

const Node *events_fired_at(Loader *loader, const Yaml *event) {
  return node_fact(loader, remembered(loader, event, "fired", ""));
}

const Node *events_have_fired(Loader *loader, const Yaml *event) {
  return node_binary(loader, OP_LESS, node_constant(loader, 0), events_fired_at(loader, event));
}

static uint32_t read_lasts(Loader *loader, const Yaml *event) {
  const Yaml *lasts = yaml_get(event, "lasts");
  uint32_t steps = schedule_duration(loader, lasts);
  if (lasts && steps == 0)
    loader_fail(loader, lasts->origin, "an event lasts for at least one step; to leave it out, use 'if'");
  return steps;
}

static const Node *fired_within(Loader *loader, const Yaml *event, uint32_t steps) {
  const Node *since = node_binary(loader, OP_SUBTRACT, node_step(loader), events_fired_at(loader, event));
  return node_binary(loader, OP_AND, events_have_fired(loader, event),
                     node_binary(loader, OP_LESS, since, node_constant(loader, steps)));
}

static Schedule guarded_by(const Node *guard) {
  Schedule schedule = every_step;
  schedule.guard = guard;
  return schedule;
}

Schedule events_while_lasting(Loader *loader, const Yaml *event) {
  uint32_t lasts = read_lasts(loader, event);
  return guarded_by(fired_within(loader, event, lasts ? lasts : 1));
}

// The draws of an event are keyed by what it changes, whichever rule first needs its value.
Value events_read_value(Loader *loader, const Yaml *event, const Yaml *yaml, Scope scope, Value like) {
  uint64_t place = 0;
  for (const char *const *key = KEYS("set", "add"); *key; key++) {
    const Yaml *effect = yaml_get(event, *key);
    for (size_t i = 0; effect && i < effect->count; i++) place = draws_hash_name(place, effect->items[i].key);
  }
  int drawer = loader->drawer;
  loader->drawer = (int)(place % INT32_MAX);
  scope.of_world = true;
  Value value = expression_read_like(loader, yaml, scope, like);
  loader->drawer = drawer;
  return value;
}

// Only those of the event's `let` values that are named get read, since the others may be about agents. Its
// `when` and its `set` share them, and so their draws.
static const Binding *lets_of(Loader *loader, const Yaml *event) {
  const Yaml *lets = yaml_get(event, "let");
  loader_expect_map(loader, lets, "'let'");
  if (!lets) return NULL;
  uint32_t index = map_add(&loader->guard_of, (uintptr_t)lets, (uint32_t)loader->event_lets.count);
  if (index < loader->event_lets.count) return loader->event_lets.items[index];
  const Binding *last = NULL;
  for (size_t i = 0; i < lets->count; i++) {
    Binding *let = ARENA_NEW(&loader->scratch, Binding, 1);
    *let = (Binding){.name = lets->items[i].key, .next = last, .unread = &lets->items[i]};
    last = let;
  }
  LIST_PUSH(loader->event_lets, last);
  return last;
}

const Node *events_guard(Loader *loader, const Yaml *event) {
  const Yaml *when = yaml_get(event, "when");
  // A run of the first release may have had a `when` for its `do` alone.
  if (!when ||
      (!events_have_memory(loader, event) &&
       (!events_act_on_world(loader, event) || (loader->model->is_only_viewed && yaml_get(event, "do") &&
                                                !yaml_get(loader->model->document, "globals")))))
    return NULL;
  uint32_t known = map_find(&loader->guard_of, (uintptr_t)when);
  if (known != MAP_ABSENT) return loader->model->graph.nodes.items[known];
  Schedule schedule = schedule_read(loader, event);
  Scope scope = {.event = event, .lets = lets_of(loader, event), .schedule = &schedule};
  const Node *guard = events_read_value(loader, event, when, scope, value_truth(NULL)).at[0];
  double holds;
  if (yaml_get(event, "at") && graph_evaluate_at(&loader->model->graph, guard, schedule.from, &holds))
    guard = node_constant(loader, holds);
  map_add(&loader->guard_of, (uintptr_t)when, guard->serial);
  return guard;
}

static void add_step(Loader *loader, const Yaml *event, FactEventKind kind, const Node *guard, int fact,
                     const Node *value) {
  LIST_PUSH(loader->model->fact_events, (FactEvent){guarded_by(guard), event->origin, fact, value, kind, 0});
}

Schedule events_schedule(Loader *loader, const Yaml *event) {
  Model *model = loader->model;
  Schedule schedule = schedule_read(loader, event);
  if (events_have_memory(loader, event)) return events_while_lasting(loader, event);
  schedule.guard = events_guard(loader, event);
  if (!schedule.guard || schedule.guard->op == OP_CONSTANT) return schedule;
  // All the effects go by one answer, though one of them may change what the question is about. Globals may
  // change between two events that ask the same.
  size_t count = model->graph.nodes.count;
  int asker = yaml_get(model->document, "globals") ? number_of(loader, event) : 0;
  schedule.guard =
      graph_add(&model->graph, (Node){.op = OP_GUARD, .index = asker, .argument = {schedule.guard}});
  if (model->graph.nodes.count > count) add_step(loader, event, FACT_GUARD, NULL, NO_INDEX, schedule.guard);
  return schedule;
}

// What is set at a time holds for the time after it, whatever the length of a step.
uint32_t events_first_step_of_setting(Schedule schedule) {
  return (uint32_t)floor(schedule.begins) + 1;
}

// The condition as it was `delay` steps ago.
static const Node *delayed(Loader *loader, const Yaml *event, const Node *condition, EventTiming *timing) {
  if (timing->delay > LONGEST_DELAY)
    loader_fail(loader, yaml_get(event, "delay")->origin,
                "a delay is at most %d steps; shorten it, or lengthen the step", LONGEST_DELAY);
  int fact = remembered(loader, event, "is due", "");
  for (uint32_t bit = 0; bit < timing->delay; bit += BITS_IN_A_FACT)
    remembered(loader, event, "was due ", arena_adopt(&loader->scratch, memory_printf("%u", bit)));
  timing->first_delayed = fact + 1;
  LIST_PUSH(loader->model->fact_events,
            (FactEvent){every_step, event->origin, fact, condition, FACT_DELAY, timing->delay});
  return node_fact(loader, fact);
}

static EventTiming add_memory(Loader *loader, const Yaml *event) {
  EventTiming timing = {.schedule = schedule_read(loader, event),
                        .fired = remembered(loader, event, "fired", ""),
                        .lasts = read_lasts(loader, event),
                        .delay = schedule_duration(loader, yaml_get(event, "delay")),
                        .is_once = events_come_once(loader, event)};
  Schedule *schedule = &timing.schedule;
  if (yaml_get(event, "at") && yaml_get(event, "set"))
    schedule->from = schedule->until = events_first_step_of_setting(*schedule);
  schedule->guard = events_guard(loader, event);
  const Node *is_due = schedule_condition(loader, *schedule);
  if (timing.delay > 0) is_due = delayed(loader, event, is_due, &timing);
  const Node *is_spent =
      timing.is_once ? events_have_fired(loader, event) : fired_within(loader, event, timing.lasts);
  add_step(loader, event, FACT_SET, node_binary(loader, OP_AND, is_due, node_unary(loader, OP_NOT, is_spent)),
           timing.fired, node_step(loader));
  return timing;
}

void events_add_timing(Loader *loader, const Yaml *event) {
  EventTiming timing = {.fired = NO_INDEX};
  if (loader_enabled(loader, event) && events_have_memory(loader, event))
    timing = add_memory(loader, event);
  else if (loader_enabled(loader, event))
    timing.schedule = events_schedule(loader, event);
  LIST_PUSH(loader->model->event_timings, timing);
}

// The events that set a fact for a while, and what it goes back to when one of them ends: the value that
// another still gives it, or else that from before them all.
typedef struct {
  const Node *any_holds, *underlying;
  int before;
} LastingEvents;

static LastingEvents lasting_events(Loader *loader, const char *key) {
  size_t count = 0;
  LastingEvents lasting = {node_constant(loader, 0), NULL, NO_INDEX};
  for (const Yaml *event = loader_items(yaml_get(loader->model->document, "events"), &count); count-- > 0;
       event++) {
    if (!yaml_get(event, "lasts") || !yaml_get(yaml_get(event, "set"), key) || !loader_enabled(loader, event))
      continue;
    if (!lasting.underlying)
      lasting.underlying = node_fact(loader, lasting.before = remembered(loader, event, "found ", key));
    const Node *holds = node_fact(loader, remembered(loader, event, "holds ", key));
    lasting.any_holds = node_binary(loader, OP_OR, lasting.any_holds, holds);
    lasting.underlying = node_select(
        loader, holds, node_fact(loader, remembered(loader, event, "gave ", key)), lasting.underlying);
  }
  return lasting;
}

void events_add_endings(Loader *loader, const Yaml *event) {
  const Yaml *set = yaml_get(event, "set");
  if (!set || !yaml_get(event, "lasts") || !loader_enabled(loader, event)) return;
  loader_expect_map(loader, set, "'set'");
  const Node *end = node_binary(loader, OP_ADD, events_fired_at(loader, event),
                                node_constant(loader, read_lasts(loader, event))),
             *ends = node_binary(loader, OP_AND, events_have_fired(loader, event),
                                 node_binary(loader, OP_EQUAL, end, node_step(loader)));
  for (const Yaml *entry = set->items; entry < set->items + set->count; entry++) {
    int fact = facts_set_by(loader, entry);
    if (fact == NO_INDEX) continue;
    add_step(loader, entry, FACT_SET, ends, remembered(loader, event, "holds ", entry->key),
             node_constant(loader, 0));
    add_step(loader, entry, FACT_SET, ends, fact, lasting_events(loader, entry->key).underlying);
  }
}

static void add_lasting_setting(Loader *loader, const Yaml *event, const Yaml *entry, int fact,
                                const Node *value) {
  const Node *fires = fired_within(loader, event, 1), *present = node_fact(loader, fact);
  LastingEvents lasting = lasting_events(loader, entry->key);
  add_step(loader, entry, FACT_SET,
           node_binary(loader, OP_AND, fires, node_unary(loader, OP_NOT, lasting.any_holds)), lasting.before,
           present);
  add_step(loader, entry, FACT_SET, fires, fact, value);
  add_step(loader, entry, FACT_SET, fires, remembered(loader, event, "gave ", entry->key), present);
  add_step(loader, entry, FACT_SET, fires, remembered(loader, event, "holds ", entry->key),
           node_constant(loader, 1));
}

void events_add_setting(Loader *loader, const Yaml *event, const Yaml *entry, int fact) {
  Fact about = loader->model->facts.items[fact];
  Schedule schedule = events_schedule(loader, event);
  Scope scope = {.lets = about.role == FACT_GLOBAL ? lets_of(loader, event) : NULL, .schedule = &schedule};
  const Node *value =
      events_read_value(loader, event, entry, scope, (Value){.kind = about.kind, .category = about.category})
          .at[0];
  if (yaml_get(event, "lasts")) {
    add_lasting_setting(loader, event, entry, fact, value);
    return;
  }
  if (yaml_get(event, "at") && (!schedule.guard || schedule.guard->op == OP_CONSTANT))
    schedule.from = schedule.until = events_first_step_of_setting(schedule);
  LIST_PUSH(loader->model->fact_events, (FactEvent){schedule, entry->origin, fact, value,
                                                    about.role == FACT_GLOBAL ? FACT_SET : FACT_SET_LAST, 0});
}

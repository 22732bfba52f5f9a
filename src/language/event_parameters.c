// The parameters that events change.
#include "language/as_written.h"
#include "language/events.h"
#include "language/vocabulary.h"

#include <string.h>

static bool sets_object(const Yaml *event) {
  const Yaml *set = yaml_get(event, "set");
  bool does = false;
  for (size_t i = 0; i < set->count; i++) does |= strchr(set->items[i].key, '.') != NULL;
  return does;
}

// A parameter has no memory, so its value cannot depend on how the world once was.
static const Node *read_guard_of_parameter(Loader *loader, const Yaml *event) {
  const Node *guard = events_guard(loader, event);
  double holds;
  if (guard && (yaml_get(event, "at") || sets_object(event)) &&
      !graph_evaluate_at(&loader->model->graph, guard, 0, &holds))
    loader_fail(
        loader, yaml_get(event, "when")->origin,
        "a parameter follows the present, and cannot remember that this 'when' once held; add 'once: true' "
        "to set it for good, or set it in an event of its own, with 'from'");
  // No measure comes before step 0.
  if (!guard || !(guard->reads & READS_MEASURE)) return guard;
  return node_binary(loader, OP_AND, guard,
                     node_binary(loader, OP_LESS, node_constant(loader, 0), node_step(loader)));
}

// Those of a later rank override those of an earlier one while they are in force.
typedef enum { RANK_SCHEDULED, RANK_FOR_GOOD, RANK_FOR_A_WHILE } ChangeRank;

typedef struct {
  Schedule schedule;
  const Yaml *event, *value;
  ChangeRank rank;
} ScheduledChange;

static ChangeRank rank_of(Loader *loader, const Yaml *event) {
  if (!events_have_memory(loader, event))
    return written_has_any(event, KEYS(SCHEDULE_KEYS)) ? RANK_SCHEDULED : RANK_FOR_A_WHILE;
  return !yaml_get(event, "lasts") && (yaml_get(event, "at") || events_come_once(loader, event))
             ? RANK_FOR_GOOD
             : RANK_FOR_A_WHILE;
}

static bool comes_after(const ScheduledChange *change, const ScheduledChange *other) {
  return change->rank == RANK_SCHEDULED && other->rank == RANK_SCHEDULED
             ? change->schedule.from > other->schedule.from
             : change->rank > other->rank;
}

// By rank, and then in the order in which they begin or, where that is not known, are written.
static ScheduledChange *list_changes(Loader *loader, const char *name, size_t *changes) {
  size_t count = 0;
  const Yaml *events = loader_items(yaml_get(loader->model->document, "events"), &count);
  ScheduledChange *by_start = ARENA_NEW(&loader->scratch, ScheduledChange, count);
  for (size_t i = 0; i < count; i++) {
    ScheduledChange change = {.event = &events[i], .value = yaml_get(yaml_get(&events[i], "set"), name)};
    if (!change.value || !loader_enabled(loader, &events[i])) continue;
    change.rank = rank_of(loader, &events[i]);
    change.schedule =
        events_have_memory(loader, &events[i]) ? (Schedule){.every = 1} : schedule_read(loader, &events[i]);
    if (change.rank == RANK_SCHEDULED && yaml_get(&events[i], "at")) {
      change.schedule.from = events_first_step_of_setting(change.schedule);
      change.schedule.until = MAX_STEPS;
    }
    size_t at = (*changes)++;
    for (; at > 0 && comes_after(&by_start[at - 1], &change); at--) by_start[at] = by_start[at - 1];
    by_start[at] = change;
  }
  return by_start;
}

// What is set once would be taken to keep the value that it had then.
static void refuse_moving_value(Loader *loader, const ScheduledChange *change, Value value) {
  unsigned reads = 0;
  for (int i = 0; i < value_parts(value); i++) reads |= value.at[i]->reads;
  if (!written_has_any(change->event, KEYS("at", "lasts")) && change->rank != RANK_FOR_GOOD) return;
  for (size_t i = 0; i < loader->definitions.count; i++) {
    const Definition *named = &loader->definitions.items[i];
    const char *name = named->yaml->key;
    Parser place = {.loader = loader, .source = change->value, .next = &(Token){.text = ""}};
    if ((named->kind == DEFINES_GLOBAL ? reads : named->kind == DEFINES_MEASURE && reads & READS_MEASURE) &&
        written_mentions(change->value, name) && !definitions_find(loader, name, DEFINES_PARAMETER) &&
        !definitions_find(loader, name, DEFINES_REGION) && types_find(loader->model, name) == NO_INDEX &&
        !vocabulary_find(&place, WORD_NAME, name))
      loader_fail(
          loader, change->value->origin,
          "the parameter '%s' would go on following '%s', and not keep its value; move it to 'globals'",
          change->value->key, name);
  }
}

static bool calls(Loader *loader, const Yaml *yaml, const char *function) {
  Yaml text = {.origin = yaml->origin, .text = yaml_summary(yaml, &loader->scratch)};
  const Token *token = parser_start(loader, &text, (Scope){0}).next;
  while (token->kind != TOKEN_END && !(token_is(token, function) && token_is(token + 1, "("))) token++;
  return token->kind != TOKEN_END;
}

static Value read_change(Loader *loader, const ScheduledChange *change, Value value) {
  // The parameter's own name means what it would be without this event. With `every`, that would be mistaken
  // for a change that builds up.
  Binding before = {.name = change->value->key, .value = value};
  Scope scope = {.lets = change->schedule.every == 1 ? &before : NULL};
  if (change->schedule.is_timed)
    loader_fail(loader, change->value->origin,
                "this would hold for one step in each period, however long that is; write "
                "the parameter as a function of time, as in 'A if time %% 10 < 1 else B'");
  if (value.kind == VALUE_REGION)
    loader_fail(loader, change->value->origin, "an event cannot change a region; use two rules");
  Value changed = events_read_value(loader, change->event, change->value, scope, value);
  for (const Word *word = loader->vocabulary.items;
       word < loader->vocabulary.items + loader->vocabulary.count; word++)
    if (word->draws && calls(loader, change->value, word->name))
      loader_fail(loader, change->value->origin,
                  "a parameter cannot keep what %s() has drawn; move '%s' to 'globals'", word->name,
                  change->value->key);
  refuse_moving_value(loader, change, changed);
  return changed;
}

// Which of them began last is known only in the run, so none can build on another.
static void refuse_unknown_order(Loader *loader, const ScheduledChange *changes, size_t count) {
  size_t for_good = 0, lasting = 0;
  for (size_t i = 0; i < count; i++) {
    for_good += changes[i].rank == RANK_FOR_GOOD;
    lasting += changes[i].rank != RANK_FOR_A_WHILE;
  }
  for (size_t i = 0; for_good > 0 && lasting > 1 && i < lasting; i++)
    if (written_mentions(changes[i].value, changes[i].value->key))
      loader_fail(loader, changes[i].value->origin,
                  "several events set '%s', in an order that only the run shows, so none can use its earlier "
                  "value; move it to 'globals'",
                  changes[i].value->key);
}

// `began` is the step in which the change that is in force so far did.
static const Node *is_in_force(Loader *loader, ScheduledChange *change, const Node **began) {
  const Yaml *event = change->event;
  if (change->rank == RANK_FOR_GOOD) {
    const Node *fired = events_fired_at(loader, event),
               *wins = node_binary(loader, OP_AND, events_have_fired(loader, event),
                                   node_binary(loader, OP_AT_MOST, *began, fired));
    *began = node_select(loader, wins, fired, *began);
    return wins;
  }
  if (events_have_memory(loader, event)) return events_while_lasting(loader, event).guard;
  change->schedule.guard = read_guard_of_parameter(loader, event);
  const Node *holds = schedule_condition(loader, change->schedule);
  if (*began) *began = node_select(loader, holds, node_constant(loader, change->schedule.from), *began);
  return holds;
}

// A parameter is a formula in the step, the facts and the steps at which events fired.
Value events_read_parameter(Loader *loader, const Yaml *parameter, const Yaml *event) {
  Value value = expression_read(loader, parameter, (Scope){0});
  size_t count = 0;
  ScheduledChange *changes = list_changes(loader, parameter->key, &count);
  const Node *began = NULL;
  for (size_t i = 0; i < count; i++)
    if (changes[i].rank == RANK_FOR_GOOD) began = node_constant(loader, 0);
  refuse_unknown_order(loader, changes, count);
  for (ScheduledChange *change = changes; count-- > 0 && change->event != event; change++) {
    Value changed = read_change(loader, change, value);
    value = value_select(loader, is_in_force(loader, change, &began), changed, value);
  }
  return value;
}

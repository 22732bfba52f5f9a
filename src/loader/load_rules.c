// Gives each type its rules: its own, the behaviours that it shares, and the events that act on agents.
#include "language/as_written.h"
#include "language/dates.h"
#include "language/events.h"
#include "language/facts.h"
#include "language/natives.h"
#include "loader/sections.h"

#include <string.h>

void rule_add_conditions(Rule *rule, const Node *condition) {
  Map seen = {0};
  NodeList pending = {0};
  LIST_PUSH(pending, condition);
  while (pending.count > 0) {
    const Node *node = pending.items[--pending.count];
    uint32_t visit = (uint32_t)seen.count;
    if (map_add(&seen, node->serial + 1, visit) != visit || node_is(node, 1)) continue;
    if (node->op != OP_AND) LIST_PUSH(rule->conditions, node);
    for (int i = 1; node->op == OP_AND && i >= 0; i--) LIST_PUSH(pending, node->argument[i]);
  }
  free((void *)pending.items);
  map_free(&seen);
}

static const Binding *read_lets(Loader *loader, const Yaml *lets, Scope scope) {
  loader_expect_map(loader, lets, "'let'");
  for (size_t i = 0; lets && i < lets->count; i++) {
    loader_check_name(loader, &lets->items[i], "a value");
    Binding *let = ARENA_NEW(&loader->scratch, Binding, 1);
    *let = (Binding){lets->items[i].key, expression_read(loader, &lets->items[i], scope), scope.lets, NULL};
    scope.lets = let;
  }
  return scope.lets;
}

static void read_condition(Loader *loader, const Yaml *when, Scope scope, Rule *rule) {
  loader->reacting = rule;
  const Node *whole = expression_read_as(loader, when, scope, VALUE_TRUTH).at[0];
  rule_add_conditions(rule, whole);
  loader->reacting = NULL;
  // A parameter has switched the rule off, and its claim with it.
  if (node_is(whole, 0)) loader->claims = 0;
  bool claimed = false;
  for (size_t i = 0; i < rule->conditions.count; i++) {
    const Node *condition = rule->conditions.items[i];
    if (node_is_contested(condition) && !claimed) loader->claims--;
    claimed |= node_is_contested(condition);
  }
}

Rule *rules_add(Loader *loader, unsigned type, const char *name, const Yaml *yaml) {
  Type *owner = &loader->model->types.items[type];
  LIST_PUSH(owner->rules, (Rule){.name = name,
                                 .origin = yaml->key ? yaml->key_origin : yaml->origin,
                                 .when = "",
                                 .process = loader->process});
  return &owner->rules.items[owner->rules.count - 1];
}

static const char *describe_condition(Loader *loader, const Yaml *yaml) {
  Arena *arena = &loader->model->arena;
  const char *text = yaml_summary(yaml_get(yaml, "when"), arena);
  for (const char *const *key = KEYS(SCHEDULE_KEYS); *key; key++) {
    const Yaml *entry = yaml_get(yaml, *key), *time = yaml_get(entry, "time");
    if (entry)
      text = arena_adopt(arena, memory_printf("%s%s%s %s %s", text, text[0] ? ", " : "", *key,
                                              time                          ? "time"
                                              : dates_are_in(loader, entry) ? "date"
                                                                            : "step",
                                              yaml_summary(time ? time : entry, arena)));
  }
  return text;
}

static void read_rule(Loader *loader, unsigned type, const char *name, const Yaml *yaml) {
  const Yaml *when = yaml_get(yaml, "when"), *does = loader_require(loader, yaml, "do", "a rule");
  Rule *rule = rules_add(loader, type, name, yaml);
  Schedule schedule = rule->schedule = events_schedule(loader, yaml);
  Scope scope = {.self = UINT64_C(1) << type, .schedule = &schedule};
  int switches = loader->switches;
  scope.lets = read_lets(loader, yaml_get(yaml, "let"), scope);
  rule_add_conditions(rule, schedule_condition(loader, schedule));
  if (when && !schedule.guard) read_condition(loader, when, scope, rule);
  rule->is_switched =
      loader->switches > switches || schedule.guard || yaml_get(yaml, "if") || !schedule_is_literal(yaml);
  if (yaml_get(yaml, "weight"))
    rule->weight = expression_read_as(loader, yaml_get(yaml, "weight"), scope, VALUE_NUMBER).at[0];
  scope.invitation = rule->invitations.items;
  actions_read(loader, does, scope, &rule->actions);
  if (loader->claims > 0)
    loader_fail(loader, rule->origin,
                "%s() goes once in a rule's 'when', joined to the rest by 'and'; move it there",
                scope.invitation ? "react() or claim" : "claim");
  rule->when = describe_condition(loader, yaml);
  rule->does = yaml_summary(does, &loader->model->arena);
}

static void check_rule_keys(Loader *loader, const Yaml *yaml) {
  loader_check_keys(loader, yaml, "a rule", KEYS("when", "do", "let", "weight", SCHEDULE_KEYS, "if"));
}

static void add_rule(Loader *loader, unsigned type, const char *name, const Yaml *yaml) {
  check_rule_keys(loader, yaml);
  draws_enter_rule(loader, type, yaml);
  if (loader_enabled(loader, yaml)) read_rule(loader, type, name, yaml);
  loader->drawer = 0;
}

// The name of a behaviour written in C stands for {do: NAME()}.
static Yaml *rule_that_calls(Loader *loader, const Yaml *use) {
  Arena *arena = &loader->model->arena;
  Yaml *rule = ARENA_NEW(arena, Yaml, 2), *does = rule + 1;
  *does = (Yaml){
      .key = "do", .origin = use->origin, .text = arena_adopt(arena, memory_printf("%s()", use->text))};
  *rule = (Yaml){.kind = YAML_MAP, .origin = use->origin, .text = "", .items = does, .count = 1};
  return rule;
}

static Yaml *find_behaviour(Loader *loader, const Yaml *behaviours, const Yaml *use) {
  Yaml *behaviour = yaml_get(behaviours, use->text);
  if (behaviour) return behaviour;
  if (natives_find(use->text)) return rule_that_calls(loader, use);
  if (strpbrk(use->text, "(="))
    loader_fail(loader, use->origin, "a rule is a behaviour's name or has 'do'; write 'do: %.80s'",
                use->text);
  Spelling spelling = {.word = use->text};
  for (size_t i = 0; behaviours && i < behaviours->count; i++)
    spelling_offer(&spelling, behaviours->items[i].key);
  natives_offer_names(&spelling);
  loader_fail(loader, use->origin,
              "unknown behaviour '%.80s'%s (one written in C needs the program that registers it)", use->text,
              spelling.offered ? spelling_hint(&spelling) : "; define it under 'behaviours'");
}

static void add_own_rules(Loader *loader, unsigned type, Yaml *rules, const Yaml *behaviours) {
  size_t count = 0;
  for (const Yaml *entry = loader_items(rules, &count); count-- > 0; entry++) {
    if (entry->kind != YAML_TEXT) {
      add_rule(loader, type, NULL, entry);
      continue;
    }
    size_t parts = 0;
    for (const Yaml *part = loader_items(find_behaviour(loader, behaviours, entry), &parts); parts-- > 0;
         part++)
      add_rule(loader, type, entry->text, part);
  }
}

static void add_actions(Loader *loader, unsigned index, Yaml *actions, const Yaml *behaviours) {
  Type *type = &loader->model->types.items[index];
  size_t first = type->rules.count;
  for (size_t i = 0; i < first; i++)
    if (type->rules.items[i].weight)
      loader_fail(loader, type->rules.items[i].origin,
                  "only one of a type's 'actions' has a 'weight'; move the rule there, or use chance()");
  add_own_rules(loader, index, actions, behaviours);
  choices_offer(loader, type, first);
}

static void add_processes(Loader *loader, const Yaml *processes, const Yaml *behaviours) {
  for (size_t i = 0; i < loader->model->processes.count; i++) {
    const Yaml *process = &processes->items[i];
    TypeSet types = types_read(loader, yaml_get(process, "for"));
    loader->process = (int)i;
    for (unsigned type = 0; type < loader->model->types.count; type++)
      if (types_hold(types, type)) add_own_rules(loader, type, yaml_get(process, "rules"), behaviours);
  }
  loader->process = NO_INDEX;
}

static void read_changes(Loader *loader, const Yaml *event) {
  const Yaml *set = yaml_get(event, "set");
  loader_expect_map(loader, set, "'set'");
  for (size_t i = 0; set && i < set->count; i++) {
    const Yaml *entry = &set->items[i];
    int fact = facts_set_by(loader, entry);
    if (fact != NO_INDEX) {
      events_add_setting(loader, event, entry, fact);
      continue;
    }
    Definition *parameter = definitions_find(loader, entry->key, DEFINES_PARAMETER);
    if (!parameter)
      loader_fail(loader, entry->key_origin,
                  "an event's 'set' changes globals, parameters and objects, and '%.80s' is none; %s",
                  entry->key,
                  yaml_get(event, "add") ? "to give new agents values, move the entry to 'sources'"
                                         : "change agents with 'do'");
    definitions_value(loader, parameter, entry->origin);
  }
}

// Such an event updates the world in every step, unless it says otherwise.
static bool sets_only_globals(const Loader *loader, const Yaml *event) {
  const Yaml *set = yaml_get(event, "set");
  bool does = set && set->kind == YAML_MAP && !written_has_any(event, KEYS("add", "do", "emit"));
  for (size_t i = 0; does && i < set->count; i++)
    does = definitions_find(loader, set->items[i].key, DEFINES_GLOBAL);
  return does;
}

static void refuse_repeated_change(Loader *loader, const Yaml *event, const Type *type) {
  const Rule *rule = &type->rules.items[type->rules.count - 1];
  bool is_of_world = !yaml_get(event, "for") && rule->actions.count > 0;
  for (const Action *action = rule->actions.items;
       is_of_world && action < rule->actions.items + rule->actions.count; action++)
    is_of_world = (action->kind == ACTION_SET_FACT || action->kind == ACTION_ADD_FACT) &&
                  loader->model->facts.items[action->subject].role == FACT_GLOBAL;
  if (is_of_world)
    loader_fail(
        loader, yaml_get(event, "do")->origin,
        "'do' runs once for each agent; to change a global once, write 'set: {NAME: VALUE}', or add 'for: "
        "TYPE' if each agent is meant");
}

static void check_event(Loader *loader, const Yaml *event) {
  const char *const *of_addition = loader_keys(loader, KEYS("in"), KEYS_OF_ADDITION);
  const char *const *own =
      KEYS(SCHEDULE_KEYS, "once", "lasts", "delay", "set", "add", "in", "do", "when", "let", "for", "if");
  loader_check_keys(loader, event, "an event",
                    loader_keys(loader, loader_keys(loader, own, KEYS_OF_ADDITION), KEYS_OF_EFFECT));
  if (!written_has_any(event, KEYS(SCHEDULE_KEYS, "when")) && !sets_only_globals(loader, event))
    loader_fail(loader, event->origin,
                "an event needs a time or a condition; add 'when', 'at', 'from', 'until' or 'every', or "
                "'from: 1' for every step");
  if (!yaml_get(event, "do") && !events_act_on_world(loader, event))
    loader_fail(loader, event->origin, "an event needs an effect; add 'set', 'add', 'emit' or 'do'");
  if (yaml_get(event, "in") && !yaml_get(event, "add"))
    loader_fail(
        loader, event->origin,
        "'in' says where 'add' puts agents; to act on those in a region, write 'when: inside(REGION)'");
  for (const char *const *key = of_addition; *key; key++)
    if (yaml_get(event, *key) && !yaml_get(event, "add"))
      loader_refuse(loader, event->origin,
                    "'%s' is about the agents that 'add' makes; add some, or remove it", *key);
  if (yaml_get(event, "for") && !yaml_get(event, "do"))
    loader_fail(loader, event->origin, "'for' chooses the agents for 'do'; add that, or remove it");
  if (yaml_get(event, "let") && !written_has_any(event, KEYS("when", "do")) &&
      !sets_only_globals(loader, event))
    loader_refuse(loader, event->origin, "'let' names values for 'when' and 'do'; use 'parameters' instead");
}

static void add_events(Loader *loader, Yaml *events) {
  size_t count = 0;
  for (const Yaml *event = loader_items(events, &count); count-- > 0; event++) {
    check_event(loader, event);
    events_add_endings(loader, event);
  }
  size_t endings = loader->model->fact_events.count;
  for (const Yaml *event = loader_items(events, &count); count-- > 0; event++) {
    events_add_timing(loader, event);
    if (!loader_enabled(loader, event)) continue;
    read_changes(loader, event);
    FOR_FEATURES (feature, FEATURES, read_event) feature->read_event(loader, event);
    TypeSet types = yaml_get(event, "do") ? types_read(loader, yaml_get(event, "for")) : 0;
    for (unsigned type = 0; type < loader->model->types.count; type++) {
      if (!types_hold(types, type)) continue;
      draws_enter_rule(loader, type, event);
      read_rule(loader, type, "event", event);
      refuse_repeated_change(loader, event, &loader->model->types.items[type]);
    }
    loader->drawer = 0;
  }
  events_order_steps(loader, endings);
}

static void note_action_kinds(Model *model, const Type *type) {
  for (size_t i = 0; i < type->rules.count; i++)
    for (size_t k = 0; k < type->rules.items[i].actions.count; k++)
      model->action_kinds |= 1U << type->rules.items[i].actions.items[k].kind;
}

void rules_check_behaviours(Loader *loader, const Yaml *behaviours) {
  loader_expect_map(loader, behaviours, "'behaviours'");
  for (size_t i = 0; behaviours && i < behaviours->count; i++) {
    size_t parts = 0;
    for (const Yaml *part = loader_items(&behaviours->items[i], &parts); parts-- > 0; part++)
      check_rule_keys(loader, part);
  }
}

void rules_load(Loader *loader, Yaml *root) {
  const Yaml *behaviours = yaml_get(root, "behaviours"), *types = yaml_get(root, "types");
  add_processes(loader, yaml_get(root, "processes"), behaviours);
  for (unsigned type = 0; type < loader->model->types.count; type++) {
    add_own_rules(loader, type, yaml_get(&types->items[type], "rules"), behaviours);
    add_actions(loader, type, yaml_get(&types->items[type], "actions"), behaviours);
  }
}

void events_load(Loader *loader, Yaml *events) {
  add_events(loader, events);
  for (size_t type = 0; type < loader->model->types.count; type++)
    note_action_kinds(loader->model, &loader->model->types.items[type]);
}

// Defines facts, and reads the expressions, actions and events that use them.
#include "language/facts.h"

#include <string.h>
#include <xxhash.h>

enum { MAX_FACTS = 200000 };

static const char *dotted(Loader *loader, const char *thing, const char *name) {
  return arena_adopt(&loader->model->arena, memory_printf("%s.%s", thing, name));
}

static uint64_t key_of(const char *whole) {
  return XXH3_64bits(whole, strlen(whole)) | 1;
}

int facts_find(Loader *loader, const char *thing, const char *name) {
  uint32_t index = map_find(&loader->fact_named, key_of(dotted(loader, thing, name)));
  return index == MAP_ABSENT ? NO_INDEX : (int)index;
}

int facts_add(Loader *loader, const Yaml *thing, Fact fact) {
  Model *model = loader->model;
  if (model->facts.count == MAX_FACTS)
    loader_fail(
        loader, thing->key_origin,
        "objects, lines and detectors have more than %d values in all; join like objects into one shape",
        MAX_FACTS);
  fact.name = dotted(loader, thing->key, fact.name);
  map_add(&loader->fact_named, key_of(fact.name), (uint32_t)model->facts.count);
  LIST_PUSH(model->facts, fact);
  return (int)model->facts.count - 1;
}

static int require_fact(Parser *parser, const Word *owner, const char *name) {
  const char *thing = owner->name, *const *derived = owner->derived;
  const Model *model = parser->loader->model;
  int fact = facts_find(parser->loader, thing, name);
  if (fact != NO_INDEX) return fact;
  for (const char *const *word = derived; word && *word; word++)
    if (strcmp(*word, name) == 0)
      parser_fail(parser, "'%s.%s' is counted for you, and cannot be set", thing, name);
  Spelling spelling = {.word = name};
  size_t length = strlen(thing);
  for (size_t i = 0; i < model->facts.count; i++) {
    const char *known = model->facts.items[i].name;
    if (strncmp(known, thing, length) == 0 && known[length] == '.')
      spelling_offer(&spelling, known + length + 1);
  }
  for (const char *const *word = derived; word && *word; word++) spelling_offer(&spelling, *word);
  parser_fail(parser, "'%s' has no '%s'%s", thing, name, spelling_hint(&spelling));
}

Value facts_read(Parser *parser, const Word *thing) {
  parser_expect(parser, ".");
  int fact = require_fact(parser, thing, parser_name(parser));
  return (Value){.kind = parser->loader->model->facts.items[fact].kind,
                 .at = {node_fact(parser->loader, fact)}};
}

static const Fact *fact_to_change(Loader *loader, int index, Origin origin) {
  Fact *fact = &loader->model->facts.items[index];
  if (fact->read_only) loader_fail(loader, origin, "'%s' is counted for you, and cannot be set", fact->name);
  fact->changes = true;
  return fact;
}

Action facts_setting(Loader *loader, int fact, const Node *value, Origin origin) {
  fact_to_change(loader, fact, origin);
  return (Action){
      .kind = ACTION_SET_FACT, .origin = origin, .subject = fact, .value = {value}, .search = NO_INDEX};
}

static void read_assignment(Parser *parser, const Word *thing, Action action, ActionList *actions) {
  Loader *loader = parser->loader;
  parser_expect(parser, ".");
  action.subject = require_fact(parser, thing, parser_name(parser));
  const Fact *fact = fact_to_change(loader, action.subject, action.origin);
  const Token *sign = parser->next;
  if (!parser_accept(parser, "=") &&
      (fact->kind == VALUE_TRUTH || !(parser_accept(parser, "+=") || parser_accept(parser, "-="))))
    parser_unexpected(parser, fact->kind == VALUE_TRUTH ? "'='" : "=, += or -=");
  const Node *value = parser_expression_as(parser, fact->kind, "an object's value").at[0];
  action.kind = token_is(sign, "=") ? ACTION_SET_FACT : ACTION_ADD_FACT;
  action.value[0] =
      token_is(sign, "-=") ? node_binary(loader, OP_SUBTRACT, node_constant(loader, 0), value) : value;
  LIST_PUSH(*actions, action);
}

void facts_add_thing(Loader *loader, Word thing) {
  thing.kind = WORD_THING;
  thing.act = read_assignment;
  thing.text = "a line or a detector"; // an object's name is a region's too
  vocabulary_add(loader, thing);
}

bool facts_add_event(Loader *loader, const Yaml *event, const Yaml *entry) {
  const char *dot = strchr(entry->key, '.');
  const char *thing =
      dot ? arena_adopt(&loader->scratch, memory_printf("%.*s", (int)(dot - entry->key), entry->key)) : "";
  Parser place = {.loader = loader, .source = entry, .next = &(Token){.text = ""}};
  const Word *owner = dot ? vocabulary_find(&place, WORD_THING, thing) : NULL;
  if (!owner || !owner->act) return false;
  int fact = require_fact(&place, owner, dot + 1);
  Value value =
      expression_read_as(loader, entry, (Scope){0}, fact_to_change(loader, fact, entry->origin)->kind);
  FactEvent change = {events_schedule(loader, event), entry->origin, fact, value.at[0]};
  if (yaml_get(event, "at") && (!change.schedule.guard || change.schedule.guard->op == OP_CONSTANT))
    change.schedule.from = change.schedule.until = events_first_step_of_setting(change.schedule);
  LIST_PUSH(loader->model->fact_events, change);
  return true;
}

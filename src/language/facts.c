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

int facts_named(const Loader *loader, const char *whole) {
  uint32_t index = map_find(&loader->fact_named, key_of(whole));
  return index == MAP_ABSENT ? NO_INDEX : (int)index;
}

int facts_find(Loader *loader, const char *thing, const char *name) {
  return facts_named(loader, dotted(loader, thing, name));
}

static int append(Loader *loader, Fact fact, Origin origin) {
  Model *model = loader->model;
  if (model->facts.count == MAX_FACTS)
    loader_fail(
        loader, origin,
        fact.role == FACT_OF_THING
            ? "objects, lines and detectors have more than %d values in all; join like objects into one shape"
            : "objects, globals and events keep more than %d values in all; shorten the events' delays",
        MAX_FACTS);
  map_add(&loader->fact_named, key_of(fact.name), (uint32_t)model->facts.count);
  LIST_PUSH(model->facts, fact);
  return (int)model->facts.count - 1;
}

int facts_add(Loader *loader, const Yaml *thing, Fact fact) {
  fact.name = dotted(loader, thing->key, fact.name);
  return append(loader, fact, thing->key_origin);
}

int facts_keep(Loader *loader, Fact fact, Origin origin) {
  int known = facts_named(loader, fact.name);
  return known == NO_INDEX ? append(loader, fact, origin) : known;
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

void facts_read_change(Parser *parser, int index, Action action, ActionList *actions) {
  Loader *loader = parser->loader;
  action.subject = index;
  const Fact *fact = fact_to_change(loader, action.subject, action.origin);
  const Token *sign = parser->next;
  if (!parser_accept(parser, "=") &&
      (kind_is_byte(fact->kind) || !(parser_accept(parser, "+=") || parser_accept(parser, "-="))))
    parser_unexpected(parser, kind_is_byte(fact->kind) ? "'='" : "=, += or -=");
  const char *what = fact->role == FACT_GLOBAL ? "a global's value" : "an object's value";
  const Node *value =
      parser_expression_like(parser, (Value){.kind = fact->kind, .category = fact->category}, what).at[0];
  action.kind = token_is(sign, "=") ? ACTION_SET_FACT : ACTION_ADD_FACT;
  action.value[0] =
      token_is(sign, "-=") ? node_binary(loader, OP_SUBTRACT, node_constant(loader, 0), value) : value;
  LIST_PUSH(*actions, action);
}

static void read_assignment(Parser *parser, const Word *thing, Action action, ActionList *actions) {
  parser_expect(parser, ".");
  facts_read_change(parser, require_fact(parser, thing, parser_name(parser)), action, actions);
}

void facts_add_thing(Loader *loader, Word thing) {
  thing.kind = WORD_THING;
  thing.act = read_assignment;
  thing.text = "a line or a detector"; // an object's name is a region's too
  vocabulary_add(loader, thing);
}

int facts_set_by(Loader *loader, const Yaml *entry) {
  const char *dot = strchr(entry->key, '.');
  if (!dot)
    return definitions_find(loader, entry->key, DEFINES_GLOBAL) ? facts_named(loader, entry->key) : NO_INDEX;
  const char *thing =
      arena_adopt(&loader->scratch, memory_printf("%.*s", (int)(dot - entry->key), entry->key));
  Parser place = {.loader = loader, .source = entry, .next = &(Token){.text = ""}};
  const Word *owner = vocabulary_find(&place, WORD_THING, thing);
  if (!owner || !owner->act) return NO_INDEX;
  int fact = require_fact(&place, owner, dot + 1);
  fact_to_change(loader, fact, entry->origin);
  return fact;
}

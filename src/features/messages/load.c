// Kinds of message, and the action that sends them.

#include "features/messages/load.h"
#include <string.h>

const ActionType SEND_ACTION = {.is_taken_once = true};

// For a key that takes one of two words. The first is the default.
static bool says_second(Loader *loader, const Yaml *yaml, const char *first, const char *second) {
  const char *text = yaml ? loader_text(loader, yaml) : first;
  if (yaml && strcasecmp(text, first) != 0 && strcasecmp(text, second) != 0)
    loader_fail(loader, yaml->origin, "a message's '%s' is '%s' or '%s', not '%.80s'", yaml->key, first,
                second, text);
  return strcasecmp(text, second) == 0;
}

static void explain_missing(Loader *loader, const MessageKind *kind, const char *const *names,
                            const char *advice) {
  for (; *names; names++) {
    const char *name = loader_keep(loader, memory_printf("%s.%s", kind->name, *names));
    vocabulary_add(loader, (Word){WORD_NOT_A_VARIABLE, name,
                                  .text = loader_keep(
                                      loader, memory_printf("there is no '%s', since %s", name, advice))});
  }
}

static void add_fields(Loader *loader, MessageKind *kind) {
  const FieldPlan of_one[] = {{"received", VALUE_TRUTH, FIELD_READ_ONLY},
                              {"waiting", VALUE_NUMBER, FIELD_READ_ONLY},
                              {"sender", VALUE_NUMBER, FIELD_READ_ONLY},
                              {"value", kind->carries, FIELD_READ_ONLY}},
                  of_all[] = {
                      {"received", VALUE_TRUTH, FIELD_READ_ONLY},    {"count", VALUE_NUMBER, FIELD_READ_ONLY},
                      {"sum", kind->carries, FIELD_READ_ONLY},       {"min", VALUE_NUMBER, FIELD_READ_ONLY},
                      {"min_sender", VALUE_NUMBER, FIELD_READ_ONLY}, {"max", VALUE_NUMBER, FIELD_READ_ONLY},
                      {"max_sender", VALUE_NUMBER, FIELD_READ_ONLY}};
  kind->field_count = !kind->is_tallied               ? MESSAGE_VALUE + kind->has_value
                      : !kind->has_value              ? TALLY_SUM
                      : kind->carries == VALUE_VECTOR ? TALLY_MIN
                                                      : TALLY_FIELDS;
  kind->fields = fields_add_prefixed(loader, kind->name, kind->is_tallied ? of_all : of_one,
                                     (size_t)kind->field_count, model_all_types(loader->model), kind->origin);
  for (Field *field = loader->model->fields.items + kind->fields;
       field < loader->model->fields.items + kind->fields + kind->field_count; field++) {
    field->feature_writes = true;
    field->is_label = strstr(strchr(field->name, '.'), "sender") != NULL;
  }
  if (kind->is_tallied)
    explain_missing(loader, kind, KEYS("value", "sender", "waiting"),
                    "all that come in a step are read at once; use .count, .sum, .min or .max");
  else
    explain_missing(loader, kind, KEYS("count", "sum", "min", "max"),
                    "one message is read in a step; give the message 'read: all'");
}

static void load_message(Loader *loader, const Yaml *entry) {
  fields_check_prefix(loader, entry, "a message");
  loader_check_keys(loader, entry, "a message", KEYS("priority", "carries", "read"));
  const Yaml *carries = yaml_get(entry, "carries"), *priority = yaml_get(entry, "priority");
  MessageKind kind = {.name = entry->key,
                      .origin = entry->key_origin,
                      .priority = loader_number(loader, priority, ANY_NUMBER, 0),
                      .has_value = carries != NULL,
                      .is_tallied = says_second(loader, yaml_get(entry, "read"), "one", "all"),
                      .carries =
                          says_second(loader, carries, "number", "vector") ? VALUE_VECTOR : VALUE_NUMBER};
  if (priority && kind.is_tallied)
    loader_fail(loader, priority->key_origin,
                "with 'read: all' no message waits, so 'priority' means nothing; remove it");
  add_fields(loader, &kind);
  LIST_PUSH(message_settings(loader->model)->messages, kind);
}

void messages_load(Loader *loader, Yaml *root) {
  MessageSettings *settings = message_settings(loader->model);
  const Yaml *messages = yaml_get(root, "messages"), *inbox = yaml_get(root, "inbox");
  loader_expect_map(loader, messages, "'messages'");
  bool any_waits = false;
  for (size_t i = 0; messages && i < messages->count; i++) {
    load_message(loader, &messages->items[i]);
    any_waits |= !settings->messages.items[i].is_tallied;
  }
  settings->inbox = loader_whole(loader, inbox, 1, 0);
  if (inbox && !any_waits)
    loader_refuse(loader, inbox->key_origin,
                  "'inbox' limits the messages that wait to be read, and none ever does; remove it");
}

static bool reads_arrivals(const Rule *rule, const MessageKind *kind) {
  FieldUse use = {0};
  field_use_add_rule(&use, rule);
  bool reads = false;
  for (int i = 0; i < (kind->is_tallied ? kind->field_count : 1); i++) reads |= use.reads[kind->fields + i];
  return reads;
}

// A message shows for one step, so a type that looks only now and then would miss most.
void messages_check_readers(Loader *loader, Yaml *root) {
  (void)root;
  const Model *model = loader->model;
  const MessageSettings *settings = message_settings(model);
  for (size_t k = 0; k < settings->messages.count; k++)
    for (const Type *type = model->types.items; type < model->types.items + model->types.count; type++) {
      const Rule *seldom = NULL;
      bool always = false;
      for (const Rule *rule = type->rules.items; rule < type->rules.items + type->rules.count; rule++) {
        if (!reads_arrivals(rule, &settings->messages.items[k])) continue;
        if (rule->schedule.every > 1) seldom = rule;
        always |= rule->schedule.every <= 1;
      }
      if (seldom && !always)
        loader_refuse(loader, seldom->origin,
                      "with 'every', this rule would miss each '%s' that comes in another step; remove "
                      "'every', or have a "
                      "rule without it store them in a state variable",
                      settings->messages.items[k].name);
    }
}

static int require_message(Parser *parser, const char *name) {
  const MessageSettings *settings = message_settings(parser->loader->model);
  Spelling spelling = {.word = name};
  for (size_t i = 0; i < settings->messages.count; i++) {
    if (strcmp(settings->messages.items[i].name, name) == 0) return (int)i;
    spelling_offer(&spelling, settings->messages.items[i].name);
  }
  parser_fail(parser, "unknown message '%s'%s", name,
              spelling.offered ? spelling_hint(&spelling) : "; define it under 'messages'");
}

static int add_audience(Model *model, Audience audience, const Action *action) {
  MessageSettings *settings = message_settings(model);
  audience.is_tallied = settings->messages.items[action->subject].is_tallied;
  if (audience.field != NO_INDEX) model->fields.items[audience.field].feature_reads = true;
  size_t at = 0;
  while (at < settings->audiences.count && (settings->audiences.items[at].types != audience.types ||
                                            settings->audiences.items[at].field != audience.field ||
                                            settings->audiences.items[at].is_tallied != audience.is_tallied))
    at++;
  if (at == settings->audiences.count) LIST_PUSH(settings->audiences, audience);
  return (int)at;
}

// What follows the types: nothing, or "with NAME == VALUE".
static void read_group(Parser *parser, TypeSet types, Action *action) {
  Loader *loader = parser->loader;
  Audience audience = {.types = types, .field = NO_INDEX};
  action->target = node_constant(loader, 0);
  if (token_is(parser->next, "where"))
    parser_fail(
        parser,
        "'where' chooses among neighbours; add 'within DISTANCE', or name a group as in 'with team == 3'");
  if (parser_accept(parser, "with")) {
    audience.field = names_field(parser, names_dotted(parser, parser_name(parser)), types);
    const Field *field = &loader->model->fields.items[audience.field];
    if (field->kind > VALUE_TRUTH && field->kind != VALUE_CATEGORY)
      parser_fail(parser, "a group shares a number, a truth or a label, and '%s' is none", field->name);
    audience.types &= field->holders;
    parser_expect(parser, "==");
    action->target = parser_expression_like(parser, value_like_field(field), "what the group shares").at[0];
  }
  action->variant = add_audience(loader->model, audience, action);
}

static void read_address(Parser *parser, Action *action) {
  Loader *loader = parser->loader;
  Parser start = *parser;
  TypeSet types = queries_types(parser);
  bool are_near =
      token_is(parser->next, "within") || token_is(parser->next, "touching") || token_is(parser->next, "in");
  action->variant = NO_INDEX;
  if (are_near) {
    *parser = start;
    AgentSet set = queries_neighbours(parser, "send()");
    action->search = set.search;
    action->where = set.where;
    action->target = node_other(loader);
    parser->scope.other = set.types;
  } else if (types) {
    read_group(parser, types, action);
  } else {
    Value addressee = parser_expression(parser);
    action->target = addressee.at[0];
    if (addressee.kind == VALUE_AGENT) return;
    parser_need(parser, addressee, VALUE_NUMBER,
                "the address, unless it is an agent, neighbours or a group,");
    action->variant = add_audience(
        loader->model, (Audience){.types = model_all_types(loader->model), .field = FIELD_ID}, action);
  }
}

// MESSAGE to ADDRESS [, VALUE]
void messages_read_send(Parser *parser, const Word *word, Action action, ActionList *actions) {
  (void)word;
  const Model *model = parser->loader->model;
  Scope scope = parser->scope;
  action.kind = ACTION_FEATURE;
  action.type = &SEND_ACTION;
  action.subject = require_message(parser, parser_name(parser));
  const MessageKind *kind = &message_settings(model)->messages.items[action.subject];
  parser_expect(parser, "to");
  read_address(parser, &action);
  if (parser_accept(parser, ",") != kind->has_value)
    parser_fail(parser,
                kind->has_value ? "'%s' carries a value; give it after a comma"
                                : "'%s' carries no value; give the message 'carries'",
                kind->name);
  if (kind->has_value) {
    Value value = parser_expression_as(parser, kind->carries, "what the message carries");
    for (int i = 0; i < value_parts(value); i++) action.value[i] = value.at[i];
  }
  parser->scope = scope;
  LIST_PUSH(*actions, action);
}

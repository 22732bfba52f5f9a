// Kinds of message, and the action that sends them.

#include "features/messages/load.h"
#include <string.h>

enum { LARGEST_INBOX = 64 };

const ActionType SEND_ACTION = {.is_taken_once = true};

static void load_message(Loader *loader, const Yaml *entry) {
  fields_check_prefix(loader, entry, "a message");
  loader_check_keys(loader, entry, "a message", KEYS("priority", "carries"));
  const Yaml *carries = yaml_get(entry, "carries");
  const char *content = carries ? loader_text(loader, carries) : "number";
  bool is_vector = strcasecmp(content, "vector") == 0;
  if (!is_vector && strcasecmp(content, "number") != 0)
    loader_fail(loader, carries->origin, "a message carries a 'number' or a 'vector', not '%.80s'", content);
  const FieldPlan fields[] = {{"received", VALUE_TRUTH, FIELD_READ_ONLY},
                              {"sender", VALUE_NUMBER, FIELD_READ_ONLY},
                              {"value", is_vector ? VALUE_VECTOR : VALUE_NUMBER, FIELD_READ_ONLY}};
  MessageKind kind = {entry->key, loader_number(loader, yaml_get(entry, "priority"), ANY_NUMBER, 0),
                      carries != NULL,
                      fields_add_prefixed(loader, entry->key, fields, LENGTH(fields) - !carries,
                                          model_all_types(loader->model), entry->key_origin)};
  Field *kept = loader->model->fields.items + kind.fields;
  for (size_t i = 0; i < LENGTH(fields) - !carries; i++) kept[i].feature_writes = true;
  kept[MESSAGE_SENDER].is_label = true;
  LIST_PUSH(message_settings(loader->model)->messages, kind);
}

void messages_load(Loader *loader, Yaml *root) {
  const Yaml *messages = yaml_get(root, "messages"), *inbox = yaml_get(root, "inbox");
  loader_expect_map(loader, messages, "'messages'");
  for (size_t i = 0; messages && i < messages->count; i++) load_message(loader, &messages->items[i]);
  message_settings(loader->model)->inbox = loader_whole(loader, inbox, 1, 4);
  if (message_settings(loader->model)->inbox > LARGEST_INBOX)
    loader_fail(loader, inbox->origin, "an inbox holds at most %d messages", LARGEST_INBOX);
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

static int add_audience(Model *model, Audience audience) {
  MessageSettings *settings = message_settings(model);
  if (audience.field != NO_INDEX) model->fields.items[audience.field].feature_reads = true;
  size_t at = 0;
  while (at < settings->audiences.count && (settings->audiences.items[at].types != audience.types ||
                                            settings->audiences.items[at].field != audience.field))
    at++;
  if (at == settings->audiences.count) LIST_PUSH(settings->audiences, audience);
  return (int)at;
}

// What follows the types: nothing, or "with NAME == VALUE".
static void read_group(Parser *parser, TypeSet types, Action *action) {
  Loader *loader = parser->loader;
  Audience audience = {types, NO_INDEX};
  action->target = node_constant(loader, 0);
  if (token_is(parser->next, "where"))
    parser_fail(
        parser,
        "'where' chooses among neighbours; add 'within DISTANCE', or name a group as in 'with team == 3'");
  if (parser_accept(parser, "with")) {
    audience.field = names_field(parser, names_dotted(parser, parser_name(parser)), types);
    const Field *field = &loader->model->fields.items[audience.field];
    if (field->kind > VALUE_TRUTH)
      parser_fail(parser, "a group shares a number or a truth, and '%s' is neither", field->name);
    audience.types &= field->holders;
    parser_expect(parser, "==");
    action->target = parser_expression_as(parser, field->kind, "what the group shares").at[0];
  }
  action->variant = add_audience(loader->model, audience);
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
    action->variant = add_audience(loader->model, (Audience){model_all_types(loader->model), FIELD_ID});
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
    Value value = parser_expression_as(parser, model->fields.items[kind->fields + MESSAGE_VALUE].kind,
                                       "what the message carries");
    for (int i = 0; i < value_parts(value); i++) action.value[i] = value.at[i];
  }
  parser->scope = scope;
  LIST_PUSH(*actions, action);
}

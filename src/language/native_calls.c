// A model's use of behaviours written in C: the action that calls one, and the key `requires`.
//
// A node has few arguments and results, so a call is a chain: an OP_PASS fills each column in turn, OP_CALL
// runs the function, and an OP_FETCH reads each output column for an ordinary action. A rule's actions come
// after all its conditions, so no lane is dropped on the way.
#include "language/natives.h"
#include "language/parser.h"

#include <string.h>

// Each node names its call, so that two calls never share one. READS_SELF keeps it from being worked out once
// for many agents.
static const Node *add_link(Loader *loader, Op op, int column, const Node *previous, const Node *value) {
  Node shape = {.op = op,
                .index = (int)loader->model->native_calls.count - 1,
                .part = column,
                .reads = READS_SELF,
                .argument = {previous, value}};
  return graph_add(&loader->model->graph, shape);
}

// What the port's columns hold when the function starts.
static Value read_port(Parser parser, const Native *native, const Port *port) {
  Loader *loader = parser.loader;
  parser.context =
      arena_adopt(&loader->scratch, memory_printf("%s() %s '%s': ", native->name,
                                                  port->is_output ? "sets" : "reads", port->name));
  if (port->is_output && port_action(port) != ACTION_SET) return value_fixed_vector(loader, vec(0, 0, 0));
  Value value =
      port->is_output
          ? value_field(loader, actions_settable_field(&parser, port->name, parser.scope.self), NULL)
          : names_value(&parser, port->name);
  return parser_need(&parser, value, port->kind, "it");
}

static Action act_on_output(Loader *loader, const Port *port, const Node *call, Action action) {
  Value value = {.kind = port->kind};
  for (int i = 0; i < value_parts(value); i++)
    action.value[i] = i < loader->dimensions ? add_link(loader, OP_FETCH, port->column + i, call, NULL)
                                             : node_constant(loader, 0);
  if (port->kind == VALUE_TRUTH)
    action.value[0] =
        node_unary(loader, OP_NOT, node_binary(loader, OP_EQUAL, action.value[0], node_constant(loader, 0)));
  action.kind = port_action(port);
  if (action.kind != ACTION_SET) return action;
  action.field = fields_find(loader->model, port->name);
  loader->model->fields.items[action.field].changes = true;
  return action;
}

void natives_read_call(Parser *parser, const Native *native, Action blank, ActionList *actions) {
  Loader *loader = parser->loader;
  if (!token_is(parser->next, ")"))
    parser_fail(parser,
                "%s() finds its inputs by name; leave the brackets empty, and give values under 'let'",
                native->name);
  LIST_PUSH(loader->model->native_calls, (NativeCall){native, blank.origin});
  const Node *chain = NULL;
  for (size_t i = 0; i < native->ports.count; i++) {
    const Port *port = &native->ports.items[i];
    Value value = read_port(*parser, native, port);
    for (int part = 0; part < value_parts(value); part++)
      chain = add_link(loader, OP_PASS, port->column + part, chain, value.at[part]);
  }
  const Node *call = add_link(loader, OP_CALL, 0, chain, NULL);
  for (size_t i = 0; i < native->ports.count; i++) {
    if (!native->ports.items[i].is_output) continue;
    Action action = act_on_output(loader, &native->ports.items[i], call, blank);
    LIST_PUSH(*actions, action);
  }
}

void natives_check_required(Loader *loader, const Yaml *required) {
  loader_expect_map(loader, required, "'requires'");
  for (size_t i = 0; required && i < required->count; i++) {
    const Yaml *entry = &required->items[i];
    const Native *native = natives_find(entry->key);
    if (!native) {
      Spelling spelling = {.word = entry->key};
      natives_offer_names(&spelling);
      loader_fail(loader, entry->key_origin,
                  "the behaviour '%.80s' is written in C, and this program lacks it; run the model with the "
                  "program that registers it%s",
                  entry->key, spelling_hint(&spelling));
    }
    const char *version = arena_adopt(&loader->scratch, memory_printf("%u", native->version));
    if (!yaml_is_empty(entry) && strcmp(loader_text(loader, entry), version) != 0)
      loader_fail(loader, entry->origin,
                  "the model requires version %.80s of '%s', and this program has version %s; use the other "
                  "program, or change the number",
                  entry->text, native->name, version);
  }
}

// What rules and events read of the world as a whole: its globals, and its measures of the step before.
// Both are facts, and so part of the state.
#include "language/facts.h"

#include <string.h>

enum { DEEPEST_NAME = 200 };

static void check_name(Loader *loader, const Yaml *entry) {
  Parser place = {.loader = loader, .source = entry, .next = &(Token){.text = ""}};
  bool is_taken = vocabulary_find(&place, WORD_NAME, entry->key) != NULL;
  for (const char *const *own =
           KEYS("id", "type", "position", "velocity", "radius", "mass", "cohesion", "speed");
       *own; own++)
    is_taken |= strcmp(*own, entry->key) == 0;
  if (is_taken)
    loader_fail(loader, entry->key_origin,
                "'%s' already names a built-in value; give the global another name", entry->key);
}

static double read_start(Loader *loader, const Yaml *entry, Value value) {
  double start;
  if (value.kind != VALUE_NUMBER && !kind_is_byte(value.kind))
    loader_fail(loader, entry->origin, "'%s' would hold %s; a global is a number, true or false, or a label",
                entry->key, value_kind_name(value.kind));
  if (!graph_evaluate_at(&loader->model->graph, value.at[0], 0, &start))
    loader_fail(loader, entry->origin,
                "the global '%s' gets this value once, before there are agents or measures; start it from "
                "parameters, and change it with an event's 'set'",
                entry->key);
  if (isnan(start))
    loader_fail(loader, entry->origin, "'%s' would start as what is not a number; guard against 0/0",
                entry->key);
  return start + 0;
}

void globals_load(Loader *loader, const Yaml *globals) {
  Scope scope = {.of_world = true};
  for (size_t i = 0; globals && i < globals->count; i++) {
    const Yaml *entry = &globals->items[i];
    check_name(loader, entry);
    Value value = expression_read(loader, entry, scope);
    Fact fact = {entry->key,      value.kind,          read_start(loader, entry, value),
                 .changes = true, .role = FACT_GLOBAL, .category = value.category};
    Binding *above = ARENA_NEW(&loader->scratch, Binding, 1);
    value.at[0] = node_constant(loader, fact.start);
    *above = (Binding){entry->key, value, scope.lets, NULL};
    scope.lets = above;
    value.at[0] = node_fact(loader, facts_keep(loader, fact, entry->key_origin));
    Definition *definition = definitions_find(loader, entry->key, DEFINES_GLOBAL);
    definition->value = value;
    definition->read = true;
  }
}

bool globals_read_action(Parser *parser, Action action, ActionList *actions) {
  Loader *loader = parser->loader;
  const char *name = parser->next->text;
  if (token_is(parser->next + 1, ".") || fields_find(loader->model, name) != NO_INDEX) return false;
  if (!definitions_find(loader, name, DEFINES_GLOBAL)) {
    if (definitions_find(loader, name, DEFINES_MEASURE) && !definitions_find(loader, name, DEFINES_PARAMETER))
      parser_fail(
          parser,
          "'%s' is a measure, which cannot be set; a value that rules change goes under 'globals' or 'state'",
          name);
    return false;
  }
  parser->next++;
  if (token_is(parser->next, "*=") || token_is(parser->next, "/="))
    parser_fail(parser,
                "agents change a global with =, += or -=; to scale it once in a step, use an event's 'set'");
  facts_read_change(parser, facts_named(loader, name), action, actions);
  return true;
}

static bool text_is_truth(Loader *loader, const Yaml *yaml, int depth);

static bool name_is_truth(Loader *loader, const Token *name, int depth) {
  if (token_is(name + 1, "(")) return token_is(name, "any") || token_is(name, "given");
  if (token_is(name + 1, ".")) {
    int fact = facts_find(loader, name->text, name[2].text);
    return fact != NO_INDEX && loader->model->facts.items[fact].kind == VALUE_TRUTH;
  }
  const Definition *named = definitions_find(loader, name->text, DEFINES_PARAMETER);
  if (!named) named = definitions_find(loader, name->text, DEFINES_GLOBAL);
  if (!named) named = definitions_find(loader, name->text, DEFINES_MEASURE);
  if (named)
    return named->read ? named->value.kind == VALUE_TRUTH : text_is_truth(loader, named->yaml, depth + 1);
  bool is_spelt = false;
  for (const char *const *word = KEYS("true", "false", "yes", "no", "on", "off"); *word; word++)
    is_spelt |= strcasecmp(*word, name->text) == 0;
  return is_spelt;
}

// Looks as far as an `if`, or the bracket that closes the expression.
static bool tokens_are_truth(Loader *loader, const Token *first, int depth) {
  int brackets = 0;
  for (const Token *token = first; token->kind != TOKEN_END; token++) {
    brackets += token_is(token, "(") + token_is(token, "[") - token_is(token, ")") - token_is(token, "]");
    if (brackets < 0 || (brackets == 0 && token_is(token, "if"))) break;
    for (const char *const *sign = KEYS("<", "<=", ">", ">=", "==", "!=", "not", "and", "or"); *sign; sign++)
      if (brackets == 0 && token_is(token, *sign)) return true;
  }
  if (token_is(first, "(")) return depth < DEEPEST_NAME && tokens_are_truth(loader, first + 1, depth + 1);
  return first->kind == TOKEN_NAME && name_is_truth(loader, first, depth);
}

// A measure is read after the rules, when all that it may name is known. So its kind is told from its text.
static bool text_is_truth(Loader *loader, const Yaml *yaml, int depth) {
  return yaml->kind == YAML_TEXT && depth < DEEPEST_NAME &&
         tokens_are_truth(loader, parser_start(loader, yaml, (Scope){0}).next, depth);
}

static const char *name_of_earlier(Loader *loader, const char *measure) {
  return loader_keep(loader, memory_printf("the measure %s", measure));
}

Value globals_earlier_measure(Parser *parser, const Definition *measure) {
  Loader *loader = parser->loader;
  const Yaml *yaml = measure->yaml;
  if (yaml->kind == YAML_MAP)
    parser_fail(parser,
                "the measure '%s' has a value for each group; add one that is a single number, and read that",
                yaml->key);
  Fact fact = {.name = name_of_earlier(loader, yaml->key),
               .kind = text_is_truth(loader, yaml, 0) ? VALUE_TRUTH : VALUE_NUMBER,
               .changes = true,
               .read_only = true,
               .role = FACT_MEASURE};
  return (Value){.kind = fact.kind, .at = {node_fact(loader, facts_keep(loader, fact, yaml->origin))}};
}

void globals_link_measure(Loader *loader, Measure *measure, ValueKind kind, Origin origin) {
  measure->fact = facts_named(loader, name_of_earlier(loader, measure->name));
  measure->is_read = measure->fact != NO_INDEX;
  if (measure->is_read && loader->model->facts.items[measure->fact].kind != kind)
    loader_fail(loader, origin,
                "rules cannot tell whether '%s' is a truth; write it as a comparison, as in '... == true'",
                measure->name);
}

static bool is_at_start(const Graph *graph, const Node *condition, double value) {
  double found;
  return graph_evaluate_at(graph, condition, 0, &found) && found == value;
}

// Whether it reads a measure in the branches that step 0 takes. `cleared` has the nodes that do not.
static bool needs_measure(const Graph *graph, const Node *node, Map *cleared) {
  if (!node || !(node->reads & READS_MEASURE) || map_find(cleared, node->serial + 1) != MAP_ABSENT)
    return false;
  if (node->op == OP_FACT) return true;
  map_add(cleared, node->serial + 1, 0);
  const Node *const *in = node->argument;
  if (node->op == OP_AND && (is_at_start(graph, in[0], 0) || is_at_start(graph, in[1], 0))) return false;
  bool needs = false;
  for (int i = 0; i < NODE_ARGUMENTS; i++)
    if (node->op != OP_SELECT || i == 0 || !is_at_start(graph, in[0], i == 2))
      needs |= needs_measure(graph, in[i], cleared);
  return needs;
}

static void check_settings(Loader *loader, const ActionList *settings, const ActionList *later) {
  for (const Action *action = settings->items; action && action < settings->items + settings->count;
       action++) {
    Map cleared = {0};
    bool needs = false;
    for (int part = 0; part < 3; part++)
      needs |= needs_measure(&loader->model->graph, action->value[part], &cleared);
    map_free(&cleared);
    for (size_t i = 0; later && i < later->count; i++) needs &= later->items[i].field != action->field;
    if (needs)
      loader_fail(
          loader, action->origin,
          "the agents of 'start' come before any measure, so their '%s' cannot read one; write 'VALUE if "
          "step == 0 else ...'",
          loader->model->fields.items[action->field].name);
  }
}

void globals_check_start(Loader *loader, const Source *source) {
  const Model *model = loader->model;
  check_settings(loader, &source->settings, NULL);
  for (int type = 0; source->kind != SOURCE_SNAPSHOT && (size_t)type < model->types.count; type++)
    if (source->type == type || source->type == NO_INDEX)
      check_settings(loader, &model->types.items[type].defaults, &source->settings);
}

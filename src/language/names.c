// Resolves the names in an expression.
#include "language/vocabulary.h"

#include <string.h>

static void offer_fields(Spelling *spelling, const Loader *loader, TypeSet types) {
  const Model *model = loader->model;
  for (size_t i = 0; i < model->fields.count; i++)
    if (model->fields.items[i].holders & types && model->fields.items[i].access != FIELD_HIDDEN)
      spelling_offer(spelling, model->fields.items[i].name);
  if (types) vocabulary_offer(loader, WORD_ATTRIBUTE, spelling);
}

int names_field(Parser *parser, const char *name, TypeSet types) {
  const Model *model = parser->loader->model;
  int field = fields_find(model, name);
  if (field == NO_INDEX) {
    if (definitions_find(parser->loader, name, DEFINES_PARAMETER))
      parser_fail(
          parser,
          "'%s' is a parameter, which only an event's 'set' changes; an agent's own values go under 'state'",
          name);
    vocabulary_refuse(parser, WORD_NOT_A_VARIABLE, name);
    Spelling spelling = {.word = name};
    offer_fields(&spelling, parser->loader, types);
    parser_fail(parser, "no agent has '%s'%s", name, spelling_hint(&spelling));
  }
  if (!(model->fields.items[field].holders & types))
    parser_fail(parser, "type '%s' has no '%s'; add it to the type's state, or leave the type out",
                model->types.items[__builtin_ctzll(types)].name, name);
  return field;
}

void names_note_own(Parser *parser, const char *name, const char *function) {
  parser->mentions.own = name;
  parser->mentions.function = function;
}

Value names_attribute(Parser *parser, const Value *agent, const char *name) {
  Loader *loader = parser->loader;
  const Node *row = agent ? agent->at[0] : NULL;
  name = names_dotted(parser, name);
  if (!agent) parser_need_agent(parser, name);
  if (fields_find(loader->model, name) == NO_INDEX) {
    const Word *word = vocabulary_find(parser, WORD_ATTRIBUTE, name);
    if (!word && agent) word = vocabulary_find(parser, WORD_RELATION, name);
    if (word && !agent) names_note_own(parser, name, NULL);
    if (word) return word->of_agent(parser, word, agent);
  }
  int field = names_field(parser, name, agent ? agent->types : parser->scope.self);
  if (field == FIELD_ID && parser->scope.unnumbered)
    parser_fail(parser,
                "an agent has no id while it is being made; use 'id' in a rule, or under 'set' in 'start'");
  if (!agent && field < FIRST_VARIABLE && parser->scope.unset >> field & 1)
    parser_fail(parser, "'%s' has no value yet; give it above this line", name);
  if (!agent && loader->model->fields.items[field].holders & parser->scope.other)
    names_note_own(parser, name, NULL);
  else
    parser->mentions.means_own |= !agent;
  Value value = value_field(loader, field, row);
  if (field == FIELD_TYPE)
    value.types |= (agent ? agent->types : parser->scope.self) & loader->model->patches;
  return value;
}

// In any of YAML's spellings. NO_INDEX for any other word.
static int spelt_truth(const char *name) {
  static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
  for (size_t i = 0; i < LENGTH(words); i++)
    if (strcasecmp(name, words[i]) == 0) return (int)i % 2;
  return NO_INDEX;
}

static Value read_dt(Parser *parser, const Word *word) {
  if (parser->loader->model->dt == 0) parser_fail(parser, "the time step cannot depend on '%s'", word->name);
  return value_number(node_constant(parser->loader, parser->loader->model->dt));
}

static Value read_time(Parser *parser, const Word *word) {
  read_dt(parser, word);
  return value_number(node_time_of(parser->loader, node_step(parser->loader)));
}

const Node *names_elapsed(Parser *parser, const char *what) {
  Scope scope = parser->scope;
  if (!scope.schedule && (!scope.self || scope.at_birth || scope.in_measure))
    parser_fail(parser, "%s is about the time since a rule last ran; use it in a rule", what);
  return schedule_elapsed(parser->loader, scope.schedule ? *scope.schedule : (Schedule){.every = 1});
}

const Node *names_time_for_rates(Parser *parser) {
  const Schedule *schedule = parser->scope.schedule;
  return schedule_elapsed(parser->loader,
                          schedule && schedule->is_timed ? *schedule : (Schedule){.every = 1});
}

static Value read_elapsed(Parser *parser, const Word *word) {
  (void)word;
  return value_number(names_elapsed(parser, "'elapsed'"));
}

static Value read_step(Parser *parser, const Word *word) {
  (void)word;
  return value_number(node_step(parser->loader));
}

enum { CONSTANT_PI, CONSTANT_INFINITY };

static Value read_constant(Parser *parser, const Word *word) {
  return value_number(node_constant(parser->loader, word->variant == CONSTANT_PI ? M_PI : INFINITY));
}

static Value read_other(Parser *parser, const Word *word) {
  if (!parser->scope.other)
    parser_fail(parser,
                "'%s' is the neighbour in a query; use it as in count(agent within 2 where other.mass > 0)",
                word->name);
  return (Value){.kind = VALUE_AGENT, .at = {node_other(parser->loader)}, .types = parser->scope.other};
}

static Value speed_of(Parser *parser, const Word *word, const Value *agent) {
  (void)word;
  Loader *loader = parser->loader;
  return value_number(node_length(loader, value_field(loader, FIELD_VELOCITY, agent ? agent->at[0] : NULL)));
}

enum { RELATION_OFFSET, RELATION_DISTANCE, RELATION_DIRECTION };

static Value distance_of(Loader *loader, const Node *agent) {
  const Node *length = node_length(loader, value_offset(loader, agent));
  if (agent->op == OP_OTHER) return value_number(length);
  const Node *is_missing = node_binary(loader, OP_LESS, agent, node_constant(loader, 0));
  Node shape = {.op = OP_SELECT,
                .reads = READS_MISSING,
                .argument = {is_missing, node_constant(loader, INFINITY), length}};
  return value_number(graph_add(&loader->model->graph, shape));
}

static Value relation_to(Parser *parser, const Word *word, const Value *agent) {
  if (word->variant == RELATION_DISTANCE) return distance_of(parser->loader, agent->at[0]);
  Value offset = value_offset(parser->loader, agent->at[0]);
  return word->variant == RELATION_DIRECTION ? value_unit(parser->loader, offset) : offset;
}

const Word NAME_WORDS[] = {
    {WORD_NAME, "step", .read = read_step},
    {WORD_NAME, "time", .read = read_time},
    {WORD_NAME, "dt", .read = read_dt},
    {WORD_NAME, "elapsed", .read = read_elapsed},
    {WORD_NAME, "pi", CONSTANT_PI, .read = read_constant},
    {WORD_NAME, "infinity", CONSTANT_INFINITY, .read = read_constant},
    {WORD_NAME, "other", .read = read_other, .is_unlisted = true},
    {WORD_ATTRIBUTE, "speed", .of_agent = speed_of, .is_unlisted = true},
    {WORD_RELATION, "offset", RELATION_OFFSET, .of_agent = relation_to},
    {WORD_RELATION, "distance", RELATION_DISTANCE, .of_agent = relation_to},
    {WORD_RELATION, "direction", RELATION_DIRECTION, .of_agent = relation_to},
    {0},
};

static bool sees_earlier_measures(const Parser *parser) {
  return !parser->scope.in_measure && (parser->scope.self || parser->scope.of_world);
}

_Noreturn static void unknown_name(Parser *parser, const char *name) {
  const Loader *loader = parser->loader;
  if (parser->scope.other && vocabulary_find(parser, WORD_RELATION, name))
    parser_fail(parser, "unknown name '%s'; did you mean 'other.%s'?", name, name);
  if (parser->scope.self && strchr("xyz", name[0]) && !name[1])
    parser_fail(parser, "unknown name '%s'; did you mean 'position.%s'?", name, name);
  if (definitions_find(loader, name, DEFINES_MEASURE))
    parser_fail(parser,
                "'%s' is a measure, which only rules, events, sources, starting values, other measures and "
                "'stop' can read",
                name);
  vocabulary_refuse(parser, WORD_NOT_A_VALUE, name);
  if (fields_have_prefix(loader->model, name) || vocabulary_find(parser, WORD_THING, name))
    parser_fail(parser, "'%s' has several values; name one after a dot", name);
  if (categories_find(loader->model, name))
    parser_fail(parser,
                "'%s' is a category; write one of its labels, or give a type a variable that holds one",
                name);
  Spelling spelling = {.word = name};
  categories_offer(loader->model, &spelling);
  for (const Binding *let = parser->scope.lets; let; let = let->next) spelling_offer(&spelling, let->name);
  for (size_t i = 0; i < loader->definitions.count; i++)
    if (parser->scope.in_measure || sees_earlier_measures(parser) ||
        loader->definitions.items[i].kind != DEFINES_MEASURE)
      spelling_offer(&spelling, loader->definitions.items[i].yaml->key);
  for (size_t i = 0; i < loader->model->types.count; i++)
    spelling_offer(&spelling, loader->model->types.items[i].name);
  offer_fields(&spelling, loader, parser->scope.self);
  vocabulary_offer(loader, WORD_NAME, &spelling);
  for (const char *const *word = KEYS("speed", "true", "false"); *word; word++)
    spelling_offer(&spelling, *word);
  parser_fail(parser, "unknown name '%s'%s%s", name,
              parser->scope.event ? " (beside 'set', 'add' or 'emit', an event's 'when' cannot read agents)"
                                  : "",
              spelling_hint(&spelling));
}

static Value value_of_let(Parser *parser, const Binding *let) {
  if (let->unread) {
    Scope scope = parser->scope;
    scope.lets = let->next;
    *(Binding *)let =
        (Binding){let->name, expression_read(parser->loader, let->unread, scope), let->next, NULL};
  }
  parser->mentions.means_own |= let->value.at[0] && !node_is_uniform(let->value.at[0]);
  return let->value;
}

// An event's guard sees a parameter that the event sets as it would be otherwise.
static Value value_of_parameter(Parser *parser, Definition *parameter) {
  const Yaml *event = parser->scope.event;
  return yaml_get(yaml_get(event, "set"), parameter->yaml->key)
             ? events_read_parameter(parser->loader, parameter->yaml, event)
             : definitions_value(parser->loader, parameter, parser->source->origin);
}

static void note_hiding(Parser *parser, Definition *parameter, bool of_agents, const Definition *measure) {
  const char *name = parameter->yaml->key;
  Scope scope = parser->scope;
  bool in_run = (scope.self && !scope.at_birth) || scope.in_measure || scope.event;
  if (of_agents) parser->mentions.hiding = name;
  if ((measure && (measure->read || !measure->reading) && !scope.self) ||
      (in_run && (strcmp(name, "time") == 0 || strcmp(name, "step") == 0)))
    parser->mentions.hiding_name = name;
  if (!in_run || strcmp(name, "dt") != 0) return;
  Value value = definitions_value(parser->loader, parameter, parser->source->origin);
  if (value.kind == VALUE_NUMBER && value_is_constant(value) &&
      !yaml_get(yaml_get(parser->loader->model->document, "time"), "step") &&
      !node_is(value.at[0], parser->loader->model->dt))
    parser_refuse(
        parser,
        "'dt' is the parameter here, and a step takes %g; add 'step: dt' to 'time', or rename the parameter",
        parser->loader->model->dt);
}

static bool is_sign_of_numbers(const Token *sign, const Token *beyond) {
  if (sign->kind != TOKEN_SYMBOL) return false;
  if (token_is(sign, "==") || token_is(sign, "!=")) return beyond->kind == TOKEN_NUMBER;
  return strchr("<>+-*/%^", sign->text[0]);
}

// Whether the name that has just been read stands where only a number can.
static bool stands_for_number(const Parser *parser) {
  const Token *name = parser->next - 1;
  return is_sign_of_numbers(name + 1, name + 2) ||
         (name[-1].kind == TOKEN_SYMBOL && is_sign_of_numbers(name - 1, name - 2));
}

// Outside measures, a measure gives way to anything else of its name that could be meant.
static bool means_earlier_measure(Parser *parser, const char *name, bool of_agents) {
  const Model *model = parser->loader->model;
  if (!sees_earlier_measures(parser) || !definitions_find(parser->loader, name, DEFINES_MEASURE))
    return false;
  if (of_agents && parser->scope.self) {
    int field = fields_find(model, name);
    if (field != NO_INDEX && model->fields.items[field].kind == VALUE_TRUTH && stands_for_number(parser))
      parser_fail(
          parser,
          "'%s' is the agent's own here, which is true or false; to read the measure, give that another name",
          name);
    return false;
  }
  if (types_find(model, name) != NO_INDEX) return stands_for_number(parser);
  return spelt_truth(name) == NO_INDEX && !vocabulary_find(parser, WORD_NAME, name);
}

Value names_value(Parser *parser, const char *name) {
  Loader *loader = parser->loader;
  for (const Binding *let = parser->scope.lets; let; let = let->next)
    if (strcmp(let->name, name) == 0) return value_of_let(parser, let);
  Value label;
  if (categories_read_certain(parser, name, &label)) return label;
  const Word *thing = token_is(parser->next, ".") ? vocabulary_find(parser, WORD_THING, name) : NULL;
  if (thing) return thing->read(parser, thing);
  if (token_is(parser->next, ".") && fields_have_prefix(loader->model, name))
    return names_attribute(parser, NULL, name);
  bool of_agents =
      fields_find(loader->model, name) != NO_INDEX || vocabulary_find(parser, WORD_ATTRIBUTE, name);
  Definition *measure = parser->scope.in_measure ? definitions_find(loader, name, DEFINES_MEASURE) : NULL;
  Definition *definition = definitions_find(loader, name, DEFINES_PARAMETER);
  if (definition) note_hiding(parser, definition, of_agents, measure);
  if (definition) return value_of_parameter(parser, definition);
  definition = definitions_find(loader, name, DEFINES_REGION);
  if (!definition) definition = definitions_find(loader, name, DEFINES_GLOBAL);
  if (definition) return definitions_value(loader, definition, parser->source->origin);
  if (means_earlier_measure(parser, name, of_agents))
    return globals_earlier_measure(parser, definitions_find(loader, name, DEFINES_MEASURE));
  if (of_agents && (parser->scope.self || !measure)) return names_attribute(parser, NULL, name);
  int type = types_find(loader->model, name);
  if (measure && !(type != NO_INDEX && parser->scope.self))
    return definitions_value(loader, measure, parser->source->origin);
  if (type != NO_INDEX)
    return (Value){.kind = VALUE_TYPE, .at = {node_constant(loader, type)}, .types = UINT64_C(1) << type};
  if (spelt_truth(name) != NO_INDEX) return value_truth(node_constant(loader, spelt_truth(name)));
  const Word *word = vocabulary_find(parser, WORD_NAME, name);
  if (word) return word->read(parser, word);
  if (!categories_read_any(parser, name, &label)) unknown_name(parser, name);
  return label;
}

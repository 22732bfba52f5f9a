// Parses actions, which follow `do` in a rule.
#include "language/natives.h"
#include "language/vocabulary.h"

#include <string.h>

static const double root_of_twelve = 3.4641016151377544;

static Action blank(const Yaml *source, ActionKind kind) {
  return (Action){.kind = kind, .origin = source->origin, .search = NO_INDEX};
}

static Action with_value(Action action, Value value) {
  for (int i = 0; i < value_parts(value); i++) action.value[i] = value.at[i];
  return action;
}

int actions_settable_field(Parser *parser, const char *name, TypeSet types) {
  Model *model = parser->loader->model;
  int field = names_field(parser, name, types);
  if (field == FIELD_ID || field == FIELD_TYPE)
    parser_fail(parser, "an agent's %s never changes; spawn another and remove this one", name);
  if (types & model->patches && field < FIRST_VARIABLE)
    parser_fail(parser, "a patch's %s never changes; set only its state", name);
  if (model->fields.items[field].access != FIELD_WRITABLE)
    parser_fail(parser, "'%s' is kept for you, and cannot be set; copy it to a state variable", name);
  if (field == FIELD_VELOCITY && model_is_discrete(model))
    parser_fail(parser, "on sites, velocity follows from moves; use transport()");
  bool launches = parser->scope.at_birth && (types & ~model->guided) == 0;
  if (field == FIELD_VELOCITY && !model->physics.inertial && !launches)
    parser_fail(parser, "without inertia, velocity follows from forces; use move() or push(), or set "
                        "'dynamics: inertial' under 'motion'");
  model->physics.cohesive |= field == FIELD_COHESION;
  return field;
}

void actions_add_setting(Loader *loader, const Yaml *entry, Scope scope, ActionList *actions) {
  Parser place = {.loader = loader, .source = entry, .scope = scope};
  Action action = blank(entry, ACTION_SET);
  action.field = actions_settable_field(&place, entry->key, scope.self);
  action =
      with_value(action, expression_read_like(loader, entry, scope,
                                              value_like_field(&loader->model->fields.items[action.field])));
  LIST_PUSH(*actions, action);
}

void actions_add_set(int field, Value value, Origin origin, ActionList *actions) {
  LIST_PUSH(
      *actions,
      with_value((Action){.kind = ACTION_SET, .origin = origin, .field = field, .search = NO_INDEX}, value));
}

static Value read_value_for(Parser *parser, int field) {
  const Field *about = &parser->loader->model->fields.items[field];
  const char *what = arena_adopt(&parser->loader->scratch, memory_printf("a value for '%s'", about->name));
  return parser_expression_like(parser, value_like_field(about), what);
}

static bool picks_agent(const Token *token) {
  return (token_is(token, "nearest") || token_is(token, "any_one") ||
          (token_is(token, "best") && !natives_find("best"))) &&
         token_is(token + 1, "(");
}

bool actions_is_built_in(const char *name) {
  for (const Word *word = ACTION_WORDS; word->name; word++)
    if (!word->yields && strcmp(name, word->name) == 0) return true;
  return strcmp(name, "nearest") == 0 || strcmp(name, "any_one") == 0;
}

// Reads up to the field's name, and returns the agent whose field it is: all zeros for oneself.
static Value read_owner(Parser *parser) {
  const char *name = parser->next->text;
  if (picks_agent(parser->next)) {
    parser->next += 2;
    Value picked = functions_call(parser, name);
    parser_expect(parser, ".");
    return picked;
  }
  if (!token_is(parser->next + 1, ".") || fields_have_prefix(parser->loader->model, name)) {
    if (fields_find(parser->loader->model, name) != NO_INDEX &&
        definitions_find(parser->loader, name, DEFINES_PARAMETER))
      parser_fail(parser, "'%s' is also a parameter; write self.%s for the agent's own", name, name);
    return (Value){0};
  }
  parser->next += 2;
  if (strcmp(name, "self") == 0) return (Value){0};
  Value owner = names_value(parser, name);
  if (owner.kind == VALUE_VECTOR) parser_fail(parser, "a vector is set whole; write %s = [...]", name);
  return parser_need(parser, owner, VALUE_AGENT, "what precedes the dot");
}

static bool reads_field(const Node *value, const Action *action) {
  FieldUse use = {0};
  field_use_add_node(&use, value);
  return (action->target ? use.reads_of_others : use.reads)[action->field];
}

// `radius = radius + x` must not lose a small x to single precision. A bound on it stays exact.
static const Node *dithered(Loader *loader, const Node *value, const Action *action, int depth) {
  enum { DEEPEST = 4 };
  const Node *const *in = value->argument;
  if (value->op == OP_LOAD || !reads_field(value, action)) return value;
  if (depth == DEEPEST || (value->op != OP_MIN && value->op != OP_MAX && value->op != OP_SELECT))
    return node_binary(loader, OP_DITHER, value, node_step(loader));
  int first = value->op == OP_SELECT;
  const Node *a = dithered(loader, in[first], action, depth + 1),
             *b = dithered(loader, in[first + 1], action, depth + 1);
  return first ? node_select(loader, in[0], a, b) : node_binary(loader, value->op, a, b);
}

static void note_accumulation(Loader *loader, Action *action) {
  if (action->field >= FIRST_VARIABLE) return;
  action->accumulates = action->kind != ACTION_SET;
  for (int i = 0; action->kind == ACTION_SET && i < 3 && action->value[i]; i++)
    if (action->field == FIELD_POSITION)
      action->accumulates |= reads_field(action->value[i], action);
    else
      action->value[i] = dithered(loader, action->value[i], action, 0);
}

static void read_assignment(Parser *parser, Action action, ActionList *actions) {
  Loader *loader = parser->loader;
  Value owner = read_owner(parser);
  action.target = owner.at[0];
  action.field = actions_settable_field(parser, names_dotted(parser, parser_name(parser)),
                                        action.target ? owner.types : parser->scope.self);
  Field *field = &loader->model->fields.items[action.field];
  field->changes = true;
  const Token *sign = parser->next;

  if (parser_accept(parser, "=")) {
    action = with_value(action, read_value_for(parser, action.field));
  } else if (!kind_is_byte(field->kind) && (parser_accept(parser, "+=") || parser_accept(parser, "-="))) {
    Value change = read_value_for(parser, action.field);
    if (token_is(sign, "-="))
      change = value_combine(loader, OP_SUBTRACT, value_number(node_constant(loader, 0)), change);
    action.kind = action.field == FIELD_POSITION ? ACTION_MOVE : ACTION_ADD;
    action = with_value(action, change);
  } else if (!kind_is_byte(field->kind) && (parser_accept(parser, "*=") || parser_accept(parser, "/="))) {
    action.kind = token_is(sign, "*=") ? ACTION_SCALE_UP : ACTION_SCALE_DOWN;
    action = with_value(action, parser_expression_as(parser, VALUE_NUMBER, "a factor"));
  } else {
    if (token_is(parser->next, "==")) parser_fail(parser, "== compares; set a value with a single =");
    parser_unexpected(parser, kind_is_byte(field->kind) ? "'='" : "=, +=, -=, *= or /=");
  }
  note_accumulation(loader, &action);
  LIST_PUSH(*actions, action);
}

// Each component is uniform, with mean 0 and the given standard deviation.
static Value random_step(Parser *parser, Value deviation) {
  Loader *loader = parser->loader;
  double size = deviation.at[0]->op == OP_CONSTANT ? fabs(deviation.at[0]->value) : 0,
         least = box_least_random_step(&loader->model->box);
  if (size > 0 && size < least)
    parser_refuse(parser,
                  "a random step of %.2g would drown in the rounding of positions, which allows %.2g; shrink "
                  "the space, "
                  "or give the rule 'every' so that it takes longer steps",
                  size, least);
  Value centred =
      value_combine(loader, OP_SUBTRACT,
                    value_results(loader, node_random(loader, parser->scope, parser_purpose(parser)), 0),
                    value_number(node_constant(loader, 0.5)));
  Value width =
      value_combine(loader, OP_MULTIPLY, deviation, value_number(node_constant(loader, root_of_twelve)));
  return value_combine(loader, OP_MULTIPLY, centred, width);
}

static void read_spawn(Parser *parser, const Word *word, Action action, ActionList *actions) {
  Value type = parser_expression_as(parser, VALUE_TYPE, "what is spawned");
  if (type.types & parser->loader->model->patches)
    parser_fail(parser, "patches are there from the start, and cannot be spawned; name a type of agent");
  action.kind = (ActionKind)word->variant;
  action.purpose = parser_purpose(parser);
  LIST_PUSH(*actions, with_value(action, type));
  while (parser_accept(parser, ",")) {
    if (parser->next->kind != TOKEN_NAME ||
        !(token_is(parser->next + 1, "=") || token_is(parser->next + 1, ".")))
      parser_fail(parser,
                  "spawn() makes one agent, and only 'NAME = VALUE' may follow its type; for several, "
                  "repeat it, or keep their number in a variable and give each a rule, as in "
                  "'{when: litter >= 2, do: spawn(...)}'");
    Action setting = blank(parser->source, ACTION_SET);
    setting.on_newborn = true;
    setting.field = actions_settable_field(parser, names_dotted(parser, parser_name(parser)), type.types);
    parser_expect(parser, "=");
    setting = with_value(setting, read_value_for(parser, setting.field));
    LIST_PUSH(*actions, setting);
  }
}

static void read_motion(Parser *parser, const Word *word, Action action, ActionList *actions) {
  action.kind = (ActionKind)word->variant;
  const char *what = action.kind == ACTION_PUSH ? "the force in push()" : "the step in move()";
  action = with_value(action, parser_expression_as(parser, VALUE_VECTOR, what));
  LIST_PUSH(*actions, action);
}

static void read_random_walk(Parser *parser, const Word *word, Action action, ActionList *actions) {
  action.kind = (ActionKind)word->variant;
  Value deviation = parser_expression_as(parser, VALUE_NUMBER, "the step of random_walk()");
  action = with_value(action, random_step(parser, deviation));
  LIST_PUSH(*actions, action);
}

static void read_diffuse(Parser *parser, const Word *word, Action action, ActionList *actions) {
  Loader *loader = parser->loader;
  action.kind = (ActionKind)word->variant;
  const Node *diffusion = parser_expression_as(parser, VALUE_NUMBER, "the coefficient in diffuse()").at[0],
             *twice = node_binary(loader, OP_MULTIPLY, node_constant(loader, 2),
                                  names_elapsed(parser, "diffuse()"));
  if (diffusion->op == OP_CONSTANT && !(diffusion->value >= 0))
    parser_fail(parser, "the coefficient of diffusion is %g; it must be 0 or more", diffusion->value);
  const Node *deviation = node_unary(loader, OP_SQRT, node_binary(loader, OP_MULTIPLY, diffusion, twice));
  action = with_value(action, random_step(parser, value_number(deviation)));
  LIST_PUSH(*actions, action);
}

static void read_remove(Parser *parser, const Word *word, Action action, ActionList *actions) {
  action.kind = (ActionKind)word->variant;
  Value removed = {.types = parser->scope.self};
  if (!parser_accept(parser, "self") && !token_is(parser->next, ")"))
    removed = parser_expression_as(parser, VALUE_AGENT, "what is removed");
  if (removed.types & parser->loader->model->patches)
    parser_fail(parser, "a patch cannot be removed; change its state");
  action.target = removed.at[0];
  LIST_PUSH(*actions, action);
}

static void read_divide(Parser *parser, const Word *word, Action action, ActionList *actions) {
  action.kind = (ActionKind)word->variant;
  action.purpose = parser_purpose(parser);
  LIST_PUSH(*actions, action);
}

static void scale(Loader *loader, Action action, int field, const Node *exponent, ActionList *actions) {
  action.field = field;
  action.value[0] = node_unary(loader, OP_EXP, exponent);
  loader->model->fields.items[field].changes = true;
  LIST_PUSH(*actions, action);
}

static void read_grow(Parser *parser, const Word *word, Action action, ActionList *actions) {
  Loader *loader = parser->loader;
  action.kind = (ActionKind)word->variant;
  action.accumulates = true;
  const Node *rate = parser_expression_as(parser, VALUE_NUMBER, "the rate in grow()").at[0],
             *of_volume = node_binary(loader, OP_MULTIPLY, rate, names_time_for_rates(parser)),
             *dimensions = node_constant(loader, loader->model->box.dimensions);
  scale(loader, action, FIELD_RADIUS, node_binary(loader, OP_DIVIDE, of_volume, dimensions), actions);
  action.is_implied = true;
  scale(loader, action, FIELD_MASS, of_volume, actions);
}

const Word ACTION_WORDS[] = {
    {WORD_ACTION, "push", ACTION_PUSH, .act = read_motion},
    {WORD_ACTION, "move", ACTION_MOVE, .act = read_motion},
    {WORD_ACTION, "random_walk", ACTION_MOVE, .act = read_random_walk, .draws = true},
    {WORD_ACTION, "diffuse", ACTION_MOVE, .act = read_diffuse, .draws = true, .yields = true},
    {WORD_ACTION, "spawn", ACTION_SPAWN, .act = read_spawn},
    {WORD_ACTION, "divide", ACTION_DIVIDE, .act = read_divide},
    {WORD_ACTION, "remove", ACTION_REMOVE, .act = read_remove},
    {WORD_ACTION, "grow", ACTION_SCALE_UP, .act = read_grow, .yields = true},
    {0},
};

_Noreturn static void unknown_action(Parser *parser, const char *name) {
  vocabulary_refuse(parser, WORD_NOT_A_FUNCTION, name);
  Spelling spelling = {.word = name};
  vocabulary_offer(parser->loader, WORD_ACTION, &spelling);
  natives_offer_names(&spelling);
  parser_fail(parser, "unknown action '%s'%s%s", name, spelling_hint(&spelling),
              token_is(parser->next, ")") ? " (one written in C needs the program that registers it)" : "");
}

static void read_command(Parser *parser, const char *name, Action action, ActionList *actions) {
  const Native *native = natives_find(name);
  const Word *word = vocabulary_find(parser, WORD_ACTION, name);
  if (native)
    natives_read_call(parser, native, action, actions);
  else if (word)
    word->act(parser, word, action, actions);
  else
    unknown_action(parser, name);
}

static void read_simple(Parser *parser, ActionList *actions) {
  if (parser->next->kind != TOKEN_NAME) parser_unexpected(parser, "an action");
  Action action = blank(parser->source, ACTION_SET);
  const Word *thing = vocabulary_find(parser, WORD_THING, parser->next->text);
  bool bare = token_is(parser->next, "remove") || token_is(parser->next, "divide") ||
              (natives_find(parser->next->text) && !token_is(parser->next + 1, "."));
  if (token_is(parser->next, "if"))
    parser_fail(parser, "an action has no 'if'; put the condition in the rule's 'when', or write 'NAME = A "
                        "if CONDITION else B'");
  if (token_is(parser->next + 1, "(") && !picks_agent(parser->next)) {
    const char *name = parser_name(parser);
    parser->next++;
    read_command(parser, name, action, actions);
    parser_expect(parser, ")");
  } else if (bare && fields_find(parser->loader->model, parser->next->text) == NO_INDEX) {
    parser_fail(parser, "an action needs brackets; write %s()", parser->next->text);
  } else if (thing && thing->act) {
    parser->next++;
    thing->act(parser, thing, action, actions);
  } else if (!globals_read_action(parser, action, actions)) {
    read_assignment(parser, action, actions);
  }
}

static void skip_separators(Parser *parser) {
  while (parser_accept(parser, ";") || parser_accept(parser, ",")) continue;
}

// for NEIGHBOURS do ACTION, or for NEIGHBOURS do { ACTION; ACTION }
static void read_loop(Parser *parser, ActionList *actions) {
  AgentSet set = queries_neighbours(parser, "'for'");
  parser_expect(parser, "do");
  parser->scope.other = set.types;
  parser->scope.search = set.search;
  size_t first = actions->count;
  if (parser_accept(parser, "{"))
    for (; !parser_accept(parser, "}"); skip_separators(parser)) read_simple(parser, actions);
  else
    read_simple(parser, actions);
  parser->scope.other = 0;
  for (size_t i = first; i < actions->count; i++) {
    Action *action = &actions->items[i];
    if (!action->target || action->target->op != OP_OTHER || action->search != NO_INDEX)
      parser_fail(parser, "inside 'for', set other.NAME, remove(other), or link or bond it; for an effect "
                          "on oneself, use sum() or count()");
    action->search = set.search;
    action->where = set.where;
  }
}

void actions_read(Loader *loader, const Yaml *yaml, Scope scope, ActionList *actions) {
  for (size_t i = 0; yaml->kind == YAML_LIST && i < yaml->count; i++)
    actions_read(loader, &yaml->items[i], scope, actions);
  if (yaml->kind == YAML_LIST) return;
  if (yaml->kind == YAML_MAP)
    loader_fail(loader, yaml->origin, "an action is written 'NAME = VALUE', with no colon; check %.80s",
                yaml_summary(yaml, &loader->scratch));
  Parser parser = parser_start(loader, yaml, scope);
  do {
    if (parser_accept(&parser, "for"))
      read_loop(&parser, actions);
    else
      read_simple(&parser, actions);
    skip_separators(&parser);
  } while (parser.next->kind != TOKEN_END);
}

// Reads one expression or list of actions, checking types as it goes.
#pragma once

#include "language/value.h"

typedef enum { TOKEN_END, TOKEN_NUMBER, TOKEN_NAME, TOKEN_SYMBOL } TokenKind;

typedef struct {
  TokenKind kind;
  const char *text;
  double number;
  bool after_space;
} Token;

// What the present part of a query, or a comparison, has named. It shows whether that can be what was meant.
typedef struct {
  const char *own;         // a bare value of the asker's, which the neighbours have too
  const char *function;    // that has taken it for want of an argument, or NULL
  bool means_own;          // it has one that cannot be taken for the neighbour's
  const char *hiding_name; // a parameter that hides a measure or the clock
  const char *hiding;      // a parameter that hides a value of the agents'
} Mentions;

typedef struct {
  Loader *loader;
  const Yaml *source;
  const Token *next;
  Scope scope;
  uint64_t place; // the hash that keys its draws
  bool is_placed; // that includes the text
  Mentions mentions;
  TypeSet counted;     // the types that the enclosing total runs over
  const char *context; // if not NULL, leads the cause of a failure
} Parser;

// A set of agents as written: "platelet within 3 where other.active".
typedef struct {
  TypeSet types;
  bool names_types, is_acted_on;
  int search; // NO_INDEX for all the agents in the world
  const Node *where;
  // Unless NULL, it is given each result of a query of the set, and may return an equal one that costs less.
  const Node *(*rewrite)(Parser *parser, const Node *result);
} AgentSet;

// lexer.c
Parser parser_start(Loader *loader, const Yaml *source, Scope scope);
_Noreturn void parser_fail(Parser *parser, const char *format, ...) PRINTF_LIKE(2);
_Noreturn void parser_unexpected(Parser *parser, const char *wanted);
// As loader_refuse().
void parser_refuse(Parser *parser, const char *format, ...) PRINTF_LIKE(2);
bool token_is(const Token *token, const char *text);
bool parser_accept(Parser *parser, const char *text);
void parser_expect(Parser *parser, const char *text);
const char *parser_name(Parser *parser);

// draws.c
// For the next random call in the text.
int parser_purpose(Parser *parser);

// expression.c
Value parser_expression(Parser *parser);
Value parser_expression_as(Parser *parser, ValueKind kind, const char *what);
// Arithmetic only, stopping before a comparison or a word such as `where`.
Value parser_sum(Parser *parser);
Value parser_need(Parser *parser, Value value, ValueKind kind, const char *what);
// These two want the kind of `like`, and its category if it has one.
Value parser_expression_like(Parser *parser, Value like, const char *what);
Value parser_need_like(Parser *parser, Value value, Value like, const char *what);
void parser_need_agent(Parser *parser, const char *what);

// categories.c. These read on after a name, and are false unless it is a label. The first takes
// CATEGORY.LABEL, and a label of the category that is expected.
bool categories_read_certain(Parser *parser, const char *name, Value *value);
bool categories_read_any(Parser *parser, const char *name, Value *value);

// partial.c
// An OP_FUNCTION of the arguments, of which the unused are NULL. It is folded if they are constant.
const Node *partial_apply(Parser *parser, const NodeType *type, const Node *a, const Node *b, const Node *c);
// The same value, whose functions need have none unless the condition is as it `holds`.
const Node *partial_guard(Loader *loader, const Node *node, const Node *condition, bool holds);
// Adds to the model's requirements the functions in a value that is used in this scope.
void partial_require(Loader *loader, const Node *node, Scope scope);
// Once the model is read: adds those of actions and measures, and refuses those that the clock must fail.
void partial_finish(Loader *loader);

// names.c
Value names_value(Parser *parser, const char *name);
// In a query, a bare name has stood for the asker's own value: as an argument of `function`, unless that is
// NULL.
void names_note_own(Parser *parser, const char *name, const char *function);
// The time since the rule last ran.
const Node *names_elapsed(Parser *parser, const char *what);
// The time for which a rate acts: a step or, if the rule has a period in time, all since it last ran.
const Node *names_time_for_rates(Parser *parser);
// `agent.name`, or one's own if `agent` is NULL.
Value names_attribute(Parser *parser, const Value *agent, const char *name);
// In fields.c. Reads on after a name such as `walk`, and returns the whole of "walk.speed".
const char *names_dotted(Parser *parser, const char *name);
// A field that some of `types` have.
int names_field(Parser *parser, const char *name, TypeSet types);

// globals.c
// Reads an assignment, if the parser is at the name of a global.
bool globals_read_action(Parser *parser, Action action, ActionList *actions);
// Outside measures: what the measure was at the end of the step before.
Value globals_earlier_measure(Parser *parser, const Definition *measure);
// Gives a measure that has been read its fact, if anything reads that.
void globals_link_measure(Loader *loader, Measure *measure, ValueKind kind, Origin origin);
// Refuses starting agents whose values read a measure.
void globals_check_start(Loader *loader, const Source *source);

// functions.c: called after the opening bracket, and reads the closing one.
Value functions_call(Parser *parser, const char *name);

// actions.c
// Whether `name(` at the start of an action already means something.
bool actions_is_built_in(const char *name);
int actions_settable_field(Parser *parser, const char *name, TypeSet types);

// native_calls.c: called after the opening bracket. Adds an action like `blank` for each output.
void natives_read_call(Parser *parser, const Native *native, Action blank, ActionList *actions);

// sets.c and queries.c
// Reads TYPE [or TYPE]..., or nothing and returns 0.
TypeSet queries_types(Parser *parser);
// A search for the agents within a distance, for the engine's own use.
int queries_search_types(Model *model, TypeSet types, double radius);
int queries_search_sites(Model *model, SiteSet sites);
// A feature's set. Equal ones are stored once.
int queries_search(Model *model, Search search);
// Adds a total with this `op` and these arguments. In a measure that has groups, it is that of each group.
const Node *queries_total(Parser *parser, Node shape);
// Those on whom an action is taken.
AgentSet queries_neighbours(Parser *parser, const char *what);

// holders.c
// Whether an agent of these types has the variables on which the value depends: the neighbour in `agent`, or
// oneself if that is NULL.
const Node *holders_condition(Parser *parser, TypeSet types, const Node *agent, Value value);

// choices.c
// The function react().
Value choices_read_react(Parser *parser, const struct Word *word);
// Makes the type's rules from `first` on the actions of which it takes one in a step.
void choices_offer(Loader *loader, Type *type, size_t first);

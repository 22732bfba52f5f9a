// The rule language's lexer and parser, against docs/language.md and C's own arithmetic.
#include "language/vocabulary.h"
#include "models.h"
#include "suites.h"
#include "terms.h"

#include <string.h>

// The rule's keys follow, from line RULE_LINE.
#define MODEL_HEAD(size)                                                                                     \
  "space: {size: " size "}\n"                                                                                \
  "time: {step: 0.25, steps: 1}\n"                                                                           \
  "parameters: {rate: 6}\n"                                                                                  \
  "regions: {pond: {sphere: {at: centre(), radius: 2}}}\n"                                                   \
  "types:\n"                                                                                                 \
  "  rock: {}\n"                                                                                             \
  "  cell:\n"                                                                                                \
  "    state: {a: 0, b: 0, c: 0, ill: false, aim: centre()}\n"                                               \
  "    rules:\n"                                                                                             \
  "      - from: 0\n"
#define FLAT_HEAD MODEL_HEAD("[10, 10]")
#define SOLID_HEAD MODEL_HEAD("[10, 10, 10]")
enum { RULE_LINE = 11, CELL = 1 };

// Expressions read as in a rule of `cell`, all into one graph.
static Loader loader;
static Error loader_error;
static const Scope IN_RULE = {.self = 1 << CELL};

static void open_loader(const char *yaml) {
  Model *model = test_good_model(yaml);
  loader_error = (Error){0};
  loader = (Loader){.model = model, .error = &loader_error};
  loader.dimensions = loader.space_dimensions = model->box.dimensions;
  vocabulary_start(&loader);
  definitions_declare(&loader, yaml_get(model->document, "parameters"), DEFINES_PARAMETER);
  definitions_declare(&loader, yaml_get(model->document, "regions"), DEFINES_REGION);
}

static void open_flat(void) {
  open_loader(FLAT_HEAD "        do: a = 1\n");
}

static void open_solid(void) {
  open_loader(SOLID_HEAD "        do: a = 1\n");
}

static void close_loader(void) {
  loader_free(&loader);
  model_free(loader.model);
}

static const Yaml *source(const char *text) {
  Yaml *yaml = ARENA_NEW(&loader.scratch, Yaml, 1);
  *yaml = (Yaml){.origin = {"text", 1}, .text = text};
  return yaml;
}

static const Token *tokens(const char *text) {
  if (setjmp(loader.escape)) ck_abort_msg("%s", loader_error.message);
  return parser_start(&loader, source(text), IN_RULE).next;
}

static Value parse(const char *text) {
  if (setjmp(loader.escape)) ck_abort_msg("%s", loader_error.message);
  return expression_read(&loader, source(text), IN_RULE);
}

static const Node *node(const char *text) {
  return parse(text).at[0];
}

static double constant(const char *text) {
  const Node *folded = node(text);
  if (folded->op != OP_CONSTANT) ck_abort_msg("%s is not folded", text);
  return folded->value;
}

// Tokens

// In the spelling, # leads a number, @ a name and $ a symbol.
static const struct {
  const char *text, *spelling;
} TOKENS[] = {
    {" \t\n", ""},
    {"a_1+_b2", "@a_1 $+ @_b2 "},
    {"a<=b>=c==d!=e<f>g", "@a $<= @b $>= @c $== @d $!= @e $< @f $> @g "},
    {"+=-=*=/==", "$+= $-= $*= $/= $= "},
    {"a< =b", "@a $< $= @b "},
    {"2***3^4%5/6", "#2 $** $* #3 $^ #4 $% #5 $/ #6 "},
    {"([{,;}])", "$( $[ ${ $, $; $} $] $) "},
    {"other.aim.x", "@other $. @aim $. @x "},
    {"-1e-6-.5", "$- #1e-6 $- #.5 "},
    {"2e 3mm", "#2 @e #3 @mm "},
    {"nothing\n\tor order", "@nothing @or @order "},
};

START_TEST(text_splits_into_tokens) {
  static const char marks[] = {[TOKEN_NUMBER] = '#', [TOKEN_NAME] = '@', [TOKEN_SYMBOL] = '$'};
  char spelling[200] = "", *end = spelling;
  for (const Token *token = tokens(TOKENS[_i].text); token->kind != TOKEN_END; token++)
    end += sprintf(end, "%c%s ", marks[token->kind], token->text);
  ck_assert_str_eq(spelling, TOKENS[_i].spelling);
}
END_TEST

START_TEST(tokens_know_their_values_and_spacing) {
  const Token *token = tokens("0.1,5. 25E+2\n1e-6");
  ck_assert(token[0].number == 0.1 && token[2].number == 5 && token[3].number == 2500 &&
            token[4].number == 1e-6);
  ck_assert(!token[0].after_space && !token[2].after_space && token[3].after_space && token[4].after_space);
}
END_TEST

// Values

// Each would have another value, or none, if its operators bound in another order.
static const struct {
  const char *text;
  double value;
} CONSTANTS[] = {
    {"2 ^ 3 ^ 2", 512},
    {"2 ** 3 ** 2", 512},
    {"(2 ^ 3) ^ 2", 64},
    {"-2 ^ 2", -4},
    {"(-2) ^ 2", 4},
    {"2 ^ -1 * 8", 4},
    {"2 ^ -1 ^ 2", 0.5},
    {"2 * 3 ^ 2", 18},
    {"[2, 3].y ^ 2", 9},
    {"- -3", 3},
    {"2 - +3", -1},
    {"-7 % 3", 2},
    {"7 % -3", -2},
    {"5.5 % 2", 1.5},
    {"24 / 4 / 2", 3},
    {"24 / 4 * 2", 12},
    {"2 * 7 % 4", 2},
    {"7 % 4 * 2", 6},
    {"17 % 10 % 4", 3},
    {"2 + 3 * 4", 14},
    {"9 - 6 / 3", 7},
    {"9 + 7 % 4", 12},
    {"9 - 4 - 3", 2},
    {"9 - 4 + 3", 8},
    {"0.1 + 0.2 + 0.3", (0.1 + 0.2) + 0.3},
    {"1 + 1 == 2", true},
    {"3 < 2 + 2", true},
    {"3 > 2 > 1", true},
    {"1 < 3 < 2", false},
    {"2 < 1 < 3", false},
    {"1 != 2 != 1", true},
    {"2 <= 2 >= 2 == 2", true},
    {"2 < 2 or 2 > 2", false},
    {"not 1 > 2", true},
    {"not not true", true},
    {"not false and false", false},
    {"not true or true", true},
    {"true or true and false", true},
    {"false and true or true", true},
    {"true or true if false else false", false},
    {"1 if false or true else 2", 1},
    {"1 if true else 2 + 3", 1},
    {"1 if true else 2 if false else 3", 1},
    {"0 / 0 != 0 / 0", true},
    {"0 / 0 == 0 / 0 or 0 / 0 <= 1 or 0 / 0 >= 1", false},
    {"cell == cell and cell != rock", true},
    {"[1, 2] == [1, 2] and [1, 2] != [1, 3] and [1, 2] != [0, 2]", true},
    {"1.7 % 0.1 + -1.7 % -0.1 + -1e-20 % 1", 0},
    {"rate * dt", 1.5},
    {"pi", M_PI},
    {"-infinity", -INFINITY},
    {"round(2.5) * 10 + round(-2.5)", 28},
    {"floor(-1.5) * 10 + ceil(-1.5)", -21},
    {"sign(-3) * 100 + sign(0) * 10 + sign(3)", -99},
    {"clamp(0, 1, 3) * 100 + clamp(2, 1, 3) * 10 + clamp(4, 1, 3)", 123},
    {"min(3, 2, 1) * 10 + max(1, 2, 3)", 13},
    {"length([3, 4])", 5},
    {"dot([1, 2], [3, 4])", 11},
    {"cross([1, 2], [3, 4])", -2},
};

START_TEST(constants_fold_to_their_values) {
  double value = constant(CONSTANTS[_i].text);
  ck_assert_msg(value == CONSTANTS[_i].value, "%s is %.17g", CONSTANTS[_i].text, value);
}
END_TEST

START_TEST(functions_are_their_namesakes_in_c) {
  static const struct {
    const char *text;
    double (*function)(double);
  } calls[] = {{"sqrt(0.3)", sqrt}, {"cbrt(0.3)", cbrt}, {"exp(0.3)", exp},   {"log(0.3)", log},
               {"tanh(0.3)", tanh}, {"sin(0.3)", sin},   {"cos(0.3)", cos},   {"tan(0.3)", tan},
               {"asin(0.3)", asin}, {"acos(0.3)", acos}, {"atan(0.3)", atan}, {"abs(-0.3)", fabs}};
  for (size_t i = 0; i < LENGTH(calls); i++)
    ck_assert_double_eq_tol(constant(calls[i].text), calls[i].function(0.3), 1e-14);
  ck_assert_double_eq_tol(constant("atan2(1, -2)"), atan2(1, -2), 1e-14);
}
END_TEST

START_TEST(random_terms_keep_their_values) {
  enum { TERMS = 3000 };
  TermMaker maker = {.seed = 1};
  int compared = 0;
  for (int i = 0; i < TERMS; i++) {
    const Term *term = (i % 3 ? term_number : term_truth)(&maker, TERMS_OF_CONSTANTS, 2 + i % 4);
    double ours = constant(term_text(term)), plain = term_value(term, &(TermInputs){0});
    if (isnan(plain)) continue;
    if (ours != plain) ck_abort_msg("%.1500s is %.17g, not %.17g", term_text(term), ours, plain);
    compared++;
  }
  arena_free(&maker.arena);
  ck_assert_int_gt(compared, TERMS / 2);
}
END_TEST

typedef struct {
  const char *text;
  double parts[3];
} VectorCase;

static const VectorCase FLAT_VECTORS[] = {
    {"[1, 2] + [10, 20] * 2", {21, 42, 0}},
    {"-[1, 2] - 2 * [1, 1]", {-3, -4, 0}},
    {"[7, -7] % 3", {1, 2, 0}},
    {"[1, -1] / 0", {INFINITY, -INFINITY, 0}},
    {"[1 if false else 2, [3, 4].x]", {2, 3, 0}},
    {"[1, 2] if false else [3, 4]", {3, 4, 0}},
    {"unit([0, -4])", {0, -1, 0}},
    {"unit([0, 0])", {0, 0, 0}},
    {"limit([6, 8], 5)", {3, 4, 0}},
    {"limit([6, 8], 50)", {6, 8, 0}},
};

static const VectorCase SOLID_VECTORS[] = {
    {"[2, 4, 6] / 2 + [0, 0, [7, 8, 9].z]", {1, 2, 12}},
    {"cross([1, 2, 3], [4, 6, 9])", {0, 3, -2}},
    {"[length([2, 3, 6]), dot([1, 2, 3], [4, 5, 6]), 1 if [1, 2, 3] != [1, 2, 4] else 0]", {7, 32, 1}},
};

static void expect_vector(VectorCase wanted) {
  Value value = parse(wanted.text);
  ck_assert_int_eq(value.kind, VALUE_VECTOR);
  for (int i = 0; i < 3; i++)
    ck_assert_msg(node_is(value.at[i], wanted.parts[i]), "part %d of %s is %g", i, wanted.text,
                  value.at[i]->value);
}

START_TEST(flat_vectors_work_by_parts_and_have_no_z) {
  expect_vector(FLAT_VECTORS[_i]);
}
END_TEST

START_TEST(solid_vectors_work_by_parts) {
  expect_vector(SOLID_VECTORS[_i]);
}
END_TEST

static const struct {
  const char *text;
  ValueKind kind;
} KINDS[] = {
    {"a", VALUE_NUMBER},
    {"self.aim.y", VALUE_NUMBER},
    {"mean(other.ill over cell within 2)", VALUE_NUMBER},
    {"nearest(cell within 2).distance", VALUE_NUMBER},
    {"ill", VALUE_TRUTH},
    {"aim == position", VALUE_TRUTH},
    {"ill if a > b else chance(0.5)", VALUE_TRUTH},
    {"touching(pond)", VALUE_TRUTH},
    {"touching(rock or cell)", VALUE_TRUTH},
    {"a * aim", VALUE_VECTOR},
    {"sum(other.offset over agent touching)", VALUE_VECTOR},
    {"nearest(cell within 2)", VALUE_AGENT},
    {"one_of(rock, type)", VALUE_TYPE},
    {"pond", VALUE_REGION},
};

START_TEST(expressions_have_kinds) {
  ck_assert_str_eq(value_kind_name(parse(KINDS[_i].text).kind), value_kind_name(KINDS[_i].kind));
}
END_TEST

// The graph

static const struct {
  const char *first, *second;
  bool are_shared;
} PAIRS[] = {
    {"a * b + c", "((a)*self.b) + c", true},
    {"a + 2 * rate", "a + 12", true},
    {"a > b", "b < a", true},
    {"a < b < c", "a < b and b < c", true},
    {"a ^ 2", "a * a", true},
    {"(0 + 1 * a - 0) / 1", "a", true},
    {"true and ill or false", "ill", true},
    {"a if rate > 1 else b", "a", true},
    {"a if ill else a", "a", true},
    {"time", "step * 25 / 100", true},
    {"count(cell within 1 + 1 where other.ill)", "count(cell within 2 where other.ill)", true},
    {"a - b", "b - a", false},
    {"0 - a", "a", false},
    {"1 / a", "a", false},
    {"a < b", "a <= b", false},
    {"aim.x", "aim.y", false},
    {"a + 1", "a + 1.0000000000000002", false},
    {"a + b + c", "a + (b + c)", false},
    {"count(cell within 2)", "count(rock within 2)", false},
    {"count(cell within 2)", "count(cell within 3)", false},
    {"uniform(0, 1)", "uniform(0, 1)", false},
};

START_TEST(only_equal_nodes_are_shared) {
  const Node *first = node(PAIRS[_i].first), *second = node(PAIRS[_i].second);
  ck_assert_msg((first == second) == PAIRS[_i].are_shared, "%s, and %s", PAIRS[_i].first, PAIRS[_i].second);
}
END_TEST

START_TEST(a_repeated_part_adds_no_nodes) {
  const Node *part = node("sqrt(a + b)");
  size_t before = loader.model->graph.nodes.count;
  const Node *whole = node("sqrt(a + b) / sqrt(a + b)");
  ck_assert_uint_eq(loader.model->graph.nodes.count, before + 1);
  ck_assert(whole->op == OP_DIVIDE && whole->argument[0] == part && whole->argument[1] == part);
}
END_TEST

// Actions

static ActionList actions(const char *text) {
  static ActionList list; // a local one would be lost in a jump
  list = (ActionList){0};
  if (setjmp(loader.escape)) ck_abort_msg("%s", loader_error.message);
  actions_read(&loader, source(text), IN_RULE, &list);
  arena_adopt(&loader.scratch, list.items);
  return list;
}

static const struct {
  const char *text;
  ActionKind kind;
  const char *field, *value, *target; // NULL where there is none
} ACTIONS[] = {
    {"a = b + 1", ACTION_SET, "a", "b + 1", NULL},
    {"self.ill = a == b", ACTION_SET, "ill", "a == b", NULL},
    {"aim += [a, b]", ACTION_ADD, "aim", "[a, b]", NULL},
    {"a -= b - c", ACTION_ADD, "a", "-(b - c)", NULL},
    {"aim *= b + 1", ACTION_SCALE_UP, "aim", "b + 1", NULL},
    {"radius /= 2", ACTION_SCALE_DOWN, "radius", "2", NULL},
    {"position += aim", ACTION_MOVE, "position", "aim", NULL},
    {"move(aim)", ACTION_MOVE, NULL, "aim", NULL},
    {"push(-aim)", ACTION_PUSH, NULL, "-aim", NULL},
    {"spawn(cell)", ACTION_SPAWN, NULL, "cell", NULL},
    {"divide()", ACTION_DIVIDE, NULL, NULL, NULL},
    {"remove()", ACTION_REMOVE, NULL, NULL, NULL},
    {"remove(nearest(rock touching))", ACTION_REMOVE, NULL, NULL, "nearest(rock touching)"},
    {"nearest(cell within 2).b = a", ACTION_SET, "b", "a", "nearest(cell within 2)"},
};

START_TEST(actions_are_read) {
  ActionList list = actions(ACTIONS[_i].text);
  ck_assert_uint_eq(list.count, 1);
  const Action *action = list.items;
  ck_assert_int_eq(action->kind, ACTIONS[_i].kind);
  if (ACTIONS[_i].field) ck_assert_str_eq(loader.model->fields.items[action->field].name, ACTIONS[_i].field);
  Value value = ACTIONS[_i].value ? parse(ACTIONS[_i].value) : (Value){0};
  for (int i = 0; i < 3; i++) ck_assert_ptr_eq(action->value[i], value.at[i]);
  ck_assert_ptr_eq(action->target, ACTIONS[_i].target ? node(ACTIONS[_i].target) : NULL);
}
END_TEST

static const char *const ACTION_LISTS[] = {
    "[a = 1, b = max(2, 0), c = 3]",
    "a = 1; b = 2;; c = 3;",
    "a = 1, b = 2, c = 3",
    "|\n          a = 1\n          b = 1 +\n            1\n          c = 3",
    "\n          - a = 1; b = 2\n          - c = 3",
};

START_TEST(lists_of_actions_keep_their_order) {
  Model *model = test_good_model(
      arena_adopt(&loader.scratch, memory_printf(FLAT_HEAD "        do: %s\n", ACTION_LISTS[_i])));
  const ActionList *list = &model->types.items[CELL].rules.items[0].actions;
  ck_assert_uint_eq(list->count, 3);
  for (int i = 0; i < 3; i++) {
    ck_assert_int_eq(model->fields.items[list->items[i].field].name[0], 'a' + i);
    ck_assert(node_is(list->items[i].value[0], i + 1));
  }
  model_free(model);
}
END_TEST

START_TEST(a_loop_takes_one_action_or_those_in_braces) {
  ActionList list = actions("for cell within 2 where self.ill do {other.a = 1; remove(other)}; a = 2; "
                            "for rock within 3 do remove(other); b = 3");
  static const double radii[] = {2, 2, 0, 3, 0};
  ck_assert_uint_eq(list.count, LENGTH(radii));
  for (size_t i = 0; i < list.count; i++) {
    const Action *action = &list.items[i];
    ck_assert_double_eq_tol(
        action->search == NO_INDEX ? 0 : loader.model->searches.items[action->search].radius, radii[i], 1e-5);
    if (radii[i] > 0) ck_assert_ptr_eq(action->where, node(i < 2 ? "ill" : "true"));
  }
}
END_TEST

START_TEST(settings_in_spawn_are_the_newborns) {
  ActionList list = actions("spawn(cell, a = b, ill = true), a = c");
  ck_assert_uint_eq(list.count, 4);
  for (size_t i = 0; i < list.count; i++) ck_assert_int_eq(list.items[i].on_newborn, i == 1 || i == 2);
  ck_assert_ptr_eq(list.items[1].value[0], node("b"));
}
END_TEST

// Refusals

// A text in `let` may be of any kind, so a refusal is the text's own.
static Model *load_rule(const char *value, const char *action, Error *error) {
  char *yaml = memory_printf(FLAT_HEAD "        let: {it: \"%s\"}\n        do: \"%s\"\n", value, action);
  Model *model = test_model(yaml, error);
  free(yaml);
  return model;
}

static void expect_refusal(const char *value, const char *action, const char *cause) {
  Error error = {0};
  const char *text = value ? value : action;
  ck_assert_msg(!load_rule(value ? value : "0", value ? "a = 0" : action, &error), "%.200s is accepted",
                text);
  ck_assert_int_eq(error.status, STATUS_BAD_INPUT);
  char place[200];
  snprintf(place, sizeof place, ":%d: in \"%.120s", RULE_LINE + !value, text);
  const char *after_file = error.message + strlen(TEST_MODEL_PATH "XXXXXX");
  ck_assert_msg(strstr(error.message, TEST_MODEL_PATH) == error.message &&
                    strstr(after_file, place) == after_file,
                "%s lacks its place", error.message);
  ck_assert_msg(strstr(after_file + strlen(place), cause), "%s lacks \"%s\"", error.message, cause);
}

typedef struct {
  const char *text, *cause;
} Mistake;

static const Mistake BAD_VALUES[] = {
    {"ill && ill", "'&' is not an operator"},
    {"!ill", "'!' is not an operator"},
    {"a # half", "a comment cannot stand inside"},
    {"'red'", "a value cannot be text"},
    {"2 \xc3\x97 a", "'\xc3\x97' is a letter, sign or space outside ASCII"},
    {"a ? b", "'?' has no meaning"},
    {"a +", "expected a value, but the text ends"},
    {"* a", "expected a value, but found '*'"},
    {"(a", "expected ')', but the text ends"},
    {"[a, b)", "expected ']', but found ')'"},
    {"a)", "expected an operator or the end, but found ')'"},
    {"aim.", "expected a name"},
    {"a if ill", "expected 'else'"},
    {"a = 1", "compare with =="},
    {"0,5", "with a decimal point"},
    {"max(a, 0,5)", "the comma in 0,5 may be a decimal one"},
    {"3 mm", "without units"},
    {"ill + 1", "must be a number, not true or false; write '1 if"},
    {"2 * ill", "must be a number, not true or false"},
    {"-ill", "must be a number, not true or false"},
    {"not a", "what follows 'not' must be true or false, not a number"},
    {"a and ill", "must be true or false, not a number; compare it"},
    {"ill or nearest(cell touching)", "not an agent; write exists"},
    {"1 if a else 2", "what follows 'if' must be true or false"},
    {"1 if ill else aim", "what follows 'else', like what precedes 'if', must be a number, not a vector"},
    {"ill == 1", "must be true or false, not a number"},
    {"aim < 1", "each side of a comparison must be a number, not a vector"},
    {"1 < cell", "each side of a comparison must be a number, not a type"},
    {"aim + 1", "must be a vector, not a number; write [x, y]"},
    {"aim * aim", "a vector can only be scaled"},
    {"1 / aim", "a vector can only be scaled"},
    {"aim ^ 2", "the base of a power must be a number"},
    {"2 ^ aim", "a power must be a number"},
    {"[1, ill]", "a vector's component must be a number"},
    {"[1]", "2 components in this space, not 1"},
    {"[1, 2, 3, 4]", "2 components in this space, not 4"},
    {"aim.z", "a vector has no '.z'"},
    {"aim.xy", "a vector has no '.xy'"},
    {"a.x", "a number has no '.x'"},
    {"pond == pond", "regions cannot be compared"},
    {"pond if ill else pond", "cannot choose between regions"},
    {"raduis", "unknown name 'raduis'; did you mean 'radius'?"},
    {"self", "'self' is used as in"},
    {"other.a", "'other' is the neighbour in a query"},
    {"count(cell within 2) + other.a", "'other' is the neighbour in a query"},
    {"nearest(rock touching).a", "type 'rock' has no 'a'"},
    {"sqrtt(a)", "unknown function 'sqrtt'; did you mean 'sqrt'?"},
    {"pow(a, 2)", "write x ^ y"},
    {"divide()", "is an action, and has no value"},
    {"sqrt(a, b)", "sqrt() takes 1 argument, not 2"},
    {"inside()", "inside() takes at least 1 argument, not 0"},
    {"limit(aim, aim)", "argument 2 of limit() must be a number"},
    {"max(a, b, ill)", "argument 3 of max() must be a number"},
    {"chance(1.5)", "the chance is 1.5"},
    {"count(cell)", "sees only neighbours here"},
    {"count(cell within a)", "the distance after 'within' must be fixed"},
    {"count(cell within 0)", "must be more than 0"},
    {"count(cell within 2 where other.a)", "a condition on agents must be true or false"},
    {"min(other.aim over cell within 2)", "the value in min() must be a number"},
};

START_TEST(bad_values_are_refused_with_place_and_cause) {
  expect_refusal(BAD_VALUES[_i].text, NULL, BAD_VALUES[_i].cause);
}
END_TEST

static const Mistake BAD_ACTIONS[] = {
    {"1 = a", "expected an action, but found '1'"},
    {"a", "expected =, +=, -=, *= or /=, but the text ends"},
    {"a == 1", "== compares"},
    {"a = ill", "a value for 'a' must be a number"},
    {"ill += 1", "expected '=', but found '+='"},
    {"aim *= aim", "a factor must be a number"},
    {"aim.x = 1", "a vector is set whole"},
    {"id = 1", "an agent's id never changes"},
    {"rate = 1", "'rate' is a parameter"},
    {"velocity = aim", "without inertia"},
    {"push(1)", "the force in push() must be a vector"},
    {"spawn(rock, a = 1)", "type 'rock' has no 'a'"},
    {"remove", "write remove()"},
    {"mvoe(aim)", "unknown action 'mvoe'; did you mean 'move'?"},
    {"if ill a = 1", "an action has no 'if'"},
    {"for cell within 2 other.a = 1", "expected 'do'"},
    {"for cell within 2 do a = 1", "inside 'for', set other.NAME"},
    {"for cell within 2 do {other.a = 1", "expected an action, but the text ends"},
    {"for cell within 2 do other.a = 1; other.b = 1", "'other' is the neighbour in a query"},
};

START_TEST(bad_actions_are_refused_with_place_and_cause) {
  expect_refusal(NULL, BAD_ACTIONS[_i].text, BAD_ACTIONS[_i].cause);
}
END_TEST

// The text is `before` and `after` repeated around `core`. The whole expression counts as one level.
static const struct {
  const char *before, *core, *after;
  int most;
  const char *cause;
} LIMITS[] = {
    {"(", "a", ")", 199, "nested more than 200 deep"},
    {"abs(", "a", ")", 199, "nested more than 200 deep"},
    {"-", "a", "", 199, "nested more than 200 deep"},
    {"a ^ ", "a", "", 199, "nested more than 200 deep"},
    {"not ", "ill", "", 199, "nested more than 200 deep"},
    {"a if ill else ", "b", "", 199, "nested more than 200 deep"},
    {"", "a", " + (b)", 2000, "more than 2000 operations follow one another"},
    {"", "1", "0", 19999, "longer than 20000 letters"},
    {"", "max(a", ", b", 63, "max() has more than 64 arguments"},
};

static const char *repeat_limit(int limit, int times) {
  TextStream text;
  FILE *stream = text_open(&text);
  for (int i = 0; i < times; i++) fputs(LIMITS[limit].before, stream);
  fputs(LIMITS[limit].core, stream);
  for (int i = 0; i < times; i++) fputs(LIMITS[limit].after, stream);
  if (strchr(LIMITS[limit].core, '(')) fputc(')', stream);
  return arena_adopt(&loader.scratch, text_close(&text));
}

START_TEST(limits_are_reached_and_not_passed) {
  Error error = {0};
  Model *model = load_rule(repeat_limit(_i, LIMITS[_i].most), "a = 0", &error);
  ck_assert_msg(model, "%s", error.message);
  model_free(model);
  expect_refusal(repeat_limit(_i, LIMITS[_i].most + 1), NULL, LIMITS[_i].cause);
}
END_TEST

// The vocabulary

// A word hides an earlier one of its kind and name, which is lost unless the later one applies only at times.
START_TEST(no_word_hides_another) {
  const Word *words = loader.vocabulary.items;
  size_t hiding_at_times = 0;
  for (size_t later = 0; later < loader.vocabulary.count; later++)
    for (size_t earlier = 0; earlier < later; earlier++) {
      if (words[earlier].kind != words[later].kind || strcmp(words[earlier].name, words[later].name) != 0)
        continue;
      ck_assert_msg(words[later].applies && words[later].applies != words[earlier].applies,
                    "'%s' is there twice", words[later].name);
      hiding_at_times++;
    }
  ck_assert_uint_ge(hiding_at_times, 3); // min, max and touching, at least, are also queries
}
END_TEST

Suite *parser_suite(void) {
  Suite *suite = suite_create("parser");
  TCase *flat = tcase_create("flat"), *solid = tcase_create("solid"), *refusals = tcase_create("refusals");
  tcase_add_checked_fixture(flat, open_flat, close_loader);
  tcase_add_loop_test(flat, text_splits_into_tokens, 0, (int)LENGTH(TOKENS));
  tcase_add_test(flat, tokens_know_their_values_and_spacing);
  tcase_add_loop_test(flat, constants_fold_to_their_values, 0, (int)LENGTH(CONSTANTS));
  tcase_add_test(flat, functions_are_their_namesakes_in_c);
  tcase_add_test(flat, random_terms_keep_their_values);
  tcase_add_loop_test(flat, flat_vectors_work_by_parts_and_have_no_z, 0, (int)LENGTH(FLAT_VECTORS));
  tcase_add_loop_test(flat, expressions_have_kinds, 0, (int)LENGTH(KINDS));
  tcase_add_loop_test(flat, only_equal_nodes_are_shared, 0, (int)LENGTH(PAIRS));
  tcase_add_test(flat, a_repeated_part_adds_no_nodes);
  tcase_add_loop_test(flat, actions_are_read, 0, (int)LENGTH(ACTIONS));
  tcase_add_loop_test(flat, lists_of_actions_keep_their_order, 0, (int)LENGTH(ACTION_LISTS));
  tcase_add_test(flat, a_loop_takes_one_action_or_those_in_braces);
  tcase_add_test(flat, settings_in_spawn_are_the_newborns);
  tcase_add_loop_test(flat, limits_are_reached_and_not_passed, 0, (int)LENGTH(LIMITS));
  tcase_add_test(flat, no_word_hides_another);
  suite_add_tcase(suite, flat);
  tcase_add_checked_fixture(solid, open_solid, close_loader);
  tcase_add_loop_test(solid, solid_vectors_work_by_parts, 0, (int)LENGTH(SOLID_VECTORS));
  suite_add_tcase(suite, solid);
  tcase_add_loop_test(refusals, bad_values_are_refused_with_place_and_cause, 0, (int)LENGTH(BAD_VALUES));
  tcase_add_loop_test(refusals, bad_actions_are_refused_with_place_and_cause, 0, (int)LENGTH(BAD_ACTIONS));
  suite_add_tcase(suite, refusals);
  return suite;
}

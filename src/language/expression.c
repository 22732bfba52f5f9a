// Parses expressions by the precedence of their operators.
#include "language/none.h"
#include "language/vocabulary.h"

#include <string.h>

enum { MAX_NESTING = 200, MAX_CHAIN = 2000, MAX_NODES = 200000 };

Value parser_need(Parser *parser, Value value, ValueKind kind, const char *what) {
  if (value.kind == kind) return value;
  const char *hint = value.kind == VALUE_TRUTH && kind == VALUE_NUMBER   ? "; write '1 if ... else 0'"
                     : value.kind == VALUE_NUMBER && kind == VALUE_TRUTH ? "; compare it, as in '... > 0'"
                     : value.kind == VALUE_CATEGORY && kind == VALUE_TRUTH
                         ? "; compare each, as in 'stage == ill or stage == dead'"
                     : value.kind == VALUE_CATEGORY
                         ? "; labels are no numbers and have no order, so compare with == or !="
                     : kind == VALUE_CATEGORY                            ? "; write a label's name"
                     : value.kind == VALUE_VECTOR && kind != VALUE_AGENT ? "; take its length(...) or its .x"
                     : value.kind == VALUE_AGENT && kind == VALUE_TRUTH  ? "; write exists(...)"
                     : kind == VALUE_VECTOR && parser->loader->dimensions == 2 ? "; write [x, y]"
                     : kind == VALUE_VECTOR                                    ? "; write [x, y, z]"
                                                                               : "";
  parser_fail(parser, "%s must be %s, not %s%s", what, value_kind_name(kind), value_kind_name(value.kind),
              hint);
}

Value parser_need_like(Parser *parser, Value value, Value like, const char *what) {
  if (like.category && value.kind != VALUE_CATEGORY)
    parser_fail(parser, "%s must be a label of '%s', not %s; write one such as %s", what, like.category->name,
                value_kind_name(value.kind), like.category->labels[1]);
  if (like.category && value.category != like.category)
    parser_fail(parser, "%s must be a label of '%s', not of '%s'; write one such as %s", what,
                like.category->name, value.category->name, like.category->labels[1]);
  return parser_need(parser, value, like.kind, what);
}

static Value read_expecting(Parser *parser, Value like, Value (*read)(Parser *)) {
  const Category *outer = parser->scope.expected;
  parser->scope.expected = like.category;
  Value value = read(parser);
  parser->scope.expected = outer;
  return value;
}

void parser_need_agent(Parser *parser, const char *what) {
  if (parser->scope.self) return;
  if (parser->scope.event)
    parser_fail(parser,
                "an event's 'when' guards all its effects, so beside 'set', 'add', 'emit', 'once', 'lasts' "
                "or 'delay' it "
                "cannot use '%s', which reads agents; read a measure, or give the 'when' and the 'do' an "
                "event of their own",
                what);
  if (parser->source->key && strcmp(parser->source->key, "if") == 0)
    parser_fail(parser, "'if' is decided once, before the run, and '%s' belongs to one agent; write 'when'",
                what);
  parser_fail(parser, "'%s' belongs to one agent; %s", what,
              parser->scope.in_measure ? "put it inside count(), sum(), mean(), min() or max()"
                                       : "use it in a rule, or in a type's starting values");
}

static void descend(Parser *parser) {
  if (++parser->loader->depth > MAX_NESTING)
    parser_fail(parser, "nested more than %d deep; simplify it", MAX_NESTING);
}

static Value ascend(Parser *parser, Value value) {
  parser->loader->depth--;
  for (size_t i = 0; i < LENGTH(value.at); i++)
    if (value.at[i] && value.at[i]->depth > MAX_CHAIN)
      parser_fail(parser, "more than %d operations follow one another; simplify it", MAX_CHAIN);
  if (parser->loader->model->graph.nodes.count > MAX_NODES)
    parser_fail(parser, "the model has more than %d operations in all; simplify it", MAX_NODES);
  return value;
}

static Value vector_literal(Parser *parser) {
  const Node *parts[3] = {0};
  int count = 0;
  do {
    Value part = parser_expression_as(parser, VALUE_NUMBER, "a vector's component");
    if (count < 3) parts[count] = part.at[0];
    count++;
  } while (parser_accept(parser, ","));
  parser_expect(parser, "]");
  if (count != parser->loader->dimensions && model_has_floors(parser->loader->model))
    parser_fail(parser, "a vector has %d components here, not %d; write it as %s", parser->loader->dimensions,
                count,
                parser->loader->dimensions == 2 ? "[x, y]" : "[x, y, z], with its floor's height as z");
  if (count != parser->loader->dimensions)
    parser_fail(
        parser,
        "a vector has %d components in this space, not %d; check it, or the space's 'size' and 'dimensions'",
        parser->loader->dimensions, count);
  return value_vector(parser->loader, parts[0], parts[1], parts[2]);
}

static Value primary(Parser *parser) {
  if (parser->next->kind == TOKEN_NUMBER)
    return value_number(node_constant(parser->loader, parser->next++->number));
  if (parser_accept(parser, "[")) return vector_literal(parser);
  if (parser_accept(parser, "(")) {
    Value inner = parser_expression(parser);
    parser_expect(parser, ")");
    return inner;
  }
  if (parser->next->kind != TOKEN_NAME) parser_unexpected(parser, "a value");
  const char *name = parser_name(parser);
  if (parser_accept(parser, "(")) return functions_call(parser, name);
  if (!token_is(parser->next - 1, "self")) return names_value(parser, name);
  if (!parser_accept(parser, "."))
    parser_fail(parser, "'self' is used as in self.radius; an agent is never its own neighbour");
  Mentions before = parser->mentions;
  Value own = names_attribute(parser, NULL, parser_name(parser));
  parser->mentions = before;
  parser->mentions.means_own = true;
  return own;
}

static Value component(Parser *parser, Value vector, const char *name) {
  int axis = name[0] - 'x';
  if (vector.kind != VALUE_VECTOR) parser_fail(parser, "%s has no '.%s'", value_kind_name(vector.kind), name);
  if (name[1] || axis < 0 || axis >= parser->loader->dimensions)
    parser_fail(parser, "a vector has no '.%s'; use %s", name,
                parser->loader->dimensions == 2 ? ".x or .y" : ".x, .y or .z");
  return value_number(vector.at[axis]);
}

static Value postfix(Parser *parser) {
  Value value = primary(parser);
  while (parser_accept(parser, ".")) {
    const char *name = parser_name(parser);
    value =
        value.kind == VALUE_AGENT ? names_attribute(parser, &value, name) : component(parser, value, name);
  }
  return value;
}

static Value quantity(Parser *parser, Value value) {
  return value.kind == VALUE_VECTOR
             ? value
             : parser_need(parser, value, VALUE_NUMBER, "each side of an arithmetic sign");
}

static Value unary(Parser *parser);

static Value nested_unary(Parser *parser) {
  descend(parser);
  return ascend(parser, unary(parser));
}

static Value unary(Parser *parser) {
  Loader *loader = parser->loader;
  if (parser_accept(parser, "+")) return quantity(parser, nested_unary(parser));
  if (parser_accept(parser, "-")) {
    Value operand = quantity(parser, nested_unary(parser));
    return value_combine(loader, OP_SUBTRACT, value_number(node_constant(loader, 0)), operand);
  }
  Value base = postfix(parser);
  if (!parser_accept(parser, "^") && !parser_accept(parser, "**")) return base;
  parser_need(parser, base, VALUE_NUMBER, "the base of a power");
  return value_combine(loader, OP_POWER, base,
                       parser_need(parser, nested_unary(parser), VALUE_NUMBER, "a power"));
}

static Value product(Parser *parser) {
  for (Value left = unary(parser);;) {
    Op op = parser_accept(parser, "*")   ? OP_MULTIPLY
            : parser_accept(parser, "/") ? OP_DIVIDE
            : parser_accept(parser, "%") ? OP_MODULO
                                         : OP_CONSTANT;
    if (op == OP_CONSTANT) return left;
    Value right = quantity(parser, unary(parser));
    if (right.kind == VALUE_VECTOR && (left.kind == VALUE_VECTOR || op != OP_MULTIPLY))
      parser_fail(parser, "a vector can only be scaled by a number; use dot(a, b), cross(a, b) or length(a)");
    left = value_combine(parser->loader, op, quantity(parser, left), right);
  }
}

static Value sum(Parser *parser) {
  for (Value left = product(parser);;) {
    Op op = parser_accept(parser, "+") ? OP_ADD : parser_accept(parser, "-") ? OP_SUBTRACT : OP_CONSTANT;
    if (op == OP_CONSTANT) return left;
    Value right = parser_need(parser, product(parser), quantity(parser, left).kind,
                              "the right side of + or -, like the left,");
    left = value_combine(parser->loader, op, left, right);
  }
}

Value parser_sum(Parser *parser) {
  descend(parser);
  return ascend(parser, sum(parser));
}

static bool is_narrow(const Node *node) {
  return node->op == OP_LOAD && node->index >= FIELD_VELOCITY && node->index < FIRST_VARIABLE;
}

static bool is_distance(const Node *node) {
  if (node->op == OP_SELECT && node->reads & READS_MISSING) node = node->argument[2];
  return node->op == OP_PART && node->argument[0]->op == OP_OFFSET && node->part == OFFSET_LENGTH_PART;
}

// As for `within`, a distance that rounding has put beside its bound counts as on it.
static const Node *compare_distance(Loader *loader, Op op, const Node *a, const Node *b) {
  if (op == OP_EQUAL)
    return node_binary(loader, OP_AND, compare_distance(loader, OP_AT_MOST, a, b),
                       compare_distance(loader, OP_AT_MOST, b, a));
  double resolution = loader->model->box.resolution;
  const Node *bound = is_distance(a) ? b : a,
             *moved = node_binary(
                 loader, OP_ADD, bound,
                 node_constant(loader, is_distance(a) == (op == OP_AT_MOST) ? resolution : -resolution));
  return is_distance(a) ? node_binary(loader, op, a, moved) : node_binary(loader, op, moved, b);
}

// A radius that was set to 0.7 is to equal 0.7, though it is stored in single precision.
static const Node *compare_numbers(Loader *loader, Op op, const Node *a, const Node *b) {
  if (is_distance(a) != is_distance(b)) return compare_distance(loader, op, a, b);
  if (is_narrow(a) && !is_narrow(b)) return node_binary(loader, op, a, node_unary(loader, OP_NARROW, b));
  return node_binary(loader, op, is_narrow(b) && !is_narrow(a) ? node_unary(loader, OP_NARROW, a) : a, b);
}

static const Node *equal(Parser *parser, Value left, Value right) {
  if (left.kind == VALUE_REGION) parser_fail(parser, "regions cannot be compared; use inside(region)");
  parser_need_like(parser, right, left, "the right side of == or !=, like the left,");
  const Node *all = left.kind == VALUE_NUMBER ? none_compare(parser->loader, left.at[0], right.at[0]) : NULL;
  if (all) return all;
  all = node_constant(parser->loader, 1);
  for (int i = 0; i < value_parts(left); i++)
    all = node_binary(parser->loader, OP_AND, all,
                      compare_numbers(parser->loader, OP_EQUAL, left.at[i], right.at[i]));
  return all;
}

static const Node *compare(Parser *parser, const char *sign, Value left, Value right) {
  if (sign[0] == '=') return equal(parser, left, right);
  if (sign[0] == '!') return node_unary(parser->loader, OP_NOT, equal(parser, left, right));
  const Node *a = parser_need(parser, left, VALUE_NUMBER, "each side of a comparison").at[0];
  const Node *b = parser_need(parser, right, VALUE_NUMBER, "each side of a comparison").at[0];
  return compare_numbers(parser->loader, sign[1] ? OP_AT_MOST : OP_LESS, sign[0] == '<' ? a : b,
                         sign[0] == '<' ? b : a);
}

static const char *accept_comparison(Parser *parser) {
  static const char *const signs[] = {"==", "!=", "<", "<=", ">", ">="};
  for (size_t i = 0; i < LENGTH(signs); i++)
    if (parser_accept(parser, signs[i])) return signs[i];
  return NULL;
}

// The comparison has the same answer throughout the run, as it would not without the parameter.
static void refuse_hiding(Parser *parser) {
  const char *own = parser->mentions.hiding, *name = parser->mentions.hiding_name;
  if (own && parser->scope.self && !parser->scope.at_birth)
    parser_refuse(
        parser,
        "'%s' is the parameter here, so the answer never changes; write %s.%s, or rename the parameter", own,
        parser->scope.other ? "other" : "self", own);
  if (name)
    parser_refuse(parser,
                  "'%s' is the parameter here, and not the %s of that name, so the answer never changes; "
                  "rename the parameter",
                  name, vocabulary_find(parser, WORD_NAME, name) ? "built-in value" : "measure");
}

// One side runs from `first` up to `end`. A parameter may well be 0, to stand for nobody.
static void refuse_id_zero(Parser *parser, const Token *first, const Token *end, Value other_side) {
  const Node *id = other_side.kind == VALUE_NUMBER ? other_side.at[0] : NULL;
  if (end - first == 1 && token_is(first, "0") && id && id->op == OP_LOAD && id->index == FIELD_ID &&
      !id->argument[0])
    parser_refuse(parser, "ids count from 1, so no agent has the id 0; for the first, write 'id == 1'");
}

// a < b < c means a < b and b < c.
static Value comparison(Parser *parser) {
  bool is_spelt_out = token_is(parser->next, "true");
  Mentions before = parser->mentions;
  parser->mentions.hiding = parser->mentions.hiding_name = NULL;
  const Token *first = parser->next;
  Value left = sum(parser);
  const Node *all = NULL;
  for (const char *sign; (sign = accept_comparison(parser));) {
    const Token *second = parser->next;
    Value right = read_expecting(parser, left, sum);
    if (strchr("=!", sign[0])) {
      refuse_id_zero(parser, first, second - 1, right);
      refuse_id_zero(parser, second, parser->next, left);
    }
    first = second;
    const Node *holds = compare(parser, sign, left, right);
    all = all ? node_binary(parser->loader, OP_AND, all, holds) : holds;
    left = right;
  }
  if (all) left = value_truth(all);
  if (all && all->op == OP_CONSTANT) refuse_hiding(parser);
  if (before.hiding) parser->mentions.hiding = before.hiding;
  parser->loader->switches += left.kind == VALUE_TRUTH && value_is_constant(left) && !is_spelt_out;
  return left;
}

static Value negation(Parser *parser) {
  if (!parser_accept(parser, "not")) return comparison(parser);
  descend(parser);
  Value operand = parser_need(parser, negation(parser), VALUE_TRUTH, "what follows 'not'");
  return ascend(parser, value_truth(node_unary(parser->loader, OP_NOT, operand.at[0])));
}

static Value connect(Parser *parser, const char *word, Op op, Value (*operand)(Parser *)) {
  Value left = operand(parser);
  while (parser_accept(parser, word)) {
    const Node *a = parser_need(parser, left, VALUE_TRUTH, "each side of 'and' and 'or'").at[0];
    const Node *b = parser_need(parser, operand(parser), VALUE_TRUTH, "each side of 'and' and 'or'").at[0];
    left = value_truth(node_binary(parser->loader, op, a, b));
  }
  return left;
}

static Value conjunction(Parser *parser) {
  return connect(parser, "and", OP_AND, negation);
}

Value parser_expression(Parser *parser) {
  descend(parser);
  Value yes = connect(parser, "or", OP_OR, conjunction);
  if (!parser_accept(parser, "if")) return ascend(parser, yes);
  if (yes.kind == VALUE_REGION)
    parser_fail(parser, "'if' cannot choose between regions; choose between the results");
  Value condition =
      parser_need(parser, connect(parser, "or", OP_OR, conjunction), VALUE_TRUTH, "what follows 'if'");
  parser_expect(parser, "else");
  Value no = parser_expression_like(parser, yes, "what follows 'else', like what precedes 'if',");
  return ascend(parser, value_select(parser->loader, condition.at[0], yes, no));
}

Value parser_expression_as(Parser *parser, ValueKind kind, const char *what) {
  return parser_need(parser, parser_expression(parser), kind, what);
}

Value parser_expression_like(Parser *parser, Value like, const char *what) {
  return parser_need_like(parser, read_expecting(parser, like, parser_expression), like, what);
}

Value expression_read(Loader *loader, const Yaml *yaml, Scope scope) {
  if (yaml_is_empty(yaml))
    loader_fail(loader, yaml->origin, "'%s' has no value; give one", yaml->key ? yaml->key : "-");
  // YAML has already taken a vector apart, so put it together again.
  Yaml text = *yaml;
  if (yaml->kind == YAML_LIST)
    text = (Yaml){.key = yaml->key, .origin = yaml->origin, .text = yaml_summary(yaml, &loader->scratch)};
  if (!scope.expected) scope.expected = categories_find(loader->model, yaml->key);
  Parser parser = parser_start(loader, &text, scope);
  Value value = parser_expression(&parser);
  if (parser.next->kind != TOKEN_END) parser_unexpected(&parser, "an operator or the end");
  return value;
}

Value expression_read_as(Loader *loader, const Yaml *yaml, Scope scope, ValueKind kind) {
  return expression_read_like(loader, yaml, scope, (Value){.kind = kind});
}

Value expression_read_like(Loader *loader, const Yaml *yaml, Scope scope, Value like) {
  scope.expected = like.category;
  Parser place = {.loader = loader, .source = yaml};
  const char *what = yaml->key ? arena_adopt(&loader->scratch, memory_printf("'%s'", yaml->key)) : "this";
  Value value = parser_need_like(&place, expression_read(loader, yaml, scope), like, what);
  for (int part = 0; part < value_parts(value); part++) partial_require(loader, value.at[part], scope);
  return value;
}

// The built-in functions, other than queries over agents.
#include "base/random.h"
#include "model/living.h"
#include "model/natives.h"
#include "model/norms.h"
#include "model/sited.h"
#include "model/situated.h"

#include <string.h>

enum { MAX_ARGUMENTS = 64 };

typedef struct {
  Parser *parser;
  Loader *loader;
  const char *name;
  Op op;
  Value in[MAX_ARGUMENTS];
  int count;
} Call;

static Value scalar(const Call *call) {
  const Node *second = call->count > 1 ? call->in[1].at[0] : NULL;
  return value_number(node_binary(call->loader, call->op, call->in[0].at[0], second));
}

static Value extreme(const Call *call) {
  Value result = call->in[0];
  for (int i = 1; i < call->count; i++) result = value_combine(call->loader, call->op, result, call->in[i]);
  return result;
}

static Value number(const Call *call, double value) {
  return value_number(node_constant(call->loader, value));
}

static Value plus(const Call *call, Value a, Value b) {
  return value_combine(call->loader, OP_ADD, a, b);
}

static Value minus(const Call *call, Value a, Value b) {
  return value_combine(call->loader, OP_SUBTRACT, a, b);
}

static Value times(const Call *call, Value a, Value b) {
  return value_combine(call->loader, OP_MULTIPLY, a, b);
}

static Value apply(const Call *call, Op op, Value a) {
  return value_number(node_unary(call->loader, op, a.at[0]));
}

static Value rounded(const Call *call) {
  return apply(call, OP_FLOOR, plus(call, call->in[0], number(call, 0.5)));
}

static Value sign(const Call *call) {
  Value zero = number(call, 0), positive = value_combine(call->loader, OP_LESS, zero, call->in[0]);
  return minus(call, positive, value_combine(call->loader, OP_LESS, call->in[0], zero));
}

static Value arctangent(const Call *call) {
  return value_combine(call->loader, OP_ATAN2, call->in[0], number(call, 1));
}

static Value clamp(const Call *call) {
  return value_combine(call->loader, OP_MIN, value_combine(call->loader, OP_MAX, call->in[0], call->in[1]),
                       call->in[2]);
}

static Value length(const Call *call) {
  return value_number(node_length(call->loader, call->in[0]));
}

static Value unit(const Call *call) {
  return value_unit(call->loader, call->in[0]);
}

static Value limit(const Call *call) {
  Value share = value_combine(call->loader, OP_DIVIDE_OR_ZERO, call->in[1], length(call));
  return times(call, call->in[0], value_combine(call->loader, OP_MIN, share, number(call, 1)));
}

static Value dot(const Call *call) {
  return value_number(node_dot(call->loader, call->in[0], call->in[1]));
}

static Value cross(const Call *call) {
  const Node *const *a = call->in[0].at, *const *b = call->in[1].at, *parts[3];
  for (int i = 0, j = 1, k = 2; i < 3; j = k, k = i++)
    parts[i] = node_binary(call->loader, OP_SUBTRACT, node_binary(call->loader, OP_MULTIPLY, a[j], b[k]),
                           node_binary(call->loader, OP_MULTIPLY, a[k], b[j]));
  return call->loader->dimensions == 2 ? value_number(parts[2])
                                       : value_vector(call->loader, parts[0], parts[1], parts[2]);
}

static Value exists(const Call *call) {
  return value_truth(
      node_binary(call->loader, OP_AT_MOST, node_constant(call->loader, 0), call->in[0].at[0]));
}

static Value claim(const Call *call) {
  if (call->parser->scope.in_measure)
    parser_fail(call->parser, "claim() goes in a rule's 'when', and nowhere else");
  call->loader->claims++;
  Node shape = {.op = OP_CLAIM, .reads = READS_SELF, .argument = {call->in[0].at[0]}};
  return value_truth(graph_add(&call->loader->model->graph, shape));
}

static const Node *draw(const Call *call) {
  parser_need_agent(call->parser, call->name);
  return node_random(call->loader, call->parser->scope);
}

static Value fraction(const Call *call, const Node *drawn, int part) {
  return value_number(node_part(call->loader, drawn, part));
}

static Value chance(const Call *call) {
  const Node *p = call->in[0].at[0];
  if (p->op == OP_CONSTANT && !(p->value >= 0 && p->value <= 1))
    parser_fail(call->parser, "the chance is %g; make it a fraction from 0 to 1, or cap it with min()",
                p->value);
  Node shape = {.op = OP_LESS, .argument = {fraction(call, draw(call), 0).at[0], p}};
  return value_truth(graph_add(&call->loader->model->graph, shape));
}

static Value uniform(const Call *call) {
  return plus(call, call->in[0],
              times(call, minus(call, call->in[1], call->in[0]), fraction(call, draw(call), 0)));
}

static Value exponential(const Call *call) {
  return minus(call, number(call, 0),
               times(call, call->in[0], apply(call, OP_LOG, fraction(call, draw(call), 0))));
}

// Box and Muller's method.
static Value normal(const Call *call) {
  const Node *drawn = draw(call);
  Value size =
      apply(call, OP_SQRT, times(call, number(call, -2), apply(call, OP_LOG, fraction(call, drawn, 0))));
  Value turn = apply(call, OP_COS, times(call, number(call, 2 * M_PI), fraction(call, drawn, 1)));
  return plus(call, call->in[0], times(call, call->in[1], times(call, size, turn)));
}

static Value random_direction(const Call *call) {
  const Node *drawn = draw(call);
  Value angle = times(call, number(call, 2 * M_PI), fraction(call, drawn, 0)), z = number(call, 0);
  if (call->loader->dimensions == 3)
    z = minus(call, times(call, number(call, 2), fraction(call, drawn, 1)), number(call, 1));
  Value ring = apply(call, OP_SQRT, minus(call, number(call, 1), times(call, z, z)));
  return value_vector(call->loader, times(call, ring, apply(call, OP_COS, angle)).at[0],
                      times(call, ring, apply(call, OP_SIN, angle)).at[0], z.at[0]);
}

static Value one_of(const Call *call) {
  if (call->in[0].kind == VALUE_REGION) parser_fail(call->parser, "one_of() cannot choose between regions");
  Value drawn = fraction(call, draw(call), 0), chosen = call->in[0];
  for (int i = 1; i < call->count; i++) {
    parser_need(call->parser, call->in[i], chosen.kind, "each choice of one_of(), like the first,");
    const Node *reached =
        node_binary(call->loader, OP_LESS, node_constant(call->loader, (double)i / call->count), drawn.at[0]);
    chosen = value_select(call->loader, reached, call->in[i], chosen);
  }
  return chosen;
}

static Value random_point(const Call *call) {
  parser_need_agent(call->parser, call->name);
  Node shape = {.op = OP_RANDOM_POINT,
                .index = PURPOSE_MODEL + call->loader->purposes++,
                .part = call->count ? call->in[0].region : NO_INDEX,
                .reads = READS_SELF | READS_COSTLY,
                .argument = {call->parser->scope.other ? node_other(call->loader) : NULL}};
  return value_results(call->loader, graph_add(&call->loader->model->graph, shape), 0);
}

// Asks about the point in argument `optional`, or else about the agent's own position.
static const Node *locate(const Call *call, Op op, int index, int optional, const Node *exact_up_to) {
  parser_need_agent(call->parser, call->name);
  Value point = call->count > optional ? call->in[optional] : value_field(call->loader, FIELD_POSITION, NULL);
  Node shape = {.op = op,
                .index = index,
                .reads = READS_SELF | READS_COSTLY,
                .argument = {point.at[0], point.at[1], point.at[2], exact_up_to}};
  return graph_add(&call->loader->model->graph, shape);
}

static Value inside(const Call *call) {
  return value_truth(locate(call, OP_INSIDE, call->in[0].region, 1, NULL));
}

static Value near(const Call *call) {
  const Node *reach = call->in[1].at[0], *distance = locate(call, OP_DISTANCE, call->in[0].region, 2, reach);
  return value_truth(node_binary(call->loader, OP_LESS, node_part(call->loader, distance, 0), reach));
}

static Value touching(const Call *call) {
  Call nearness = *call;
  parser_need_agent(call->parser, call->name);
  nearness.in[1] = times(call, value_field(call->loader, FIELD_RADIUS, NULL), number(call, TOUCHING_MARGIN));
  return near(&nearness);
}

static const Node *exact_distance(const Call *call) {
  return locate(call, OP_DISTANCE, call->in[0].region, 1, node_constant(call->loader, INFINITY));
}

static Value distance_to(const Call *call) {
  return value_number(node_part(call->loader, exact_distance(call), 0));
}

static Value direction_to(const Call *call) {
  return minus(call, number(call, 0), value_results(call->loader, exact_distance(call), 1));
}

static Value route(const Call *call) {
  int index =
      regions_route(call->loader, call->in[0].region, call->in[1].region, call->parser->source->origin);
  return value_results(call->loader, locate(call, OP_ROUTE, index, 2, NULL), 0);
}

// The region in the first argument; NULL if there is none, which stands for the whole space.
static const Region *region_or_space(const Call *call) {
  const Model *model = call->loader->model;
  if (call->count > 0) return model->regions.items[call->in[0].region].shape;
  if (model->box.dimensions == 0)
    parser_fail(call->parser, "the space cannot depend on its own %s()", call->name);
  return NULL;
}

static Value volume(const Call *call) {
  const Region *region = region_or_space(call);
  return number(call, region ? region_volume(region) : box_volume(&call->loader->model->box));
}

static Bounds bounds(const Call *call) {
  const Region *region = region_or_space(call);
  const Box *box = &call->loader->model->box;
  return region ? region_bounds(region) : (Bounds){box->origin, vec_add(box->origin, box->size)};
}

static Value centre(const Call *call) {
  Bounds around = bounds(call);
  return value_fixed_vector(call->loader, vec_scale(vec_add(around.low, around.high), 0.5));
}

static Value extent(const Call *call) {
  Bounds around = bounds(call);
  return value_fixed_vector(call->loader, vec_sub(around.high, around.low));
}

static Vec fixed_point(const Call *call) {
  if (!value_is_constant(call->in[1]) || !vec_is_finite(value_as_vec(call->in[1])))
    parser_fail(call->parser, "%s() is worked out once, before the run; give it a fixed, finite point",
                call->name);
  return value_as_vec(call->in[1]);
}

static Value surface_point(const Call *call) {
  return value_fixed_vector(call->loader,
                            region_nearest_surface_point(region_or_space(call), fixed_point(call)));
}

static Value farthest_point(const Call *call) {
  return value_fixed_vector(call->loader, route_farthest_point(region_or_space(call), fixed_point(call)));
}

static Value sees(const Call *call) {
  return value_truth(senses_sees(call->parser, call->in[0], node_constant(call->loader, 1)));
}

static Value at_object(const Call *call) {
  parser_need_agent(call->parser, call->name);
  return value_truth(
      tasks_at_object(call->parser, call->count ? call->in[0].region : NO_INDEX, call->name[0] == 'q'));
}

// On a floor plan, only the floor counts as area.
static Value density(const Call *call) {
  Loader *loader = call->loader;
  if (!call->parser->scope.in_measure)
    parser_fail(call->parser, "density() counts across the whole world, so only a measure can ask it");
  int region = call->in[0].region;
  double area = situation_has_floors(&loader->model->situation)
                    ? floors_area(loader, region, call->parser->source->origin)
                    : region_volume(region_or_space(call));
  if (area == 0) parser_fail(call->parser, "the region has no floor in it; move it onto the plan");
  Value at = value_field(loader, FIELD_POSITION, NULL);
  const Node *is_inside =
      graph_add(&loader->model->graph, (Node){.op = OP_INSIDE,
                                              .index = region,
                                              .reads = READS_SELF | READS_COSTLY,
                                              .argument = {at.at[0], at.at[1], at.at[2]}});
  Node count = {.op = OP_WORLD_SUM, .reads = READS_WORLD, .argument = {is_inside, node_constant(loader, 1)}};
  return value_combine(loader, OP_DIVIDE, value_number(graph_add(&loader->model->graph, count)),
                       number(call, area));
}

typedef struct {
  const char *name;
  // A letter for each argument: number, vector, region, agent, or * for any. What follows | may be left out,
  // and + repeats the letter before it.
  const char *takes;
  Value (*build)(const Call *);
  Op op;
} Function;

#define SCALAR(name, takes, op)                                                                              \
  { name, takes, scalar, op }
#define BUILT(name, takes)                                                                                   \
  { #name, takes, name, OP_CONSTANT }

static const Function functions[] = {
    SCALAR("abs", "n", OP_ABS),
    SCALAR("floor", "n", OP_FLOOR),
    SCALAR("ceil", "n", OP_CEIL),
    SCALAR("sqrt", "n", OP_SQRT),
    SCALAR("cbrt", "n", OP_CBRT),
    SCALAR("exp", "n", OP_EXP),
    SCALAR("log", "n", OP_LOG),
    SCALAR("sin", "n", OP_SIN),
    SCALAR("cos", "n", OP_COS),
    SCALAR("tan", "n", OP_TAN),
    SCALAR("asin", "n", OP_ASIN),
    SCALAR("acos", "n", OP_ACOS),
    SCALAR("atan2", "nn", OP_ATAN2),
    SCALAR("tanh", "n", OP_TANH),
    {"min", "nn+", extreme, OP_MIN},
    {"max", "nn+", extreme, OP_MAX},
    {"round", "n", rounded, OP_CONSTANT},
    {"center", "|r", centre, OP_CONSTANT},
    {"atan", "n", arctangent, OP_CONSTANT},
    BUILT(sign, "n"),
    BUILT(clamp, "nnn"),
    BUILT(length, "v"),
    BUILT(unit, "v"),
    BUILT(limit, "vn"),
    BUILT(dot, "vv"),
    BUILT(cross, "vv"),
    BUILT(exists, "a"),
    BUILT(claim, "a"),
    BUILT(chance, "n"),
    BUILT(uniform, "nn"),
    BUILT(exponential, "n"),
    BUILT(normal, "nn"),
    BUILT(random_direction, ""),
    BUILT(one_of, "*+"),
    BUILT(random_point, "|r"),
    BUILT(inside, "r|v"),
    BUILT(near, "rn|v"),
    BUILT(touching, "r"),
    BUILT(distance_to, "r|v"),
    BUILT(direction_to, "r|v"),
    BUILT(route, "rr|v"),
    BUILT(volume, "|r"),
    BUILT(centre, "|r"),
    BUILT(extent, "|r"),
    BUILT(surface_point, "rv"),
    BUILT(farthest_point, "rv"),
    BUILT(sees, "*"),
    BUILT(density, "r"),
    {"using", "|r", at_object, OP_CONSTANT},
    {"queuing", "|r", at_object, OP_CONSTANT},
};

void functions_refuse_synonym(Parser *parser, const char *name) {
  static const char *const synonyms[][2] = {
      {"ln", "log(x)"},
      {"log10", "log(x) / log(10)"},
      {"log2", "log(x) / log(2)"},
      {"pow", "x ^ y"},
      {"mod", "x % y"},
      {"int", "floor(x)"},
      {"rand", "uniform(0, 1)"},
      {"random", "uniform(0, 1)"},
      {"lognormal", "exp(normal(m, s))"},
      {"norm", "length(v)"},
      {"normalize", "unit(v)"},
      {"rotate", "[v.x * cos(a) - v.y * sin(a), v.x * sin(a) + v.y * cos(a)]"},
      {"average", "mean(...)"},
      {"distance", "AGENT.distance or distance_to(REGION)"},
      {"if", "'A if CONDITION else B', or the rule's 'when'"},
      {"die", "remove()"},
      {"kill", "remove(AGENT)"}};
  for (size_t i = 0; i < LENGTH(synonyms); i++)
    if (strcmp(synonyms[i][0], name) == 0)
      parser_fail(parser, "there is no %s(); write %s", name, synonyms[i][1]);
}

static const Function *find_function(Parser *parser, const char *name) {
  for (size_t i = 0; i < LENGTH(functions); i++)
    if (strcmp(functions[i].name, name) == 0) return &functions[i];
  if (natives_find(name) || actions_have(name))
    parser_fail(parser, "%s() is an action, and has no value; put it under 'do'", name);
  if (substances_find(parser->loader->model, name) != NO_INDEX)
    parser_fail(parser, "a substance is known only where an agent is; write %s, other.%s or gradient(%s)",
                name, name, name);
  functions_refuse_synonym(parser, name);
  Spelling spelling = {.word = name};
  for (size_t i = 0; i < LENGTH(functions); i++) spelling_offer(&spelling, functions[i].name);
  queries_offer_names(&spelling);
  for (const char *const *word = KEYS("gradient", "amount"); *word; word++) spelling_offer(&spelling, *word);
  parser_fail(parser, "unknown function '%s'%s", name, spelling_hint(&spelling));
}

static void check_arguments(const Call *call, const char *takes) {
  int least = (int)strcspn(takes, "|+");
  int most = strchr(takes, '+') ? MAX_ARGUMENTS : (int)strlen(takes) - (strchr(takes, '|') != NULL);
  if (call->count < least || call->count > most)
    parser_fail(call->parser, "%s() takes %s%d argument%s, not %d", call->name,
                least == most         ? ""
                : call->count < least ? "at least "
                                      : "at most ",
                call->count < least ? least : most, (call->count < least ? least : most) == 1 ? "" : "s",
                call->count);
  for (int i = 0; i < call->count; i++, takes += takes[1] != '+') {
    takes += *takes == '|';
    if (*takes == '*') continue;
    ValueKind kind = *takes == 'n'   ? VALUE_NUMBER
                     : *takes == 'v' ? VALUE_VECTOR
                     : *takes == 'r' ? VALUE_REGION
                                     : VALUE_AGENT;
    parser_need(call->parser, call->in[i], kind,
                arena_adopt(&call->loader->scratch, memory_printf("argument %d of %s()", i + 1, call->name)));
  }
}

static Value given(Parser *parser) {
  const char *name = parser_name(parser);
  const Definition *parameter = definitions_find(parser->loader, name, DEFINES_PARAMETER);
  if (!parameter)
    parser_fail(parser, "given() takes a parameter, and '%s' is none; add it under 'parameters'", name);
  parser_expect(parser, ")");
  return value_truth(node_constant(parser->loader, !yaml_is_empty(parameter->yaml)));
}

// Where any number of arguments will do, nothing else would show the mistake in max(x, 0,5).
static void refuse_decimal_comma(Parser *parser, const Token *first) {
  const Token *doubtful = NULL;
  bool has_spaced = false;
  long depth = 0;
  for (const Token *token = first; token < parser->next; token++) {
    depth += (token_is(token, "(") || token_is(token, "[")) - (token_is(token, ")") || token_is(token, "]"));
    if (depth > 0 || !token_is(token, ",")) continue;
    has_spaced |= token[1].after_space;
    if (!token[1].after_space && token[-1].kind == TOKEN_NUMBER && token[1].kind == TOKEN_NUMBER &&
        !strchr(token[-1].text, '.') && !strchr(token[1].text, '.'))
      doubtful = token;
  }
  if (doubtful && has_spaced)
    parser_fail(parser, "the comma in %s,%s may be a decimal one; write a point, or a space after it",
                doubtful[-1].text, doubtful[1].text);
}

Value functions_call(Parser *parser, const char *name) {
  Value result;
  if (strcmp(name, "given") == 0) return given(parser);
  if (strcmp(name, "react") == 0 && !natives_find(name)) return choices_read_react(parser);
  if (strcmp(name, "follows") == 0 && !natives_find(name)) return norms_read_follows(parser);
  if (strcmp(name, "gradient") == 0) return substances_read_gradient(parser);
  if (strcmp(name, "amount") == 0) return substances_read_amount(parser);
  if (queries_call(parser, name, &result)) return result;
  const Function *function = find_function(parser, name);
  Call call = {.parser = parser, .loader = parser->loader, .name = name, .op = function->op};
  const Token *first = parser->next;
  for (bool more = !token_is(parser->next, ")"); more; more = parser_accept(parser, ",")) {
    if (call.count == MAX_ARGUMENTS)
      parser_fail(parser, "%s() has more than %d arguments", name, MAX_ARGUMENTS);
    call.in[call.count++] = parser_expression(parser);
  }
  if (strchr(function->takes, '+')) refuse_decimal_comma(parser, first);
  parser_expect(parser, ")");
  check_arguments(&call, function->takes);
  return function->build(&call);
}

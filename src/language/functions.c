// The built-in functions, other than queries over agents.
#include "language/natives.h"
#include "language/vocabulary.h"

#include <string.h>

static Value scalar(const Call *call) {
  const Node *second = call->count > 1 ? call->in[1].at[0] : NULL;
  return value_number(node_binary(call->loader, (Op)call->variant, call->in[0].at[0], second));
}

static Value extreme(const Call *call) {
  Value result = call->in[0];
  for (int i = 1; i < call->count; i++)
    result = value_combine(call->loader, (Op)call->variant, result, call->in[i]);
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
  if (!call->parser->scope.of_world) parser_need_agent(call->parser, call->name);
  return node_random(call->loader, call->parser->scope, parser_purpose(call->parser));
}

static Value fraction(const Call *call, const Node *drawn, int part) {
  return value_number(node_part(call->loader, drawn, part));
}

static Value with_chance(const Call *call, const Node *p) {
  Node shape = {.op = OP_LESS, .argument = {fraction(call, draw(call), 0).at[0], p}};
  return value_truth(graph_add(&call->loader->model->graph, shape));
}

static Value chance(const Call *call) {
  const Node *p = call->in[0].at[0];
  if (p->op == OP_CONSTANT && !(p->value >= 0 && p->value <= 1))
    parser_fail(call->parser, "the chance is %g; make it a fraction from 0 to 1, or cap it with min()",
                p->value);
  return with_chance(call, p);
}

// Whether something that comes at random, so often in a unit of time, has come since the rule last ran.
static Value at_rate(const Call *call) {
  const Node *rate = call->in[0].at[0];
  if (rate->op == OP_CONSTANT && !(rate->value >= 0))
    parser_fail(call->parser, "the rate is %g; it must be 0 or more", rate->value);
  Value expected = times(call, call->in[0], value_number(names_elapsed(call->parser, "at_rate()"))),
        one = number(call, 1);
  Value exact = minus(call, one, apply(call, OP_EXP, minus(call, number(call, 0), expected)));
  // That difference would round a very small chance away.
  const Node *is_rare = node_binary(call->loader, OP_LESS, expected.at[0], node_constant(call->loader, 1e-8));
  Value happens = with_chance(call, value_select(call->loader, is_rare, expected, exact).at[0]);
  if (node_is_uniform(expected.at[0])) return happens;
  // The chance is under the expected number, so a rule works out the exponential for only a few agents.
  const Node *may_happen = node_binary(call->loader, OP_LESS, happens.at[0]->argument[0], expected.at[0]);
  return value_truth(node_binary(call->loader, OP_AND, may_happen, happens.at[0]));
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
    parser_need_like(call->parser, call->in[i], chosen, "each choice of one_of(), like the first,");
    const Node *reached =
        node_binary(call->loader, OP_LESS, node_constant(call->loader, (double)i / call->count), drawn.at[0]);
    chosen = value_select(call->loader, reached, call->in[i], chosen);
  }
  return chosen;
}

static Value random_point(const Call *call) {
  parser_need_agent(call->parser, call->name);
  Node shape = {.op = OP_RANDOM_POINT,
                .index = parser_purpose(call->parser),
                .part = call->count ? call->in[0].region : NO_INDEX,
                .reads = READS_SELF | READS_COSTLY,
                .argument = {call->parser->scope.other ? node_other(call->loader) : NULL}};
  return value_results(call->loader, graph_add(&call->loader->model->graph, shape), 0);
}

// Asks about the point in argument `optional`, or else about the agent's own position.
static const Node *locate(const Call *call, Op op, int index, int optional, const Node *exact_up_to) {
  parser_need_agent(call->parser, call->name);
  if (call->count <= optional)
    names_note_own(call->parser, "position", strcmp(call->name, "touching") == 0 ? "near" : call->name);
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
  // The bound is included, though rounding may put a point just beyond it.
  const Node *reach = times(call, call->in[1], number(call, 1 + 0x1p-40)).at[0],
             *distance = locate(call, OP_DISTANCE, call->in[0].region, 2, reach);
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
  int index = regions_route(call->loader, call->in[0].region, call->in[1].region, call->parser->scope.self,
                            call->parser->source->origin);
  const Node *radius = value_field(call->loader, FIELD_RADIUS, NULL).at[0];
  return value_results(call->loader, locate(call, OP_ROUTE, index, 2, radius), 0);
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
  return region ? region_drawn_bounds(region) : (Bounds){box->origin, vec_add(box->origin, box->size)};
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

// On a floor plan, only the floor counts as area.
static Value density(const Call *call) {
  Loader *loader = call->loader;
  if (!call->parser->scope.in_measure)
    parser_fail(call->parser, "density() counts across the whole world, so only a measure can ask it");
  int region = call->in[0].region;
  bool on_floors = model_has_floors(loader->model);
  int in_space = on_floors ? region : regions_in_space(loader, region);
  double area = on_floors ? floors_area(loader, region, call->parser->source->origin)
                          : region_volume(loader->model->regions.items[in_space].shape);
  if (area == 0)
    parser_fail(call->parser, on_floors ? "the region has no floor in it; move it onto the plan"
                                        : "no part of the region lies in the space; move it there");
  Value at = value_field(loader, FIELD_POSITION, NULL);
  const Node *is_inside =
      graph_add(&loader->model->graph, (Node){.op = OP_INSIDE,
                                              .index = region,
                                              .reads = READS_SELF | READS_COSTLY,
                                              .argument = {at.at[0], at.at[1], at.at[2]}});
  const Node *is_counted =
      node_binary(loader, OP_AND, node_has_type(loader, NULL, model_all_types(loader->model)), is_inside);
  Node count = {.op = OP_WORLD_SUM, .argument = {is_counted, node_constant(loader, 1)}};
  return value_combine(loader, OP_DIVIDE, value_number(queries_total(call->parser, count)),
                       number(call, area));
}

static Value given(Parser *parser, const Word *word) {
  (void)word;
  const char *name = parser_name(parser);
  const Definition *parameter = definitions_find(parser->loader, name, DEFINES_PARAMETER);
  if (!parameter)
    parser_fail(parser, "given() takes a parameter, and '%s' is none; add it under 'parameters'", name);
  return value_truth(node_constant(parser->loader, !yaml_is_empty(parameter->yaml)));
}

#define FUNCTION(name, letters, builder)                                                                     \
  { WORD_FUNCTION, name, .takes = (letters), .build = (builder) }
#define OPERATION(name, letters, builder, op)                                                                \
  { WORD_FUNCTION, name, op, .takes = (letters), .build = (builder) }
#define DRAW(name, letters, builder)                                                                         \
  { WORD_FUNCTION, name, .takes = (letters), .build = (builder), .draws = true }
// What other languages call a function or an action.
#define ELSEWHERE(name, advice)                                                                              \
  { WORD_NOT_A_FUNCTION, name, .text = "there is no " name "(); write " advice }

const Word FUNCTION_WORDS[] = {
    OPERATION("abs", "n", scalar, OP_ABS),
    OPERATION("floor", "n", scalar, OP_FLOOR),
    OPERATION("ceil", "n", scalar, OP_CEIL),
    OPERATION("sqrt", "n", scalar, OP_SQRT),
    OPERATION("cbrt", "n", scalar, OP_CBRT),
    OPERATION("exp", "n", scalar, OP_EXP),
    OPERATION("log", "n", scalar, OP_LOG),
    OPERATION("sin", "n", scalar, OP_SIN),
    OPERATION("cos", "n", scalar, OP_COS),
    OPERATION("tan", "n", scalar, OP_TAN),
    OPERATION("asin", "n", scalar, OP_ASIN),
    OPERATION("acos", "n", scalar, OP_ACOS),
    OPERATION("atan2", "nn", scalar, OP_ATAN2),
    OPERATION("tanh", "n", scalar, OP_TANH),
    OPERATION("min", "nn+", extreme, OP_MIN),
    OPERATION("max", "nn+", extreme, OP_MAX),
    FUNCTION("round", "n", rounded),
    FUNCTION("center", "|r", centre),
    FUNCTION("atan", "n", arctangent),
    FUNCTION("sign", "n", sign),
    FUNCTION("clamp", "nnn", clamp),
    FUNCTION("length", "v", length),
    FUNCTION("unit", "v", unit),
    FUNCTION("limit", "vn", limit),
    FUNCTION("dot", "vv", dot),
    FUNCTION("cross", "vv", cross),
    FUNCTION("exists", "a", exists),
    FUNCTION("claim", "a", claim),
    DRAW("chance", "n", chance),
    DRAW("at_rate", "n", at_rate),
    DRAW("uniform", "nn", uniform),
    DRAW("exponential", "n", exponential),
    DRAW("normal", "nn", normal),
    FUNCTION("random_direction", "", random_direction),
    DRAW("one_of", "*+", one_of),
    FUNCTION("random_point", "|r", random_point),
    FUNCTION("inside", "r|v", inside),
    FUNCTION("near", "rn|v", near),
    FUNCTION("touching", "r", touching),
    FUNCTION("distance_to", "r|v", distance_to),
    FUNCTION("direction_to", "r|v", direction_to),
    FUNCTION("route", "rr|v", route),
    FUNCTION("volume", "|r", volume),
    FUNCTION("centre", "|r", centre),
    FUNCTION("extent", "|r", extent),
    FUNCTION("surface_point", "rv", surface_point),
    FUNCTION("farthest_point", "rv", farthest_point),
    FUNCTION("density", "r", density),
    {WORD_FUNCTION, "given", .read = given, .is_unlisted = true},
    {WORD_FUNCTION, "react", .read = choices_read_react, .yields = true, .is_unlisted = true},
    ELSEWHERE("ln", "log(x)"),
    ELSEWHERE("log10", "log(x) / log(10)"),
    ELSEWHERE("log2", "log(x) / log(2)"),
    ELSEWHERE("pow", "x ^ y"),
    ELSEWHERE("mod", "x % y"),
    ELSEWHERE("int", "floor(x)"),
    ELSEWHERE("rand", "uniform(0, 1)"),
    ELSEWHERE("random", "uniform(0, 1)"),
    ELSEWHERE("norm", "length(v)"),
    ELSEWHERE("normalize", "unit(v)"),
    ELSEWHERE("rotate", "[v.x * cos(a) - v.y * sin(a), v.x * sin(a) + v.y * cos(a)]"),
    ELSEWHERE("average", "mean(...)"),
    ELSEWHERE("distance", "AGENT.distance or distance_to(REGION)"),
    ELSEWHERE("if", "'A if CONDITION else B', or the rule's 'when'"),
    ELSEWHERE("die", "remove()"),
    ELSEWHERE("kill", "remove(AGENT)"),
    {0},
};

_Noreturn static void unknown_function(Parser *parser, const char *name) {
  if (natives_find(name) || vocabulary_find(parser, WORD_ACTION, name))
    parser_fail(parser, "%s() is an action, and has no value; put it under 'do'", name);
  vocabulary_refuse(parser, WORD_NOT_A_FUNCTION, name);
  Spelling spelling = {.word = name};
  vocabulary_offer(parser->loader, WORD_FUNCTION, &spelling);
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
  const Word *function = vocabulary_find(parser, WORD_FUNCTION, name);
  if (!function || (function->yields && natives_find(name))) unknown_function(parser, name);
  if (function->read) {
    Value result = function->read(parser, function);
    parser_expect(parser, ")");
    return result;
  }
  Call call = {.parser = parser, .loader = parser->loader, .name = name, .variant = function->variant};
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

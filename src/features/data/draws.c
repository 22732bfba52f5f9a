// The random functions that need more than a formula: distributions, and choices by weight or from a table.
#include "base/distributions.h"
#include "features/data/data.h"
#include "model/group_table.h"

#include <string.h>

typedef enum { DRAW_GAMMA, DRAW_POISSON, DRAW_BINOMIAL, DRAW_WEIGHTED } DrawKind;

// Argument 0 is a random fraction, and the parameters follow.
typedef struct {
  NodeType type;
  DrawKind kind;
  Origin origin;
} DrawCall;

// A weighted choice has the total and the least of its weights, and gives a point within the total.
static void draw_each(const Node *node, const double *const in[3], double *out, size_t count) {
  DrawKind kind = ((const DrawCall *)node->type)->kind;
  for (size_t i = 0; i < count; i++) {
    double fraction = in[0][i], first = in[1][i];
    switch (kind) {
    case DRAW_GAMMA: out[i] = distribution_gamma(first, in[2][i], fraction); break;
    case DRAW_POISSON: out[i] = distribution_poisson(first, fraction); break;
    case DRAW_BINOMIAL: out[i] = distribution_binomial(first, in[2][i], fraction); break;
    case DRAW_WEIGHTED: out[i] = first > 0 && !isinf(first) && in[2][i] >= 0 ? fraction * first : NAN; break;
    }
  }
}

static void refuse_draw(const Node *node, const double in[3], const char *when, Error *error) {
  const DrawCall *draw = (const DrawCall *)node->type;
  switch (draw->kind) {
  case DRAW_GAMMA:
    error_at(error, draw->origin,
             "%sgamma() has the shape %g and the scale %g; make both finite, and 0 or more", when, in[1],
             in[2]);
    break;
  case DRAW_POISSON:
    error_at(error, draw->origin, "%spoisson() has the mean %g; make it finite, and 0 or more", when, in[1]);
    break;
  case DRAW_BINOMIAL:
    error_at(error, draw->origin,
             "%sbinomial() has %.17g trials and the chance %g; make the first a whole number from 0 to 2^53, "
             "and the "
             "second a fraction from 0 to 1",
             when, in[1], in[2]);
    break;
  case DRAW_WEIGHTED:
    error_at(error, draw->origin,
             "%sthe weights of one_of() add up to %g, and the least is %g; make them finite, 0 or more, and "
             "not all 0",
             when, in[1], in[2]);
    break;
  }
}

// One of the core's draws, under the name of the function that is being read.
static Value draw_plain(Parser *parser, const char *name, const char *plain, Value first, Value second) {
  Call call = {.parser = parser, .loader = parser->loader, .name = name, .in = {first, second}, .count = 2};
  return vocabulary_find(parser, WORD_FUNCTION, plain)->build(&call);
}

static const Node *draw_fraction(Parser *parser, const char *name) {
  Loader *loader = parser->loader;
  return draw_plain(parser, name, "uniform", value_number(node_constant(loader, 0)),
                    value_number(node_constant(loader, 1)))
      .at[0];
}

// Fixed parameters are checked now, and never again.
static const Node *draw_with(Parser *parser, const char *name, DrawKind kind, const Node *first,
                             const Node *second) {
  DrawCall *draw = ARENA_NEW(&parser->loader->model->arena, DrawCall, 1);
  *draw = (DrawCall){{.apply = draw_each, .refuse = refuse_draw}, kind, parser->source->origin};
  if (first->op == OP_CONSTANT && (!second || second->op == OP_CONSTANT)) {
    partial_apply(parser, &draw->type, node_constant(parser->loader, 0.5), first, second);
    draw->type.refuse = NULL;
  }
  return partial_apply(parser, &draw->type, draw_fraction(parser, name), first, second);
}

static Value distribution(const Call *call) {
  return value_number(
      draw_with(call->parser, call->name, (DrawKind)call->variant, call->in[0].at[0], call->in[1].at[0]));
}

static Value lognormal(const Call *call) {
  Value logarithm = draw_plain(call->parser, call->name, "normal", call->in[0], call->in[1]);
  return value_number(node_unary(call->loader, OP_EXP, logarithm.at[0]));
}

static bool names_column(const Parser *parser) {
  const Token *next = parser->next;
  return next->kind == TOKEN_NAME && data_find_table(parser->loader->model, next->text) &&
         token_is(next + 1, ".") && next[2].kind == TOKEN_NAME &&
         (token_is(next + 3, ")") || token_is(next + 3, "weight"));
}

// A variable may be called `weight`, but never follows a value.
static bool has_weights(const Parser *parser) {
  int depth = 0;
  for (const Token *token = parser->next; token->kind != TOKEN_END && depth >= 0; token++) {
    const Token *before = token - 1;
    bool follows_value =
        before->kind == TOKEN_NUMBER || token_is(before, ")") || token_is(before, "]") ||
        (before->kind == TOKEN_NAME && (!loader_is_reserved(before->text) || token_is(before, "true") ||
                                        token_is(before, "false") || token_is(before, "other")));
    if (depth == 0 && follows_value && token_is(token, "weight")) return true;
    depth += token_is(token, "(") + token_is(token, "[") - token_is(token, ")") - token_is(token, "]");
  }
  return false;
}

static Value read_weighted(Parser *parser, const Word *word) {
  Loader *loader = parser->loader;
  Value choices[MAX_ARGUMENTS];
  const Node *totals[MAX_ARGUMENTS], *total = node_constant(loader, 0), *least = NULL;
  size_t count = 0;
  do {
    if (count == MAX_ARGUMENTS)
      parser_fail(parser, "one_of() has more than %d choices; put them in a table", MAX_ARGUMENTS);
    choices[count] =
        count == 0 ? parser_expression(parser)
                   : parser_expression_like(parser, choices[0], "each choice of one_of(), like the first,");
    if (choices[0].kind == VALUE_REGION) parser_fail(parser, "one_of() cannot choose between regions");
    if (!parser_accept(parser, "weight")) parser_unexpected(parser, "'weight' after each choice");
    const Node *weight = parser_expression_like(parser, value_number(NULL), "a weight").at[0];
    least = least ? node_binary(loader, OP_MIN, least, weight) : weight;
    totals[count++] = total = node_binary(loader, OP_ADD, total, weight);
  } while (parser_accept(parser, ","));
  const Node *point = draw_with(parser, word->name, DRAW_WEIGHTED, total, least);
  Value chosen = choices[0];
  for (size_t i = 1; i < count; i++)
    chosen = value_select(loader, node_binary(loader, OP_AT_MOST, totals[i - 1], point), choices[i], chosen);
  return chosen;
}

typedef struct {
  NodeType type;
  const double *cumulative;
  size_t rows;
} RowDraw;

static void draw_rows(const Node *node, const double *const in[3], double *out, size_t count) {
  const RowDraw *draw = (const RowDraw *)node->type;
  for (size_t i = 0; i < count; i++) out[i] = (double)weighted_row(draw->cumulative, draw->rows, in[0][i]);
}

static Value read_resampled(Parser *parser, const Word *word) {
  Loader *loader = parser->loader;
  DataTable *table = data_find_table(loader->model, parser_name(parser));
  parser_expect(parser, ".");
  const char *column = parser_name(parser), *weight = NULL;
  if (parser_accept(parser, "weight")) {
    if (token_is(parser->next, table->name) && token_is(parser->next + 1, ".")) parser->next += 2;
    weight = parser_name(parser);
  }
  RowDraw *draw = ARENA_NEW(&loader->model->arena, RowDraw, 1);
  draw->type.apply = draw_rows;
  // Reading the column counts the rows.
  Value value =
      data_column_at(parser, table, column,
                     partial_apply(parser, &draw->type, draw_fraction(parser, word->name), NULL, NULL));
  draw->cumulative = data_read_weights(loader, table, weight, &draw->rows);
  data_note_use(
      loader, table,
      memory_printf("%s at random%s%s", column, weight ? ", weighted by " : "", weight ? weight : ""));
  return value;
}

#define DISTRIBUTION(name, letters, builder, kind)                                                           \
  { WORD_FUNCTION, name, kind, .takes = (letters), .build = (builder), .draws = true, .yields = true }

const Word DRAW_WORDS[] = {
    DISTRIBUTION("gamma", "nn", distribution, DRAW_GAMMA),
    DISTRIBUTION("poisson", "n", distribution, DRAW_POISSON),
    DISTRIBUTION("binomial", "nn", distribution, DRAW_BINOMIAL),
    DISTRIBUTION("lognormal", "nn", lognormal, 0),
    {WORD_FUNCTION, "one_of", .read = read_weighted, .applies = has_weights, .is_unlisted = true},
    {WORD_FUNCTION, "one_of", .read = read_resampled, .applies = names_column, .is_unlisted = true},
    {0},
};

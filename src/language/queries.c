// Parses the queries over a set of agents: counts, totals and picks.
#include "language/sets.h"

#include <string.h>

// The variants of the words.
enum { QUERY_COUNT, QUERY_ANY, QUERY_TOUCHING };
enum { QUERY_SUM, QUERY_MEAN, QUERY_MIN, QUERY_MAX };
enum { QUERY_QUANTILE, QUERY_MEDIAN, QUERY_GINI };
enum { QUERY_NEAREST, QUERY_ANY_ONE };
enum { QUERY_ATTACHED_TO, QUERY_CLUSTER_SIZE };

// Only a sum has parts.
static const Node *ask_neighbours(Parser *parser, Op op, const AgentSet *set, Value value, int part) {
  Node shape = {.op = op,
                .index = set->search,
                .reads = READS_SELF | READS_COSTLY,
                .argument = {set->where, value.at[0], value.at[1], value.at[2]}};
  const Node *result = graph_add(&parser->loader->model->graph, shape);
  if (op == OP_NEIGHBOUR_SUM) result = node_part(parser->loader, result, part);
  return set->rewrite ? set->rewrite(parser, result) : result;
}

const Node *queries_total(Parser *parser, Node shape) {
  Graph *graph = &parser->loader->model->graph;
  shape.index = parser->scope.table;
  shape.reads = READS_WORLD;
  const Node *total = graph_add(graph, shape);
  if (!parser->scope.table || !parser->scope.self) return total;
  return graph_add(graph, (Node){.op = OP_GROUP_TOTAL, .reads = READS_SELF, .argument = {total}});
}

static const Node *members_of(Loader *loader, const AgentSet *set) {
  return node_binary(loader, OP_AND, node_has_type(loader, NULL, set->types), set->where);
}

static const Node *ask_world(Parser *parser, Op op, const AgentSet *set, const Node *value) {
  return queries_total(parser, (Node){.op = op, .argument = {members_of(parser->loader, set), value}});
}

// Counting rides along with a sum of neighbours, so `summed` saves a pass.
static Value count_of(Parser *parser, const AgentSet *set, Value summed) {
  Loader *loader = parser->loader;
  if (set->search == NO_INDEX)
    return value_number(ask_world(parser, OP_WORLD_SUM, set, node_constant(loader, 1)));
  return value_number(ask_neighbours(parser, OP_NEIGHBOUR_SUM, set, summed, NEIGHBOUR_COUNT_PART));
}

static Value sum_of(Parser *parser, const AgentSet *set, Value value) {
  Loader *loader = parser->loader;
  Value sum = value;
  for (int i = 0; i < value_parts(value) && i < loader->dimensions; i++)
    sum.at[i] = set->search == NO_INDEX ? ask_world(parser, OP_WORLD_SUM, set, value.at[i])
                                        : ask_neighbours(parser, OP_NEIGHBOUR_SUM, set, value, i);
  return sum;
}

static Value least_of(Parser *parser, const AgentSet *set, Value value) {
  return value_number(set->search == NO_INDEX ? ask_world(parser, OP_WORLD_MIN, set, value.at[0])
                                              : ask_neighbours(parser, OP_NEIGHBOUR_MIN, set, value, 0));
}

static Value negated(Loader *loader, Value value) {
  return value_combine(loader, OP_SUBTRACT, value_number(node_constant(loader, 0)), value);
}

static void check_asker(Parser *parser, const Word *word) {
  if (parser->scope.of_world)
    parser_fail(parser,
                "%s() reads agents, and this is worked out once for the world; put the total under "
                "'measures' and read it by its name",
                word->name);
  if (!parser->scope.in_measure) parser_need_agent(parser, word->name);
}

// VALUE [over SET | where CONDITION]. The set is read first, since it decides what the value may name.
static Value read_value_over(Parser *parser, const char *name, AgentSet *set) {
  Loader *loader = parser->loader;
  const Token *start = parser->next, *end = sets_find_in_call(start, "over");
  if (!token_is(end, "over")) end = sets_find_in_call(start, "where");
  if (sets_find_in_call(start, ",") < end) end = sets_find_in_call(start, ",");
  parser->next = end + token_is(end, "over");
  const char *what = arena_adopt(&loader->scratch, memory_printf("%s(VALUE over NEIGHBOURS)", name));
  *set = sets_read(parser, false, false, what);
  const Token *after = parser->next;
  parser->next = start;
  Value value = sets_read_value(parser, set);
  if (parser->next != end) parser_unexpected(parser, "'over' or ')'");
  parser->next = after;
  // True counts as 1, so that a mean is a share.
  if (value.kind == VALUE_TRUTH) value.kind = VALUE_NUMBER;
  return value;
}

static Value read_aggregate(Parser *parser, const Word *word) {
  const char *name = word->name;
  check_asker(parser, word);
  Loader *loader = parser->loader;
  AgentSet set;
  Value value = read_value_over(parser, name, &set);
  if (value.kind != VALUE_VECTOR || word->variant == QUERY_MIN || word->variant == QUERY_MAX)
    parser_need(parser, value, VALUE_NUMBER,
                arena_adopt(&loader->scratch, memory_printf("the value in %s()", name)));
  if (word->variant == QUERY_MIN) return least_of(parser, &set, value);
  if (word->variant == QUERY_MAX) return negated(loader, least_of(parser, &set, negated(loader, value)));
  Value sum = sum_of(parser, &set, value);
  return word->variant == QUERY_SUM
             ? sum
             : value_combine(loader, OP_DIVIDE_OR_ZERO, sum, count_of(parser, &set, value));
}

static const Node *read_fraction(Parser *parser) {
  if (!parser_accept(parser, ","))
    parser_fail(parser, "quantile() ends with a fraction, as in quantile(wealth where ill, 0.9)");
  const Node *fraction = parser_expression_as(parser, VALUE_NUMBER, "the fraction in quantile()").at[0];
  if (fraction->reads & (READS_AGENT | READS_WORLD))
    parser_fail(parser, "the fraction in quantile() cannot depend on agents");
  if (fraction->op == OP_CONSTANT && !(fraction->value >= 0 && fraction->value <= 1))
    parser_fail(parser, "the fraction in quantile() is %g; make it one from 0 to 1", fraction->value);
  return fraction;
}

static Value read_order_statistic(Parser *parser, const Word *word) {
  Loader *loader = parser->loader;
  AgentSet set = {.search = NO_INDEX};
  Value value = parser->scope.in_measure ? read_value_over(parser, word->name, &set) : (Value){0};
  if (!parser->scope.in_measure || set.search != NO_INDEX)
    parser_fail(parser, "%s() is over the whole world; put it under 'measures', and read it by its name",
                word->name);
  parser_need(parser, value, VALUE_NUMBER,
              arena_adopt(&loader->scratch, memory_printf("the value in %s()", word->name)));
  if (word->variant == QUERY_GINI) {
    Value gaps = value_number(ask_world(parser, OP_WORLD_GAPS, &set, value.at[0])),
          sum = sum_of(parser, &set, value);
    return value_combine(loader, OP_DIVIDE_OR_ZERO, gaps,
                         value_combine(loader, OP_MULTIPLY, sum, count_of(parser, &set, value)));
  }
  const Node *fraction = word->variant == QUERY_MEDIAN ? node_constant(loader, 0.5) : read_fraction(parser);
  return value_number(
      queries_total(parser, (Node){.op = OP_WORLD_QUANTILE,
                                   .argument = {members_of(loader, &set), value.at[0], fraction}}));
}

static Value read_count(Parser *parser, const Word *word) {
  check_asker(parser, word);
  Loader *loader = parser->loader;
  const Token *start = parser->next;
  AgentSet set = sets_read(parser, word->variant == QUERY_TOUCHING, false,
                           word->variant == QUERY_ANY ? "any()" : "count()");
  if (parser->next == start && !token_is(start, ")")) {
    if (set.search != NO_INDEX) {
      Value unexpected = parser_expression(parser); // reports a misspelt type or region
      parser_need(parser, unexpected, VALUE_TYPE, "what is touched, unless it is a region,");
      parser_fail(parser, "write the type's name itself");
    }
    sets_read_condition(parser, &set);
  }
  Value count = count_of(parser, &set, (Value){0});
  return word->variant == QUERY_COUNT
             ? count
             : value_truth(node_binary(loader, OP_LESS, node_constant(loader, 0), count.at[0]));
}

static Value pick_least(Parser *parser, const AgentSet *set, const Node *rank) {
  return (Value){.kind = VALUE_AGENT,
                 .at = {ask_neighbours(parser, OP_NEIGHBOUR_PICK, set, value_number(rank), 0)},
                 .types = set->types};
}

static const Node *draw_lots(Parser *parser, const AgentSet *set) {
  Loader *loader = parser->loader;
  return node_part(loader, node_random(loader, (Scope){.other = set->types}, parser_purpose(parser)), 0);
}

static Value pick_by_lot(Parser *parser, const AgentSet *set) {
  return pick_least(parser, set, draw_lots(parser, set));
}

// Each member waits for an exponential time at the rate of its weight, and the first is drawn.
static Value pick_by_weight(Parser *parser, AgentSet *set) {
  const double heaviest = 1e290; // so that those whose weights are infinite do not tie
  Loader *loader = parser->loader;
  Value value = sets_read_value(parser, set);
  if (value.kind == VALUE_TRUTH) value.kind = VALUE_NUMBER;
  const Node *weight = parser_need(parser, value, VALUE_NUMBER, "the weight in any_one()").at[0];
  if (token_is(parser->next, "where")) parser_fail(parser, "'weight' comes last; put 'where' before it");
  set->where =
      node_binary(loader, OP_AND, set->where, node_binary(loader, OP_LESS, node_constant(loader, 0), weight));
  return pick_least(parser, set,
                    node_binary(loader, OP_DIVIDE,
                                node_binary(loader, OP_MIN, weight, node_constant(loader, heaviest)),
                                node_unary(loader, OP_LOG, draw_lots(parser, set))));
}

static Value read_pick(Parser *parser, const Word *word) {
  check_asker(parser, word);
  Loader *loader = parser->loader;
  AgentSet set =
      sets_read_neighbours(parser, false, word->variant == QUERY_NEAREST ? "nearest()" : "any_one()");
  if (word->variant == QUERY_ANY_ONE && parser_accept(parser, "weight")) return pick_by_weight(parser, &set);
  Value offset = value_offset(loader, node_other(loader));
  return word->variant == QUERY_NEAREST ? pick_least(parser, &set, node_dot(loader, offset, offset))
                                        : pick_by_lot(parser, &set);
}

// VALUE [, VALUE]... over SET. Each value in turn narrows the set to those in which it is highest.
static Value read_best(Parser *parser, const Word *word) {
  check_asker(parser, word);
  Loader *loader = parser->loader;
  const Token *start = parser->next, *end = sets_find_in_call(start, "over");
  if (!token_is(end, "over"))
    parser_fail(parser, "best() needs a value and a set; write best(VALUE over SET)");
  parser->next = end + 1;
  AgentSet set = sets_read_neighbours(parser, false, "best()");
  const Token *after = parser->next;
  parser->next = start;
  Value ranks[MAX_ARGUMENTS];
  size_t count = 0;
  do {
    Value value = sets_read_value(parser, &set);
    if (value.kind == VALUE_TRUTH) value.kind = VALUE_NUMBER;
    ranks[count++] = negated(loader, parser_need(parser, value, VALUE_NUMBER, "the value in best()"));
  } while (count < MAX_ARGUMENTS && parser_accept(parser, ","));
  if (parser->next != end) parser_unexpected(parser, "'over'");
  parser->next = after;
  for (size_t i = 0; i < count; i++) {
    const Node *is_best =
        node_binary(loader, OP_EQUAL, ranks[i].at[0], least_of(parser, &set, ranks[i]).at[0]);
    set.where = node_binary(loader, OP_AND, set.where, is_best);
  }
  return pick_by_lot(parser, &set);
}

static Value read_cluster(Parser *parser, const Word *word) {
  const char *name = word->name;
  check_asker(parser, word);
  Model *model = parser->loader->model;
  if (!parser->scope.in_measure)
    parser_fail(parser, "%s() follows contacts across the whole world, so only a measure can ask it", name);
  parser_need_agent(parser, name);
  ClusterQuestion question = {.types = parser->counted, .region = NO_INDEX};
  if (word->variant == QUERY_ATTACHED_TO)
    question.region = parser_expression_as(parser, VALUE_REGION, "what is in attached_to()").region;
  size_t index = 0;
  while (index < model->cluster_questions.count &&
         (model->cluster_questions.items[index].types != question.types ||
          model->cluster_questions.items[index].region != question.region))
    index++;
  if (index == model->cluster_questions.count) LIST_PUSH(model->cluster_questions, question);
  const Node *answer =
      graph_add(&model->graph, (Node){.op = OP_CLUSTER, .index = (int)index, .reads = READS_SELF});
  return question.region == NO_INDEX ? value_number(answer) : value_truth(answer);
}

// With several arguments, min() and max() are plain functions. So is touching() of a region.
static bool has_one_argument(const Parser *parser) {
  return !token_is(sets_find_in_call(parser->next, ","), ",");
}

static bool names_no_region(const Parser *parser) {
  return !definitions_find(parser->loader, parser->next->text, DEFINES_REGION);
}

const Word QUERY_WORDS[] = {
    {WORD_FUNCTION, "count", QUERY_COUNT, .read = read_count},
    {WORD_FUNCTION, "any", QUERY_ANY, .read = read_count},
    {WORD_FUNCTION, "touching", QUERY_TOUCHING, .read = read_count, .applies = names_no_region},
    {WORD_FUNCTION, "sum", QUERY_SUM, .read = read_aggregate},
    {WORD_FUNCTION, "mean", QUERY_MEAN, .read = read_aggregate},
    {WORD_FUNCTION, "min", QUERY_MIN, .read = read_aggregate, .applies = has_one_argument},
    {WORD_FUNCTION, "max", QUERY_MAX, .read = read_aggregate, .applies = has_one_argument},
    {WORD_FUNCTION, "quantile", QUERY_QUANTILE, .read = read_order_statistic},
    {WORD_FUNCTION, "median", QUERY_MEDIAN, .read = read_order_statistic},
    {WORD_FUNCTION, "gini", QUERY_GINI, .read = read_order_statistic},
    {WORD_FUNCTION, "nearest", QUERY_NEAREST, .read = read_pick},
    {WORD_FUNCTION, "any_one", QUERY_ANY_ONE, .read = read_pick},
    {WORD_FUNCTION, "best", .read = read_best},
    {WORD_FUNCTION, "attached_to", QUERY_ATTACHED_TO, .read = read_cluster},
    {WORD_FUNCTION, "cluster_size", QUERY_CLUSTER_SIZE, .read = read_cluster},
    {0},
};

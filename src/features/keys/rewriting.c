// Rewrites a query over a group as arithmetic on queries whose terms are about the member alone, so that one
// total serves the whole group. What does not come apart so is left to be worked out pair by pair.
#include "features/keys/load.h"
#include "features/keys/settings.h"

enum { DEEPEST_TERM = 6 };

typedef struct {
  Parser *parser;
  Loader *loader;
  const Node *query;
  // The parts of its condition. The last may be NULL.
  const Node *of_asker, *of_member, *comparison;
  const Node *level, *threshold;
  unsigned accepted;
  Map index_of; // by serial
  NodeList turned;
} KeyRewriter;

static bool is_of_asker(const Node *node) {
  return !(node->reads & READS_OTHER);
}

// The same about the agent that works it out as it was about `other`. NULL if it reads more than that one.
static const Node *turned_on_self(KeyRewriter *rewriter, const Node *node) {
  if (node_is_uniform(node)) return node;
  if (node->reads & (READS_STATE | READS_SELF) || node->op == OP_OTHER) return NULL;
  if (node->op == OP_LOAD)
    return node->argument[0]->op == OP_OTHER ? value_field(rewriter->loader, node->index, NULL).at[node->part]
                                             : NULL;
  uint32_t known = map_find(&rewriter->index_of, node->serial + 1);
  if (known < rewriter->turned.count) return rewriter->turned.items[known];
  Node shape = *node;
  shape.reads &= ~(unsigned)READS_OTHER;
  bool is_whole = true;
  for (int i = 0; i < NODE_ARGUMENTS && is_whole; i++)
    if (node->argument[i])
      is_whole = (shape.argument[i] = turned_on_self(rewriter, node->argument[i])) != NULL;
  const Node *turned = is_whole ? graph_add(&rewriter->loader->model->graph, shape) : NULL;
  map_add(&rewriter->index_of, node->serial + 1, (uint32_t)rewriter->turned.count);
  LIST_PUSH(rewriter->turned, turned);
  return turned;
}

static bool is_of_member(KeyRewriter *rewriter, const Node *node) {
  return turned_on_self(rewriter, node) != NULL;
}

static const Node *both(Loader *loader, const Node *a, const Node *b) {
  return node_binary(loader, OP_AND, a, b);
}

static bool is_always_number(const Node *node) {
  return node->op == OP_LOAD || node->op == OP_LESS || node->op == OP_AT_MOST;
}

static const Node *is_number(Loader *loader, const Node *node) {
  return is_always_number(node) ? node_constant(loader, 1) : node_binary(loader, OP_EQUAL, node, node);
}

static bool take_comparison(KeyRewriter *rewriter, const Node *condition) {
  Loader *loader = rewriter->loader;
  const Node *test = condition->op == OP_NOT ? condition->argument[0] : condition;
  if (rewriter->comparison || (test->op != OP_LESS && test->op != OP_AT_MOST && test->op != OP_EQUAL))
    return false;
  int member = is_of_asker(test->argument[0]);
  const Node *level = test->argument[member], *threshold = test->argument[!member];
  if (!is_of_asker(threshold) || !is_of_member(rewriter, level)) return false;
  // Far partners are drawn for all askers beforehand, when such a threshold may have no value.
  if (rewriter->query->op == OP_NEIGHBOUR_PICK &&
      (rewriter->parser->scope.table || threshold->reads & READS_PARTIAL))
    return false;
  if (test != condition && !(is_always_number(level) && is_always_number(threshold))) return false;
  unsigned accepted = (test->op != OP_EQUAL ? 1U << (member == 0 ? LEVEL_BELOW : LEVEL_ABOVE) : 0) |
                      (test->op != OP_LESS ? 1U << LEVEL_EQUAL : 0);
  rewriter->accepted = test == condition ? accepted : ANY_LEVEL & ~accepted;
  rewriter->comparison = condition;
  rewriter->level = level;
  rewriter->threshold = threshold;
  rewriter->of_member = both(loader, rewriter->of_member, is_number(loader, level));
  rewriter->of_asker = both(loader, rewriter->of_asker, is_number(loader, threshold));
  return true;
}

static bool take_condition(KeyRewriter *rewriter, const Node *condition, int depth) {
  if (is_of_member(rewriter, condition))
    rewriter->of_member = both(rewriter->loader, rewriter->of_member, condition);
  else if (is_of_asker(condition))
    rewriter->of_asker = both(rewriter->loader, rewriter->of_asker, condition);
  else if (condition->op == OP_AND && depth < 2 * DEEPEST_TERM)
    return take_condition(rewriter, condition->argument[0], depth + 1) &&
           take_condition(rewriter, condition->argument[1], depth + 1);
  else
    return take_comparison(rewriter, condition);
  return true;
}

static void plan_query(KeyRewriter *rewriter, const Node *node, KeyQueryKind kind) {
  Loader *loader = rewriter->loader;
  KeySettings *settings = key_settings(loader->model);
  const Search *search = &loader->model->searches.items[node->index];
  uint32_t index = map_add(&settings->query_of, node->serial + 1, (uint32_t)settings->queries.count);
  if (index == settings->queries.count) {
    KeyQuery query = {.node = node,
                      .kind = kind,
                      .grouping = search->subject,
                      .condition = both(loader, node_has_type(loader, NULL, search->types),
                                        turned_on_self(rewriter, rewriter->of_member)),
                      .threshold = rewriter->threshold,
                      .accepted = rewriter->accepted,
                      .origin = rewriter->parser->source->origin};
    if (kind == KEY_QUERY_SUM || kind == KEY_QUERY_MIN)
      query.term = turned_on_self(rewriter, node->argument[1]);
    if (rewriter->level) query.level = turned_on_self(rewriter, rewriter->level);
    LIST_PUSH(settings->queries, query);
  }
  settings->queries.items[index].askers |= rewriter->parser->scope.self;
}

static const Node *ask(KeyRewriter *rewriter, KeyQueryKind kind, const Node *term) {
  Loader *loader = rewriter->loader;
  const Node *where = rewriter->of_member;
  Node shape = {.op = kind == KEY_QUERY_PICK  ? OP_NEIGHBOUR_PICK
                      : kind == KEY_QUERY_MIN ? OP_NEIGHBOUR_MIN
                                              : OP_NEIGHBOUR_SUM,
                .index = rewriter->query->index,
                .reads = READS_SELF | READS_COSTLY,
                .argument = {rewriter->comparison ? both(loader, where, rewriter->comparison) : where, term}};
  const Node *node = graph_add(&loader->model->graph, shape);
  plan_query(rewriter, node, kind);
  return node->op != OP_NEIGHBOUR_SUM ? node : node_part(loader, node, term ? 0 : NEIGHBOUR_COUNT_PART);
}

static const Node *count(KeyRewriter *rewriter) {
  return ask(rewriter, KEY_QUERY_COUNT, NULL);
}

static const Node *combined(Loader *loader, Op op, const Node *a, const Node *b) {
  return a && b ? node_binary(loader, op, a, b) : NULL;
}

// Of a term times a weight that is about the member. NULL if the term does not come apart.
static const Node *sum(KeyRewriter *rewriter, const Node *term, const Node *weight, int depth) {
  Loader *loader = rewriter->loader;
  const Node *const *in = term->argument, *one = node_constant(loader, 1);
  if (is_of_member(rewriter, term)) {
    const Node *product = node_binary(loader, OP_MULTIPLY, weight, term);
    return product == one ? count(rewriter) : ask(rewriter, KEY_QUERY_SUM, product);
  }
  if (is_of_asker(term)) return combined(loader, OP_MULTIPLY, term, sum(rewriter, one, weight, depth));
  if (depth++ == DEEPEST_TERM) return NULL;
  if (term->op == OP_ADD || term->op == OP_SUBTRACT) {
    const Node *first = sum(rewriter, in[0], weight, depth);
    return first ? combined(loader, term->op, first, sum(rewriter, in[1], weight, depth)) : NULL;
  }
  bool is_product = term->op == OP_MULTIPLY || term->op == OP_AND;
  for (int side = 1; (is_product && side >= 0) || (term->op == OP_DIVIDE && side == 1); side--) {
    Op op = is_product ? OP_MULTIPLY : OP_DIVIDE;
    if (is_of_asker(in[side])) return combined(loader, op, sum(rewriter, in[!side], weight, depth), in[side]);
    if (is_of_member(rewriter, in[side]))
      return sum(rewriter, in[!side], node_binary(loader, op, weight, in[side]), depth);
  }
  return NULL;
}

// Of a term, or of its negative.
static const Node *least(KeyRewriter *rewriter, const Node *term, bool negates, int depth) {
  Loader *loader = rewriter->loader;
  const Node *const *in = term->argument, *zero = node_constant(loader, 0);
  if (is_of_member(rewriter, term))
    return ask(rewriter, KEY_QUERY_MIN, negates ? node_binary(loader, OP_SUBTRACT, zero, term) : term);
  if (depth == DEEPEST_TERM || (term->op != OP_ADD && term->op != OP_SUBTRACT)) return NULL;
  bool is_negative[] = {negates, negates != (term->op == OP_SUBTRACT)};
  for (int side = 0; side < 2; side++)
    if (is_of_asker(in[side]))
      return combined(loader, is_negative[side] ? OP_SUBTRACT : OP_ADD,
                      least(rewriter, in[!side], is_negative[!side], depth + 1), in[side]);
  return NULL;
}

static const Node *rewritten(KeyRewriter *rewriter, const Node *result) {
  Loader *loader = rewriter->loader;
  const Node *query = rewriter->query, *found = NULL, *term = query->argument[1];
  const Node *none = node_constant(loader, query->op == OP_NEIGHBOUR_SUM   ? 0
                                           : query->op == OP_NEIGHBOUR_MIN ? INFINITY
                                                                           : NO_INDEX);
  if (query->op == OP_NEIGHBOUR_PICK) {
    found = node_picks_by_lot(query) ? ask(rewriter, KEY_QUERY_PICK, term) : NULL;
  } else if (query->op == OP_NEIGHBOUR_SUM && result->part == NEIGHBOUR_COUNT_PART) {
    found = count(rewriter);
  } else {
    if (query->op == OP_NEIGHBOUR_SUM) term = query->argument[1 + result->part];
    found = query->op == OP_NEIGHBOUR_MIN ? least(rewriter, term, false, 0)
                                          : sum(rewriter, term, node_constant(loader, 1), 0);
    // The asker's factors may be infinite, and must not count where the set is empty.
    if (found && !is_of_member(rewriter, term))
      found = node_select(loader, node_binary(loader, OP_LESS, node_constant(loader, 0), count(rewriter)),
                          found, none);
  }
  return found ? node_select(loader, rewriter->of_asker, found, none) : result;
}

const Node *keys_rewrite(Parser *parser, const Node *result) {
  Loader *loader = parser->loader;
  KeyRewriter rewriter = {.parser = parser,
                          .loader = loader,
                          .query = result->op == OP_PART ? result->argument[0] : result,
                          .of_asker = node_constant(loader, 1),
                          .of_member = node_constant(loader, 1),
                          .accepted = ANY_LEVEL};

  if (take_condition(&rewriter, rewriter.query->argument[0], 0)) result = rewritten(&rewriter, result);
  map_free(&rewriter.index_of);
  free((void *)rewriter.turned.items);
  return result;
}

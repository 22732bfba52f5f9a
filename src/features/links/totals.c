// Parses totals over all the links of a kind. Each becomes a total over agents of a query over their links.
#include "features/links/searches.h"
#include "features/links/words.h"

// The `over` of this call, or else its closing bracket.
static const Token *find_over(const Token *token) {
  for (int depth = 0; token->kind != TOKEN_END; token++) {
    if (depth == 0 && (token_is(token, "over") || token_is(token, ")"))) break;
    depth += token_is(token, "(") + token_is(token, "[") - token_is(token, ")") - token_is(token, "]");
  }
  return token;
}

static bool is_set_of_links(const Parser *parser, const Token *token) {
  return link_words_name_kind(parser->loader->model, token) && !token_is(token + 1, ".");
}

bool link_totals_counts_links(const Parser *parser) {
  return is_set_of_links(parser, parser->next);
}

bool link_totals_is_over_links(const Parser *parser) {
  const Token *over = find_over(parser->next);
  return token_is(over, "over") && is_set_of_links(parser, over + 1);
}

// What is asked of each link.
typedef struct {
  const Node *where, *value;
} LinkTerm;

// NULL if it has no counterpart at the other end.
static const Node *mirror_node(Loader *loader, const Node *node, const Node *const *mirrored) {
  const Node *const *in = node->argument;
  if (node_is_uniform(node) || node->op == OP_OTHER || node->type == &LINK_VALUE ||
      node->type == &BOND_TENSION || (node->op == OP_OFFSET && in[0]->op == OP_OTHER))
    return node;
  if (node->op == OP_LOAD && (!in[0] || in[0]->op == OP_OTHER))
    return value_field(loader, node->index, in[0] ? NULL : node_other(loader)).at[node->part];
  if (node->op == OP_PART && in[0]->op == OP_OFFSET)
    return node->part == OFFSET_LENGTH_PART
               ? node
               : node_binary(loader, OP_SUBTRACT, node_constant(loader, 0), node);
  if (node->op == OP_RANDOM || op_is_neighbour_query(node->op)) return NULL;
  Node shape = {
      .op = node->op, .index = node->index, .part = node->part, .value = node->value, .type = node->type};
  if (!in[0] || (node->op == OP_FEATURE && node->reads & READS_SELF)) return NULL;
  for (int i = 0; i < NODE_ARGUMENTS; i++) shape.argument[i] = in[i] ? mirrored[in[i]->serial] : NULL;
  return graph_add(&loader->model->graph, shape);
}

// The same expression, as the agent at the other end would work it out.
static const Node *mirror(Parser *parser, const Node *root) {
  Loader *loader = parser->loader;
  const Graph *graph = &loader->model->graph;
  bool *needed = ARENA_NEW(&loader->scratch, bool, graph->nodes.count);
  const Node **mirrored = ARENA_NEW(&loader->scratch, const Node *, root->serial + 1);
  needed[root->serial] = true;
  for (size_t serial = root->serial + 1; serial-- > 0;) {
    const Node *node = graph->nodes.items[serial];
    for (int i = 0; needed[serial] && !node_is_uniform(node) && i < NODE_ARGUMENTS; i++)
      if (node->argument[i]) needed[node->argument[i]->serial] = true;
  }
  for (size_t serial = 0; serial <= root->serial; serial++)
    if (needed[serial] && !(mirrored[serial] = mirror_node(loader, graph->nodes.items[serial], mirrored)))
      parser_fail(parser, "a total over undirected links reads the link and the values of its ends, and no "
                          "query or chance; keep that in a state variable");
  return mirrored[root->serial];
}

// Either end of an undirected link may be `other`. If both qualify, the link has the mean or the least of
// their values.
static LinkTerm from_both_ends(Parser *parser, LinkTerm term, bool takes_least) {
  Loader *loader = parser->loader;
  LinkTerm back = {mirror(parser, term.where), mirror(parser, term.value)};
  const Node *merged = term.value;
  if (back.value != term.value) {
    const Node *half = node_constant(loader, 0.5);
    merged = takes_least ? node_binary(loader, OP_MIN, term.value, back.value)
                         : node_binary(loader, OP_MULTIPLY, half,
                                       node_binary(loader, OP_ADD, term.value, back.value));
    merged = node_select(loader, term.where, node_select(loader, back.where, merged, term.value), back.value);
  }
  return (LinkTerm){
      back.where == term.where ? term.where : node_binary(loader, OP_OR, term.where, back.where), merged};
}

// Narrows the links to those whose ends have the variables on which the value depends.
static Value read_about_ends(Parser *parser, LinkTerm *term) {
  Loader *loader = parser->loader;
  Value value = parser_expression(parser);
  for (int end = 0; end < 2; end++)
    term->where =
        node_binary(loader, OP_AND, term->where,
                    holders_condition(parser, parser->scope.self, end ? node_other(loader) : NULL, value));
  return value;
}

static LinkTerm read_term(Parser *parser, const Token *value, const Token *over) {
  Loader *loader = parser->loader;
  LinkTerm term = {node_constant(loader, 1), node_constant(loader, 1)};
  if (parser_accept(parser, "where")) {
    Value condition =
        parser_need(parser, read_about_ends(parser, &term), VALUE_TRUTH, "a condition on links");
    term.where = node_binary(loader, OP_AND, term.where, condition.at[0]);
  }
  if (!over) return term;
  const Token *after = parser->next;
  parser->next = value;
  Value read = read_about_ends(parser, &term);
  term.value =
      (read.kind == VALUE_TRUTH ? read : parser_need(parser, read, VALUE_NUMBER, "the value of a link"))
          .at[0];
  if (parser->next != over) parser_unexpected(parser, "'over'");
  parser->next = after;
  return term;
}

// `part` is that of each agent's sum, or NO_INDEX for the least.
static const Node *total(Loader *loader, int search, LinkTerm term, int part) {
  Graph *graph = &loader->model->graph;
  const Node *each =
      graph_add(graph, (Node){.op = part == NO_INDEX ? OP_NEIGHBOUR_MIN : OP_NEIGHBOUR_SUM,
                              .index = search,
                              .reads = READS_SELF | READS_COSTLY,
                              .argument = {term.where, part == NEIGHBOUR_COUNT_PART ? NULL : term.value}});
  return graph_add(graph, (Node){.op = part == NO_INDEX ? OP_WORLD_MIN : OP_WORLD_SUM,
                                 .reads = READS_WORLD,
                                 .argument = {node_constant(loader, 1),
                                              part == NO_INDEX ? each : node_part(loader, each, part)}});
}

static Value combine(Loader *loader, int variant, int search, LinkTerm term) {
  const Node *zero = node_constant(loader, 0);
  switch (variant) {
  case LINKS_COUNT: return value_number(total(loader, search, term, NEIGHBOUR_COUNT_PART));
  case LINKS_ANY:
    return value_truth(node_binary(loader, OP_LESS, zero, total(loader, search, term, NEIGHBOUR_COUNT_PART)));
  case LINKS_SUM: return value_number(total(loader, search, term, 0));
  case LINKS_MEAN:
    return value_number(node_binary(loader, OP_DIVIDE_OR_ZERO, total(loader, search, term, 0),
                                    total(loader, search, term, NEIGHBOUR_COUNT_PART)));
  case LINKS_MIN: return value_number(total(loader, search, term, NO_INDEX));
  default: return value_number(node_binary(loader, OP_SUBTRACT, zero, total(loader, search, term, NO_INDEX)));
  }
}

Value link_totals_read(Parser *parser, const Word *word) {
  Loader *loader = parser->loader;
  Parser outer = *parser;
  const Token *over =
      word->variant == LINKS_COUNT || word->variant == LINKS_ANY ? NULL : find_over(parser->next);
  if (over) parser->next = over + 1;
  NamedLinks named = link_words_read_kind(parser);
  if (!parser->scope.in_measure || parser->scope.self)
    parser_fail(
        parser,
        "'%s' alone is all such links, and is for a measure; for an agent's own, write 'agent linked by %s'",
        named.name, named.name);
  if (parser->scope.table)
    parser_fail(parser, "a link may join two groups; ask each agent, as in sum(count(agent linked by %s))",
                named.name);
  TypeSet all = model_all_types(loader->model);
  int search = link_words_search(loader->model, named, all, FROM_ONE_END);
  parser->scope = (Scope){.self = all, .other = all, .search = search, .in_measure = true};
  parser->counted = all;
  LinkTerm term = read_term(parser, outer.next, over);
  if (word->variant == LINKS_MAX)
    term.value = node_binary(loader, OP_SUBTRACT, node_constant(loader, 0), term.value);
  if (!named.kind || !named.kind->is_directed)
    term = from_both_ends(parser, term, word->variant == LINKS_MIN || word->variant == LINKS_MAX);
  parser->scope = outer.scope;
  parser->counted = outer.counted;
  parser->mentions = outer.mentions;
  return combine(loader, word->variant, search, term);
}

// Builds the derivatives of rate laws in the model's graph, where terms that are 0 fold away.
#include "features/substances/calculus.h"

NodeList calculus_parts(const Graph *graph, const Node *const *roots, size_t count) {
  bool *needed = NEW(bool, graph->nodes.count);
  for (size_t i = 0; i < count; i++) needed[roots[i]->serial] = true;
  for (size_t serial = graph->nodes.count; serial-- > 0;) {
    const Node *node = graph->nodes.items[serial];
    for (int i = 0; needed[serial] && !node_is_uniform(node) && i < NODE_ARGUMENTS; i++)
      if (node->argument[i]) needed[node->argument[i]->serial] = true;
  }
  NodeList parts = {0};
  for (size_t serial = 0; serial < graph->nodes.count; serial++)
    if (needed[serial]) LIST_PUSH(parts, graph->nodes.items[serial]);
  free(needed);
  return parts;
}

static bool is_leaf(const Node *node) {
  return node_is_uniform(node) || !op_is_arithmetic(node->op);
}

// What each argument has become, by serial.
static void look_up_arguments(const Node *node, const Node *const *results, const Node *found[3]) {
  for (int i = 0; i < 3; i++) found[i] = node->argument[i] ? results[node->argument[i]->serial] : NULL;
}

const Node *calculus_substitute(Graph *graph, const Node *root, const Node *variable, const Node *value) {
  NodeList parts = calculus_parts(graph, &root, 1);
  const Node **results = NEW(const Node *, root->serial + 1);
  for (size_t i = 0; i < parts.count; i++) {
    const Node *node = parts.items[i], *in[3];
    look_up_arguments(node, results, in);
    results[node->serial] = node == variable ? value
                            : is_leaf(node)  ? node
                                             : graph_apply(graph, node->op, in[0], in[1], in[2]);
  }
  const Node *result = results[root->serial];
  free((void *)results);
  free((void *)parts.items);
  return result;
}

static const Node *plus(Graph *graph, const Node *a, const Node *b) {
  return graph_apply(graph, OP_ADD, a, b, NULL);
}
static const Node *minus(Graph *graph, const Node *a, const Node *b) {
  return graph_apply(graph, OP_SUBTRACT, a, b, NULL);
}
static const Node *times(Graph *graph, const Node *a, const Node *b) {
  return graph_apply(graph, OP_MULTIPLY, a, b, NULL);
}
static const Node *over(Graph *graph, const Node *a, const Node *b) {
  return node_is(a, 0) ? a : graph_apply(graph, OP_DIVIDE, a, b, NULL);
}
static const Node *unary(Graph *graph, Op op, const Node *a) {
  return graph_apply(graph, op, a, NULL, NULL);
}
static const Node *if_less(Graph *graph, const Node *a, const Node *b, const Node *yes, const Node *no) {
  return graph_apply(graph, OP_SELECT, graph_apply(graph, OP_LESS, a, b, NULL), yes, no);
}

// Of a function of one argument, with respect to that.
static const Node *slope(Graph *graph, const Node *node) {
  const Node *a = node->argument[0], *zero = graph_constant(graph, 0), *one = graph_constant(graph, 1);
  switch (node->op) {
  case OP_ABS: return if_less(graph, a, zero, graph_constant(graph, -1), one);
  case OP_NARROW: return one;
  case OP_SQRT: return over(graph, graph_constant(graph, 0.5), node);
  case OP_CBRT: return over(graph, graph_constant(graph, 1.0 / 3), times(graph, node, node));
  case OP_EXP: return node;
  case OP_LOG: return over(graph, one, a);
  case OP_SIN: return unary(graph, OP_COS, a);
  case OP_COS: return minus(graph, zero, unary(graph, OP_SIN, a));
  case OP_TAN: return plus(graph, one, times(graph, node, node));
  case OP_TANH: return minus(graph, one, times(graph, node, node));
  case OP_ASIN:
  case OP_ACOS:
    return over(graph, graph_constant(graph, node->op == OP_ASIN ? 1 : -1),
                unary(graph, OP_SQRT, minus(graph, one, times(graph, a, a))));
  default: return zero;
  }
}

static const Node *derivative_of_power(Graph *graph, const Node *node, const Node *da, const Node *db) {
  const Node *a = node->argument[0], *b = node->argument[1],
             *lower = graph_apply(graph, OP_POWER, a, minus(graph, b, graph_constant(graph, 1)), NULL);
  return plus(graph, times(graph, times(graph, b, lower), da),
              times(graph, times(graph, node, unary(graph, OP_LOG, a)), db));
}

// `d` has the derivatives of its arguments.
static const Node *derivative(Graph *graph, const Node *node, const Node *const d[3]) {
  const Node *a = node->argument[0], *b = node->argument[1], *c = node->argument[2];
  switch (node->op) {
  case OP_ADD: return plus(graph, d[0], d[1]);
  case OP_SUBTRACT: return minus(graph, d[0], d[1]);
  case OP_MULTIPLY:
  case OP_MULTIPLY_OR_ZERO: return plus(graph, times(graph, d[0], b), times(graph, a, d[1]));
  case OP_DIVIDE:
  case OP_DIVIDE_OR_ZERO: return over(graph, minus(graph, d[0], times(graph, node, d[1])), b);
  case OP_MODULO: return minus(graph, d[0], times(graph, unary(graph, OP_FLOOR, over(graph, a, b)), d[1]));
  case OP_SELECT: return graph_apply(graph, OP_SELECT, a, d[1], d[2]);
  case OP_MIN: return if_less(graph, a, b, d[0], d[1]);
  case OP_MAX: return if_less(graph, b, a, d[0], d[1]);
  case OP_POWER: return derivative_of_power(graph, node, d[0], d[1]);
  case OP_LENGTH:
    return over(graph,
                plus(graph, plus(graph, times(graph, a, d[0]), times(graph, b, d[1])), times(graph, c, d[2])),
                node);
  case OP_ATAN2:
    return over(graph, minus(graph, times(graph, b, d[0]), times(graph, a, d[1])),
                plus(graph, times(graph, a, a), times(graph, b, b)));
  default: return times(graph, slope(graph, node), d[0]);
  }
}

void calculus_differentiate(Graph *graph, const Node *const *roots, size_t count, const Node *variable,
                            const Node **derivatives) {
  NodeList parts = calculus_parts(graph, roots, count);
  const Node *zero = graph_constant(graph, 0), *one = graph_constant(graph, 1),
             **results = NEW(const Node *, graph->nodes.count);
  for (size_t i = 0; i < parts.count; i++) {
    const Node *node = parts.items[i], *d[3];
    look_up_arguments(node, results, d);
    bool varies = false;
    for (int k = 0; !is_leaf(node) && k < 3; k++) varies |= d[k] && d[k] != zero;
    results[node->serial] = node == variable ? one : varies ? derivative(graph, node, d) : zero;
  }
  for (size_t i = 0; i < count; i++) derivatives[i] = results[roots[i]->serial];
  free((void *)results);
  free((void *)parts.items);
}

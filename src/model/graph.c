// Adds nodes to the expression graph, folding constants and sharing equal nodes.
#include "model/graph.h"

#include "base/random.h"

#include <stddef.h>
#include <string.h>
#include <xxhash.h>

static double calculate(Op op, double a, double b, double c) {
  switch (op) {
#define CALCULATE(name, formula)                                                                             \
  case OP_##name: return formula;
    ARITHMETIC(CALCULATE)
  default: return 0;
  }
}

// The leading members of a Node, which say what it computes and have no padding.
enum { IDENTITY_SIZE = offsetof(Node, serial) };

const Node *graph_add(Graph *graph, Node shape) {
  unsigned inherited = 0;
  for (int i = 0; i < NODE_ARGUMENTS; i++) {
    if (!shape.argument[i]) continue;
    inherited |= shape.argument[i]->reads;
    if (shape.argument[i]->depth >= shape.depth) shape.depth = shape.argument[i]->depth + 1;
  }
  if (op_is_neighbour_query(shape.op)) inherited &= ~(unsigned)READS_OTHER;
  if (!op_is_total(shape.op)) shape.reads |= inherited;
  shape.serial = (uint32_t)graph->nodes.count;
  uint32_t twin = map_add(&graph->by_hash, XXH3_64bits(&shape, IDENTITY_SIZE) | 1, shape.serial);
  if (twin != shape.serial && memcmp(graph->nodes.items[twin], &shape, IDENTITY_SIZE) == 0)
    return graph->nodes.items[twin];
  Node *node = NEW(Node, 1);
  *node = shape;
  LIST_PUSH(graph->nodes, node);
  return node;
}

const Node *graph_constant(Graph *graph, double value) {
  return graph_add(graph, (Node){.op = OP_CONSTANT, .value = value});
}

// Drops work that cannot matter, such as the zero z of a flat model.
static const Node *simplified(Op op, const Node *a, const Node *b, const Node *c) {
  switch (op) {
  case OP_ADD: return node_is(a, 0) ? b : node_is(b, 0) ? a : NULL;
  case OP_SUBTRACT: return node_is(b, 0) ? a : NULL;
  case OP_MULTIPLY:
  case OP_AND: return node_is(a, 0) || node_is(b, 1) ? a : node_is(b, 0) || node_is(a, 1) ? b : NULL;
  case OP_OR: return node_is(a, 1) || node_is(b, 0) ? a : node_is(b, 1) || node_is(a, 0) ? b : NULL;
  case OP_DIVIDE: return node_is(b, 1) ? a : NULL;
  case OP_SELECT: return node_is(a, 1) || b == c ? b : node_is(a, 0) ? c : NULL;
  default: return NULL;
  }
}

const Node *graph_apply(Graph *graph, Op op, const Node *a, const Node *b, const Node *c) {
  if (a->op == OP_CONSTANT && (!b || b->op == OP_CONSTANT) && (!c || c->op == OP_CONSTANT))
    return graph_constant(graph, calculate(op, a->value, b ? b->value : 0, c ? c->value : 0));
  if (op == OP_POWER && b && node_is(b, 2)) return graph_apply(graph, OP_MULTIPLY, a, a, NULL);
  const Node *simpler = b ? simplified(op, a, b, c) : NULL;
  // The way to a missing agent stays zero, though it be scaled by its distance.
  if (op == OP_MULTIPLY && b && (a->reads | b->reads) & READS_MISSING) op = OP_MULTIPLY_OR_ZERO;
  return simpler ? simpler : graph_add(graph, (Node){.op = op, .argument = {a, b, c}});
}

void graph_free(Graph *graph) {
  for (size_t i = 0; i < graph->nodes.count; i++) free(graph->nodes.items[i]);
  free((void *)graph->nodes.items);
  map_free(&graph->by_hash);
}

void graph_mark_needed(const Graph *graph, bool *needed) {
  for (size_t serial = graph->nodes.count; serial-- > 0;)
    for (int i = 0; needed[serial] && i < NODE_ARGUMENTS; i++) {
      const Node *argument = graph->nodes.items[serial]->argument[i];
      if (argument) needed[argument->serial] = true;
    }
}

void node_list_settings(const Node *expression, NodeList *settings) {
  NodeList pending = {0};
  Map seen = {0};
  LIST_PUSH(pending, expression);
  while (pending.count > 0) {
    const Node *node = pending.items[--pending.count];
    uint32_t visit = (uint32_t)seen.count;
    if (!node || node->op == OP_CONSTANT || map_add(&seen, node->serial + 1, visit) != visit) continue;
    if (node_is_uniform(node)) LIST_PUSH(*settings, node);
    for (int i = 0; !node_is_uniform(node) && i < NODE_ARGUMENTS; i++) LIST_PUSH(pending, node->argument[i]);
  }
  map_free(&seen);
  free((void *)pending.items);
}

uint64_t nodes_hash(const NodeList *nodes, const double *values, uint64_t hash) {
  for (size_t i = 0; i < nodes->count; i++)
    hash = XXH3_64bits_withSeed(&values[nodes->items[i]->serial], sizeof(double), hash);
  return hash;
}

static double world_fraction(const Node *draw, int part, double step) {
  RandomKey key = random_key((uint64_t)draw->value, (uint64_t)step, (uint64_t)draw->index);
  return ((double)(random_word(key, (uint64_t)part, 0) >> 12) + 0.5) * 0x1p-52;
}

double node_evaluate(const Node *node, double step, const double *values) {
  if (node->op == OP_CONSTANT) return node->value;
  if (node->op == OP_STEP) return step;
  if (node->op == OP_PART && node_is_world_draw(node))
    return world_fraction(node->argument[0], node->part, step);
  double in[3] = {0};
  for (int i = 0; i < 3; i++)
    if (node->argument[i]) in[i] = values[node->argument[i]->serial];
  if (node->op != OP_FUNCTION) return calculate(node->op, in[0], in[1], in[2]);
  double result;
  node->type->apply(node, (const double *[]){in, in + 1, in + 2}, &result, 1);
  return result;
}

bool graph_evaluate_at(const Graph *graph, const Node *node, double step, double *value) {
  bool *needed = NEW(bool, graph->nodes.count), is_known = true;
  double *values = NEW(double, graph->nodes.count);
  needed[node->serial] = true;
  graph_mark_needed(graph, needed);
  for (size_t serial = 0; is_known && serial <= node->serial; serial++) {
    const Node *part = graph->nodes.items[serial];
    if (!needed[serial]) continue;
    is_known =
        op_is_pure(part->op) || part->op == OP_CONSTANT || part->op == OP_STEP || node_is_world_draw(part);
    values[serial] = node_evaluate(part, step, values);
  }
  *value = values[node->serial];
  free(values);
  free(needed);
  return is_known;
}

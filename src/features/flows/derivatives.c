// Differentiates expressions with respect to an agent's position: arithmetic by the chain rule, and look-ups
// in space by central differences.
#include "features/flows/derivatives.h"

#include "features/flows/settings.h"

// The step of a difference, as a share of the space's shortest side.
static const double difference_step = 0x1p-14;

typedef struct {
  Loader *loader;
  const Node **slopes; // by serial
} Derivatives;

static const Node *plus(Loader *loader, const Node *a, const Node *b) {
  return node_binary(loader, OP_ADD, a, b);
}

static const Node *minus(Loader *loader, const Node *a, const Node *b) {
  return node_binary(loader, OP_SUBTRACT, a, b);
}

static const Node *times(Loader *loader, const Node *a, const Node *b) {
  return node_binary(loader, OP_MULTIPLY, a, b);
}

// At the tip of a cone, such as the axis of a pipe, the slope is taken as 0.
static const Node *over(Loader *loader, const Node *slope, const Node *divisor) {
  return node_is(slope, 0) ? slope : node_binary(loader, OP_DIVIDE_OR_ZERO, slope, divisor);
}

// The factor may be infinite where the slope is 0.
static const Node *scaled(Loader *loader, const Node *slope, const Node *factor) {
  return node_is(slope, 0) ? slope : node_binary(loader, OP_MULTIPLY_OR_ZERO, slope, factor);
}

static const Node *slope_of_function(Loader *loader, const Node *node, const Node *da) {
  const Node *a = node->argument[0], *zero = node_constant(loader, 0), *one = node_constant(loader, 1);
  switch (node->op) {
  case OP_ABS: return node_select(loader, node_binary(loader, OP_LESS, a, zero), minus(loader, zero, da), da);
  case OP_NARROW: return da;
  case OP_SQRT: return over(loader, da, plus(loader, node, node));
  case OP_CBRT: return over(loader, da, times(loader, node_constant(loader, 3), times(loader, node, node)));
  case OP_EXP: return times(loader, da, node);
  case OP_LOG: return over(loader, da, a);
  case OP_SIN: return times(loader, da, node_unary(loader, OP_COS, a));
  case OP_COS: return minus(loader, zero, times(loader, da, node_unary(loader, OP_SIN, a)));
  case OP_TAN: return times(loader, da, plus(loader, one, times(loader, node, node)));
  case OP_TANH: return times(loader, da, minus(loader, one, times(loader, node, node)));
  case OP_ASIN:
  case OP_ACOS:
    return over(loader, node->op == OP_ASIN ? da : minus(loader, zero, da),
                node_unary(loader, OP_SQRT, minus(loader, one, times(loader, a, a))));
  default: return zero;
  }
}

static const Node *slope_of_power(Loader *loader, const Node *node, const Node *da, const Node *db) {
  const Node *a = node->argument[0], *b = node->argument[1],
             *lowered = node_binary(loader, OP_POWER, a, minus(loader, b, node_constant(loader, 1))),
             *by_base = scaled(loader, da, scaled(loader, b, lowered));
  if (node_is(db, 0)) return by_base;
  return plus(loader, by_base, scaled(loader, db, scaled(loader, node, node_unary(loader, OP_LOG, a))));
}

static const Node *slope_of_arithmetic(Loader *loader, const Node *node, const Node *const slopes[3]) {
  const Node *a = node->argument[0], *b = node->argument[1], *c = node->argument[2], *da = slopes[0],
             *db = slopes[1], *dc = slopes[2];
  switch (node->op) {
  case OP_ADD: return plus(loader, da, db);
  case OP_SUBTRACT: return minus(loader, da, db);
  case OP_MULTIPLY:
  case OP_MULTIPLY_OR_ZERO: return plus(loader, times(loader, da, b), times(loader, a, db));
  case OP_DIVIDE:
  case OP_DIVIDE_OR_ZERO: return over(loader, minus(loader, da, times(loader, node, db)), b);
  case OP_MODULO:
    return minus(loader, da,
                 times(loader, db, node_unary(loader, OP_FLOOR, node_binary(loader, OP_DIVIDE, a, b))));
  case OP_LENGTH:
    return over(loader,
                plus(loader, plus(loader, times(loader, a, da), times(loader, b, db)), times(loader, c, dc)),
                node);
  case OP_SELECT: return node_select(loader, a, db, dc);
  case OP_MIN: return node_select(loader, node_binary(loader, OP_LESS, a, b), da, db);
  case OP_MAX: return node_select(loader, node_binary(loader, OP_LESS, b, a), da, db);
  case OP_POWER: return slope_of_power(loader, node, da, db);
  case OP_ATAN2:
    return over(loader, minus(loader, times(loader, b, da), times(loader, a, db)),
                plus(loader, times(loader, a, a), times(loader, b, b)));
  case OP_DITHER: return da;
  default: return slope_of_function(loader, node, da);
  }
}

static const Node *part_shifted(const Derivatives *known, const Node *part, double shift) {
  Loader *loader = known->loader;
  Node shape = *part->argument[0];
  for (int axis = 0; axis < 3; axis++)
    shape.argument[axis] =
        plus(loader, shape.argument[axis],
             times(loader, known->slopes[shape.argument[axis]->serial], node_constant(loader, shift)));
  return node_part(loader, graph_add(&loader->model->graph, shape), part->part);
}

static const Node *slope_of_look_up(const Derivatives *known, const Node *part) {
  Loader *loader = known->loader;
  const Box *box = &loader->model->box;
  double side = box->size.at[0];
  for (int axis = 1; axis < box->dimensions; axis++) side = fmin(side, box->size.at[axis]);
  double step = difference_step * side;
  const Node *ahead = part_shifted(known, part, step), *behind = part_shifted(known, part, -step);
  if (ahead == behind) return node_constant(loader, 0);
  return times(loader, minus(loader, ahead, behind), node_constant(loader, 0.5 / step));
}

static bool is_look_up(const Node *node) {
  return node->op == OP_DISTANCE || node->op == OP_ROUTE || node->type == &FLOW_SAMPLE;
}

static const Node *slope_of(const Derivatives *known, const Node *node, int axis) {
  Loader *loader = known->loader;
  if (node->op == OP_LOAD)
    return node_constant(loader, node->index == FIELD_POSITION && node->part == axis && !node->argument[0]);
  if (node->op == OP_PART && is_look_up(node->argument[0])) return slope_of_look_up(known, node);
  const Node *zero = node_constant(loader, 0), *slopes[3];
  bool varies = false;
  for (int i = 0; i < 3; i++) {
    slopes[i] = node->argument[i] ? known->slopes[node->argument[i]->serial] : zero;
    varies |= !node_is(slopes[i], 0);
  }
  return varies && op_is_arithmetic(node->op) ? slope_of_arithmetic(loader, node, slopes) : zero;
}

Value derivative_along(Loader *loader, Value vector, int axis) {
  const Graph *graph = &loader->model->graph;
  size_t count = graph->nodes.count;
  bool *needed = NEW(bool, count);
  Derivatives known = {loader, NEW(const Node *, count)};
  for (int part = 0; part < 3; part++) needed[vector.at[part]->serial] = true;
  graph_mark_needed(graph, needed);
  for (size_t serial = 0; serial < count; serial++)
    if (needed[serial]) known.slopes[serial] = slope_of(&known, graph->nodes.items[serial], axis);
  for (int part = 0; part < 3; part++) vector.at[part] = known.slopes[vector.at[part]->serial];
  free((void *)known.slopes);
  free(needed);
  return vector;
}

// The arithmetic of the rule language, written once for constant folding and for the column loops.
// Every value is a double; truth is 0 or 1.
#pragma once

#include "base/dither.h"
#include "base/maths.h"

// From 0 up to `b`. It is 0 where `a` is a multiple of `b` but for rounding, as in 1.7 % 0.1.
static inline double operation_modulo(double a, double b) {
  double times = floor(a / b), rest = times == 0 ? a : a - b * times, along = rest * copysign(1, b);
  double rounding = b == floor(b) ? 0 : 0x1p-51 * fabs(a);
  return ((along < rounding) | (along >= fabs(b) - rounding)) ? 0 : rest;
}

// X(name, formula in a, b and c). Those from POWER on have branches.
#define ARITHMETIC(X)                                                                                        \
  X(ADD, a + b)                                                                                              \
  X(SUBTRACT, a - b)                                                                                         \
  X(MULTIPLY, a *b)                                                                                          \
  X(MULTIPLY_ADD, a *b + c)                                                                                  \
  X(MULTIPLY_TWICE, a *b *c)                                                                                 \
  X(MULTIPLY_OR_ZERO, ((a == 0) | (b == 0)) ? 0 : a *b)                                                      \
  X(DIVIDE, a / b)                                                                                           \
  X(DIVIDE_OR_ZERO, b != 0 ? a / b : 0)                                                                      \
  X(MODULO, operation_modulo(a, b))                                                                          \
  X(LENGTH, sqrt(a *a + b * b + c * c))                                                                      \
  X(LESS, a < b ? 1.0 : 0.0)                                                                                 \
  X(AT_MOST, a <= b ? 1.0 : 0.0)                                                                             \
  X(EQUAL, a == b ? 1.0 : 0.0)                                                                               \
  X(AND, a *b)                                                                                               \
  X(OR, a > b ? a : b)                                                                                       \
  X(NOT, 1 - a)                                                                                              \
  X(SELECT, a != 0 ? b : c)                                                                                  \
  X(MIN, a < b ? a : b)                                                                                      \
  X(MAX, a > b ? a : b)                                                                                      \
  X(ABS, fabs(a))                                                                                            \
  X(FLOOR, floor(a))                                                                                         \
  X(CEIL, ceil(a))                                                                                           \
  X(NARROW, (float)a)                                                                                        \
  X(SQRT, sqrt(a))                                                                                           \
  X(EXP, maths_exp(a))                                                                                       \
  X(LOG, maths_log(a))                                                                                       \
  X(SIN, maths_sin(a))                                                                                       \
  X(COS, maths_cos(a))                                                                                       \
  X(TAN, maths_tan(a))                                                                                       \
  X(POWER, maths_pow(a, b))                                                                                  \
  X(DITHER, dither_narrow(a, dither_of_step((uint32_t)b)))                                                   \
  X(CBRT, maths_cbrt(a))                                                                                     \
  X(ASIN, maths_asin(a))                                                                                     \
  X(ACOS, maths_acos(a))                                                                                     \
  X(ATAN2, maths_atan2(a, b))                                                                                \
  X(TANH, maths_tanh(a))

#define OPERATION_NAME(name, formula) OP_##name,

typedef enum {
  ARITHMETIC(OPERATION_NAME)
  // Leaves and lookups. Where there are several results, OP_PART picks one.
  OP_CONSTANT,
  OP_STEP,
  OP_FACT,         // fact `index`
  OP_GLOBAL,       // a feature's value for the whole world
  OP_GUARD,        // what argument 0 was when its event's turn came, as the step began
  OP_PART,         // result `part` of argument 0
  OP_OTHER,        // the neighbour in a query, as a row
  OP_LOAD,         // component `part` of field `index`, of the agent in argument 0 or else one's own
  OP_OFFSET,       // four results: the shortest way to the agent in argument 0, and its length
  OP_RANDOM,       // four fractions for purpose `index`; argument 0 is OP_OTHER if drawn for each neighbour
  OP_RANDOM_POINT, // three results, in region `part`; otherwise like OP_RANDOM
  OP_INSIDE,       // whether arguments 0 to 2 lie in region `index`
  OP_DISTANCE, // from there to region `index`, exact up to argument 3; if that is infinity, also the way out
  OP_ROUTE,    // three results: the direction of route `index` there, for the radius in the fourth argument
  OP_FEATURE,  // whatever a feature computes
  OP_SAMPLE,   // four results: what a feature's field `index` has at arguments 0 to 2
  OP_CLEAR,    // whether nothing but object `index` hides that point from the agent
  OP_NEIGHBOUR_SUM,  // over search `index` where argument 0 holds: sums of arguments 1 to 3, and the count
  OP_NEIGHBOUR_MIN,  // likewise, the least of argument 1
  OP_NEIGHBOUR_PICK, // likewise, the neighbour whose argument 1 is least, or -1
  OP_CLAIM,          // whether this agent wins the agent in argument 0
  OP_REACT,          // whether its partners have agreed to reaction `index`
  OP_PARTNER,        // whether the neighbour in argument 0 has agreed to this agent's reaction
  OP_INPUT,          // register `index` of those that the caller has filled
  OP_CLUSTER,        // this agent's answer to cluster question `index`
  OP_PASS,           // after argument 0, copies argument 1 to column `part` of native call `index`
  OP_CALL,           // after argument 0, makes native call `index`
  OP_FETCH,          // column `part`, as the OP_CALL in argument 0 left it
  OP_WORLD_SUM,      // over all agents for which argument 0 holds, the sum of argument 1
  OP_WORLD_MIN,
  OP_WORLD_QUANTILE, // likewise, the quantile in argument 2
  OP_WORLD_GAPS,     // likewise, the sum over all pairs of how much they differ
  OP_GROUP_TOTAL,    // the total in argument 0, over this agent's own group
  OP_FUNCTION // a feature's function of arguments 0 to 2 alone. It must have a value where argument 3 holds
} Op;

enum { MAX_INPUTS = 4 };

static inline bool op_is_arithmetic(Op op) {
  return op < OP_CONSTANT;
}
// Whether its value follows from its arguments alone.
static inline bool op_is_pure(Op op) {
  return op_is_arithmetic(op) || op == OP_FUNCTION;
}
static inline bool op_vectorises(Op op) {
  return op < OP_POWER;
}
static inline bool op_is_total(Op op) {
  return op >= OP_WORLD_SUM && op <= OP_WORLD_GAPS;
}
static inline bool op_is_neighbour_query(Op op) {
  return op >= OP_NEIGHBOUR_SUM && op <= OP_NEIGHBOUR_PICK;
}

// Recognises a radial law in the graph of a query, fits a polynomial to it, and checks the fit.
#include "rules/radial_law.h"

// A law is checked at SAMPLES even steps, and at finer ones towards a distance of 0. Nothing can hide between
// those: its polynomials have a low degree, and the arguments of its other functions change little in a step.
enum { MAX_NODES = 96, MAX_DEGREE = 32, SAMPLES = 1024, FINEST_STEPS = 16 };
static const double largest_change = 0.25, tolerance = 0x1p-20;
// The slope times the distance, over the largest size. A steeper law would magnify the rounding of distances.
static const double steepest = 16;
// As shares of the longest distance, and of a bound. The second is several times the rounding of a distance.
static const double shortest = 0x1p-12, margin = 0x1p-19;

// A node is a function of the distance, or that times the offset along one axis.
enum { OF_DISTANCE = 3, NOT_RADIAL };

typedef struct {
  const Node *node;
  int axis, degree;
} FormulaStep;

typedef struct {
  FormulaStep steps[MAX_NODES];
  int count, entered;
  const Node *terms[3];
  int dimensions;
  double low, high;         // the distances at which it holds
  double *values, *earlier; // by serial, at the latest sample and the one before
} Formula;

static bool is_part_of_offset(const Node *node) {
  const Node *whole = node->argument[0];
  return node->op == OP_PART && whole->op == OP_OFFSET && whole->argument[0]->op == OP_OTHER;
}

static bool is_distance(const Node *node) {
  return is_part_of_offset(node) && node->part == OFFSET_LENGTH_PART;
}

// False unless the condition only compares the distance with constants.
static bool read_bounds(Formula *formula, const Node *condition, int depth) {
  enum { DEEPEST = 4 };
  const Node *const *in = condition->argument;
  if (condition->op == OP_AND)
    return depth < DEEPEST && read_bounds(formula, in[0], depth + 1) &&
           read_bounds(formula, in[1], depth + 1);
  if (condition->op != OP_LESS && condition->op != OP_AT_MOST) return node_is(condition, 1);
  bool is_upper = is_distance(in[0]);
  const Node *bound = in[is_upper];
  if (!is_distance(in[!is_upper]) || bound->op != OP_CONSTANT || isnan(bound->value)) return false;
  if (is_upper)
    formula->high = fmin(formula->high, bound->value);
  else
    formula->low = fmax(formula->low, bound->value);
  return true;
}

static int axis_of(const Node *node, int first, int second) {
  switch (node->op) {
  case OP_ADD:
  case OP_SUBTRACT: return first == second || node_is(node->argument[0], 0) ? second : NOT_RADIAL;
  case OP_MULTIPLY: return first == OF_DISTANCE ? second : second == OF_DISTANCE ? first : NOT_RADIAL;
  case OP_DIVIDE:
  case OP_DIVIDE_OR_ZERO: return second == OF_DISTANCE ? first : NOT_RADIAL;
  case OP_POWER:
    return first == OF_DISTANCE && node->argument[1]->op == OP_CONSTANT &&
                   fabs(node->argument[1]->value) <= MAX_DEGREE
               ? OF_DISTANCE
               : NOT_RADIAL;
  case OP_SQRT:
  case OP_CBRT:
  case OP_EXP:
  case OP_LOG:
  case OP_SIN:
  case OP_COS:
  case OP_TANH: return first == OF_DISTANCE ? OF_DISTANCE : NOT_RADIAL;
  default: return NOT_RADIAL;
  }
}

static int degree_of(const Node *node, int first, int second) {
  if (node->op == OP_ADD || node->op == OP_SUBTRACT) return first > second ? first : second;
  if (node->op == OP_POWER) return first * (int)ceil(fabs(node->argument[1]->value));
  return node->argument[1] ? first + second : first;
}

// Returns the node's place among the steps, or NO_INDEX if it is no part of a radial law.
static int add_step(Formula *formula, const Node *node) {
  for (int i = 0; i < formula->count; i++)
    if (formula->steps[i].node == node) return i;
  if (++formula->entered > MAX_NODES) return NO_INDEX;
  FormulaStep step = {node, .axis = OF_DISTANCE};
  if (is_part_of_offset(node)) {
    step.axis = is_distance(node) ? OF_DISTANCE : node->part;
    step.degree = 1;
  } else if (node->op != OP_CONSTANT) {
    if (!op_is_arithmetic(node->op)) return NO_INDEX;
    int in[2];
    for (int i = 0; i < 2; i++) {
      in[i] = add_step(formula, node->argument[i > 0 && node->argument[i]]);
      if (in[i] == NO_INDEX) return NO_INDEX;
    }
    const FormulaStep *first = &formula->steps[in[0]], *second = &formula->steps[in[1]];
    step.axis = axis_of(node, first->axis, second->axis);
    if (step.axis == NOT_RADIAL) return NO_INDEX;
    step.degree = degree_of(node, first->degree, second->degree);
    if (step.degree > MAX_DEGREE) return NO_INDEX;
  }
  formula->steps[formula->count] = step;
  return formula->count++;
}

static bool read_terms(Formula *formula, const Node *query) {
  for (int axis = 0; axis < formula->dimensions; axis++) {
    const Node *term = formula->terms[axis] = query->argument[1 + axis];
    int result = term ? add_step(formula, term) : NO_INDEX;
    if (result == NO_INDEX || formula->steps[result].axis != axis) return false;
  }
  return true;
}

// The size of the term, as if the neighbour lay along each axis at once. It is not a number if they disagree.
static double size_at(const Formula *formula, double distance) {
  double *values = formula->values;
  for (int i = 0; i < formula->count; i++) {
    const Node *node = formula->steps[i].node;
    values[node->serial] = node->op == OP_PART ? distance : node_evaluate(node, 0, values);
  }
  double size = values[formula->terms[0]->serial];
  for (int axis = 1; axis < formula->dimensions; axis++)
    if (values[formula->terms[axis]->serial] != size) return NAN;
  return size;
}

static bool changes_little(const Node *node, const double *before, const double *after) {
  Op op = node->op;
  if (op == OP_CONSTANT || op == OP_PART || op == OP_ADD || op == OP_SUBTRACT || op == OP_MULTIPLY)
    return true;
  size_t in = node->argument[op == OP_DIVIDE || op == OP_DIVIDE_OR_ZERO]->serial;
  double change = fabs(after[in] - before[in]);
  if (op == OP_EXP || op == OP_SIN || op == OP_COS || op == OP_TANH) return change <= largest_change;
  double power = op == OP_POWER ? node->argument[1]->value : -1;
  return (power >= 0 && power == floor(power)) || change < largest_change * fabs(before[in]);
}

typedef struct {
  LIST(float) distances; // as shares of the longest
  LIST(double) sizes;
  double largest;
} LawSamples;

// False if anything in the formula is not finite there, or has leapt since the last sample.
static bool add_sample(Formula *formula, float at, LawSamples *samples) {
  double *spare = formula->earlier;
  formula->earlier = formula->values;
  formula->values = spare;
  double size = size_at(formula, at * formula->high);
  for (int i = 0; i < formula->count; i++) {
    const Node *node = formula->steps[i].node;
    if (!isfinite(formula->values[node->serial])) return false;
    if (samples->sizes.count > 0 && !changes_little(node, formula->earlier, formula->values)) return false;
  }
  LIST_PUSH(samples->distances, at);
  LIST_PUSH(samples->sizes, size);
  samples->largest = fmax(samples->largest, fabs(size));
  return !isnan(size);
}

// False unless the law is smooth, gentle, and not faint for neighbours that are spread evenly.
static bool take_samples(Formula *formula, LawSamples *samples) {
  double low = formula->low / formula->high, sum = 0, volume = 0, slope = 0;
  for (float at = (float)low;;) {
    if (!add_sample(formula, at, samples)) return false;
    size_t last = samples->sizes.count - 1;
    double size = samples->sizes.items[last], step = fmin((1 - low) / SAMPLES, at / FINEST_STEPS);
    if (last > 0)
      slope = fmax(slope, at * fabs(size - samples->sizes.items[last - 1]) /
                              (at - samples->distances.items[last - 1]));
    double shell = step * at * (formula->dimensions == 3 ? at : 1);
    sum += shell * fabs(size);
    volume += shell;
    if (at == 1) break;
    at = (float)fmin(at + step, 1);
  }
  return samples->largest > 1e-200 && samples->largest < 1e200 && slope <= steepest * samples->largest &&
         sum / volume >= 2 * samples->largest / RADIAL_FAINT;
}

// Interpolates at Chebyshev's nodes, by Newton's divided differences, which are then multiplied out.
static void interpolate(RadialLaw *law, const Formula *formula) {
  int count = law->term_count;
  double nodes[RADIAL_TERMS], terms[RADIAL_TERMS];
  for (int i = 0; i < count; i++) {
    nodes[i] = maths_cos(MATHS_PI * (i + 0.5) / count);
    terms[i] = size_at(formula, (law->middle + nodes[i] / law->stretch) * formula->high) / law->unit;
  }
  for (int k = 1; k < count; k++)
    for (int i = count - 1; i >= k; i--) terms[i] = (terms[i] - terms[i - 1]) / (nodes[i] - nodes[i - k]);
  for (int k = count - 2; k >= 0; k--)
    for (int i = k; i < count - 1; i++) terms[i] -= nodes[k] * terms[i + 1];
  for (int i = 0; i < count; i++) law->terms[i] = (float)terms[i];
}

// As the kernel does it.
static float polynomial_at(const RadialLaw *law, float distance) {
  float x = (distance - law->middle) * law->stretch, square = x * x;
  float even = law->terms[law->term_count - 2], odd = law->terms[law->term_count - 1];
  for (int i = law->term_count - 4; i >= 0; i -= 2) {
    even = even * square + law->terms[i];
    odd = odd * square + law->terms[i + 1];
  }
  return even + odd * x;
}

static bool matches(const RadialLaw *law, const LawSamples *samples) {
  for (size_t i = 0; i < samples->sizes.count; i++) {
    double fitted = polynomial_at(law, samples->distances.items[i]) * law->unit;
    if (!(fabs(fitted - samples->sizes.items[i]) <= tolerance * samples->largest)) return false;
  }
  return true;
}

static bool fit(RadialLaw *law, Formula *formula, size_t node_count) {
  LawSamples samples = {0};
  formula->values = NEW(double, node_count);
  formula->earlier = NEW(double, node_count);
  bool is_smooth = take_samples(formula, &samples), fits = false;
  law->unit = ldexp(samples.largest, -RADIAL_BITS);
  while (is_smooth && !fits && law->term_count < RADIAL_TERMS) {
    law->term_count += 2;
    interpolate(law, formula);
    fits = matches(law, &samples);
  }
  free(formula->values);
  free(formula->earlier);
  free(samples.distances.items);
  free(samples.sizes.items);
  return fits;
}

static RadialLaw find_law(const Model *model, const Node *query) {
  const RadialLaw none = {0};
  const Search *search = &model->searches.items[query->index];
  double farthest = search->radius * (1 + margin);
  Formula formula = {.dimensions = model->box.dimensions, .high = farthest};
  if (search->touching || search->sites != NO_SITES || !read_bounds(&formula, query->argument[0], 0) ||
      !read_terms(&formula, query))
    return none;
  // The samples of a thin shell would be closer than single precision can tell apart.
  if (!(formula.low < 0.99 * formula.high) || formula.high < model->box.resolution) return none;
  double low = formula.low / formula.high;
  bool is_cut = formula.high < farthest;
  RadialLaw law = {
      .inner = {(float)fmax(low * (1 + margin), shortest), is_cut ? (float)(1 - margin) : 1},
      .outer = {low < shortest ? -1 : (float)(low * (1 - margin)), is_cut ? (float)(1 + margin) : INFINITY},
      .middle = (float)((1 + low) / 2),
      .stretch = (float)(2 / (1 - low))};
  for (int axis = 0; axis < 3; axis++)
    law.quantum[axis] = (float)(model->box.quantum.at[axis] / formula.high);
  formula.low = fmax(low, shortest) * formula.high;
  return fit(&law, &formula, model->graph.nodes.count) ? law : none;
}

const RadialLaw *radial_law_of(RadialLaws *known, const Model *model, const Node *query) {
  uint32_t index = map_add(&known->law_of, query->serial + 1, (uint32_t)known->laws.count);
  if (index == known->laws.count) LIST_PUSH(known->laws, find_law(model, query));
  return known->laws.items[index].term_count > 0 ? &known->laws.items[index] : NULL;
}

void radial_laws_free(RadialLaws *known) {
  free(known->laws.items);
  map_free(&known->law_of);
}

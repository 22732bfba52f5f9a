// Finds a network's invariants, and restores them where rounding in a stiff step has shifted them.
#include "features/substances/invariants.h"

#include <float.h>
#include <string.h>

// Coefficients are written with few digits, so a difference this small is a cancellation.
static const double cancelled_share = 1e-10;
static const double rounding = 2 * DBL_EPSILON;

typedef struct {
  double *entries; // by rows
  size_t rows, columns;
} WeightMatrix;

static double *row_of(WeightMatrix matrix, size_t row) {
  return matrix.entries + row * matrix.columns;
}

static void subtract_row(double *row, double factor, const double *pivot_row, size_t columns) {
  for (size_t i = 0; i < columns; i++) {
    double rest = row[i] - factor * pivot_row[i];
    row[i] = fabs(rest) < cancelled_share * fabs(row[i]) ? 0 : rest;
  }
}

// Gauss and Jordan's elimination, which tries the columns in this order. Returns the rank, and gives that
// many rows the columns of their pivots.
static size_t reduce(WeightMatrix matrix, const size_t *order, size_t *pivots) {
  size_t rank = 0;
  for (size_t k = 0; k < matrix.columns && rank < matrix.rows; k++) {
    size_t column = order[k], best = rank;
    for (size_t row = rank; row < matrix.rows; row++)
      if (fabs(row_of(matrix, row)[column]) > fabs(row_of(matrix, best)[column])) best = row;
    double pivot = row_of(matrix, best)[column], *leading = row_of(matrix, rank);
    if (pivot == 0) continue;
    for (size_t i = 0; i < matrix.columns; i++) {
      double scaled = row_of(matrix, best)[i] / pivot;
      row_of(matrix, best)[i] = leading[i];
      leading[i] = scaled;
    }
    for (size_t row = 0; row < matrix.rows; row++)
      if (row != rank && row_of(matrix, row)[column] != 0)
        subtract_row(row_of(matrix, row), row_of(matrix, row)[column], leading, matrix.columns);
    pivots[rank++] = column;
  }
  return rank;
}

// They are the null space of the changes, which has a vector for each column without a pivot.
void invariants_find(Model *model, ReactionNetwork *network) {
  const SubstanceSettings *settings = substance_settings(model);
  size_t size = network->size, order[MAX_SUBSTANCES] = {0}, pivots[MAX_SUBSTANCES];
  WeightMatrix changes = {NEW(double, settings->reaction_count *size), settings->reaction_count, size};
  for (size_t i = 0; i < size; i++) {
    order[i] = i;
    for (size_t row = 0; row < changes.rows; row++)
      row_of(changes, row)[i] = settings->reactions[row].change[network->substances[i]];
  }
  size_t rank = reduce(changes, order, pivots), passed = 0;
  network->invariants = ARENA_NEW(&model->arena, double, (size - rank) * size);
  for (size_t column = 0; column < size; column++) {
    if (passed < rank && pivots[passed] == column) {
      passed++;
      continue;
    }
    double *weights = network->invariants + network->invariant_count++ * size;
    weights[column] = 1;
    for (size_t row = 0; row < rank; row++) weights[pivots[row]] = -row_of(changes, row)[column];
  }
  free(changes.entries);
}

// How far an invariant has moved; 0 if rounding accounts for that.
static double drift(const double *weights, const double *start, const double *values, size_t size) {
  double moved = 0, magnitude = 0;
  for (size_t i = 0; i < size; i++) {
    moved += weights[i] * (values[i] - start[i]);
    magnitude += fabs(weights[i]) * greater_of(values[i], start[i]);
  }
  return fabs(moved) <= rounding * magnitude ? 0 : moved;
}

// Those that are held come first.
static void sort_by_plenty(const double *values, SubstanceSet held, size_t size, size_t *order) {
  for (size_t i = 0; i < size; i++) {
    size_t place = i;
    for (; place > 0 &&
           (held >> i & 1 || (!(held >> order[place - 1] & 1) && values[order[place - 1]] < values[i]));
         place--)
      order[place] = order[place - 1];
    order[place] = i;
  }
}

// Recombines the invariants, so that each has a species of its own that is its most plentiful.
static bool correct(const ReactionNetwork *network, const double *start, SubstanceSet held,
                    const size_t *order, double *values) {
  size_t size = network->size, pivots[MAX_SUBSTANCES];
  double entries[MAX_SUBSTANCES * MAX_SUBSTANCES];
  WeightMatrix weights = {entries, network->invariant_count, size};
  memcpy(entries, network->invariants, weights.rows * size * sizeof *entries);
  size_t rank = reduce(weights, order, pivots);
  for (size_t row = 0; row < rank; row++) {
    if (held >> pivots[row] & 1) continue;
    values[pivots[row]] -= drift(row_of(weights, row), start, values, size);
    if (values[pivots[row]] < 0) return false;
  }
  return true;
}

bool invariants_restore(const ReactionNetwork *network, const double *start, SubstanceSet held,
                        double *values) {
  size_t size = network->size, order[MAX_SUBSTANCES];
  double restored[MAX_SUBSTANCES];
  for (size_t i = 0; i < size; i++) restored[i] = greater_of(values[i], 0);
  bool has_drifted = false;
  for (size_t row = 0; row < network->invariant_count; row++)
    has_drifted |= drift(network->invariants + row * size, start, restored, size) != 0;
  if (has_drifted) {
    sort_by_plenty(values, held, size, order);
    if (!correct(network, start, held, order, restored)) return false;
  }
  memcpy(values, restored, size * sizeof *values);
  return true;
}

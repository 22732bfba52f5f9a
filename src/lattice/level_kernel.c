// The vector loops over a level's runs.
#include "base/simd_doubles.h"
#include "lattice/level.h"

// Residuals are scaled to about 1. Adding this and taking it away again keeps their squares from becoming
// subnormal numbers, which are a hundred times slower.
static const double negligible = 1e-100;

SIMD void relax_run(const Level *level, StencilRun run, uint32_t degree, double *out) {
  const RunTerm *terms = level->terms.items + run.terms;
  const double *x = level->x, *right = level->right + run.first, *inverse = level->inverse + run.first;
  out += run.first;
  size_t i = 0;
  for (; i + DOUBLES <= run.count; i += DOUBLES) {
    Doubles sum = doubles_load(right + i);
    for (uint32_t k = 0; k < degree; k++) sum += terms[k].conductance * doubles_load(x + terms[k].first + i);
    doubles_store(out + i, (sum * doubles_load(inverse + i) + negligible) - negligible);
  }
  for (; i < run.count; i++) {
    double sum = right[i];
    for (uint32_t k = 0; k < degree; k++) sum += terms[k].conductance * x[terms[k].first + i];
    out[i] = (sum * inverse[i] + negligible) - negligible;
  }
}

void KERNEL(level_relax)(const Level *level, RunKind kind, double *out) {
  RUNS_EACH(level, kind, run) {
    if (run->degree == 4)
      relax_run(level, *run, 4, out);
    else if (run->degree == 6)
      relax_run(level, *run, 6, out);
    else
      relax_run(level, *run, run->degree, out);
  }
}

// From differences, so that a uniform value passes nothing however strong the conductance.
SIMD void multiply_run(const Level *level, StencilRun run, uint32_t degree, const double *values,
                       double *out) {
  const RunTerm *terms = level->terms.items + run.terms;
  const double *own = values + run.first, *diagonal = level->diagonal + run.first;
  out += run.first;
  size_t i = 0;
  for (; i + DOUBLES <= run.count; i += DOUBLES) {
    Doubles here = doubles_load(own + i), sum = here * doubles_load(diagonal + i);
    for (uint32_t k = 0; k < degree; k++)
      sum += terms[k].conductance * (here - doubles_load(values + terms[k].first + i));
    doubles_store(out + i, sum);
  }
  for (; i < run.count; i++) {
    double sum = own[i] * diagonal[i];
    for (uint32_t k = 0; k < degree; k++) sum += terms[k].conductance * (own[i] - values[terms[k].first + i]);
    out[i] = sum;
  }
}

void KERNEL(level_multiply)(const Level *level, RunKind kind, const double *values, double *out) {
  RUNS_EACH(level, kind, run) {
    if (run->degree == 4)
      multiply_run(level, *run, 4, values, out);
    else if (run->degree == 6)
      multiply_run(level, *run, 6, values, out);
    else
      multiply_run(level, *run, run->degree, values, out);
  }
}

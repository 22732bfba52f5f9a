// Conjugate gradients, with one symmetric V-cycle of red-black Gauss-Seidel as the preconditioner.
#include "lattice/multigrid.h"

#include "lattice/finest_level.h"
#include "lattice/vectors.h"

#include <string.h>

enum { MAX_LEVELS = 24, MAX_ITERATIONS = 2000 };
// A dot product may leave so many of its bits unused.
enum { SPARE_BITS = 14 };

// Irregular nodes are relaxed all at once, which overshoots unless it is damped.
static const double damping = 0.8;
// Of one step of the iteration to the one before.
static const double least_ratio = 0.3, greatest_ratio = 0.95;
// Below this share of the largest value, a change is rounding.
static const double rounding = 1e-16;
// Adding this and taking it away again leaves no subnormal numbers, which are a hundred times slower.
static const double negligible = 1e-200;

struct Multigrid {
  CutGrid *grid;
  KeyLayout layout;
  GridNodes nodes;
  Level levels[MAX_LEVELS];
  size_t level_count, visited_count; // the second is of those that a cycle visits
  bool has_held;
  uint64_t node_count;                          // on all ranks
  double *given, *direction, *change, *scratch; // by node; the first is the right side
};

void multigrid_set_range(Multigrid *multigrid, double range) {
  multigrid->visited_count = 1;
  while (multigrid->visited_count < multigrid->level_count &&
         ldexp(1, (int)multigrid->visited_count - 1) < 1.5 * range)
    multigrid->visited_count++;
}

Multigrid *multigrid_create(CutGrid *grid, Vec coupling, const double *is_held, double range, Comm *comm) {
  Multigrid *multigrid = NEW(Multigrid, 1);
  *multigrid = (Multigrid){grid, key_layout(grid->lattice), .level_count = 1, .has_held = is_held != NULL};
  Level *levels = multigrid->levels;
  finest_level_init(levels, &multigrid->nodes, &multigrid->layout, grid, coupling, is_held, comm);
  size_t largest = levels->size;
  for (Level *fine = levels; fine->has_edges; fine++, multigrid->level_count++) {
    level_coarsen(fine, fine + 1, comm);
    largest = fine[1].size > largest ? fine[1].size : largest;
  }
  multigrid_set_range(multigrid, range);
  multigrid->node_count = comm_total(comm, levels->count);
  double **const arrays[] = {&multigrid->given, &multigrid->direction, &multigrid->change,
                             &multigrid->scratch};
  level_arrays(arrays, LENGTH(arrays), largest);
  return multigrid;
}

void multigrid_free(Multigrid *multigrid) {
  if (!multigrid) return;
  for (size_t i = 0; i < multigrid->level_count; i++) level_free(&multigrid->levels[i]);
  grid_nodes_free(&multigrid->nodes);
  free(multigrid->given);
  free(multigrid);
}

// Collective. Sets each coarse node's item to the sum of its children's.
static void add_up(Level *fine, const double *values, double *sums, const Comm *comm) {
  memset(sums, 0, fine[1].size * sizeof *sums);
  for (Row node = 0; node < fine->count; node++) sums[fine->parent[node]] += values[node];
  gather_backward(&fine[1].parents, sums, sums, comm);
}

// Collective. Works in the coarser levels' `x`. A chamber ends as one node that has no neighbours.
static void sum_chambers(Level *level, double *values, const Comm *comm) {
  if (!level->has_edges) return;
  Level *coarse = level + 1;
  add_up(level, values, coarse->x, comm);
  sum_chambers(coarse, coarse->x, comm);
  gather_forward(&coarse->parents, coarse->x, coarse->x, comm);
  for (Row node = 0; node < level->count; node++)
    if (level->parent[node] != coarse->size - 1) values[node] = coarse->x[level->parent[node]];
}

void multigrid_sum_chambers(Multigrid *multigrid, double *values, const Comm *comm) {
  Level *level = multigrid->levels;
  for (Row node = 0; node < level->count; node++) level->x[node] = values[multigrid->nodes.index[node]];
  sum_chambers(level, level->x, comm);
  for (Row node = 0; node < level->count; node++) values[multigrid->nodes.index[node]] = level->x[node];
}

static void invert_diagonal(Level *level) {
  for (RunKind kind = 0; kind < RUN_KINDS; kind++) {
    RUNS_EACH(level, kind, run) {
      double conductance = 0;
      for (uint32_t k = 0; k < run->degree; k++)
        conductance += level->terms.items[run->terms + k].conductance;
      for (Row node = run->first; node < run->first + run->count; node++) {
        double whole = level->diagonal[node] + conductance;
        level->inverse[node] = whole > 0 ? 1 / whole : 0;
      }
    }
  }
}

// Collective. A strong diagonal, as at a held face, is in series with the coarse node's own resistance.
static void spread_diagonal(Multigrid *multigrid, const Comm *comm) {
  invert_diagonal(multigrid->levels);
  for (Level *level = multigrid->levels + 1; level < multigrid->levels + multigrid->visited_count; level++) {
    add_up(level - 1, level[-1].diagonal, level->diagonal, comm);
    for (Row node = 0; node < level->count; node++)
      level->diagonal[node] /= 1 + level->diagonal[node] * level->resistance[node];
    invert_diagonal(level);
  }
}

// Collective.
static void relax(Level *level, RunKind kind, double *scratch, const Comm *comm) {
  if (kind == RUNS_IRREGULAR && !level->has_irregular) return;
  gather_forward(&level->ghosts, level->x, level->x, comm);
  KERNEL_CALL(level_relax, level, kind, kind == RUNS_IRREGULAR ? scratch : level->x);
  if (kind != RUNS_IRREGULAR) return;
  RUNS_EACH(level, kind, run) {
    for (Row node = run->first; node < run->first + run->count; node++)
      level->x[node] += damping * (scratch[node] - level->x[node]);
  }
}

// Collective. Black nodes were relaxed last, and so have no residual.
static void restrict_residual(Level *fine, double *scratch, const Comm *comm) {
  double *sums = fine[1].right;
  memset(sums, 0, fine[1].size * sizeof *sums);
  gather_forward(&fine->ghosts, fine->x, fine->x, comm);
  for (RunKind kind = 0; kind < RUNS_BLACK; kind++) {
    KERNEL_CALL(level_multiply, fine, kind, fine->x, scratch);
    RUNS_EACH(fine, kind, run) {
      for (Row node = run->first; node < run->first + run->count; node++)
        sums[fine->parent[node]] += fine->right[node] - scratch[node];
    }
  }
  gather_backward(&fine[1].parents, sums, sums, comm);
}

// Collective. Black nodes are relaxed next, and so need no correction.
static void add_correction(Level *fine, const Comm *comm) {
  Level *coarse = fine + 1;
  gather_forward(&coarse->parents, coarse->x, coarse->x, comm);
  coarse->x[coarse->size - 1] = 0;
  for (RunKind kind = 0; kind < RUNS_BLACK; kind++) {
    RUNS_EACH(fine, kind, run) {
      for (Row node = run->first; node < run->first + run->count; node++)
        fine->x[node] += coarse->x[fine->parent[node]];
    }
  }
}

// Collective. Sets the level's x to an approximate solution for its right side.
static void cycle(Multigrid *multigrid, Level *level, const Comm *comm) {
  double *scratch = multigrid->scratch;
  if (level->has_irregular) {
    memset(level->x, 0, level->size * sizeof(double));
    relax(level, RUNS_IRREGULAR, scratch, comm);
    relax(level, RUNS_RED, scratch, comm);
  } else {
    for (Row node = 0; node < level->red_count; node++)
      level->x[node] = level->right[node] * level->inverse[node];
  }
  relax(level, RUNS_BLACK, scratch, comm);
  if (level->depth + 1 < multigrid->visited_count) {
    restrict_residual(level, scratch, comm);
    cycle(multigrid, level + 1, comm);
    add_correction(level, comm);
    relax(level, RUNS_BLACK, scratch, comm);
  }
  relax(level, RUNS_RED, scratch, comm);
  relax(level, RUNS_IRREGULAR, scratch, comm);
}

// Collective.
static void multiply(Level *level, double *values, double *out, const Comm *comm) {
  gather_forward(&level->ghosts, values, values, comm);
  for (RunKind kind = 0; kind < RUN_KINDS; kind++) KERNEL_CALL(level_multiply, level, kind, values, out);
}

// Collective, and the same on any ranks. `bound` is a guess at a power of two above every product, or 0. A
// bad guess costs a second pass. It is left as a guess for the next iteration.
static double dot(const double *a, const double *b, size_t count, double *bound, const Comm *comm) {
  UnitSum sum =
      KERNEL_CALL(vectors_sum_products, a, b, count, *bound > 0 ? ldexp(1 / *bound, UNIT_SUM_BITS) : 0);
  double largest = comm_largest(comm, sum.largest), used = *bound;
  if (!(largest > 0x1p-900 && largest < 0x1p900)) return largest < 1 ? 0 : NAN;
  *bound = ldexp(1, ilogb(largest) + 2);
  if (largest > used || largest < ldexp(used, -SPARE_BITS)) {
    used = *bound;
    sum = KERNEL_CALL(vectors_sum_products, a, b, count, ldexp(1 / used, UNIT_SUM_BITS));
  }
  uint64_t parts[] = {sum.high, sum.low};
  comm_sum(comm, parts, 2);
  return ((double)(int64_t)(parts[0] + (parts[1] >> 32)) * 0x1p32 + (double)(parts[1] & UINT32_MAX)) *
         ldexp(used, -UNIT_SUM_BITS);
}

// Collective. Takes the mean out of the residual in each chamber whose level nothing determines.
static void make_compatible(Multigrid *multigrid, const Comm *comm) {
  Level *level = multigrid->levels;
  bool may_be_singular = false;
  for (Row node = 0; node < level->count; node++) may_be_singular |= level->diagonal[node] == 0;
  if (!comm_any(comm, may_be_singular)) return;
  double *diagonals = level->x, *counts = multigrid->direction, *sums = multigrid->scratch;
  for (Row node = 0; node < level->count; node++) {
    diagonals[node] = level->diagonal[node];
    counts[node] = 1;
  }
  sum_chambers(level, diagonals, comm);
  sum_chambers(level, counts, comm);
  // Once more, for the rounding of a mean that was most of the residual.
  for (int pass = 0; pass < 2; pass++) {
    memcpy(sums, level->right, level->count * sizeof *sums);
    sum_chambers(level, sums, comm);
    for (Row node = 0; node < level->count; node++)
      if (diagonals[node] == 0) level->right[node] -= sums[node] / counts[node];
  }
}

// Collective. Leaves the residual of `x` as the finest level's right side. Returns the largest value here.
static double pose(Multigrid *multigrid, const double *diagonal, const double *right, double *x,
                   const Comm *comm) {
  Level *level = multigrid->levels;
  const GridNodes *nodes = &multigrid->nodes;
  double largest = 0;
  for (Row node = 0; node < level->count; node++) {
    uint32_t index = nodes->index[node];
    level->diagonal[node] = diagonal ? diagonal[index] : 0;
    multigrid->given[node] = right[index];
    level->x[node] = x[index];
    largest = greater_of(largest, fabs(x[index]));
  }
  if (multigrid->has_held) cut_grid_exchange(multigrid->grid, x, comm);
  for (size_t i = 0; i < nodes->held_faces.count; i++) {
    HeldFace face = nodes->held_faces.items[i];
    level->diagonal[face.node] += face.conductance;
    multigrid->given[face.node] += face.conductance * x[face.held];
  }
  multiply(level, level->x, level->right, comm);
  for (Row node = 0; node < level->count; node++)
    level->right[node] = multigrid->given[node] - level->right[node];
  make_compatible(multigrid, comm);
  spread_diagonal(multigrid, comm);
  return largest;
}

// Collective. `noise` is the size of a step that is only rounding.
static int iterate(Multigrid *multigrid, double tolerance, double noise, const Comm *comm) {
  Level *level = multigrid->levels;
  size_t count = level->count;
  double *residual = level->right, *direction = multigrid->direction, *product = multigrid->scratch,
         *change = multigrid->change, before = INFINITY, last_step = 0, whole = 0, bounds[3] = {0};
  memset(direction, 0, count * sizeof(double));
  for (int done = 0; done < MAX_ITERATIONS; done++) {
    cycle(multigrid, level, comm);
    double now = dot(residual, level->x, count, &bounds[0], comm);
    KERNEL_CALL(vectors_combine, direction, now / before, level->x, 1, count);
    multiply(level, direction, product, comm);
    double curvature = dot(direction, product, count, &bounds[1], comm);
    if (!(now > 0 && curvature > 0)) return isfinite(now) && isfinite(curvature) ? done : -1;
    double length = now / curvature, step = length * sqrt(dot(direction, direction, count, &bounds[2], comm));
    KERNEL_CALL(vectors_combine, change, 1, direction, length, count);
    // The steps to come are taken to shrink as the last did, within limits.
    double ratio = done > 0 ? lesser_of(greater_of(step / last_step, least_ratio), greatest_ratio)
                            : greatest_ratio,
           rest = step * ratio / (1 - ratio);
    // No two steps point against each other, so the change is at least this large.
    whole = sqrt(whole * whole + step * step);
    if (step <= noise || rest <= tolerance * whole) return done + 1;
    KERNEL_CALL(vectors_combine, residual, 1, product, -length, count);
    before = now;
    last_step = step;
  }
  return -1;
}

int multigrid_solve(Multigrid *multigrid, const double *diagonal, const double *right, double *x,
                    double tolerance, const Comm *comm) {
  Level *level = multigrid->levels;
  double largest[] = {pose(multigrid, diagonal, right, x, comm), 0};
  bool is_number = true;
  for (Row node = 0; node < level->count; node++) {
    is_number &= !isnan(level->right[node]);
    largest[1] = greater_of(largest[1], fabs(level->right[node]));
  }
  if (!is_number) largest[1] = INFINITY;
  comm_max(comm, largest, 2);
  if (!(largest[1] > 0x1p-1000 && isfinite(largest[1]))) return isfinite(largest[1]) ? 0 : -1;
  // So that no square overflows or vanishes.
  double unit = ldexp(1, ilogb(largest[1])), per_unit = 1 / unit, noise = rounding * largest[0] * per_unit;
  for (Row node = 0; node < level->count; node++) {
    level->right[node] = (level->right[node] * per_unit + 1e-100) - 1e-100;
    multigrid->change[node] = 0;
  }
  int iterations = iterate(multigrid, tolerance, noise * sqrt((double)multigrid->node_count), comm);
  for (Row node = 0; node < level->count; node++)
    x[multigrid->nodes.index[node]] += multigrid->change[node] * unit;
  return iterations;
}

// The sums skip the finest level, whose arrays are the largest. A node with no neighbours is a chamber
// itself.
void multigrid_conserve(Multigrid *multigrid, double *x, const Comm *comm) {
  Level *level = multigrid->levels, *coarse = level + 1;
  const uint32_t *index = multigrid->nodes.index, *parent = level->parent;
  double *wanted = coarse->right, *found = coarse->x;
  if (level->has_edges) {
    memset(wanted, 0, coarse->size * sizeof *wanted);
    memset(found, 0, coarse->size * sizeof *found);
    for (Row node = 0; node < level->count; node++) {
      wanted[parent[node]] += multigrid->given[node];
      found[parent[node]] += level->diagonal[node] * greater_of(x[index[node]], 0);
    }
    double *const sums[] = {wanted, found};
    for (size_t i = 0; i < LENGTH(sums); i++) {
      gather_backward(&coarse->parents, sums[i], sums[i], comm);
      sum_chambers(coarse, sums[i], comm);
      gather_forward(&coarse->parents, sums[i], sums[i], comm);
    }
    found[coarse->size - 1] = 0;
  }
  for (Row node = 0; node < level->count; node++) {
    // A chamber may also hold too little for the iterations to have seen it.
    double value = level->has_edges && found[parent[node]] > 0
                       ? greater_of(x[index[node]], 0) * (wanted[parent[node]] / found[parent[node]])
                       : multigrid->given[node] / level->diagonal[node];
    x[index[node]] = (value + negligible) - negligible;
  }
}

// Continues the velocity into walls so that it is theirs at their surface, and pressure and shear along the
// plane that fits the cells nearby.
#include "features/fluid/extrapolation.h"

enum { FIT_REACH = 2, FIT_SQUARED = 5, MOST_FITTED = 125, BASIS = 4 };

// Keeps a slope finite where the cells lie in one plane.
static const double ridge = 0.02;

typedef struct {
  Extrapolation *extrapolation;
  const Boltzmann *solver;
  const FluidDomain *domain;
  FluidBoundary boundary;
} StencilMaker;

typedef struct {
  FluidCell cell;
  double weight;
} NearestFluid;

static void add_term(StencilMaker *maker, CellHome home, double weight) {
  Extrapolation *extrapolation = maker->extrapolation;
  uint32_t place =
      home.owner == maker->domain->rank
          ? home.index
          : maker->domain->own_cells + remote_want(&extrapolation->copies, home.owner, home.index);
  LIST_PUSH(extrapolation->terms, (StencilTerm){place, (float)weight});
}

// Along the line from a cell of fluid. One that nearly lies on the wall gives no slope, so the next does.
// Returns the line's weight, which is greatest where it meets the wall squarely.
static double add_line(StencilMaker *maker, FluidCell fluid, const int step[3], ExtrapolatedCell *solid,
                       NearestFluid *nearest) {
  const FluidDomain *domain = maker->domain;
  BoundaryHit hit = links_find_hit(&maker->boundary, domain, fluid, step);
  double facing = vec_dot(vec_unit(domain_way(domain, step)), hit.outward), weight = facing * facing + 0.01;
  if (weight > nearest->weight) *nearest = (NearestFluid){fluid, weight};
  CellHome near = domain_find(domain, fluid), far = domain_find(domain, cell_shifted(fluid, step, -1));
  if (openings_face_at(&maker->solver->openings, hit.point, hit.outward)) {
    add_term(maker, near, weight);
    return weight;
  }
  bool skips = hit.share < 0.5 && far.owner != NO_RANK;
  double mirror = (1 - hit.share) / (skips ? 1 + hit.share : fmax(hit.share, 0.25));
  add_term(maker, skips ? far : near, -mirror * weight);
  if (hit.box_face != NO_BOX_FACE && fluid_face_moves(fluid_settings(domain->model), hit.box_face)) {
    solid->box_face = hit.box_face;
    solid->face_weight += (float)((1 + mirror) * weight);
  }
  return weight;
}

// From the nearest cells of fluid. Returns false if none touches the cell; otherwise sets `nearest` to one.
static bool add_velocity_terms(StencilMaker *maker, FluidCell cell, ExtrapolatedCell *solid,
                               NearestFluid *nearest) {
  Extrapolation *extrapolation = maker->extrapolation;
  size_t first = extrapolation->terms.count;
  double total = 0;
  for (int squared = 1; squared <= 3 && total == 0; squared++) STEPS_EACH(maker->domain, 1, step) {
      FluidCell fluid = cell_shifted(cell, step, -1);
      if (step_squared(step) != squared || domain_find(maker->domain, fluid).owner == NO_RANK) continue;
      total += add_line(maker, fluid, step, solid, nearest);
    }
  if (total == 0) return false;
  for (size_t i = first; i < extrapolation->terms.count; i++)
    extrapolation->terms.items[i].weight /= (float)total;
  solid->face_weight /= (float)total;
  solid->velocity_terms = (uint16_t)(extrapolation->terms.count - first);
  return true;
}

// Gaussian elimination, for a positive definite matrix whose last column is the right-hand side.
static void solve_normal_equations(double matrix[BASIS][BASIS + 1], double solution[BASIS]) {
  for (int pivot = 0; pivot < BASIS; pivot++)
    for (int row = 0; row < BASIS; row++) {
      double factor = row == pivot ? 0 : matrix[row][pivot] / matrix[pivot][pivot];
      for (int column = pivot; column <= BASIS; column++)
        matrix[row][column] -= factor * matrix[pivot][column];
    }
  for (int row = 0; row < BASIS; row++) solution[row] = matrix[row][BASIS] / matrix[row][row];
}

// By least squares, from the cells of fluid nearby, of which the nearer count for more.
static void add_scalar_terms(StencilMaker *maker, FluidCell cell, NearestFluid nearest,
                             ExtrapolatedCell *solid) {
  CellHome homes[MOST_FITTED];
  double bases[MOST_FITTED][BASIS], matrix[BASIS][BASIS + 1] = {{[BASIS] = 1}}, solution[BASIS];
  uint16_t count = 0;
  for (int i = 1; i < BASIS; i++) matrix[i][i] = ridge;
  STEPS_EACH(maker->domain, FIT_REACH, step) {
    FluidCell other = cell_shifted(nearest.cell, step, 1);
    if (step_squared(step) > FIT_SQUARED ||
        (homes[count] = domain_find(maker->domain, other)).owner == NO_RANK)
      continue;
    Vec offset = vec(other.at[0] - cell.at[0], other.at[1] - cell.at[1], other.at[2] - cell.at[2]);
    double basis[BASIS] = {1, offset.x, offset.y, offset.z}, weight = 1 / (1 + 0.5 * step_squared(step));
    for (int i = 0; i < BASIS; i++) {
      bases[count][i] = weight * basis[i];
      for (int k = 0; k < BASIS; k++) matrix[i][k] += bases[count][i] * basis[k];
    }
    count++;
  }
  solve_normal_equations(matrix, solution);
  for (size_t i = 0; i < count; i++) {
    double weight = 0;
    for (int k = 0; k < BASIS; k++) weight += solution[k] * bases[i][k];
    add_term(maker, homes[i], weight);
  }
  solid->scalar_terms = count;
}

void extrapolation_init(Extrapolation *extrapolation, Boltzmann *solver) {
  const FluidDomain *domain = &solver->domain;
  *extrapolation = (Extrapolation){0};
  StencilMaker maker = {extrapolation, solver, domain, {.model = domain->model}};
  for (uint32_t row = 0; row < domain->own.count; row++)
    for (uint32_t offset = 0; offset < domain->tile_cells; offset++) {
      if (fluid_tile_has(domain->own.items[row], offset)) continue;
      FluidCell cell = domain_cell(domain, domain->own_ids.items[row], offset);
      NearestFluid nearest = {0};
      ExtrapolatedCell solid = {row, offset, .box_face = NO_BOX_FACE};
      if (!domain_has_cell(domain, cell) || !add_velocity_terms(&maker, cell, &solid, &nearest)) continue;
      add_scalar_terms(&maker, cell, nearest, &solid);
      LIST_PUSH(extrapolation->cells, solid);
    }
  boundary_free(&maker.boundary);
  remote_plan(&extrapolation->copies, solver->comm);
  solver->moments = memory_resize(solver->moments, domain->own_cells + extrapolation->copies.wanted.count + 1,
                                  sizeof(CellMoments));
}

void extrapolation_free(Extrapolation *extrapolation) {
  free(extrapolation->cells.items);
  free(extrapolation->terms.items);
  remote_free(&extrapolation->copies);
}

void extrapolation_fetch(Extrapolation *extrapolation, const Boltzmann *solver) {
  remote_fetch(&extrapolation->copies, solver->moments, solver->moments + solver->domain.own_cells,
               sizeof(CellMoments), solver->comm);
}

CellMoments extrapolation_apply(const Boltzmann *solver, const ExtrapolatedCell *cell,
                                const StencilTerm **terms) {
  CellMoments sum = {0};
  const StencilTerm *term = *terms;
  for (int axis = 0; cell->box_face != NO_BOX_FACE && axis < 3; axis++)
    sum.velocity[axis] =
        cell->face_weight * (float)solver->drives.at[DRIVE_FACES + 3 * cell->box_face + axis];
  for (const StencilTerm *end = term + cell->velocity_terms; term < end; term++)
    for (int axis = 0; axis < 3; axis++)
      sum.velocity[axis] += term->weight * solver->moments[term->moments].velocity[axis];
  for (const StencilTerm *end = term + cell->scalar_terms; term < end; term++) {
    sum.density += term->weight * solver->moments[term->moments].density;
    sum.shear_rate += term->weight * solver->moments[term->moments].shear_rate;
  }
  *terms = term;
  return sum;
}

// Sharpens the velocity, and continues it into walls so that it is theirs at their surface. Pressure and
// shear go on as they were.
#include "features/fluid/stencils.h"

#include <string.h>

enum { FIT_REACH = 2, FIT_SQUARED = 5, MOST_FITTED = 125, BASIS = 4, MOST_LINES = 12 };

// Keeps a slope finite where the cells lie in one plane.
static const double ridge = 0.02;

typedef struct {
  FluidStencils *stencils;
  const Boltzmann *solver;
  const FluidDomain *domain;
  FluidBoundary boundary;
} StencilMaker;

// From a cell of fluid, and the one behind it if that has fluid too, to a solid one.
typedef struct {
  FluidCell cell;
  CellHome near, far;
  BoundaryHit hit;
  double weight; // greatest where it meets the wall squarely
} LineToSolid;

static uint32_t place_of(StencilMaker *maker, CellHome home) {
  if (home.owner == maker->domain->rank) return home.index;
  return maker->domain->own_cells + remote_want(&maker->stencils->copies, home.owner, home.index);
}

static void add_term(StencilMaker *maker, CellHome home, double weight) {
  StencilTerm term = {place_of(maker, home), (float)weight};
  LIST_PUSH(maker->stencils->terms, term);
}

static bool is_joined(const FluidLinks *links, uint32_t cell, int direction) {
  uint32_t source = links->sources[population_slot(links->directions, cell, direction_opposite(direction))];
  return !links_slot_is_cut(links, source);
}

// Beside a wall, the line is moved one cell away from it.
static CellLines find_lines(StencilMaker *maker, FluidCell cell, uint32_t index) {
  static const int forward[3] = {1, 3, 9};
  const FluidLinks *links = &maker->solver->links;
  CellLines lines = {{{index, index, index}, {index, index, index}, {index, index, index}}};
  for (int axis = 0; axis < maker->domain->dimensions; axis++) {
    int ahead = is_joined(links, index, forward[axis]), behind = is_joined(links, index, forward[axis] + 1);
    CellHome homes[3];
    bool is_whole = ahead || behind;
    for (int i = 0; i < 3; i++) {
      homes[i] =
          domain_find(maker->domain, cell_shifted(cell, DIRECTION[forward[axis]], i - 1 + ahead - behind));
      is_whole &= homes[i].owner != NO_RANK;
    }
    for (int i = 0; is_whole && i < 3; i++) lines.along[axis][i] = place_of(maker, homes[i]);
  }
  return lines;
}

// From the nearest cells of fluid. Returns how many there are; their weights add up to 1.
static size_t find_lines_to_solid(StencilMaker *maker, FluidCell cell, LineToSolid lines[MOST_LINES]) {
  const FluidDomain *domain = maker->domain;
  size_t count = 0;
  double total = 0;
  for (int squared = 1; squared <= 3 && count == 0; squared++)
    STEPS_EACH (domain, 1, step) {
      LineToSolid line = {.cell = cell_shifted(cell, step, -1)};
      if (step_squared(step) != squared || (line.near = domain_find(domain, line.cell)).owner == NO_RANK)
        continue;
      line.far = domain_find(domain, cell_shifted(cell, step, -2));
      line.hit = links_find_hit(&maker->boundary, domain, line.cell, step);
      double facing = vec_dot(vec_unit(domain_way(domain, step)), line.hit.outward);
      total += line.weight = facing * facing + 0.01;
      lines[count++] = line;
    }
  for (size_t i = 0; i < count; i++) lines[i].weight /= total;
  return count;
}

// A cell that nearly lies on the wall gives no slope, so the next does. Through an opening the velocity goes
// on, but for how the profile differs between the two cells.
static void add_velocity_term(StencilMaker *maker, FluidCell cell, const LineToSolid *line,
                              ExtrapolatedCell *solid) {
  const FluidDomain *domain = maker->domain;
  const FluidOpenings *openings = &maker->solver->openings;
  const OpeningFace *face = openings_face_at(openings, line->hit.point, line->hit.outward);
  solid->velocity_terms++;
  if (face) {
    add_term(maker, line->near, line->weight);
    solid->opening_face = (int)(face - openings->faces.items);
    solid->profile_step +=
        (float)(line->weight * (face_profile_at(domain, face, domain_centre(domain, cell)) -
                                face_profile_at(domain, face, domain_centre(domain, line->cell))));
    return;
  }
  double share = line->hit.share;
  bool skips = share < 0.5 && line->far.owner != NO_RANK;
  double mirror = (1 - share) / (skips ? 1 + share : fmax(share, 0.25));
  add_term(maker, skips ? line->far : line->near, -mirror * line->weight);
  if (line->hit.box_face != NO_BOX_FACE &&
      fluid_face_moves(fluid_settings(domain->model), line->hit.box_face)) {
    solid->box_face = line->hit.box_face;
    solid->box_face_weight += (float)((1 + mirror) * line->weight);
  }
}

static void add_pressure_terms(StencilMaker *maker, const LineToSolid *line, ExtrapolatedCell *solid) {
  bool has_slope = line->far.owner != NO_RANK;
  add_term(maker, line->near, (1 + has_slope) * line->weight);
  if (has_slope) add_term(maker, line->far, -line->weight);
  solid->pressure_terms = (uint8_t)(solid->pressure_terms + 1 + has_slope);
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

// The shear rate is rough at a wall. So it comes by least squares from the cells of fluid nearby, of which
// the nearer count for more.
static void add_shear_terms(StencilMaker *maker, FluidCell cell, FluidCell nearest, ExtrapolatedCell *solid) {
  CellHome homes[MOST_FITTED];
  double bases[MOST_FITTED][BASIS], matrix[BASIS][BASIS + 1] = {{[BASIS] = 1}}, solution[BASIS];
  uint8_t count = 0;
  for (int i = 1; i < BASIS; i++) matrix[i][i] = ridge;
  STEPS_EACH (maker->domain, FIT_REACH, step) {
    FluidCell other = cell_shifted(nearest, step, 1);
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
  solid->shear_terms = count;
}

static void add_solid(StencilMaker *maker, FluidCell cell, ExtrapolatedCell solid) {
  LineToSolid lines[MOST_LINES];
  size_t count = find_lines_to_solid(maker, cell, lines), squarest = 0;
  if (count == 0) return;
  for (size_t i = 0; i < count; i++) add_velocity_term(maker, cell, &lines[i], &solid);
  for (size_t i = 0; i < count; i++) {
    add_pressure_terms(maker, &lines[i], &solid);
    if (lines[i].weight > lines[squarest].weight) squarest = i;
  }
  add_shear_terms(maker, cell, lines[squarest].cell, &solid);
  LIST_PUSH(maker->stencils->solids, solid);
}

void stencils_init(FluidStencils *stencils, const Boltzmann *solver) {
  const FluidDomain *domain = &solver->domain;
  *stencils = (FluidStencils){.lines = NEW(CellLines, domain->own_cells)};
  StencilMaker maker = {stencils, solver, domain, {.model = domain->model}};
  for (uint32_t row = 0, index = 0; row < domain->own.count; row++)
    for (uint32_t offset = 0; offset < domain->tile_cells; offset++) {
      FluidCell cell = domain_cell(domain, domain->own_ids.items[row], offset);
      if (fluid_tile_has(domain->own.items[row], offset)) {
        stencils->lines[index] = find_lines(&maker, cell, index);
        index++;
      } else if (domain_has_cell(domain, cell)) {
        add_solid(&maker, cell,
                  (ExtrapolatedCell){row, offset, .box_face = NO_BOX_FACE, .opening_face = NO_INDEX});
      }
    }
  boundary_free(&maker.boundary);
  remote_plan(&stencils->copies, solver->comm);
  stencils->values = NEW(CellMoments, domain->own_cells + stencils->copies.wanted.count);
}

void stencils_free(FluidStencils *stencils) {
  free(stencils->lines);
  free(stencils->solids.items);
  free(stencils->terms.items);
  free(stencils->values);
  remote_free(&stencils->copies);
}

// On average, linear interpolation adds a twelfth of the second difference. In a pipe five cells in radius
// that would lose 3% of the flow.
void stencils_update(FluidStencils *stencils, const Boltzmann *solver) {
  uint32_t own = solver->domain.own_cells;
  CellMoments *values = stencils->values, *copies = values + own;
  remote_fetch(&stencils->copies, solver->moments, copies, sizeof *values, solver->comm);
  for (uint32_t cell = 0; cell < own; cell++) {
    values[cell] = solver->moments[cell];
    for (int axis = 0; axis < solver->domain.dimensions; axis++) {
      const float *line[3];
      for (int i = 0; i < 3; i++) {
        uint32_t place = stencils->lines[cell].along[axis][i];
        line[i] = (place < own ? solver->moments : values)[place].velocity;
      }
      for (int part = 0; part < 3; part++)
        values[cell].velocity[part] -= (line[0][part] - 2 * line[1][part] + line[2][part]) * (1.0F / 12);
    }
  }
  remote_fetch(&stencils->copies, values, copies, sizeof *values, solver->comm);
}

CellMoments stencils_extrapolate(const FluidStencils *stencils, const Boltzmann *solver,
                                 const ExtrapolatedCell *cell, const StencilTerm **terms) {
  const CellMoments *values = stencils->values;
  const StencilTerm *term = *terms;
  Vec velocity = {0};
  if (cell->box_face != NO_BOX_FACE)
    velocity =
        vec_scale(drives_vector(&solver->drives, DRIVE_FACES + 3 * cell->box_face), cell->box_face_weight);
  if (cell->opening_face != NO_INDEX)
    velocity = vec_add_scaled(velocity, solver->openings.faces.items[cell->opening_face].outward,
                              -solver->amplitudes[cell->opening_face] * cell->profile_step);
  for (const StencilTerm *end = term + cell->velocity_terms; term < end; term++)
    velocity = vec_add_scaled(velocity, moments_velocity(&values[term->place]), term->weight);
  CellMoments sum = {.velocity = {(float)velocity.x, (float)velocity.y, (float)velocity.z}};
  for (const StencilTerm *end = term + cell->pressure_terms; term < end; term++)
    sum.density += term->weight * values[term->place].density;
  for (const StencilTerm *end = term + cell->shear_terms; term < end; term++)
    sum.shear_rate += term->weight * values[term->place].shear_rate;
  *terms = term;
  return sum;
}

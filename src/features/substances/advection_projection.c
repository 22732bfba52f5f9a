// Removes the divergence that sampling and walls leave in a grid's fluxes, by Chorin's projection.
#include "features/substances/advection_fluxes.h"

// Of the largest outflow of a fragment: a divergence below this is rounding.
static const double negligible_share = 1e-13;
static const double tolerance = 1e-9;
// A correction with more than this share of a chamber's kinetic energy means that the flow has no way round
// its walls. In a pipe that is closed at the ends, it has three quarters or more.
static const double most_energy_share = 0.4;

// Arrays over the fragments.
typedef struct {
  Fluxes *fluxes;
  double *excess;    // of the net outflow over the target
  double *factor[2]; // for the ports of the chamber by which fluid enters, and for those by which it leaves
  double *potential;
} Projection;

// NOLINTBEGIN(bugprone-macro-parentheses): one argument is a declared name
#define OWN_EACH(grid, index)                                                                                \
  for (uint32_t place_ = 0, index; place_ < (grid)->own.count && (index = (grid)->own.items[place_], true);  \
       place_++)
// NOLINTEND(bugprone-macro-parentheses)

static Vec coupling_of(const Lattice *lattice) {
  Vec coupling = {0};
  for (int axis = 0; axis < lattice->box->dimensions; axis++)
    coupling.at[axis] = 1 / (lattice->spacing.at[axis] * lattice->spacing.at[axis]);
  return coupling;
}

// Collective. False if it is all rounding.
static bool find_excess(const Fluxes *fluxes, const double *target, double *excess, const Comm *comm) {
  double largest[2] = {0};
  fluxes_sum_outflows(fluxes, false, excess);
  OWN_EACH(fluxes->grid, index) largest[0] = greater_of(excess[index], largest[0]);
  fluxes_sum_outflows(fluxes, true, excess);
  OWN_EACH(fluxes->grid, index) {
    excess[index] -= target[index];
    largest[1] = greater_of(fabs(excess[index]), largest[1]);
  }
  comm_max(comm, largest, 2);
  return largest[1] > negligible_share * largest[0];
}

// Collective. Release the result with free().
static double *chamber_sums(const Fluxes *fluxes, const double *values, const Comm *comm) {
  double *sums = cut_grid_array(fluxes->grid);
  OWN_EACH(fluxes->grid, index) sums[index] = values[index];
  multigrid_sum_chambers(fluxes->solver, sums, comm);
  return sums;
}

// Collective. What leaves a chamber is scaled to suit what enters, so that an inlet supplies what the model
// says. A potential can only move an excess about, so any that remains is spread evenly.
static void balance_chambers(Projection *projection, const Comm *comm) {
  const Fluxes *fluxes = projection->fluxes;
  const CutGrid *grid = fluxes->grid;
  double *entering = projection->factor[0], *leaving = projection->factor[1];
  const FluxPort *ports = fluxes->ports.items;
  for (size_t i = 0; i < fluxes->ports.count; i++)
    projection->factor[ports[i].inflow < 0][ports[i].fragment] += fabs(ports[i].inflow);
  for (int kind = 0; kind < 2; kind++) multigrid_sum_chambers(fluxes->solver, projection->factor[kind], comm);
  double *surplus = chamber_sums(fluxes, projection->excess, comm),
         *volume = chamber_sums(fluxes, grid->volume, comm);
  OWN_EACH(grid, index) {
    double in = entering[index], out = leaving[index];
    leaving[index] = out > 0 ? greater_of(1 - surplus[index] / out, 0) : 1;
    entering[index] = out == 0 && in > 0 ? greater_of(1 + surplus[index] / in, 0) : 1;
    double rest = surplus[index] + (leaving[index] - 1) * out - (entering[index] - 1) * in;
    projection->excess[index] -= rest * grid->volume[index] / volume[index];
  }
  for (size_t i = 0; i < fluxes->ports.count; i++)
    projection->excess[ports[i].fragment] -=
        (projection->factor[ports[i].inflow < 0][ports[i].fragment] - 1) * ports[i].inflow;
  free(volume);
  free(surplus);
}

// A face of the rank's fragments, with the flux that the potential adds to it.
typedef struct {
  size_t upper;
  double *flux, change;
  double conductance;
} Correction;

typedef void CorrectionVisitor(Correction correction, double *const context[2]);

static void visit_corrections(const Projection *projection, CorrectionVisitor *visit,
                              double *const context[2]) {
  const Fluxes *fluxes = projection->fluxes;
  const CutGrid *grid = fluxes->grid;
  const Lattice *lattice = grid->lattice;
  const double *potential = projection->potential;
  Vec coupling = coupling_of(lattice);
  for (int axis = 0; axis < lattice->box->dimensions; axis++) {
    const RowList *open = &fluxes->open[axis].plain;
    for (size_t i = 0; i < open->count; i++) {
      size_t index = open->items[i];
      double conductance = coupling.at[axis] * grid->aperture[axis][index];
      double rise = potential[index] - potential[index - lattice->stride[axis]];
      visit((Correction){index, &fluxes->across[axis][index], conductance * rise, conductance}, context);
    }
  }
  for (size_t i = 0; i < grid->faces.count; i++) {
    const CutFace *face = &grid->faces.items[i];
    if (!face_is_inner(face)) continue;
    double conductance = coupling.at[face->axis] * face->aperture / face->distance,
           rise = potential[face->upper] - potential[face->lower];
    visit((Correction){face->upper, &fluxes->of_faces[i], conductance * rise, conductance}, context);
  }
}

static void add_energies(Correction correction, double *const energies[2]) {
  energies[0][correction.upper] += *correction.flux * *correction.flux / correction.conductance;
  energies[1][correction.upper] += correction.change * correction.change / correction.conductance;
}

static void apply(Correction correction, double *const unused[2]) {
  (void)unused;
  *correction.flux += correction.change;
}

// Collective.
static void spare_dead_ends(Projection *projection, const Comm *comm) {
  const Fluxes *fluxes = projection->fluxes;
  double *const energies[] = {cut_grid_array(fluxes->grid), cut_grid_array(fluxes->grid)};
  visit_corrections(projection, add_energies, energies);
  for (int i = 0; i < 2; i++) multigrid_sum_chambers(fluxes->solver, energies[i], comm);
  OWN_EACH(fluxes->grid, index) {
    if (energies[1][index] <= most_energy_share * energies[0][index]) continue;
    projection->potential[index] = 0;
    projection->factor[0][index] = projection->factor[1][index] = 1;
  }
  cut_grid_exchange(fluxes->grid, projection->potential, comm);
  for (int i = 0; i < 2; i++) free(energies[i]);
}

// Collective. The potential starts from 0 each time, so that a restart finds the same.
static bool correct(Projection *projection, bool is_certain, Comm *comm) {
  Fluxes *fluxes = projection->fluxes;
  if (!fluxes->solver)
    fluxes->solver = multigrid_create(fluxes->grid, coupling_of(fluxes->grid->lattice), NULL, INFINITY, comm);
  balance_chambers(projection, comm);
  if (multigrid_solve(fluxes->solver, NULL, projection->excess, projection->potential, tolerance, comm) < 0)
    return false;
  cut_grid_exchange(fluxes->grid, projection->potential, comm);
  if (!is_certain) spare_dead_ends(projection, comm);
  visit_corrections(projection, apply, NULL);
  for (size_t i = 0; i < fluxes->ports.count; i++) {
    FluxPort *port = &fluxes->ports.items[i];
    port->inflow *= projection->factor[port->inflow < 0][port->fragment];
  }
  return true;
}

bool fluxes_project(Fluxes *fluxes, const double *target, bool is_certain, Comm *comm) {
  Projection projection = {.fluxes = fluxes, .excess = cut_grid_array(fluxes->grid)};
  bool is_solved = true;
  if (find_excess(fluxes, target, projection.excess, comm)) {
    for (int i = 0; i < 2; i++) projection.factor[i] = cut_grid_array(fluxes->grid);
    projection.potential = cut_grid_array(fluxes->grid);
    is_solved = correct(&projection, is_certain, comm);
  }
  for (int i = 0; i < 2; i++) free(projection.factor[i]);
  free(projection.potential);
  free(projection.excess);
  return is_solved;
}

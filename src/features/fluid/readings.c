// Adds up the flow through openings, their pressures, the mean velocity, and the forces on walls.
#include "features/fluid/readings.h"

#include "base/exact.h"

static double bounced(const Boltzmann *solver, size_t link) {
  return solver->populations[solver->links.first_link_slot + link];
}

static double leaving(const Boltzmann *solver, size_t link) {
  return solver->populations[solver->bounces.leaving[link]];
}

static int opening_of(const Boltzmann *solver, const FaceLink *link) {
  return solver->openings.faces.items[link->face].opening;
}

void readings_take_inflows(const Boltzmann *solver, double *inflows) {
  const FluidSettings *settings = fluid_settings(solver->domain.model);
  ExactSum sums[MAX_OPENINGS] = {0};
  for (size_t i = 0; i < solver->face_links.count; i++) {
    const FaceLink *link = &solver->face_links.items[i];
    exact_add(&sums[opening_of(solver, link)], bounced(solver, link->link) - leaving(solver, link->link));
  }
  for (size_t i = 0; i < settings->opening_count; i++)
    inflows[i] = settings->openings[i].by_pressure ? exact_total(&sums[i], solver->comm)
                                                   : solver->drives.at[DRIVE_OPENINGS + i];
}

// The mean over the opening. Each cell's is carried to the face along the gradient of the developed flow.
static double density_at(const Boltzmann *solver, int opening) {
  if (fluid_settings(solver->domain.model)->openings[opening].by_pressure)
    return solver->drives.at[DRIVE_OPENINGS + opening];
  ExactSum sum = {0};
  for (size_t i = 0; i < solver->face_links.count; i++) {
    const FaceLink *link = &solver->face_links.items[i];
    if (opening_of(solver, link) != opening) continue;
    double density = solver->moments[solver->links.cut.items[link->link].cell].density;
    exact_add(&sum, link->area * (density + 3 * link->depth * conditions_gradient(solver, link)));
  }
  double area = 0;
  for (size_t i = 0; i < solver->openings.faces.count; i++)
    if (solver->openings.faces.items[i].opening == opening) area += solver->openings.faces.items[i].area;
  return exact_total(&sum, solver->comm) / area;
}

// A tile is never split among ranks, so its sum may be a plain one.
static void take_mean_velocity(const Boltzmann *solver, double speed, double *mean) {
  const FluidDomain *domain = &solver->domain;
  ExactSum sums[3] = {0};
  for (size_t row = 0; row < domain->own.count; row++) {
    const FluidTile *tile = domain->own.items[row];
    Vec sum = {0};
    for (uint32_t cell = tile->first_cell; cell < tile->first_cell + tile->cells; cell++)
      sum = vec_add(sum, moments_velocity(&solver->moments[cell]));
    for (int axis = 0; axis < 3; axis++) exact_add(&sums[axis], sum.at[axis]);
  }
  for (int axis = 0; axis < domain->dimensions; axis++)
    mean[axis] = exact_total(&sums[axis], solver->comm) / solver->links.volume * speed;
}

// By the momentum that the cut links exchange.
static void take_load(const Boltzmann *solver, LatticeUnits units, size_t region, double *force) {
  ExactSum sums[3] = {0};
  for (size_t i = 0; i < solver->links.cut.count; i++) {
    CutLink link = solver->links.cut.items[i];
    if (!(link.loaded >> region & 1)) continue;
    double at_rest = 6 * direction_weight(solver->domain.dimensions, link.direction) * units.base_pressure /
                     units.pressure;
    for (int axis = 0; axis < 3; axis++)
      exact_add(&sums[axis],
                DIRECTION[link.direction][axis] * (leaving(solver, i) + bounced(solver, i) + at_rest));
  }
  for (int axis = 0; axis < solver->domain.dimensions; axis++)
    force[axis] = exact_total(&sums[axis], solver->comm) * units.force;
}

void readings_take(const Boltzmann *solver, LatticeUnits units, double readings[READINGS]) {
  const FluidSettings *settings = fluid_settings(solver->domain.model);
  readings_take_inflows(solver, readings + READING_INFLOWS);
  for (int i = 0; i < (int)settings->opening_count; i++) {
    readings[READING_INFLOWS + i] *= units.flow_rate;
    readings[READING_PRESSURES + i] = units.base_pressure + density_at(solver, i) / 3 * units.pressure;
  }
  take_mean_velocity(solver, units.speed, readings + READING_MEAN_VELOCITY);
  for (size_t i = 0; i < settings->loaded_count; i++)
    take_load(solver, units, i, readings + READING_LOADS + 3 * i);
}

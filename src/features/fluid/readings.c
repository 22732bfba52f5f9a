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
    return solver->drives.at[DRIVE_OPENINGS + opening] + solver->relief;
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

static double load_share(CutLink link, size_t region) {
  return !(link.loaded >> region & 1) ? 0 : link.halved >> region & 1 ? 0.5 : 1;
}

static void add_vector(ExactSum sums[3], Vec term, double factor) {
  for (int axis = 0; axis < 3; axis++) exact_add(&sums[axis], term.at[axis] * factor);
}

// By the momentum that the cut links exchange. One on the rim of an opening also carries pressure along the
// opening's normal, which no link of the wall returns.
static void take_load(const Boltzmann *solver, LatticeUnits units, size_t region, double *force) {
  int dimensions = solver->domain.dimensions;
  double base = 3 * units.base_pressure / units.pressure;
  ExactSum sums[3] = {0};
  for (size_t i = 0; i < solver->links.cut.count; i++) {
    CutLink link = solver->links.cut.items[i];
    double exchanged =
        leaving(solver, i) + bounced(solver, i) + 2 * direction_weight(dimensions, link.direction) * base;
    if (link.loaded) add_vector(sums, direction_vector(link.direction), load_share(link, region) * exchanged);
  }
  for (size_t i = 0; i < solver->openings.own_rim.count; i++) {
    const OpeningLink *rim = &solver->openings.own_rim.items[i];
    CutLink link = solver->links.cut.items[rim->link];
    double pressure = (solver->moments[link.cell].density + base) / 3;
    add_vector(sums, rim->hit.outward,
               -load_share(link, region) * link_area(&solver->domain, rim, rim->hit.outward) * pressure);
  }
  for (int axis = 0; axis < dimensions; axis++)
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

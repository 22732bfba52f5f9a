// Makes the lattice Boltzmann solver, and takes its steps.
#include "features/fluid/boltzmann.h"

enum { LEAST_AT_ONCE = 384 }; // cells

static float *new_floats(size_t count) {
  return memory_allocate_aligned(points_padded(count + 1) * sizeof(float), MAX_LANES * sizeof(float));
}

bool boltzmann_init(Boltzmann *solver, const Model *model, Comm *comm, Error *error) {
  *solver = (Boltzmann){.comm = comm};
  if (!domain_init(&solver->domain, model, comm, error)) return false;
  OpeningLinks candidates = {0};
  links_init(&solver->links, &solver->domain, &candidates, comm);
  if (!openings_init(&solver->openings, &solver->domain, candidates, comm, error)) return false;
  solver->populations = new_floats(solver->links.slots);
  solver->next = new_floats(solver->links.slots);
  solver->leaks = new_floats(solver->domain.own_cells);
  solver->resistance = new_floats(solver->domain.own_cells);
  solver->moments = NEW(CellMoments, solver->domain.own_cells);
  conditions_init(solver);
  return true;
}

void boltzmann_free(Boltzmann *solver) {
  Bounces *bounces = &solver->bounces;
  void *arrays[] = {bounces->leaving, bounces->following,       bounces->returning, bounces->weights,
                    bounces->leaks,   solver->driven.items,     solver->amplitudes, solver->populations,
                    solver->next,     solver->face_links.items, solver->leaks,      solver->resistance,
                    solver->moments};
  for (size_t i = 0; i < LENGTH(arrays); i++) free(arrays[i]);
  leaks_free(&solver->patches);
  openings_free(&solver->openings);
  links_free(&solver->links);
  domain_free(&solver->domain);
}

void boltzmann_note_resistance(Boltzmann *solver) {
  solver->is_porous = false;
  for (uint32_t cell = 0; cell < solver->domain.own_cells; cell++)
    solver->is_porous |= solver->resistance[cell] > 0;
}

// Collective. Collides into `next` or, if that is NULL, takes the moments. A tile's boundary conditions come
// just before its cells, so that both find the populations in the cache.
static void stream(Boltzmann *solver, float *next) {
  const FluidDomain *domain = &solver->domain;
  FluidLinks *links = &solver->links;
  remote_fetch(&links->copies, solver->populations, solver->populations + links->first_copy_slot,
               sizeof(float), solver->comm);
  conditions_relieve(solver);
  const double *force = solver->drives.at + DRIVE_FORCE;
  LatticeStep step = {.dimensions = domain->dimensions,
                      .sources = links->sources,
                      .populations = solver->populations,
                      .leaks = solver->leaks,
                      .resistance = solver->is_porous ? solver->resistance : NULL,
                      .viscosity = (float)solver->viscosity,

                      .force = {(float)force[0], (float)force[1], (float)force[2]}};
  ConditionCursor cursor = {0};
  for (size_t row = 0; row < domain->own.count; row++, step.first = step.end) {
    const FluidTile *tile = domain->own.items[row];
    uint32_t ready = tile->first_cell + tile->cells;
    bool is_last = row + 1 == domain->own.count;
    if (!is_last && ready - step.first < LEAST_AT_ONCE) continue;
    conditions_apply(solver, &cursor, tile);
    step.end = is_last ? ready : ready - ready % MAX_LANES;
    if (next)
      KERNEL_CALL(boltzmann_collide, &step, next);
    else
      KERNEL_CALL(boltzmann_moments, &step, solver->moments);
  }
}

void boltzmann_step(Boltzmann *solver) {
  double began = comm_clock();
  stream(solver, solver->next);
  float *old = solver->populations;
  solver->populations = solver->next;
  solver->next = old;
  solver->steps++;
  solver->seconds += comm_clock() - began;
}

double boltzmann_observe(Boltzmann *solver) {
  boltzmann_gauge(solver);
  stream(solver, NULL);
  float peak = 0;
  for (uint32_t cell = 0; cell < solver->domain.own_cells; cell++) {
    const float *u = solver->moments[cell].velocity;
    float squared = u[0] * u[0] + u[1] * u[1] + u[2] * u[2];
    if (!(squared <= peak)) peak = isnan(squared) ? INFINITY : squared;
  }
  return sqrt(comm_largest(solver->comm, peak));
}

// A pressure scales with the square of the step, and a velocity with the step. The viscous stress does too,
// but for what a collision leaves of it.
void boltzmann_rescale(Boltzmann *solver, double factor) {
  int directions = solver->links.directions;
  double left = 3 * solver->viscosity - 0.5, to_leave = 3 * solver->viscosity * factor - 0.5,
         stress_factor = fabs(to_leave) < 4 * fabs(left) ? factor * to_leave / left : 0;
  for (uint32_t cell = 0; cell < solver->domain.own_cells; cell++) {
    float *f = solver->populations + population_slot(directions, cell, 0);
    Vec u = boltzmann_momentum(solver, cell);
    double density = 0;
    for (int i = 0; i < directions; i++) density += f[(size_t)i * MAX_LANES];
    for (int i = 0; i < directions; i += 1 + i % 2) {
      float *forth = &f[(size_t)i * MAX_LANES], *back = &f[(size_t)direction_opposite(i) * MAX_LANES];
      double speed = vec_dot(direction_vector(i), u), odd = factor * (*forth - *back) / 2,
             settled = direction_weight(solver->domain.dimensions, i) *
                       (density + 4.5 * speed * speed - 1.5 * vec_dot(u, u)),
             even = factor * factor * settled + stress_factor * ((*forth + *back) / 2 - settled);
      *forth = (float)(even + odd);
      *back = (float)(even - odd);
    }
  }
  solver->viscosity *= factor;
}

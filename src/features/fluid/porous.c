// Spreads spheres over the cells that they cover. A cell resists as a random packing of them would, after van
// der Hoef, Beetstra and Kuipers (2005): by Stokes's law where they are small and sparse, and as a solid
// where one fills it.
#include "features/fluid/porous.h"

// Sums in a cell are in fixed point, which no order changes.
static const double quantum = 0x1p-40;
// The resistance of a random close packing, over that of its spheres by themselves.
static const double most_hindrance = 140;
// A sphere is blurred by half a cell. This one then reaches some cell's centre, wherever it lies.
static const double least_radius = 0.6;

// A sphere above this size is a solid, whose edge resists as this one's does. That puts the surface at which
// the fluid stops within a twentieth of a cell of the true one.
static const double resolved_radius = 1.3;

// What a tile's owner is told of a sphere. `density` turns the blurred shape into a solid fraction.
typedef struct {
  PorousSphere sphere;
  double density;
  uint64_t tile, number;
} SphereVisit;

typedef struct {
  uint64_t number, tile;
  Vec force;
} TileForce;

typedef struct {
  uint32_t cell;
  double fraction;
} CoveredCell;

static double blurred_radius(PorousSphere sphere) {
  return fmax(sphere.radius, least_radius);
}

static double covered_share(double radius, double squared) {
  return lesser_of(greater_of(0.5 + radius - sqrt(squared), 0), 1);
}

static void bound_sphere(const FluidDomain *domain, PorousSphere sphere, FluidCell *low, FluidCell *high) {
  *low = *high = (FluidCell){0};
  for (int axis = 0; axis < domain->dimensions; axis++) {
    low->at[axis] = (int)fmax(ceil(sphere.centre.at[axis] - blurred_radius(sphere) - 0.5), -0x1p28);
    high->at[axis] = (int)fmin(floor(sphere.centre.at[axis] + blurred_radius(sphere) + 0.5), 0x1p28);
  }
}

// So that the cells hold the sphere's volume. For a large one they nearly do by themselves.
static double density_of(const FluidDomain *domain, PorousSphere sphere) {
  if (sphere.radius >= 3) return 1;
  FluidCell low, high;
  bound_sphere(domain, sphere, &low, &high);
  double sum = 0;
  for (int z = low.at[2]; z <= high.at[2]; z++)
    for (int y = low.at[1]; y <= high.at[1]; y++)
      for (int x = low.at[0]; x <= high.at[0]; x++) {
        Vec offset = vec_sub(vec(x, y, z), sphere.centre);
        sum += covered_share(blurred_radius(sphere), vec_dot(offset, offset));
      }
  return porous_volume(domain->dimensions, sphere.radius) / sum;
}

// Collective. Leaves each rank with the visits to its tiles.
static SparseExchange send_spheres(const Boltzmann *solver, const PorousSphere *spheres, size_t count) {
  SparseExchange visits = SPARSE_EXCHANGE_OF(SphereVisit);
  FluidTileList tiles = {0};
  for (size_t i = 0; i < count; i++) {
    FluidCell low, high;
    bound_sphere(&solver->domain, spheres[i], &low, &high);
    tiles.count = 0;
    domain_tiles_over(&solver->domain, low, high, &tiles);
    SphereVisit visit = {spheres[i], density_of(&solver->domain, spheres[i]), .number = i};
    for (size_t k = 0; k < tiles.count; k++) {
      visit.tile = tiles.items[k]->id;
      sparse_send(&visits, tiles.items[k]->owner, &visit);
    }
  }
  free((void *)tiles.items);
  sparse_exchange(&visits, solver->comm);
  return visits;
}

// Returns how many there are.
static size_t find_covered(const FluidDomain *domain, const SphereVisit *visit, CoveredCell *covered) {
  const FluidTile *tile = domain_tile(domain, visit->tile);
  FluidCell first = domain_cell(domain, tile->id, 0);
  double squares[3][TILE_WIDTH], radius = blurred_radius(visit->sphere),
                                 reach = (radius + 0.5) * (radius + 0.5);
  for (int axis = 0; axis < 3; axis++)
    for (int i = 0; i < TILE_WIDTH; i++) {
      double offset = first.at[axis] + i - visit->sphere.centre.at[axis];
      if (domain->model->box.periodic[axis]) offset -= period_whole_part(offset, domain->grid->cells[axis]);
      squares[axis][i] = offset * offset;
    }
  size_t count = 0;
  for (uint32_t line = 0; line < domain->tile_cells / TILE_WIDTH; line++) {
    double across = squares[1][line % TILE_WIDTH] + squares[2][line / TILE_WIDTH];
    for (uint32_t x = 0; across < reach && x < TILE_WIDTH; x++)
      if (across + squares[0][x] < reach && fluid_tile_has(tile, line * TILE_WIDTH + x))
        covered[count++] = (CoveredCell){fluid_tile_index(tile, line * TILE_WIDTH + x),
                                         visit->density * covered_share(radius, across + squares[0][x])};
  }
  return count;
}

// For each unit of solid fraction. A disc has no such law, and gets 4 pi times the viscosity.
static double stokes_resistance(const FluidDomain *domain, double radius) {
  radius = fmin(radius, resolved_radius);
  return (domain->dimensions == 3 ? 4.5 : 4) / (radius * radius);
}

static double packed_resistance(double dilute, double solid) {
  double open = 1 - solid;
  if (open <= 0.1) return dilute * most_hindrance;
  return dilute * fmin(10 * solid / (open * open * open) + open * (1 + 1.5 * sqrt(solid)), most_hindrance);
}

void porous_deposit(Boltzmann *solver, const PorousSphere *spheres, size_t count, float *dilute) {
  const FluidDomain *domain = &solver->domain;
  SparseExchange visits = send_spheres(solver, spheres, count);
  uint64_t(*sums)[2] = memory_allocate(domain->own_cells, sizeof *sums);
  CoveredCell covered[TILE_LAYER * TILE_WIDTH];
  for (size_t i = 0; i < sparse_count(&visits); i++) {
    const SphereVisit *visit = sparse_record(&visits, i);
    double resistance = stokes_resistance(domain, visit->sphere.radius);
    for (size_t k = find_covered(domain, visit, covered); k-- > 0;) {
      sums[covered[k].cell][0] += (uint64_t)(covered[k].fraction / quantum + 0.5);
      sums[covered[k].cell][1] += (uint64_t)(covered[k].fraction * resistance / quantum + 0.5);
    }
  }
  for (uint32_t cell = 0; cell < domain->own_cells; cell++) {
    dilute[cell] = (float)((double)sums[cell][1] * quantum);
    solver->resistance[cell] =
        dilute[cell] > 0 ? (float)packed_resistance(dilute[cell], (double)sums[cell][0] * quantum) : 0;
  }
  boltzmann_note_resistance(solver);
  free(sums);
  sparse_free(&visits);
}

static int by_sphere(const void *first, const void *second) {
  const TileForce *a = first, *b = second;
  return a->number != b->number ? (a->number > b->number) - (a->number < b->number)
                                : (a->tile > b->tile) - (a->tile < b->tile);
}

void porous_forces(const Boltzmann *solver, const PorousSphere *spheres, size_t count, const float *dilute,
                   Vec *forces) {
  SparseExchange visits = send_spheres(solver, spheres, count), parts = SPARSE_EXCHANGE_OF(TileForce);
  CoveredCell covered[TILE_LAYER * TILE_WIDTH];
  for (size_t i = 0; i < sparse_count(&visits); i++) {
    const SphereVisit *visit = sparse_record(&visits, i);
    TileForce part = {visit->number, .tile = visit->tile};
    for (size_t k = find_covered(&solver->domain, visit, covered); k-- > 0;) {
      uint32_t cell = covered[k].cell;
      if (dilute[cell] > 0)
        part.force = vec_add_scaled(part.force, moments_velocity(&solver->moments[cell]),
                                    covered[k].fraction / dilute[cell] * solver->resistance[cell]);
    }
    part.force =
        vec_scale(part.force, solver->viscosity * stokes_resistance(&solver->domain, visit->sphere.radius));
    sparse_send(&parts, visits.ranks.items[i], &part);
  }
  sparse_exchange(&parts, solver->comm);
  if (sparse_count(&parts) > 0) qsort(parts.bytes.items, sparse_count(&parts), sizeof(TileForce), by_sphere);
  for (size_t i = 0; i < count; i++) forces[i] = vec(0, 0, 0);
  for (size_t i = 0; i < sparse_count(&parts); i++) {
    const TileForce *part = sparse_record(&parts, i);
    forces[part->number] = vec_add(forces[part->number], part->force);
  }
  sparse_free(&visits);
  sparse_free(&parts);
}

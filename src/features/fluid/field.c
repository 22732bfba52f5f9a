// Keeps the fluid's moments in tiles, and interpolates between their cells.
#include "features/fluid/field.h"

#include "features/fluid/clearance.h"
#include "lattice/sampler.h"

#include <string.h>

// The tile that was last looked up, since points that follow one another lie together.
typedef struct {
  uint64_t id;
  const FieldCell *cells;
} TileCursor;

// In spacings: half an agent's step, from where its path is worth bending to where it is bent no further.
static const double least_half_step = 0.04, longest_half_step = 3;

static const FieldCell nothing = {{[FIELD_CLEARANCE] = NAN}};

void field_init(FluidField *field, const Boltzmann *solver) {
  const FluidDomain *domain = &solver->domain;
  size_t tile_bytes = domain->tile_cells * sizeof(FieldCell);
  *field = (FluidField){.domain = domain,
                        .cells = NEW(FieldCell, domain->own.count * domain->tile_cells),
                        .copies = {.tile_bytes = tile_bytes}};

  stencils_init(&field->stencils, solver);
  OWN_CELLS_EACH (domain, row, offset, cell)
    field->cells[row * domain->tile_cells + offset].at[FIELD_CLEARANCE] =
        clearance_of_cell(&solver->openings, domain_cell(domain, domain->own_ids.items[row], offset));
  for (size_t i = 0; i < field->stencils.solids.count; i++) {
    const ExtrapolatedCell *solid = &field->stencils.solids.items[i];
    field->cells[solid->row * domain->tile_cells + solid->offset].at[FIELD_CLEARANCE] = clearance_of_cell(
        &solver->openings, domain_cell(domain, domain->own_ids.items[solid->row], solid->offset));
  }
}

void field_free(FluidField *field) {
  stencils_free(&field->stencils);
  tile_cache_clear(&field->copies);
  free(field->cells);
  free((void *)field->wanted.items);
}

static void set_cell(FieldCell *cell, CellMoments moments) {
  *cell = (FieldCell){{moments.velocity[0], moments.velocity[1], moments.velocity[2], moments.density,
                       moments.shear_rate, 1, cell->at[FIELD_CLEARANCE]}};
}

void field_update(FluidField *field, const Boltzmann *solver, LatticeUnits units, double peak_speed) {
  const FluidDomain *domain = field->domain;
  FluidStencils *stencils = &field->stencils;
  field->units = units;
  field->peak_speed = peak_speed;
  stencils_update(stencils, solver);
  OWN_CELLS_EACH (domain, row, offset, cell)
    set_cell(&field->cells[row * domain->tile_cells + offset], stencils->values[cell]);
  const StencilTerm *terms = stencils->terms.items;
  for (size_t i = 0; i < stencils->solids.count; i++) {
    const ExtrapolatedCell *solid = &stencils->solids.items[i];
    set_cell(&field->cells[solid->row * domain->tile_cells + solid->offset],
             stencils_extrapolate(stencils, solver, solid, &terms));
  }
  tile_cache_clear(&field->copies);
}

// The lowest of the cells around a point. One that is far beyond the lattice, or NaN, ends up just beyond it.
static inline FluidCell corner_of(const FluidDomain *domain, Vec point, Vec *fraction) {
  Vec at = domain_coordinates(domain, point);
  FluidCell corner = {0};
  *fraction = vec(0, 0, 0);
  for (int axis = 0; axis < domain->dimensions; axis++) {
    double along = lesser_of(greater_of(at.at[axis], -0x1p29), 0x1p29);
    corner.at[axis] = (int)along - (along < (int)along);
    fraction->at[axis] = along - corner.at[axis];
  }
  return corner;
}

static void want_tile(FluidField *field, const FluidTile *tile) {
  if (tile && tile->owner != field->domain->rank) tile_cache_add(&field->copies, tile->id);
}

void field_want(FluidField *field, Bounds bounds) {
  const FluidDomain *domain = field->domain;
  Vec fraction;
  FluidCell low = corner_of(domain, bounds.low, &fraction),
            high = cell_shifted(corner_of(domain, bounds.high, &fraction),
                                (const int[]){1, 1, domain->dimensions == 3}, 1);
  bool is_in_one_tile = domain_has_cell(domain, high);
  for (int axis = 0; axis < 3; axis++)
    is_in_one_tile &= low.at[axis] >= 0 && low.at[axis] / TILE_WIDTH == high.at[axis] / TILE_WIDTH;
  LatticeIndex at;
  if (is_in_one_tile && domain_wrap(domain, low, &at)) {
    want_tile(field, domain_tile(domain, tiling_id_of_cell(&domain->grid->tiling, at)));
    return;
  }
  field->wanted.count = 0;
  domain_tiles_over(domain, low, high, &field->wanted);
  for (size_t i = 0; i < field->wanted.count; i++) want_tile(field, field->wanted.items[i]);
}

static double drift_reach(const FluidField *field) {
  return lesser_of(field->peak_speed * field->domain->model->dt / 2,
                   longest_half_step * field->domain->spacing);
}

// Those that follow one another mostly lie in one tile, or around one corner. A rule sees a position with its
// remainder, and a drift is sampled ahead, so there is a margin.
void field_want_positions(FluidField *field, const Position *positions, size_t count) {
  const Box *box = &field->domain->model->box;
  double reach = drift_reach(field);
  Vec margin = vec_add_scaled(vec(reach, reach, reach), box->quantum, 4), fraction;
  uint64_t last = UINT64_MAX;
  for (size_t i = 0; i < count; i++) {
    Vec point = box_point(box, positions[i]);
    Bounds bounds = {vec_sub(point, margin), vec_add(point, margin)};
    FluidCell low = corner_of(field->domain, bounds.low, &fraction),
              high = corner_of(field->domain, bounds.high, &fraction);
    uint64_t tiles = 0;
    bool wraps = false;
    for (int axis = 0; axis < field->domain->dimensions; axis++) {
      int first = low.at[axis] / TILE_WIDTH, further = (high.at[axis] + 1) / TILE_WIDTH - first;
      tiles = tiles << 20 | (uint64_t)(4 * first + further);
      wraps |= low.at[axis] < 0 || high.at[axis] + 1 >= (int)field->domain->grid->cells[axis];
    }
    if (tiles != last || wraps) field_want(field, bounds);
    last = wraps ? UINT64_MAX : tiles;
  }
}

static int owner_of(const void *context, uint64_t id) {
  return domain_tile(((const FluidField *)context)->domain, id)->owner;
}

static bool copy_tile(const void *context, uint64_t id, void *values) {
  const FluidField *field = context;
  memcpy(values, field->cells + domain_tile(field->domain, id)->row * field->domain->tile_cells,
         field->copies.tile_bytes);
  return true;
}

void field_fetch(FluidField *field, Comm *comm) {
  tile_cache_fetch(&field->copies, (TileSource){field, owner_of, copy_tile}, comm);
}

static inline const FieldCell *find_cell(const FluidField *field, FluidCell cell, TileCursor *cursor) {
  const FluidDomain *domain = field->domain;
  LatticeIndex at;
  if (!domain_wrap(domain, cell, &at)) return &nothing;
  uint64_t id = tiling_id_of_cell(&domain->grid->tiling, at);
  if (id != cursor->id) {
    const FluidTile *tile = domain_tile(domain, id);
    *cursor = (TileCursor){id, !tile                         ? NULL
                               : tile->owner == domain->rank ? field->cells + tile->row * domain->tile_cells
                                                             : tile_cache_find(&field->copies, id)};
  }
  return cursor->cells ? cursor->cells + lattice_offset(at) : &nothing;
}

static inline FieldCell blend(const FieldCell *a, const FieldCell *b, float share) {
  FieldCell sum;
  for (int i = 0; i < FIELD_WIDTH; i++) sum.at[i] = a->at[i] + share * (b->at[i] - a->at[i]);
  return sum;
}

static inline FieldCell blend_square(const FieldCell *const *corners, Vec fraction) {
  FieldCell lower = blend(corners[0], corners[1], (float)fraction.x),
            upper = blend(corners[2], corners[3], (float)fraction.x);
  return blend(&lower, &upper, (float)fraction.y);
}

// The velocity towards a wall falls as the square of the distance. Interpolation makes that a straight line
// which does not quite end at 0, and would press agents against the wall.
static void fade_towards_wall(FieldCell *cell, const FieldCell *const *corners, Vec fraction,
                              int dimensions) {
  Vec normal = {0};
  for (unsigned corner = 0; corner < 1U << dimensions; corner++)
    for (int axis = 0; axis < dimensions; axis++) {
      double weight = corner >> axis & 1 ? 1 : -1;
      for (int other = 0; other < dimensions; other++)
        if (other != axis) weight *= corner >> other & 1 ? fraction.at[other] : 1 - fraction.at[other];
      normal.at[axis] += weight * corners[corner]->at[FIELD_CLEARANCE];
    }
  // The slope is short where two walls are near, and then neither has the say.
  double excess = vec_dot(normal, vec(cell->at[0], cell->at[1], cell->at[2])) /
                  greater_of(vec_dot(normal, normal), 0.8) * (1 - greater_of(cell->at[FIELD_CLEARANCE], 0));
  for (int axis = 0; axis < dimensions; axis++) cell->at[axis] -= (float)(excess * normal.at[axis]);
}

static inline FieldCell interpolate(const FluidField *field, Vec point, TileCursor *cursor) {
  static const ptrdiff_t strides[3] = {1, TILE_WIDTH, TILE_LAYER};
  const FluidDomain *domain = field->domain;
  Vec fraction;
  FluidCell low = corner_of(domain, point, &fraction);
  const FieldCell *corners[CORNERS] = {find_cell(field, low, cursor)};
  bool is_in_one_tile = corners[0] != &nothing;
  for (int axis = 0; axis < domain->dimensions; axis++)
    is_in_one_tile &=
        (uint32_t)low.at[axis] < domain->grid->cells[axis] - 1 && (low.at[axis] + 1) % TILE_WIDTH != 0;
  for (unsigned corner = 1; corner < (domain->dimensions == 3 ? CORNERS : CORNERS / 2); corner++) {
    const int step[3] = {corner & 1, corner >> 1 & 1, corner >> 2 & 1};
    corners[corner] = is_in_one_tile ? corners[0] + sampler_offset(strides, corner)
                                     : find_cell(field, cell_shifted(low, step, 1), cursor);
  }
  FieldCell cell = blend_square(corners, fraction);
  if (domain->dimensions == 3) {
    FieldCell upper = blend_square(corners + CORNERS / 2, fraction);
    cell = blend(&cell, &upper, (float)fraction.z);
  }
  if (cell.at[FIELD_CLEARANCE] < 1) fade_towards_wall(&cell, corners, fraction, domain->dimensions);

  return cell;
}

static inline double field_part(const FluidField *field, const FieldCell *cell, int part) {
  if (part < FLUID_PRESSURE) return cell->at[part] * field->units.speed;
  if (cell->at[FIELD_IS_KNOWN] <= 0) return 0;
  double value = (double)cell->at[part] / cell->at[FIELD_IS_KNOWN];
  return part == FLUID_PRESSURE ? field->units.base_pressure + value / 3 * field->units.pressure
                                : greater_of(value, 0) / field->units.step;
}

double field_part_of(const FluidField *field, CellMoments moments, int part) {
  FieldCell cell = {0};
  set_cell(&cell, moments);
  return field_part(field, &cell, part);
}

void field_sample(const FluidField *field, const Points *points, double *const out[FLUID_PARTS]) {
  TileCursor cursor = {0};
  for (size_t i = 0; i < points->count; i++) {
    FieldCell cell = interpolate(field, points_get(points, i), &cursor);
    for (int part = 0; part < FLUID_PARTS; part++)
      if (out[part]) out[part][i] = field_part(field, &cell, part);
  }
}

// By the midpoint rule. With the velocity at its start, a long step would throw an agent outwards in every
// bend.
void field_sample_drift(const FluidField *field, const Points *points, double *const out[3]) {
  double reach = drift_reach(field), per_speed = field->units.speed * field->domain->model->dt / 2,
         least = least_half_step * field->domain->spacing;
  TileCursor cursor = {0};
  for (size_t i = 0; i < points->count; i++) {
    FieldCell cell = interpolate(field, points_get(points, i), &cursor);
    Vec half = vec_scale(vec(cell.at[0], cell.at[1], cell.at[2]), per_speed);
    double squared = vec_dot(half, half);
    if (reach > least && squared > least * least) {
      FieldCell middle = interpolate(
          field, vec_add_scaled(points_get(points, i), half, lesser_of(reach / sqrt(squared), 1)), &cursor);
      if (middle.at[FIELD_IS_KNOWN] == 1 && !(middle.at[FIELD_CLEARANCE] < 0)) cell = middle;
    }
    for (int axis = 0; axis < 3; axis++)
      if (out[axis]) out[axis][i] = field_part(field, &cell, axis);
  }
}

double field_pressure(const FluidField *field, Vec point) {
  FieldCell cell = interpolate(field, point, &(TileCursor){0});
  return field_part(field, &cell, FLUID_PRESSURE);
}

Vec field_velocity(const FluidField *field, Vec point) {
  Vec velocity;
  field_sample(field, &(Points){{&point.x, &point.y, &point.z}, 1},
               (double *const[FLUID_PARTS]){&velocity.x, &velocity.y, &velocity.z});
  return velocity;
}

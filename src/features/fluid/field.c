// Keeps the fluid's moments in tiles, and interpolates between their cells.
#include "features/fluid/field.h"

#include "lattice/sampler.h"

#include <string.h>

// The tile that was last looked up, since points that follow one another lie together.
typedef struct {
  uint64_t id;
  const FieldCell *cells;
} TileCursor;

static const FieldCell nothing;

void field_init(FluidField *field, Boltzmann *solver) {
  const FluidDomain *domain = &solver->domain;
  size_t tile_bytes = domain->tile_cells * sizeof(FieldCell);
  *field = (FluidField){.domain = domain,
                        .cells = NEW(FieldCell, domain->own.count * domain->tile_cells),
                        .copies = {.tile_bytes = tile_bytes}};
  extrapolation_init(&field->extrapolation, solver);
}

void field_free(FluidField *field) {
  extrapolation_free(&field->extrapolation);
  tile_cache_clear(&field->copies);
  free(field->cells);
  free((void *)field->wanted.items);
}

static FieldCell cell_of(CellMoments moments) {
  return (FieldCell){{moments.velocity[0], moments.velocity[1], moments.velocity[2], moments.density,
                      moments.shear_rate, 1}};
}

void field_update(FluidField *field, const Boltzmann *solver, LatticeUnits units) {
  const FluidDomain *domain = field->domain;
  Extrapolation *extrapolation = &field->extrapolation;
  field->units = units;
  OWN_CELLS_EACH(domain, row, offset, cell)
  field->cells[row * domain->tile_cells + offset] = cell_of(solver->moments[cell]);
  extrapolation_fetch(extrapolation, solver);
  const StencilTerm *terms = extrapolation->terms.items;
  for (size_t i = 0; i < extrapolation->cells.count; i++) {
    const ExtrapolatedCell *solid = &extrapolation->cells.items[i];
    field->cells[solid->row * domain->tile_cells + solid->offset] =
        cell_of(extrapolation_apply(solver, solid, &terms));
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

// Those that follow one another mostly lie in one tile, or around one corner. A rule sees a position with its
// remainder, so there is a margin.
void field_want_positions(FluidField *field, const Position *positions, size_t count) {
  const Box *box = &field->domain->model->box;
  Vec margin = vec_scale(box->quantum, 4), fraction;
  uint64_t last = UINT64_MAX;
  for (size_t i = 0; i < count; i++) {
    Vec point = box_point(box, positions[i]);
    Bounds bounds = {vec_sub(point, margin), vec_add(point, margin)};
    FluidCell low = corner_of(field->domain, bounds.low, &fraction),
              high = corner_of(field->domain, bounds.high, &fraction);
    uint64_t tiles = 0;
    bool wraps = false;
    for (int axis = 0; axis < field->domain->dimensions; axis++) {
      tiles = tiles << 20 | (uint64_t)(low.at[axis] / TILE_WIDTH + (high.at[axis] + 1) / TILE_WIDTH);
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
  FieldCell lower = blend_square(corners, fraction);
  if (domain->dimensions == 2) return lower;
  FieldCell upper = blend_square(corners + CORNERS / 2, fraction);
  return blend(&lower, &upper, (float)fraction.z);
}

double field_part(const FluidField *field, const FieldCell *cell, int part) {
  if (part < FLUID_PRESSURE) return cell->at[part] * field->units.speed;
  if (cell->at[FIELD_IS_KNOWN] <= 0) return 0;
  double value = (double)cell->at[part] / cell->at[FIELD_IS_KNOWN];
  return part == FLUID_PRESSURE ? field->units.base_pressure + value / 3 * field->units.pressure
                                : greater_of(value, 0) / field->units.step;
}

void field_sample(const FluidField *field, const Points *points, double *const out[FLUID_PARTS]) {
  TileCursor cursor = {0};
  for (size_t i = 0; i < points->count; i++) {
    FieldCell cell = interpolate(field, points_get(points, i), &cursor);
    for (int part = 0; part < FLUID_PARTS; part++)
      if (out[part]) out[part][i] = field_part(field, &cell, part);
  }
}

Vec field_velocity(const FluidField *field, Vec point) {
  Vec velocity;
  field_sample(field, &(Points){{&point.x, &point.y, &point.z}, 1},
               (double *const[FLUID_PARTS]){&velocity.x, &velocity.y, &velocity.z});
  return velocity;
}

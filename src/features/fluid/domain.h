// The fluid's cells: which there are, and which rank computes each. Every rank keeps a bit for each cell of
// the tiles that are in the fluid or beside it.
#pragma once

#include "features/fluid/settings.h"
#include "lattice/lattice.h"

enum { TILE_LAYER = TILE_WIDTH * TILE_WIDTH };

// It may lie beyond the lattice, and on a periodic axis then stands for the cell that it wraps to.
typedef struct {
  int at[3];
} FluidCell;

// A rank numbers its cells of fluid tile by tile.
typedef struct {
  int owner; // or NO_RANK, if there is no fluid in the cell
  uint32_t index;
} CellHome;

typedef struct {
  uint64_t id;
  uint64_t layers[TILE_WIDTH]; // a bit for each cell of fluid
  uint16_t before[TILE_WIDTH]; // such cells in the layers below
  uint32_t cells, first_cell;  // the second is among its owner's cells
  uint32_t row;                // among its owner's tiles
  int owner;
} FluidTile;

typedef struct {
  const Model *model;
  const FluidGrid *grid;
  int dimensions, rank;
  double spacing;
  size_t tile_cells;
  LIST(FluidTile) tiles; // by id
  Map index_of;
  LIST(uint64_t) own_ids;
  LIST(const FluidTile *) own;
  uint32_t own_cells;
  uint64_t cells;
  Vec extent; // of the fluid, in cells
} FluidDomain;

// Collective. Free the domain even if this fails.
bool domain_init(FluidDomain *domain, const Model *model, const Comm *comm, Error *error);
void domain_free(FluidDomain *domain);

static inline FluidCell cell_shifted(FluidCell cell, const int step[3], int times) {
  for (int axis = 0; axis < 3; axis++) cell.at[axis] += times * step[axis];
  return cell;
}

static inline FluidCell domain_cell(const FluidDomain *domain, uint64_t tile, uint32_t offset) {
  LatticeIndex cell = tiling_cell(&domain->grid->tiling, tile, offset);
  return (FluidCell){{(int)cell.at[0], (int)cell.at[1], (int)cell.at[2]}};
}

// Tiles at the upper faces reach beyond the lattice.
static inline bool domain_has_cell(const FluidDomain *domain, FluidCell cell) {
  const uint32_t *cells = domain->grid->cells;
  return cell.at[0] < (int)cells[0] && cell.at[1] < (int)cells[1] && cell.at[2] < (int)cells[2];
}

// False if the cell is beyond the lattice.
static inline bool domain_wrap(const FluidDomain *domain, FluidCell cell, LatticeIndex *wrapped) {
  for (int axis = 0; axis < 3; axis++) {
    int count = (int)domain->grid->cells[axis], along = cell.at[axis];
    if (along < 0 || along >= count) {
      if (axis >= domain->dimensions || !domain->model->box.periodic[axis]) return false;
      along = (along % count + count) % count;
    }
    wrapped->at[axis] = (uint32_t)along;
  }
  return true;
}

// NULL if there is none.
static inline const FluidTile *domain_tile(const FluidDomain *domain, uint64_t id) {
  uint32_t index = map_find(&domain->index_of, id);
  return index == MAP_ABSENT ? NULL : &domain->tiles.items[index];
}

static inline bool fluid_tile_has(const FluidTile *tile, uint32_t offset) {
  return tile->layers[offset / TILE_LAYER] >> offset % TILE_LAYER & 1;
}

// The number of one of its cells of fluid, on its owner.
static inline uint32_t fluid_tile_index(const FluidTile *tile, uint32_t offset) {
  uint64_t earlier = tile->layers[offset / TILE_LAYER] & ((UINT64_C(1) << offset % TILE_LAYER) - 1);
  return tile->first_cell + tile->before[offset / TILE_LAYER] + (uint32_t)__builtin_popcountll(earlier);
}

CellHome domain_find(const FluidDomain *domain, FluidCell cell);
// A number above 0 that is the cell's alone, or 0 beyond the lattice.
uint64_t domain_cell_key(const FluidDomain *domain, FluidCell cell);
Vec domain_centre(const FluidDomain *domain, FluidCell cell);
// The way from one cell's centre to that of another.
Vec domain_way(const FluidDomain *domain, const int step[3]);

// In the lattice's coordinates, in which the centres of cells are whole numbers.
static inline Vec domain_coordinates(const FluidDomain *domain, Vec point) {
  for (int axis = 0; axis < domain->dimensions; axis++)
    point.at[axis] = (point.at[axis] - domain->grid->origin.at[axis]) / domain->grid->spacing.at[axis] - 0.5;
  return point;
}

// Adds the tiles that hold a cell from `low` to `high`, each once.
typedef LIST(const FluidTile *) FluidTileList;
void domain_tiles_over(const FluidDomain *domain, FluidCell low, FluidCell high, FluidTileList *tiles);

// NOLINTBEGIN(bugprone-macro-parentheses): some arguments are declared names
// Goes through the rank's own cells of fluid, in the order of their numbers.
#define OWN_CELLS_EACH(domain, row, offset, cell)                                                            \
  for (uint32_t row = 0, cell = 0; (row) < (domain)->own.count; (row)++)                                     \
    for (uint32_t offset = 0; (offset) < (domain)->tile_cells;                                               \
         (cell) += fluid_tile_has((domain)->own.items[row], (offset)++))                                     \
      if (fluid_tile_has((domain)->own.items[row], offset))

// Goes through the cells within `reach` of the origin along each axis, as steps from it.
#define STEPS_EACH(domain, reach, step)                                                                      \
  for (int depth_ = (domain)->dimensions == 3 ? (reach) : 0, step[3] = {0, 0, -depth_}; (step)[2] <= depth_; \
       (step)[2]++)                                                                                          \
    for ((step)[1] = -(reach); (step)[1] <= (reach); (step)[1]++)                                            \
      for ((step)[0] = -(reach); (step)[0] <= (reach); (step)[0]++)
// NOLINTEND(bugprone-macro-parentheses)

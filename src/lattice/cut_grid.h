// The open fractions of a whole lattice: the volumes of its fragments, and the apertures between them.
//
// An array over the fragments has `count` items. The first lattice->size are laid out as the lattice's arrays
// are, and stand for each cell's largest fragment, or for nothing where `volume` is 0. The other fragments of
// the rank's cells, and of the ghosts beside them, follow. Most lattices have few or none of those.
#pragma once

#include "base/kernel.h"
#include "base/map.h"
#include "lattice/cut_cell.h"
#include "lattice/gather.h"
#include "lattice/lattice.h"

// A fragment in a cell that a surface is near.
typedef struct {
  uint32_t index; // in the arrays
  uint64_t id;
  Vec centre, inside; // as in CellFragment
  bool is_leaf;       // its cell is divided
} CutFragment;

typedef struct {
  Lattice *lattice;
  const Obstacles *obstacles; // NULL if all is open
  size_t count;
  // Of each fragment, as a share of a cell's. The ghosts across the block's faces have theirs; those beyond
  // the space have 0.
  double *volume;
  // By axis, and by the lattice's index: the open share of a cell's lower face that joins its largest
  // fragment to that of the cell below, one spacing away; or to what is beyond the space, half a spacing
  // away. Each of the rank's cells has it for both sides, the upper at index + stride[axis].
  double *aperture[3];
  // All the other faces of the rank's fragments, with `lower` and `upper` as indices in the arrays. Both
  // ranks have one that lies between them, and those of any one fragment are in the same order on any ranks.
  CutFaces faces;
  LIST(uint32_t) own; // the indices of the rank's fragments, in the order of their ids
  LIST(uint64_t) own_ids;
  bool *is_cut; // by the lattice's index: a surface is near, or the cell is solid. NULL if all is open
  LIST(CutFragment) cut;                         // the fragments of such cells, ghosts included
  Map cut_by_index, cut_by_id, centroid_by_face; // keys are one more than an index
  LIST(Vec) centroids;
  Gather ghosts; // of the fragments that follow the lattice's
} CutGrid;

// Collective. Borrows the lattice and the obstacles, which may be NULL.
void cut_grid_init(CutGrid *grid, Lattice *lattice, const Obstacles *obstacles, Comm *comm);
void cut_grid_free(CutGrid *grid);
// Zeros for each fragment, with room for a kernel to overrun the end. Release that with free().
double *cut_grid_array(const CutGrid *grid);
// Collective. Fills all the ghosts of such an array that are other fragments' copies.
void cut_grid_exchange(CutGrid *grid, double *values, const Comm *comm);

// Ids are the same on any ranks, and are ordered by tile, then by cell, then by the number in the cell.
static inline uint64_t fragment_id_in_tile(uint64_t tile, uint32_t offset, uint32_t number) {
  return (tile << 3 * TILE_SHIFT | offset) << FRAGMENT_BITS | number;
}
static inline uint64_t fragment_id(const Lattice *lattice, LatticeIndex cell, uint32_t number) {
  return fragment_id_in_tile(tiling_id_of_cell(&lattice->tiling, cell), lattice_offset(cell), number);
}
static inline uint64_t fragment_tile(uint64_t id) {
  return id >> (FRAGMENT_BITS + 3 * TILE_SHIFT);
}
static inline uint32_t fragment_offset(uint64_t id) {
  return (uint32_t)(id >> FRAGMENT_BITS) & ((1U << 3 * TILE_SHIFT) - 1);
}
static inline uint32_t fragment_number(uint64_t id) {
  return (uint32_t)id & ((1U << FRAGMENT_BITS) - 1);
}
static inline LatticeIndex fragment_cell(const Lattice *lattice, uint64_t id) {
  return tiling_cell(&lattice->tiling, fragment_tile(id), fragment_offset(id));
}

// Of one of the rank's fragments, or of a ghost that shares a face with one.
uint64_t cut_grid_id(const CutGrid *grid, uint32_t index);
// The inverse, for the rank's own. NO_FRAGMENT if there is no such fragment.
uint32_t cut_grid_index(const CutGrid *grid, uint64_t id);
// Where one of those is in `own`.
size_t cut_grid_place(const CutGrid *grid, uint64_t id);
// Whether an index is that of one of the rank's fragments, and not of a ghost.
bool cut_grid_is_own(const CutGrid *grid, uint32_t index);
// NULL unless the index is that of a fragment in a cell that is cut.
const CutFragment *cut_grid_fragment(const CutGrid *grid, uint32_t index);
// A point within one of the rank's fragments: the centre of a cell that is not cut.
Vec cut_grid_point(const CutGrid *grid, uint32_t index);
// Of the open area that aperture[axis][index] measures. At a periodic seam it is on the space's upper face.
Vec cut_grid_centroid(const CutGrid *grid, int axis, uint32_t index);
// The box of a cell, as it is given to cut_cell().
Bounds cut_grid_box(const Lattice *lattice, LatticeIndex cell);
// Appends the obstacles' surface around the rank's fragments, with `fragment` as an index in the arrays. It
// cuts the cells again, so keep what is needed. The faces of the space are not in it.
void cut_grid_add_walls(const CutGrid *grid, WallElements *elements);

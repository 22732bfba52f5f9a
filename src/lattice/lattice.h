// A dense lattice of cells over the box, shared among the ranks in blocks of whole tiles. A rank keeps its
// cells in arrays that have a layer of ghosts around them, with x fastest.
#pragma once

#include "base/comm.h"
#include "base/memory.h"
#include "lattice/tiling.h"
#include "state/position.h"

enum { TILE_SHIFT = 3, TILE_WIDTH = 1 << TILE_SHIFT, NO_RANK = -1 };
// The cells of an array in one line of the processor's cache.
enum { LINE_CELLS = 8 };

// In cells.
typedef struct {
  uint32_t first[3], count[3];
} CellBlock;

typedef struct {
  const Box *box;
  uint32_t cells[3], parts[3]; // along each axis; the second counts ranks
  Vec spacing;
  Tiling tiling;
  CellBlock own;          // all zeros on a rank that has none
  int beside[3][2];       // the rank beyond each face of the block, or NO_RANK
  size_t stride[3], size; // of the arrays. A flat space has no ghosts along z, and no stride
  LIST(double) outgoing, incoming;
} Lattice;

Lattice lattice_create(const Box *box, const uint32_t cells[3], Vec spacing, const Comm *comm);
void lattice_free(Lattice *lattice);
// Zeros, with room for a kernel to overrun the end. Release that with free().
double *lattice_array(const Lattice *lattice);

// Strides are odd, so the parity of a cell's index colours the lattice like a chessboard, the same on all
// ranks. An array of one colour has each of its cells at half its index. Every periodic axis must then be
// even.
typedef enum { RED, BLACK, BOTH_COLOURS } Colour;

// Collective. Fills the ghosts along one axis that are other cells' copies. Those of earlier axes are passed
// on, so that edges and corners are filled after all three.
void lattice_exchange(Lattice *lattice, double *values, Colour colour, int axis, const Comm *comm);

// The cells of an array that have one index on an axis, ghosts of the other axes included.
typedef struct {
  size_t first, count[2], stride[2];
} Layer;

// The block's outermost cells on a side, with a depth of 0, or the ghosts beyond them, with -1.
Layer lattice_layer(const Lattice *lattice, int axis, int side, int depth);

#define LAYER_EACH(layer, index)                                                                             \
  for (size_t line_ = 0; line_ < (layer).count[1]; line_++)                                                  \
    for (size_t along_ = 0, (index) = (layer).first + line_ * (layer).stride[1]; along_ < (layer).count[0];  \
         along_++, (index) += (layer).stride[0])

// The cell must be the rank's own.
static inline size_t lattice_index(const Lattice *lattice, uint32_t x, uint32_t y, uint32_t z) {
  const uint32_t *first = lattice->own.first;
  return (x - first[0] + 1) + (y - first[1] + 1) * lattice->stride[1] +
         (z - first[2] + 1) * lattice->stride[2];
}
Vec lattice_centre(const Lattice *lattice, uint32_t x, uint32_t y, uint32_t z);

// Goes through the cells of a block, as x, y and z.
#define BLOCK_EACH(block)                                                                                    \
  for (uint32_t z = (block).first[2]; z < (block).first[2] + (block).count[2]; z++)                          \
    for (uint32_t y = (block).first[1]; y < (block).first[1] + (block).count[1]; y++)                        \
      for (uint32_t x = (block).first[0]; x < (block).first[0] + (block).count[0]; x++)

// As tiling_offset(), with a width that the compiler knows.
static inline uint32_t lattice_offset(LatticeIndex cell) {
  return tiling_offset(&(const Tiling){.shift = {TILE_SHIFT, TILE_SHIFT, TILE_SHIFT}}, cell);
}
// Tiles at the upper faces may be cut short.
CellBlock lattice_tile_block(const Lattice *lattice, uint64_t id);
int lattice_owner(const Lattice *lattice, uint64_t id);
// The rank's own tiles, counted in tiles.
CellBlock lattice_own_tiles(const Lattice *lattice);
// The place of one of them in the order of their ids.
size_t lattice_tile_row(const Lattice *lattice, uint64_t id);
// Likewise, of the tile that holds one of the rank's cells.
static inline size_t lattice_tile_row_of_cell(const Lattice *lattice, LatticeIndex cell) {
  const CellBlock *own = &lattice->own;
  size_t row = 0;
  for (int axis = 2; axis >= 0; axis--)
    row = row * ((own->count[axis] + TILE_WIDTH - 1) / TILE_WIDTH) +
          (cell.at[axis] - own->first[axis]) / TILE_WIDTH;
  return row;
}

// How the cells of a lattice are grouped into tiles, and how both are numbered. A tile is the unit in which
// cells are stored, sent and cached. Along every axis x varies fastest.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Of a cell, or of a tile among the tiles.
typedef struct {
  uint32_t at[3];
} LatticeIndex;

typedef struct {
  unsigned shift[3]; // a tile is 2^shift cells wide
  uint32_t tiles[3];
  uint64_t first_id; // above 0
} Tiling;

// Just enough tiles for so many cells, with ids from 1.
static inline Tiling tiling_over(const uint32_t cells[3], unsigned shift, int dimensions) {
  Tiling tiling = {.first_id = 1};
  for (int axis = 0; axis < 3; axis++) {
    tiling.shift[axis] = axis < dimensions ? shift : 0;
    tiling.tiles[axis] = ((cells[axis] - 1) >> tiling.shift[axis]) + 1;
  }
  return tiling;
}

static inline uint64_t tiling_count(const Tiling *tiling) {
  return (uint64_t)tiling->tiles[0] * tiling->tiles[1] * tiling->tiles[2];
}
static inline size_t tiling_tile_cells(const Tiling *tiling) {
  return (size_t)1 << (tiling->shift[0] + tiling->shift[1] + tiling->shift[2]);
}

static inline uint64_t tiling_id(const Tiling *tiling, LatticeIndex tile) {
  return tiling->first_id + tile.at[0] +
         tiling->tiles[0] * (tile.at[1] + (uint64_t)tiling->tiles[1] * tile.at[2]);
}
static inline LatticeIndex tiling_tile(const Tiling *tiling, uint64_t id) {
  uint64_t number = id - tiling->first_id, line = number / tiling->tiles[0];
  return (LatticeIndex){{(uint32_t)(number % tiling->tiles[0]), (uint32_t)(line % tiling->tiles[1]),
                         (uint32_t)(line / tiling->tiles[1])}};
}

// The tile that holds a cell, and where in it the cell is kept.
static inline uint64_t tiling_id_of_cell(const Tiling *tiling, LatticeIndex cell) {
  for (int axis = 0; axis < 3; axis++) cell.at[axis] >>= tiling->shift[axis];
  return tiling_id(tiling, cell);
}
static inline uint32_t tiling_offset(const Tiling *tiling, LatticeIndex cell) {
  uint32_t offset = 0;
  for (int axis = 2; axis >= 0; axis--)
    offset = offset << tiling->shift[axis] | (cell.at[axis] & ((1U << tiling->shift[axis]) - 1));
  return offset;
}
// The inverse of those two.
static inline LatticeIndex tiling_cell(const Tiling *tiling, uint64_t id, uint32_t offset) {
  LatticeIndex cell = tiling_tile(tiling, id);
  for (int axis = 0; axis < 3; offset >>= tiling->shift[axis++])
    cell.at[axis] = cell.at[axis] << tiling->shift[axis] | (offset & ((1U << tiling->shift[axis]) - 1));
  return cell;
}

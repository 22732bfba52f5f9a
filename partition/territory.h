// Who owns which part of the box. The box is halved again and again, always across its longest side. Halving
// stops where there is little work, and each block that is left has one owner. The halves at level CELL_BITS
// are the cells, which depend on the box alone. A block may be many cells, or a small part of one.
#pragma once

#include "partition/migration.h"
#include "state/place.h"

enum { CELL_BITS = 22, MOST_LEVELS = 3 * 32 };

typedef struct {
  uint32_t low[3], last[3]; // the lowest coordinate, and the highest less the lowest
  int depth;
  uint32_t node; // its place in the tree
  int owner;     // of a block that is whole
} Block;

typedef LIST(Block) BlockList;

// Every rank keeps the whole tree, so a block takes four bytes there, and its bounds are worked out on the
// way down.
typedef struct {
  const Box *box;
  int levels, axis[MOST_LEVELS], bit[MOST_LEVELS]; // where each level cuts
  uint32_t last[MOST_LEVELS + 1][3];               // of a block at each depth
  // A whole block's owner; or else the negated index of the lower half, which the upper one follows. Halves
  // come after their whole.
  LIST(int) nodes;
  bool splits_cells; // some block is smaller than a cell
  Block estate;      // bounds this rank's blocks; only speed depends on it
} Territory;

// One block, which rank 0 owns.
void territory_init(Territory *territory, const Box *box);
void territory_free(Territory *territory);
void territory_halve(Territory *territory, uint32_t node);
// The node of the block of this depth that holds the place. Those above it are halved as need be.
uint32_t territory_dig(Territory *territory, Place place, int depth);
// Makes a block whole again where one rank owns all of it. The nodes are numbered afresh.
void territory_simplify(Territory *territory);
// Sets `splits_cells` and `estate`, once the owners are settled.
void territory_take_stock(Territory *territory, int rank);

static inline bool territory_is_halved(const Territory *territory, uint32_t node) {
  return territory->nodes.items[node] < 0;
}
// The node of the half that holds the place.
static inline uint32_t territory_half(const Territory *territory, uint32_t node, int depth, Place place) {
  return (uint32_t)-territory->nodes.items[node] +
         (place.at[territory->axis[depth]] >> territory->bit[depth] & 1);
}
Block territory_root(const Territory *territory);
// The lower half of a block that is halved, or with `side` 1 the upper.
Block territory_half_block(const Territory *territory, Block block, uint32_t side);

Block block_widened(Block block, const uint32_t reach[3]);
static inline bool block_holds(const Block *block, Place place) {
  return (place.at[0] - block->low[0] <= block->last[0]) & (place.at[1] - block->low[1] <= block->last[1]) &
         (place.at[2] - block->low[2] <= block->last[2]);
}
static inline Place block_corner(const Block *block) {
  return (Place){.at = {block->low[0], block->low[1], block->low[2]}};
}

uint32_t territory_cell(const Territory *territory, Place place);
// A place inside the cell.
Place territory_cell_corner(const Territory *territory, uint32_t cell);
Block territory_block_at(const Territory *territory, Place place);
int territory_owner(const Territory *territory, Place place);
// Sets `found` to the whole blocks that come within `reach` quanta of `around`, along every axis.
void territory_blocks_near(const Territory *territory, const Block *around, const uint32_t reach[3],
                           BlockList *found);
// All the whole blocks. Release the items with free().
BlockList territory_blocks(const Territory *territory);

// These three are in borders.c.
// The rows that lie outside this rank's blocks, with their owners. Rows marked in `gone` (which may be NULL)
// are bound for RANK_NOWHERE.
Shipment territory_emigrants(const Territory *territory, int rank, const Place *places, const uint8_t *gone,
                             Row count);
// Each row once for each other rank that has a block within `reach` of it. The rows lie in this rank's
// blocks.
Shipment territory_border(const Territory *territory, int rank, const Place *places, Row count, double reach);
// The same where each row reaches as far as its own radius and the margin.
Shipment territory_overlaps(const Territory *territory, int rank, const Place *places, Row count,
                            double margin);

// The domain decomposition: which rank owns which part of the box. The box is halved again and again, always
// across its longest side. Halving stops where there is little work, and each block that is left has one
// owner. The halves at level CELL_BITS are the cells, which depend on the box alone. A block may be many
// cells, or a small part of one.
#pragma once

#include "partition/migration.h"
#include "state/position.h"

enum { CELL_BITS = 22, MAX_LEVELS = 3 * 32 };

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
  int levels, axis[MAX_LEVELS], bit[MAX_LEVELS]; // where each level cuts
  uint32_t last[MAX_LEVELS + 1][3];              // of a block at each depth
  // A whole block's owner; or else the negated index of the lower half, which the upper one follows. Halves
  // come after their whole.
  LIST(int) nodes;
  bool splits_cells; // some block is smaller than a cell
  Block own_bounds;  // bounds this rank's blocks; only speed depends on it
} Decomposition;

// One block, which rank 0 owns.
void decomposition_init(Decomposition *decomposition, const Box *box);
void decomposition_free(Decomposition *decomposition);
void decomposition_halve(Decomposition *decomposition, uint32_t node);
// The node of the block of this depth that holds the place. Those above it are halved as need be.
uint32_t decomposition_refine(Decomposition *decomposition, Position position, int depth);
// Makes a block whole again where one rank owns all of it. The nodes are numbered afresh.
void decomposition_simplify(Decomposition *decomposition);
// Sets `splits_cells` and `own_bounds`, once the owners are chosen.
void decomposition_summarise(Decomposition *decomposition, int rank);

static inline bool decomposition_is_halved(const Decomposition *decomposition, uint32_t node) {
  return decomposition->nodes.items[node] < 0;
}
// The node of the half that holds the place.
static inline uint32_t decomposition_half(const Decomposition *decomposition, uint32_t node, int depth,
                                          Position position) {
  return (uint32_t)-decomposition->nodes.items[node] +
         (position.at[decomposition->axis[depth]] >> decomposition->bit[depth] & 1);
}
Block decomposition_root(const Decomposition *decomposition);
// The lower half of a block that is halved, or with `side` 1 the upper.
Block decomposition_half_block(const Decomposition *decomposition, Block block, uint32_t side);

Block block_widened(Block block, const uint32_t reach[3]);
static inline bool block_holds(const Block *block, Position position) {
  return (position.at[0] - block->low[0] <= block->last[0]) &
         (position.at[1] - block->low[1] <= block->last[1]) &
         (position.at[2] - block->low[2] <= block->last[2]);
}
static inline Position block_corner(const Block *block) {
  return (Position){.at = {block->low[0], block->low[1], block->low[2]}};
}

uint32_t decomposition_cell(const Decomposition *decomposition, Position position);
// A place inside the cell.
Position decomposition_cell_corner(const Decomposition *decomposition, uint32_t cell);
Block decomposition_block_at(const Decomposition *decomposition, Position position);
int decomposition_owner(const Decomposition *decomposition, Position position);
// Sets `found` to the whole blocks that come within `reach` quanta of `around`, along every axis.
void decomposition_blocks_near(const Decomposition *decomposition, const Block *around,
                               const uint32_t reach[3], BlockList *found);
// All the whole blocks. Release the items with free().
BlockList decomposition_blocks(const Decomposition *decomposition);

// These three are in borders.c.
// The rows that lie outside this rank's blocks, with their owners. Rows marked in `gone` (which may be NULL)
// are bound for RANK_NOWHERE.
SendList decomposition_emigrants(const Decomposition *decomposition, int rank, const Position *positions,
                                 const uint8_t *gone, Row count);
// Each row once for each other rank that has a block within `reach` of it. The rows lie in this rank's
// blocks.
SendList decomposition_border(const Decomposition *decomposition, int rank, const Position *positions,
                              Row count, double reach);
// The same where each row reaches as far as its own radius and the margin.
SendList decomposition_overlaps(const Decomposition *decomposition, int rank, const Position *positions,
                                Row count, double margin);

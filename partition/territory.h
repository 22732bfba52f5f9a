// Who owns which part of the box. The box is halved again and again, always across its longest side. The
// halves at the last level are the cells, which depend on the box alone. Halving stops sooner where there is
// little work, and each block that is left has one owner.
#pragma once

#include "partition/migration.h"
#include "state/place.h"

enum { CELL_BITS = 22 };

typedef struct {
  uint32_t low[3], last[3]; // the lowest coordinate, and the highest less the lowest
  int depth;
  uint32_t halves; // the index of the lower half, with the upper one next to it; 0 in a block that is whole
  int owner;
} Block;

typedef struct {
  const Box *box;
  int axis[CELL_BITS], bit[CELL_BITS]; // where each level cuts
  LIST(Block) blocks;                  // halves come after their whole
} Territory;

typedef LIST(uint32_t) BlockList;

// One block, which rank 0 owns.
void territory_init(Territory *territory, const Box *box);
void territory_free(Territory *territory);
void territory_halve(Territory *territory, uint32_t block);
// Makes a block whole again where one rank owns all of it.
void territory_simplify(Territory *territory);

static inline uint32_t territory_half(const Territory *territory, const Block *block, Place place) {
  return block->halves + (place.at[territory->axis[block->depth]] >> territory->bit[block->depth] & 1);
}
uint32_t territory_cell(const Territory *territory, Place place);
// A place inside the cell.
Place territory_cell_corner(const Territory *territory, uint32_t cell);
int territory_owner(const Territory *territory, Place place);
// Sets `found` to the whole blocks that come within `reach` quanta of `around`, along every axis.
void territory_blocks_near(const Territory *territory, const Block *around, const uint32_t reach[3],
                           BlockList *found);

// The rows that lie outside this rank's blocks, with their owners. Rows marked in `gone` (which may be NULL)
// are bound for RANK_NOWHERE.
Shipment territory_emigrants(const Territory *territory, int rank, const Place *places, const uint8_t *gone,
                             Row count);
// Each row once for each other rank that has a block within `reach` of it. The rows lie in this rank's
// blocks.
Shipment territory_border(const Territory *territory, int rank, const Place *places, Row count, double reach);
// The same where each row reaches as far as its own radius.
Shipment territory_overlaps(const Territory *territory, int rank, const Place *places, Row count);

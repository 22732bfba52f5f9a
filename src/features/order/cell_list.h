// Finds the agents within a distance of one, while they move one at a time.
#pragma once

#include "base/kernel.h"
#include "features/order/cells.h"

// This chunk stays empty, and ends every chain.
enum { NO_CHUNK };

typedef struct {
  uint32_t at[3][MAX_LANES];
  Row rows[MAX_LANES];
} CellChunk;

// The agents of the cells that have one hash. All its chunks but the first are full.
typedef struct {
  uint32_t first, count;
} CellBucket;

// All zeros can be cleared.
typedef struct {
  CellGrid grid;
  float reach, quantum[3];
  size_t count;
  LIST(CellBucket) buckets; // a power of two
  LIST(CellChunk) chunks;
  LIST(uint32_t) next, spare; // by chunk; and the chunks that are not in use
  LIST(uint32_t) slot;        // by row: its chunk and lane
} CellList;

// Empties it, and makes it suit this many agents.
void cell_list_clear(CellList *list, const Box *box, double reach, size_t expected);
void cell_list_free(CellList *list);
void cell_list_add(CellList *list, Row row, Position position);
// The position must be the one with which it was added.
void cell_list_remove(CellList *list, Row row, Position position);
// Likewise, for a row that has gone from one position to another.
void cell_list_move(CellList *list, Row row, Position from, Position to);
// Sets `found` to the others that are nearer than the reach, by the arithmetic of the box's own search.
KERNEL_DECLARE(void, cell_list_find, const CellList *list, Row row, Position position, RowList *found);

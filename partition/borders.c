// Finds the rows that must migrate to other ranks, and those that other ranks need as ghosts.
#include "partition/boundary_mask.h"

// Adds the rows from `first` up to `end` that are gone.
static void drop_gone(SendList *leaving, const uint8_t *gone, Row first, Row end) {
  for (Row row = first; gone && row < end; row++)
    if (gone[row]) send_list_add(leaving, row, RANK_NOWHERE);
}

SendList decomposition_emigrants(const Decomposition *decomposition, int rank, const Position *positions,
                                 const uint8_t *gone, Row count) {
  SendList leaving = {0};
  Block block = decomposition_block_at(decomposition, (Position){0});
  Row scanned = block.depth == 0 && block.owner == rank ? 0 : count, settled = 0;
  BoundaryMask boundary = boundary_mask_fill(decomposition, rank, (const uint32_t[3]){0}, scanned);
  BorderBatch batch = {0};
  for (Row next = 0; next < scanned;) {
    next = KERNEL_CALL(boundary_mask_scan, &boundary, positions, next, scanned, &batch);
    for (size_t i = 0; i < batch.count; i++) {
      Row row = batch.rows[i];
      drop_gone(&leaving, gone, settled, row + 1);
      settled = row + 1;
      if (gone && gone[row]) continue;
      if (!block_holds(&block, positions[row])) block = decomposition_block_at(decomposition, positions[row]);
      if (block.owner != rank) send_list_add(&leaving, row, block.owner);
    }
  }
  drop_gone(&leaving, gone, settled, count);
  boundary_mask_free(&boundary);
  return leaving;
}

static void reach_in_quanta(const Box *box, double length, uint32_t reach[3]) {
  for (int axis = 0; axis < 3; axis++) reach[axis] = box_reach(box, axis, length);
}

static int by_owner(const void *a, const void *b) {
  return ((const Block *)a)->owner - ((const Block *)b)->owner;
}

// Leaves other ranks' blocks, widened by the reach, in the order of their owners.
static void keep_foreign(BlockList *blocks, int rank, const uint32_t reach[3]) {
  size_t kept = 0;
  for (size_t i = 0; i < blocks->count; i++)
    if (blocks->items[i].owner != rank) blocks->items[kept++] = block_widened(blocks->items[i], reach);
  blocks->count = kept;
  if (kept > 1) qsort(blocks->items, kept, sizeof(Block), by_owner);
}

static void add_copies(SendList *copies, const BorderBatch *batch, const BlockList *foreign) {
  for (size_t first = 0, end = 0; first < foreign->count; first = end) {
    int owner = foreign->items[first].owner;
    while (end < foreign->count && foreign->items[end].owner == owner) end++;
    size_t before = copies->rows.count;
    LIST_RESERVE(copies->rows, before + BORDER_ROOM);
    copies->rows.count += KERNEL_CALL(border_batch_within, batch, foreign->items + first, end - first,
                                      copies->rows.items + before);
    LIST_RESIZE(copies->ranks, copies->rows.count);
    for (size_t i = before; i < copies->ranks.count; i++) copies->ranks.items[i] = owner;
  }
}

SendList decomposition_border(const Decomposition *decomposition, int rank, const Position *positions,
                              Row count, double reach) {
  SendList copies = {0};
  if (!decomposition_is_halved(decomposition, 0)) return copies;
  uint32_t quanta[3];
  reach_in_quanta(decomposition->box, reach, quanta);
  BoundaryMask boundary = boundary_mask_fill(decomposition, rank, quanta, count);
  BorderBatch batch = {0};
  BlockList near = {0};
  for (Row next = 0; next < count;) {
    next = KERNEL_CALL(boundary_mask_scan, &boundary, positions, next, count, &batch);
    if (batch.count == 0) continue;
    Block bounds = KERNEL_CALL(border_batch_bounds, &batch, &boundary.frame);
    decomposition_blocks_near(decomposition, &bounds, quanta, &near);
    keep_foreign(&near, rank, quanta);
    add_copies(&copies, &batch, &near);
  }
  free(near.items);
  boundary_mask_free(&boundary);
  return copies;
}

static void add_once(SendList *copies, Row row, int rank) {
  for (size_t i = copies->rows.count; i-- > 0 && copies->rows.items[i] == row;)
    if (copies->ranks.items[i] == rank) return;
  send_list_add(copies, row, rank);
}

SendList decomposition_overlaps(const Decomposition *decomposition, int rank, const Position *positions,
                                Row count, double margin) {
  SendList copies = {0};
  if (!decomposition_is_halved(decomposition, 0)) return copies;
  BlockList near = {0};
  for (Row row = 0; row < count; row++) {
    uint32_t quanta[3];
    reach_in_quanta(decomposition->box, positions[row].radius + margin, quanta);
    Block point = {.low = {positions[row].at[0], positions[row].at[1], positions[row].at[2]}};
    decomposition_blocks_near(decomposition, &point, quanta, &near);
    for (size_t i = 0; i < near.count; i++) {
      int owner = near.items[i].owner;
      if (owner != rank) add_once(&copies, row, owner);
    }
  }
  free(near.items);
  return copies;
}

// Finds the rows that must migrate to other ranks, and those that other ranks need as ghosts.
#include "base/map.h"
#include "partition/boundary_mask.h"

// Release the items with free().
static RowList near_border_rows(const Decomposition *decomposition, int rank, const uint32_t reach[3],
                                const Position *positions, Row count) {
  RowList near_border = {0};
  BoundaryMask boundary = boundary_mask_fill(decomposition, rank, reach, count);
  KERNEL_CALL(boundary_mask_list, &boundary, positions, count, &near_border);
  boundary_mask_free(&boundary);
  return near_border;
}

SendList decomposition_emigrants(const Decomposition *decomposition, int rank, const Position *positions,
                                 const uint8_t *gone, Row count) {
  SendList leaving = {0};
  Block block = decomposition_block_at(decomposition, (Position){0});
  bool owns_all = block.depth == 0 && block.owner == rank;
  RowList near =
      near_border_rows(decomposition, rank, (const uint32_t[3]){0}, positions, owns_all ? 0 : count);
  for (Row row = 0, next = 0; row < count; row++) {
    Row near_border = next < near.count ? near.items[next++] : count;
    for (; gone && row < near_border; row++)
      if (gone[row]) send_list_add(&leaving, row, RANK_NOWHERE);
    if (near_border == count) break;
    row = near_border;
    if (!block_holds(&block, positions[row])) block = decomposition_block_at(decomposition, positions[row]);
    int destination = gone && gone[row] ? RANK_NOWHERE : block.owner;
    if (destination != rank) send_list_add(&leaving, row, destination);
  }
  free(near.items);
  return leaving;
}

static void add_once(SendList *copies, Row row, int rank) {
  for (size_t i = copies->rows.count; i-- > 0 && copies->rows.items[i] == row;)
    if (copies->ranks.items[i] == rank) return;
  send_list_add(copies, row, rank);
}

// Other ranks' blocks, widened by the reach, near each of this rank's that has been asked about.
typedef struct {
  const Decomposition *decomposition;
  int rank;
  uint32_t reach[3];
  Map index_of;
  LIST(size_t) starts; // in `foreign`, with one more for the end
  LIST(Block) foreign;
  BlockList near;
} NearBlocks;

// Returns the block's index in `starts`.
static uint32_t survey_around(NearBlocks *near_blocks, const Block *block) {
  uint32_t next = (uint32_t)near_blocks->starts.count - 1,
           index = map_add(&near_blocks->index_of, (uint64_t)block->node + 1, next);
  if (index < next) return index;
  decomposition_blocks_near(near_blocks->decomposition, block, near_blocks->reach, &near_blocks->near);
  for (size_t i = 0; i < near_blocks->near.count; i++) {
    Block other = near_blocks->near.items[i];
    if (other.owner != near_blocks->rank)
      LIST_PUSH(near_blocks->foreign, block_widened(other, near_blocks->reach));
  }
  LIST_PUSH(near_blocks->starts, near_blocks->foreign.count);
  return index;
}

static void reach_in_quanta(const Box *box, double length, uint32_t reach[3]) {
  for (int axis = 0; axis < 3; axis++) reach[axis] = box_reach(box, axis, length);
}

SendList decomposition_border(const Decomposition *decomposition, int rank, const Position *positions,
                              Row count, double reach) {
  SendList copies = {0};
  if (!decomposition_is_halved(decomposition, 0)) return copies;
  NearBlocks near_blocks = {.decomposition = decomposition, .rank = rank};
  reach_in_quanta(decomposition->box, reach, near_blocks.reach);
  LIST_PUSH(near_blocks.starts, 0);
  RowList near_border = near_border_rows(decomposition, rank, near_blocks.reach, positions, count);
  Block block = {0}; // no whole block has depth 0
  uint32_t index = 0;
  for (size_t next = 0; next < near_border.count; next++) {
    Row row = near_border.items[next];
    if (block.depth == 0 || !block_holds(&block, positions[row])) {
      block = decomposition_block_at(decomposition, positions[row]);
      index = survey_around(&near_blocks, &block);
    }
    for (size_t i = near_blocks.starts.items[index]; i < near_blocks.starts.items[index + 1]; i++)
      if (block_holds(&near_blocks.foreign.items[i], positions[row]))
        add_once(&copies, row, near_blocks.foreign.items[i].owner);
  }
  free(near_border.items);
  map_free(&near_blocks.index_of);
  free(near_blocks.starts.items);
  free(near_blocks.foreign.items);
  free(near_blocks.near.items);
  return copies;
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

// The tree of blocks that says which rank owns each part of the box.
#include "partition/decomposition.h"

#include <assert.h>
#include <string.h>

void decomposition_init(Decomposition *decomposition, const Box *box) {
  *decomposition = (Decomposition){.box = box};
  int bits[3] = {0};
  for (int axis = 0; axis < 3; axis++) {
    bits[axis] = box->periodic[axis] ? 32 : 31;
    decomposition->last[0][axis] = box->periodic[axis] ? UINT32_MAX : WALLED_LIMIT;
  }
  LIST_PUSH(decomposition->nodes, 0);
  decomposition->own_bounds = decomposition_root(decomposition);
  Vec side = box->size;
  for (int depth = 0;; decomposition->levels = ++depth) {
    int longest = -1;
    for (int axis = 0; axis < box->dimensions; axis++)
      if (bits[axis] > 0 && (longest < 0 || side.at[axis] >= side.at[longest])) longest = axis;
    if (longest < 0) return;
    side.at[longest] /= 2;
    decomposition->axis[depth] = longest;
    decomposition->bit[depth] = --bits[longest];
    for (int axis = 0; axis < 3; axis++)
      decomposition->last[depth + 1][axis] = decomposition->last[depth][axis] >> (axis == longest);
  }
}

void decomposition_free(Decomposition *decomposition) {
  free(decomposition->nodes.items);
}

void decomposition_halve(Decomposition *decomposition, uint32_t node) {
  assert(!decomposition_is_halved(decomposition, node));
  int owner = decomposition->nodes.items[node];
  decomposition->nodes.items[node] = -(int)decomposition->nodes.count;
  LIST_PUSH(decomposition->nodes, owner);
  LIST_PUSH(decomposition->nodes, owner);
}

uint32_t decomposition_refine(Decomposition *decomposition, Position position, int depth) {
  uint32_t node = 0;
  for (int level = 0; level < depth; level++) {
    if (!decomposition_is_halved(decomposition, node)) decomposition_halve(decomposition, node);
    node = decomposition_half(decomposition, node, level, position);
  }
  return node;
}

void decomposition_simplify(Decomposition *decomposition) {
  int *old = decomposition->nodes.items;
  for (size_t i = decomposition->nodes.count; i-- > 0;)
    if (old[i] < 0 && old[-old[i]] >= 0 && old[-old[i]] == old[1 - old[i]]) old[i] = old[-old[i]];
  memset(&decomposition->nodes, 0, sizeof decomposition->nodes);
  LIST_PUSH(decomposition->nodes, old[0]);
  for (uint32_t node = 0; node < decomposition->nodes.count; node++) {
    int lower = -decomposition->nodes.items[node];
    if (lower <= 0) continue;
    decomposition->nodes.items[node] = -(int)decomposition->nodes.count;
    LIST_PUSH(decomposition->nodes, old[lower]);
    LIST_PUSH(decomposition->nodes, old[lower + 1]);
  }
  free(old);
}

static Block block_of(const Decomposition *decomposition, uint32_t node, int depth, Position position) {
  Block block = {.depth = depth, .node = node, .owner = decomposition->nodes.items[node]};
  for (int axis = 0; axis < 3; axis++) {
    block.last[axis] = decomposition->last[depth][axis];
    block.low[axis] = position.at[axis] & ~block.last[axis];
  }
  return block;
}

Block decomposition_root(const Decomposition *decomposition) {
  return block_of(decomposition, 0, 0, (Position){0});
}

Block decomposition_half_block(const Decomposition *decomposition, Block block, uint32_t side) {
  Position corner = block_corner(&block);
  corner.at[decomposition->axis[block.depth]] |= side << decomposition->bit[block.depth];
  return block_of(decomposition, decomposition_half(decomposition, block.node, block.depth, corner),
                  block.depth + 1, corner);
}

uint32_t decomposition_cell(const Decomposition *decomposition, Position position) {
  uint32_t cell = 0;
  for (int depth = 0; depth < CELL_BITS; depth++)
    cell |= (position.at[decomposition->axis[depth]] >> decomposition->bit[depth] & 1) << depth;
  return cell;
}

Position decomposition_cell_corner(const Decomposition *decomposition, uint32_t cell) {
  Position position = {0};
  for (int depth = 0; depth < CELL_BITS; depth++)
    position.at[decomposition->axis[depth]] |= (cell >> depth & 1) << decomposition->bit[depth];
  return position;
}

Block decomposition_block_at(const Decomposition *decomposition, Position position) {
  uint32_t node = 0;
  int depth = 0;
  while (decomposition_is_halved(decomposition, node))
    node = decomposition_half(decomposition, node, depth++, position);
  return block_of(decomposition, node, depth, position);
}

int decomposition_owner(const Decomposition *decomposition, Position position) {
  return decomposition_block_at(decomposition, position).owner;
}

Block block_widened(Block block, const uint32_t reach[3]) {
  for (int axis = 0; axis < 3; axis++) {
    uint64_t last = block.last[axis] + 2 * (uint64_t)reach[axis];
    block.low[axis] -= reach[axis];
    block.last[axis] = last > UINT32_MAX ? UINT32_MAX : (uint32_t)last;
  }
  return block;
}

static bool blocks_overlap(const Block *a, const Block *b) {
  for (int axis = 0; axis < 3; axis++)
    if (b->low[axis] - a->low[axis] > a->last[axis] && a->low[axis] - b->low[axis] > b->last[axis])
      return false;
  return true;
}

static void find_overlaps(const Decomposition *decomposition, Block block, const Block *other,
                          BlockList *found) {
  if (!blocks_overlap(&block, other)) return;
  if (!decomposition_is_halved(decomposition, block.node))
    LIST_PUSH(*found, block);
  else
    for (uint32_t side = 0; side < 2; side++)
      find_overlaps(decomposition, decomposition_half_block(decomposition, block, side), other, found);
}

void decomposition_blocks_near(const Decomposition *decomposition, const Block *around,
                               const uint32_t reach[3], BlockList *found) {
  Block wide = block_widened(*around, reach);
  found->count = 0;
  find_overlaps(decomposition, decomposition_root(decomposition), &wide, found);
}

BlockList decomposition_blocks(const Decomposition *decomposition) {
  BlockList all = {0};
  Block root = decomposition_root(decomposition);
  find_overlaps(decomposition, root, &root, &all);
  return all;
}

static void find_own(Decomposition *decomposition, Block block, int rank, BlockList *own) {
  decomposition->splits_cells |= block.depth > CELL_BITS;
  if (block.owner == rank) LIST_PUSH(*own, block);
  for (uint32_t side = 0; side < 2 && decomposition_is_halved(decomposition, block.node); side++)
    find_own(decomposition, decomposition_half_block(decomposition, block, side), rank, own);
}

static void narrow_own_bounds(Block *own_bounds, const BlockList *own, int axis, uint32_t origin) {
  uint64_t low = UINT32_MAX, high = 0;
  for (size_t i = 0; i < own->count; i++) {
    uint64_t first = own->items[i].low[axis] - origin, last = first + own->items[i].last[axis];
    if (first < low) low = first;
    if (last > high) high = last;
  }
  if (low > high || high > UINT32_MAX || high - low >= own_bounds->last[axis]) return;
  own_bounds->low[axis] = (uint32_t)low + origin;
  own_bounds->last[axis] = (uint32_t)(high - low);
}

void decomposition_summarise(Decomposition *decomposition, int rank) {
  BlockList own = {0};
  decomposition->splits_cells = false;
  decomposition->own_bounds = decomposition_root(decomposition);
  find_own(decomposition, decomposition->own_bounds, rank, &own);
  for (int axis = 0; axis < 3; axis++) {
    narrow_own_bounds(&decomposition->own_bounds, &own, axis, 0);
    // Blocks at both ends of a periodic axis lie together as seen from its middle.
    if (decomposition->box->periodic[axis])
      narrow_own_bounds(&decomposition->own_bounds, &own, axis, UINT32_C(1) << 31);
  }
  free(own.items);
}

#include "partition/territory.h"

#include <string.h>

void territory_init(Territory *territory, const Box *box) {
  *territory = (Territory){.box = box};
  int bits[3] = {0};
  for (int axis = 0; axis < 3; axis++) {
    bits[axis] = box->periodic[axis] ? 32 : 31;
    territory->last[0][axis] = box->periodic[axis] ? UINT32_MAX : WALLED_LIMIT;
  }
  LIST_PUSH(territory->nodes, 0);
  territory->estate = territory_root(territory);
  Vec side = box->size;
  for (int depth = 0;; territory->levels = ++depth) {
    int longest = -1;
    for (int axis = 0; axis < box->dimensions; axis++)
      if (bits[axis] > 0 && (longest < 0 || side.at[axis] >= side.at[longest])) longest = axis;
    if (longest < 0) return;
    side.at[longest] /= 2;
    territory->axis[depth] = longest;
    territory->bit[depth] = --bits[longest];
    for (int axis = 0; axis < 3; axis++)
      territory->last[depth + 1][axis] = territory->last[depth][axis] >> (axis == longest);
  }
}

void territory_free(Territory *territory) {
  free(territory->nodes.items);
}

void territory_halve(Territory *territory, uint32_t node) {
  int owner = territory->nodes.items[node];
  territory->nodes.items[node] = -(int)territory->nodes.count;
  LIST_PUSH(territory->nodes, owner);
  LIST_PUSH(territory->nodes, owner);
}

uint32_t territory_dig(Territory *territory, Place place, int depth) {
  uint32_t node = 0;
  for (int level = 0; level < depth; level++) {
    if (!territory_is_halved(territory, node)) territory_halve(territory, node);
    node = territory_half(territory, node, level, place);
  }
  return node;
}

void territory_simplify(Territory *territory) {
  int *old = territory->nodes.items;
  for (size_t i = territory->nodes.count; i-- > 0;)
    if (old[i] < 0 && old[-old[i]] >= 0 && old[-old[i]] == old[1 - old[i]]) old[i] = old[-old[i]];
  memset(&territory->nodes, 0, sizeof territory->nodes);
  LIST_PUSH(territory->nodes, old[0]);
  for (uint32_t node = 0; node < territory->nodes.count; node++) {
    int lower = -territory->nodes.items[node];
    if (lower <= 0) continue;
    territory->nodes.items[node] = -(int)territory->nodes.count;
    LIST_PUSH(territory->nodes, old[lower]);
    LIST_PUSH(territory->nodes, old[lower + 1]);
  }
  free(old);
}

static Block block_of(const Territory *territory, uint32_t node, int depth, Place place) {
  Block block = {.depth = depth, .node = node, .owner = territory->nodes.items[node]};
  for (int axis = 0; axis < 3; axis++) {
    block.last[axis] = territory->last[depth][axis];
    block.low[axis] = place.at[axis] & ~block.last[axis];
  }
  return block;
}

Block territory_root(const Territory *territory) {
  return block_of(territory, 0, 0, (Place){0});
}

Block territory_half_block(const Territory *territory, Block block, uint32_t side) {
  Place corner = block_corner(&block);
  corner.at[territory->axis[block.depth]] |= side << territory->bit[block.depth];
  return block_of(territory, territory_half(territory, block.node, block.depth, corner), block.depth + 1,
                  corner);
}

uint32_t territory_cell(const Territory *territory, Place place) {
  uint32_t cell = 0;
  for (int depth = 0; depth < CELL_BITS; depth++)
    cell |= (place.at[territory->axis[depth]] >> territory->bit[depth] & 1) << depth;
  return cell;
}

Place territory_cell_corner(const Territory *territory, uint32_t cell) {
  Place place = {0};
  for (int depth = 0; depth < CELL_BITS; depth++)
    place.at[territory->axis[depth]] |= (cell >> depth & 1) << territory->bit[depth];
  return place;
}

Block territory_block_at(const Territory *territory, Place place) {
  uint32_t node = 0;
  int depth = 0;
  while (territory_is_halved(territory, node)) node = territory_half(territory, node, depth++, place);
  return block_of(territory, node, depth, place);
}

int territory_owner(const Territory *territory, Place place) {
  return territory_block_at(territory, place).owner;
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

static void find_overlaps(const Territory *territory, Block block, const Block *other, BlockList *found) {
  if (!blocks_overlap(&block, other)) return;
  if (!territory_is_halved(territory, block.node))
    LIST_PUSH(*found, block);
  else
    for (uint32_t side = 0; side < 2; side++)
      find_overlaps(territory, territory_half_block(territory, block, side), other, found);
}

void territory_blocks_near(const Territory *territory, const Block *around, const uint32_t reach[3],
                           BlockList *found) {
  Block wide = block_widened(*around, reach);
  found->count = 0;
  find_overlaps(territory, territory_root(territory), &wide, found);
}

BlockList territory_blocks(const Territory *territory) {
  BlockList all = {0};
  Block root = territory_root(territory);
  find_overlaps(territory, root, &root, &all);
  return all;
}

static void find_own(Territory *territory, Block block, int rank, BlockList *own) {
  territory->splits_cells |= block.depth > CELL_BITS;
  if (block.owner == rank) LIST_PUSH(*own, block);
  for (uint32_t side = 0; side < 2 && territory_is_halved(territory, block.node); side++)
    find_own(territory, territory_half_block(territory, block, side), rank, own);
}

static void narrow_estate(Block *estate, const BlockList *own, int axis, uint32_t origin) {
  uint64_t low = UINT32_MAX, high = 0;
  for (size_t i = 0; i < own->count; i++) {
    uint64_t first = own->items[i].low[axis] - origin, last = first + own->items[i].last[axis];
    if (first < low) low = first;
    if (last > high) high = last;
  }
  if (low > high || high > UINT32_MAX || high - low >= estate->last[axis]) return;
  estate->low[axis] = (uint32_t)low + origin;
  estate->last[axis] = (uint32_t)(high - low);
}

void territory_take_stock(Territory *territory, int rank) {
  BlockList own = {0};
  territory->splits_cells = false;
  territory->estate = territory_root(territory);
  find_own(territory, territory->estate, rank, &own);
  for (int axis = 0; axis < 3; axis++) {
    narrow_estate(&territory->estate, &own, axis, 0);
    // Blocks at both ends of a periodic axis lie together as seen from its middle.
    if (territory->box->periodic[axis]) narrow_estate(&territory->estate, &own, axis, UINT32_C(1) << 31);
  }
  free(own.items);
}

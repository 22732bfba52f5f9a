#include "partition/territory.h"

enum { HALVED = -2 };

void territory_init(Territory *territory, const Box *box) {
  *territory = (Territory){.box = box};
  Block whole = {0};
  int bits[3] = {0};
  for (int axis = 0; axis < 3; axis++) {
    bits[axis] = box->periodic[axis] ? 32 : 31;
    whole.last[axis] = box->periodic[axis] ? UINT32_MAX : WALLED_LIMIT;
  }
  LIST_PUSH(territory->blocks, territory->estate = whole);
  Vec side = box->size;
  for (;; territory->levels++) {
    int longest = -1;
    for (int axis = 0; axis < box->dimensions; axis++)
      if (bits[axis] > 0 && (longest < 0 || side.at[axis] >= side.at[longest])) longest = axis;
    if (longest < 0) return;
    side.at[longest] /= 2;
    territory->axis[territory->levels] = longest;
    territory->bit[territory->levels] = --bits[longest];
  }
}

void territory_free(Territory *territory) {
  free(territory->blocks.items);
}

void territory_halve(Territory *territory, uint32_t block) {
  Block half = territory->blocks.items[block];
  territory->blocks.items[block].halves = (uint32_t)territory->blocks.count;
  int axis = territory->axis[half.depth++];
  territory->splits_cells |= half.depth > CELL_BITS;
  half.last[axis] /= 2;
  LIST_PUSH(territory->blocks, half);
  half.low[axis] += half.last[axis] + 1;
  LIST_PUSH(territory->blocks, half);
}

uint32_t territory_dig(Territory *territory, Place place, int depth) {
  uint32_t index = 0;
  for (int level = 0; level < depth; level++) {
    if (!territory->blocks.items[index].halves) territory_halve(territory, index);
    index = territory_half(territory, &territory->blocks.items[index], place);
  }
  return index;
}

static void simplify(Territory *territory) {
  Block *blocks = territory->blocks.items;
  for (size_t i = territory->blocks.count; i-- > 0;) {
    const Block *half = &blocks[blocks[i].halves];
    if (!blocks[i].halves || half[0].halves || half[1].halves || half[0].owner != half[1].owner) continue;
    blocks[i].owner = half[0].owner;
    blocks[i].halves = 0;
  }
}

Deeds territory_pack(Territory *territory) {
  simplify(territory);
  Deeds deeds = {0};
  BlockList queue = {0};
  LIST_PUSH(queue, 0);
  for (size_t i = 0; i < queue.count; i++) {
    const Block *block = &territory->blocks.items[queue.items[i]];
    LIST_PUSH(deeds, block->halves ? HALVED : block->owner);
    for (uint32_t half = 0; block->halves && half < 2; half++) LIST_PUSH(queue, block->halves + half);
  }
  free(queue.items);
  return deeds;
}

void territory_unpack(Territory *territory, const Deeds *deeds) {
  LIST_RESERVE(territory->blocks, deeds->count);
  for (size_t i = 0; i < deeds->count; i++)
    if (deeds->items[i] == HALVED)
      territory_halve(territory, (uint32_t)i);
    else
      territory->blocks.items[i].owner = deeds->items[i];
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

const Block *territory_block_at(const Territory *territory, Place place) {
  const Block *block = territory->blocks.items;
  while (block->halves) block = &territory->blocks.items[territory_half(territory, block, place)];
  return block;
}

int territory_owner(const Territory *territory, Place place) {
  return territory_block_at(territory, place)->owner;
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

void territory_blocks_near(const Territory *territory, const Block *around, const uint32_t reach[3],
                           BlockList *found) {
  Block wide = block_widened(*around, reach);
  uint32_t pending[MOST_LEVELS + 2] = {0};
  found->count = 0;
  for (int count = 1; count > 0;) {
    uint32_t index = pending[--count];
    const Block *block = &territory->blocks.items[index];
    if (!blocks_overlap(block, &wide)) continue;
    if (block->halves) {
      pending[count++] = block->halves + 1;
      pending[count++] = block->halves;
    } else {
      LIST_PUSH(*found, index);
    }
  }
}

// Along a periodic axis the blocks may lie closer together as seen from the middle.
static void fit_estate(Territory *territory, int rank, int axis, uint32_t origin) {
  uint64_t low = UINT32_MAX, high = 0;
  for (const Block *block = territory->blocks.items;
       block < territory->blocks.items + territory->blocks.count; block++) {
    if (block->halves || block->owner != rank) continue;
    uint64_t first = block->low[axis] - origin;
    if (first < low) low = first;
    if (first + block->last[axis] > high) high = first + block->last[axis];
  }
  if (low > high || high > UINT32_MAX || high - low >= territory->estate.last[axis]) return;
  territory->estate.low[axis] = (uint32_t)low + origin;
  territory->estate.last[axis] = (uint32_t)(high - low);
}

void territory_fit_estate(Territory *territory, int rank) {
  for (int axis = 0; axis < 3; axis++) {
    fit_estate(territory, rank, axis, 0);
    if (territory->box->periodic[axis]) fit_estate(territory, rank, axis, UINT32_C(1) << 31);
  }
}

#include "partition/territory.h"

#include "base/map.h"

enum { HALVED = -2 };

void territory_init(Territory *territory, const Box *box) {
  *territory = (Territory){.box = box};
  Block whole = {0};
  int bits[3] = {0};
  for (int axis = 0; axis < 3; axis++) {
    bits[axis] = box->periodic[axis] ? 32 : 31;
    whole.last[axis] = box->periodic[axis] ? UINT32_MAX : WALLED_LIMIT;
  }
  LIST_PUSH(territory->blocks, whole);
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

static const Block *block_at(const Territory *territory, Place place) {
  const Block *block = territory->blocks.items;
  while (block->halves) block = &territory->blocks.items[territory_half(territory, block, place)];
  return block;
}

int territory_owner(const Territory *territory, Place place) {
  return block_at(territory, place)->owner;
}

static bool block_holds(const Block *block, Place place) {
  return (place.at[0] - block->low[0] <= block->last[0]) & (place.at[1] - block->low[1] <= block->last[1]) &
         (place.at[2] - block->low[2] <= block->last[2]);
}

static Block block_widened(Block block, const uint32_t reach[3]) {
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

Shipment territory_emigrants(const Territory *territory, int rank, const Place *places, const uint8_t *gone,
                             Row count) {
  Shipment leaving = {0};
  const Block *block = block_at(territory, (Place){0});
  if (!gone && block == territory->blocks.items && block->owner == rank) return leaving;
  for (Row row = 0; row < count; row++) {
    if (!block_holds(block, places[row])) block = block_at(territory, places[row]);
    int destination = gone && gone[row] ? RANK_NOWHERE : block->owner;
    if (destination != rank) shipment_add(&leaving, row, destination);
  }
  return leaving;
}

static void add_once(Shipment *copies, Row row, int rank) {
  for (size_t i = copies->rows.count; i-- > 0 && copies->rows.items[i] == row;)
    if (copies->ranks.items[i] == rank) return;
  shipment_add(copies, row, rank);
}

// What lies near one of this rank's blocks.
typedef struct {
  Block core; // the part that is out of every other block's reach
  bool has_core;
  LIST(Block) foreign; // widened by the reach
} Surroundings;

// False if nothing is left.
static bool narrow(Block *block, const uint32_t reach[3], const Block *whole) {
  for (int axis = 0; axis < 3; axis++) {
    if (block->last[axis] == whole->last[axis]) continue;
    if (block->last[axis] < 2 * (uint64_t)reach[axis]) return false;
    block->low[axis] += reach[axis];
    block->last[axis] -= 2 * reach[axis];
  }
  return true;
}

static void survey(const Territory *territory, const Block *block, const uint32_t reach[3],
                   Surroundings *around) {
  BlockList near = {0};
  territory_blocks_near(territory, block, reach, &near);
  for (size_t i = 0; i < near.count; i++) {
    Block other = territory->blocks.items[near.items[i]];
    if (other.owner != block->owner) LIST_PUSH(around->foreign, block_widened(other, reach));
  }
  around->core = *block;
  around->has_core = narrow(&around->core, reach, territory->blocks.items);
  free(near.items);
}

static void reach_in_quanta(const Box *box, double length, uint32_t reach[3]) {
  for (int axis = 0; axis < 3; axis++) reach[axis] = box_reach(box, axis, length);
}

Shipment territory_border(const Territory *territory, int rank, const Place *places, Row count,
                          double reach) {
  Shipment copies = {0};
  if (!territory->blocks.items[0].halves) return copies;
  uint32_t quanta[3];
  reach_in_quanta(territory->box, reach, quanta);
  LIST(Surroundings) all = {0};
  Map index_of = {0};
  for (Row row = 0; row < count;) {
    const Block *block = block_at(territory, places[row]);
    uint32_t index = map_add(&index_of, (uint64_t)(block - territory->blocks.items) + 1, (uint32_t)all.count);
    if (index == all.count) {
      LIST_PUSH(all, (Surroundings){0});
      survey(territory, block, quanta, &all.items[index]);
    }
    const Surroundings *around = &all.items[index];
    const Block whole = *block, core = around->core;
    for (; row < count; row++) {
      if (around->has_core && block_holds(&core, places[row])) continue;
      if (!block_holds(&whole, places[row])) break;
      for (size_t i = 0; i < around->foreign.count; i++) {
        const Block *other = &around->foreign.items[i];
        if (block_holds(other, places[row]) && other->owner != rank) add_once(&copies, row, other->owner);
      }
    }
  }
  for (size_t i = 0; i < all.count; i++) free(all.items[i].foreign.items);
  free(all.items);
  map_free(&index_of);
  return copies;
}

Shipment territory_overlaps(const Territory *territory, int rank, const Place *places, Row count) {
  Shipment copies = {0};
  BlockList near = {0};
  for (Row row = 0; row < count; row++) {
    uint32_t quanta[3];
    reach_in_quanta(territory->box, places[row].radius, quanta);
    Block point = {.low = {places[row].at[0], places[row].at[1], places[row].at[2]}};
    territory_blocks_near(territory, &point, quanta, &near);
    for (size_t i = 0; i < near.count; i++) {
      int owner = territory->blocks.items[near.items[i]].owner;
      if (owner != rank) add_once(&copies, row, owner);
    }
  }
  free(near.items);
  return copies;
}

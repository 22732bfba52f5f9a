#include "partition/territory.h"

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
  for (int depth = 0; depth < CELL_BITS; depth++) {
    int longest = 0;
    for (int axis = 1; axis < 3; axis++) // an unused axis has no length
      if (side.at[axis] >= side.at[longest]) longest = axis;
    side.at[longest] /= 2;
    territory->axis[depth] = longest;
    territory->bit[depth] = --bits[longest];
  }
}

void territory_free(Territory *territory) {
  free(territory->blocks.items);
}

void territory_halve(Territory *territory, uint32_t block) {
  Block half = territory->blocks.items[block];
  territory->blocks.items[block].halves = (uint32_t)territory->blocks.count;
  int axis = territory->axis[half.depth++];
  half.last[axis] /= 2;
  LIST_PUSH(territory->blocks, half);
  half.low[axis] += half.last[axis] + 1;
  LIST_PUSH(territory->blocks, half);
}

void territory_simplify(Territory *territory) {
  Block *blocks = territory->blocks.items;
  for (size_t i = territory->blocks.count; i-- > 0;) {
    const Block *half = &blocks[blocks[i].halves];
    if (!blocks[i].halves || half[0].halves || half[1].halves || half[0].owner != half[1].owner) continue;
    blocks[i].owner = half[0].owner;
    blocks[i].halves = 0;
  }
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
  uint32_t pending[CELL_BITS + 2] = {0};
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
  bool known;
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
  around->known = true;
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
  Surroundings *all = NEW(Surroundings, territory->blocks.count);
  for (Row row = 0; row < count;) {
    const Block *block = block_at(territory, places[row]);
    Surroundings *around = &all[block - territory->blocks.items];
    if (!around->known) survey(territory, block, quanta, around);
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
  for (size_t i = 0; i < territory->blocks.count; i++) free(all[i].foreign.items);
  free(all);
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

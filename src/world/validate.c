// Checks the invariants of a world, and those of the continuous box.
#include "partition/validate.h"
#include "base/invariant.h"
#include "world/box.h"

// The agents that are held against all others in a step. They differ from step to step.
enum { SAMPLED = 4 };

static bool agents_validate(const World *world, Error *error) {
  const Agents *agents = &world->agents;
  for (Row row = 0; row < agents->table.count; row++)
    if (!INVARIANT(error, !(agents->table.id[row] & NEWBORN)) ||
        !INVARIANT(error, agents->type[row] < world->model->types.count) ||
        !INVARIANT(error, !agents->position || agents->position[row].radius >= 0) ||
        !INVARIANT(error,
                   row >= agents->table.owned || types_hold(world->model->patches, agents->type[row]) ==
                                                     (row < world->patches.count)) ||
        !INVARIANT(error, row >= agents->table.owned || !(world->fate.items[row] & FATE_REMOVED)))
      return false;
  return true;
}

bool world_validate(const World *world, Error *error) {
  const Table *table = &world->agents.table;
  uint64_t population = comm_total(world->comm, table->owned - world->patches.count);
  bool good = ids_validate(table, world->comm, error);
  good &= world->model->space->validate(world, error);
  return good && table_validate(table, error) && INVARIANT(error, population == world->population) &&
         agents_validate(world, error);
}

static bool active_set_validate(const World *world, Error *error) {
  const Agents *agents = &world->agents;
  const RowRange *range = world->active.stretches.items, *end = range + world->active.stretches.count;
  Row held = 0;
  for (Row row = world->patches.count; row < agents->table.owned; row++) {
    while (range < end && range->end <= row) range++;
    bool is_held = agents_attached(agents, row), is_active = range < end && range->first <= row,
         sleeps = row < world->pair_list.sleeping.count;
    held += is_held;
    if (!INVARIANT(error, is_held || is_active) ||
        !INVARIANT(error, !sleeps || (is_held && agents_are_at_rest(agents, row))) ||
        !INVARIANT(error, agents->position[row].radius <= world->largest_radius))
      return false;
  }
  return INVARIANT(error, held == world->active.held);
}

// A member of a moving body may not have been put where its body has taken it.
static bool is_in_place(const Agents *agents, Row row) {
  return !agents_attached(agents, row) || agents_are_at_rest(agents, row);
}

// By brute force: the pair list has each agent that touches this free one.
static bool pairs_validate(const World *world, Row row, Error *error) {
  const Agents *agents = &world->agents;
  const PackedPairs *near = &world->pair_list.near;
  bool *is_listed = NEW(bool, agents->table.count), good = true;
  for (size_t page = 0; page < near->pages.count; page++)
    for (size_t i = 0; i < near->pages.items[page].count; i++) {
      RowPair pair = packed_pair(near, page, i);
      if (pair.first == row) is_listed[pair.second] = true;
      if (pair.second == row) is_listed[pair.first] = true;
    }
  for (Row other = 0; good && other < agents->table.count; other++)
    if (other != row && !types_hold(world->model->patches, agents->type[other]) &&
        is_in_place(agents, other) &&
        box_touching(world->box, agents->position[row], agents->position[other]))
      good = INVARIANT(error, is_listed[other]);
  free(is_listed);
  return good;
}

static bool is_read_by(const Halo *halo, Row row, int rank) {
  for (const Segment *reader = halo->readers.items; reader < halo->readers.items + halo->readers.count;
       reader++)
    for (size_t i = 0; reader->rank == rank && i < reader->count; i++)
      if (halo->rows.items[reader->first + i] == row) return true;
  return false;
}

// The agent is within half a skin of this rank's blocks, and has a ghost on each rank that it can reach.
static bool ownership_validate(const World *world, Row row, Error *error) {
  const uint32_t *at = world->agents.position[row].at;
  const Block point = {.low = {at[0], at[1], at[2]}};
  uint32_t drift[3], reach[3];
  for (int axis = 0; axis < 3; axis++) {
    drift[axis] = box_reach(world->box, axis, world->skin / 2);
    // The cube that fits in the sphere of its reach.
    reach[axis] = (uint32_t)fmin(world->ghost_reach / sqrt(3) * world->box->per_length.at[axis], 0x1p30);
  }
  BlockList blocks = {0};
  bool is_near_own_block = false;
  decomposition_blocks_near(&world->decomposition, &point, drift, &blocks);
  for (size_t i = 0; i < blocks.count; i++) is_near_own_block |= blocks.items[i].owner == world->comm->rank;
  bool good = INVARIANT(error, is_near_own_block);
  decomposition_blocks_near(&world->decomposition, &point, reach, &blocks);
  for (size_t i = 0; good && i < blocks.count; i++) {
    int owner = blocks.items[i].owner;
    good = INVARIANT(error, owner == world->comm->rank || is_read_by(&world->halo, row, owner));
  }
  free(blocks.items);
  return good;
}

bool box_validate(const World *world, Error *error) {
  const Agents *agents = &world->agents;
  bool good = decomposition_validate(&world->decomposition, world->comm, error);
  good &= halo_validate(&world->halo, &agents->table, COLUMN_FRESH, world->comm, error);
  good = good && active_set_validate(world, error);
  // Agents that affect no others stay on their ranks wherever they go.
  for (uint64_t i = 0; good && world_reach(world) > 0 && i < SAMPLED && i < agents->table.owned; i++) {
    Row row = (Row)(((uint64_t)world->step * SAMPLED + i) % agents->table.owned);
    if (agents_attached(agents, row)) continue;
    good = ownership_validate(world, row, error) &&
           (!world->has_pair_list || row < world->patches.count || pairs_validate(world, row, error));
  }
  return good;
}

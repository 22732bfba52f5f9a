// Shares the continuous box among the ranks, by the work that its agents and their pairs make.
#include "partition/balance.h"
#include "world/box.h"
#include "world/ghosts.h"

enum { AGENT_WORK = 4, HELD_AGENT_WORK = 2, PATCH_WORK = 1 };

// A new partition must take this much off the imbalance to repay the move.
static const double least_gain = 0.02;

static void move_to_new_owners(World *world) {
  ids_migrate(&world->ids, &world->decomposition, world->comm);
  world->disturbed = world->pair_list.sleeping.regrouped = true;
  patch_rows_scatter(&world->patches);
}

void box_distribute(World *world) {
  Row owned = world->agents.table.owned;
  world->largest_radius = (float)comm_largest(world->comm, agents_largest_radius(&world->agents, 0, owned));
  uint64_t sums[] = {box_sum_radii(world), owned};
  comm_sum(world->comm, sums, LENGTH(sums));
  box_note_radii(world, sums[0], sums[1]);
  balance_decomposition(&world->decomposition, (Workload){world->agents.position, NULL, owned},
                        ghosts_reach(world), INFINITY, world->comm);
  move_to_new_owners(world);
  world_clear_fates(world);
}

// By row. Release it with free().
static uint32_t *count_work(const World *world) {
  const Agents *agents = &world->agents;
  const PackedPairs *near = &world->pair_list.near;
  uint32_t *work = NEW(uint32_t, agents->table.count);
  for (Row row = 0; row < agents->table.owned; row++)
    work[row] = row < world->patches.count     ? PATCH_WORK
                : agents_attached(agents, row) ? HELD_AGENT_WORK
                                               : AGENT_WORK;
  for (size_t page = 0; page < near->pages.count; page++)
    for (size_t i = 0; i < near->pages.items[page].count; i++) {
      RowPair pair = packed_pair(near, page, i);
      work[pair.first]++;
      work[pair.second]++;
    }
  return work;
}

// The sum of count_work() over the owned rows, without a pass over the pairs.
static uint64_t sum_work(const World *world) {
  const PackedPairs *near = &world->pair_list.near;
  uint64_t held = agents_count_held(&world->agents, 0, HELD_MOVING);
  uint64_t patches = world->patches.count;
  return PATCH_WORK * patches + HELD_AGENT_WORK * held +
         AGENT_WORK * (world->agents.table.owned - held - patches) + 2 * near->count - near->border_count;
}

double box_imbalance(const World *world) {
  return world->comm->size == 1 ? 1 : balance_imbalance(sum_work(world), world->comm);
}

bool box_rebalance(World *world) {
  const Agents *agents = &world->agents;
  const Tuning *tuning = &world->model->tuning;
  double imbalance = box_imbalance(world),
         to_beat = tuning->imbalance < 1 ? INFINITY : imbalance - least_gain;
  if (imbalance <= tuning->imbalance) return false;
  world_update_members(world, ROW_NONE);
  uint32_t *work = count_work(world);
  Workload load = {agents->position, work, agents->table.owned};
  bool repays = balance_decomposition(&world->decomposition, load, ghosts_reach(world), to_beat, world->comm);
  if (repays) move_to_new_owners(world);
  free(work);
  return repays;
}

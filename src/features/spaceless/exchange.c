// The exchange that ends a step where there is no space. Agents stay on their ranks until the next cut.
#include "features/spaceless/spaceless.h"
#include "world/ghosts.h"

void spaceless_distribute(World *world) {
  ids_migrate(&world->ids, NULL, world->comm);
  world_clear_fates(world);
  world->disturbed = true;
  spaceless_state(world)->is_cut_due = world->comm->size > 1;
}

// Their rows are filled from the end, so all others keep their order.
static void drop_removed(World *world) {
  RowList removed = {0};
  for (Row row = 0; (row = world_next_fated(world, row)) != ROW_NONE; row++) {
    if (!(world->fate.items[row] & FATE_REMOVED)) continue;
    if (world->model->output.logs && !(world->agents.table.id[row] & NEWBORN))
      journal_add(&world->removals, &world->agents, row, world->step);
    LIST_PUSH(removed, row);
  }
  table_remove(&world->agents.table, removed.items, removed.count);
  free(removed.items);
}

static bool rebuild(World *world, Error *error) {
  enum { POPULATION, FAILED };
  Table *table = &world->agents.table;
  drop_removed(world);
  world_clear_fates(world);
  SpacelessState *state = spaceless_state(world);
  if (state->is_cut_due) spaceless_cut(world);
  state->is_cut_due = false;
  world_name_newborn(world, error);
  SendList copies = {0};
  ghosts_add_for_features(world, &copies);
  halo_build(&world->halo, table, &copies, world->comm);
  active_set_build(&world->active, &world->agents, 0, 0);
  uint64_t sums[] = {[POPULATION] = table->owned, [FAILED] = error->status != STATUS_OK};
  comm_sum(world->comm, sums, LENGTH(sums));
  world->population = sums[POPULATION];
  world->disturbed = false;
  world->rebuilds++;
  return !sums[FAILED] || comm_agree(world->comm, error);
}

bool spaceless_exchange(World *world, Error *error) {
  enum { FAILED, DISTURBED };
  uint64_t sums[] = {[FAILED] = error->status != STATUS_OK, [DISTURBED] = world->disturbed};
  comm_sum(world->comm, sums, LENGTH(sums));
  world->exchanges++;
  if (sums[FAILED]) return comm_agree(world->comm, error);
  if (sums[DISTURBED]) return rebuild(world, error);
  halo_refresh(&world->halo, &world->agents.table, world->comm);
  return true;
}

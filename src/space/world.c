#include "space/world.h"

#include "partition/balance.h"
#include "space/near.h"

#include <string.h>

enum {
  SORT_EVERY = 16,
  MOST_PAIRS_PER_AGENT = 500,
  SPARE_PAIRS = 1 << 24,
  AGENT_WORK = 4,
  HELD_AGENT_WORK = 2
};

// As shares of the largest diameter, or else of the longest search.
static const double contact_skin = 0.55, sensing_skin = 0.25;
// Distances are compared in single precision, so lists reach this much further.
static const double slack = 1 + 1e-4;
// A new partition must take this much off the imbalance to repay the move.
static const double least_gain = 0.02;

void world_init(World *world, const Model *model, Comm *comm) {
  *world =
      (World){.model = model, .box = &model->box, .comm = comm, .disturbed = true, .widest_skin = INFINITY};
  agents_init(&world->agents, model);
  territory_init(&world->territory, world->box);
  ids_init(&world->ids);
  journal_init(&world->births, model);
  journal_init(&world->removals, model);
  world->has_contacts =
      model->physics.stiffness > 0 || model->adhesion.on || model->cluster_questions.count > 0;
  for (size_t i = 0; i < model->searches.count; i++) {
    world->has_contacts |= model->searches.items[i].touching;
    world->sensing_reach = fmax(world->sensing_reach, model->searches.items[i].radius);
  }
}

void world_free(World *world) {
  table_free(&world->agents.table);
  table_free(&world->births.agents.table);
  table_free(&world->removals.agents.table);
  territory_free(&world->territory);
  halo_free(&world->halo);
  ids_free(&world->ids);
  grid_free(&world->grid);
  pairs_free(&world->near);
  pairs_free(&world->contacts);
  free(world->fate.items);
  free(world->anchors.items);
  free(world->groups.items);
}

Row world_add_agents(World *world, size_t count) {
  Row first = table_append(&world->agents.table, count);
  LIST_RESIZE(world->fate, first + count);
  memset(world->fate.items + first, 0, count);
  world->disturbed = true;
  return first;
}

static void clear_fates(World *world) {
  LIST_RESIZE(world->fate, world->agents.table.owned);
  memset(world->fate.items, 0, world->fate.count);
}

static double contact_reach(const World *world) {
  return world->has_contacts ? 2.0 * world->largest_radius : 0;
}

// How far one agent can affect another.
static double reach(const World *world) {
  return fmax(contact_reach(world), world->sensing_reach);
}

static void move_to_new_owners(World *world) {
  ids_migrate(&world->ids, &world->territory, world->comm);
  world->disturbed = true;
}

static Drift local_drift(const World *world) {
  const Agents *agents = &world->agents;
  const Place *anchors = world->disturbed ? agents->place : world->anchors.items;
  return KERNEL_CALL(pairs_drift, agents->place, anchors, agents->table.owned, world->box);
}

void world_share_out(World *world) {
  world->largest_radius = (float)comm_largest(world->comm, local_drift(world).largest_radius);
  Row owned = world->agents.table.owned;
  balance_territory(&world->territory, (Workload){world->agents.place, NULL, owned}, reach(world), INFINITY,
                    world->comm);
  move_to_new_owners(world);
  clear_fates(world);
}

// By row. Release it with free().
static uint32_t *count_work(const World *world) {
  const Agents *agents = &world->agents;
  uint32_t *work = NEW(uint32_t, agents->table.count);
  for (Row row = 0; row < agents->table.owned; row++)
    work[row] = agents_attached(agents, row) ? HELD_AGENT_WORK : AGENT_WORK;
  for (size_t i = 0; i < world->near.first.count; i++) {
    work[world->near.first.items[i]]++;
    work[world->near.second.items[i]]++;
  }
  return work;
}

double world_imbalance(const World *world) {
  if (world->comm->size == 1) return 1;
  uint32_t *work = count_work(world);
  double imbalance = balance_imbalance((Workload){NULL, work, world->agents.table.owned}, world->comm);
  free(work);
  return imbalance;
}

void world_rebalance(World *world) {
  const Agents *agents = &world->agents;
  const Tuning *tuning = &world->model->tuning;
  if (world->comm->size == 1 || tuning->rebalance_every == 0 || world->step % tuning->rebalance_every) return;
  uint32_t *work = count_work(world);
  Workload load = {agents->place, work, agents->table.owned};
  double imbalance = balance_imbalance(load, world->comm),
         to_beat = tuning->imbalance < 1 ? INFINITY : imbalance - least_gain;
  if (imbalance > tuning->imbalance &&
      balance_territory(&world->territory, load, reach(world), to_beat, world->comm)) {
    move_to_new_owners(world);
    world->rebalances++;
  }
  free(work);
}

// A skin is wasted on lists that would last a single step anyway.
static void choose_skin(World *world, bool disturbed, double drift) {
  double usual =
      contact_reach(world) > 0 ? contact_skin * contact_reach(world) : sensing_skin * world->sensing_reach;
  uint32_t age = world->step - world->anchored_at;
  if (age > 0) world->brief_lists = age == 1 && (disturbed || 2 * drift > usual) ? world->brief_lists + 1 : 0;
  world->skin = world->model->tuning.skin >= 0 ? world->model->tuning.skin
                : world->brief_lists > 2       ? 0
                                               : usual;
  world->skin = fmin(world->skin, world->widest_skin);
  world->anchored_at = world->step;
}

static void migrate(World *world) {
  Table *table = &world->agents.table;
  uint8_t removed = 0;
  for (Row row = 0; row < table->owned; row++) removed |= world->fate.items[row] &= FATE_REMOVED;
  Shipment leaving = territory_emigrants(&world->territory, world->comm->rank, world->agents.place,
                                         removed ? world->fate.items : NULL, table->owned);
  migrate_rows(table, &leaving, world->comm);
  clear_fates(world);
}

static void name_newborn(World *world, Error *error) {
  Agents *agents = &world->agents;
  LIST(Applicant) newborn = {0};
  for (Row row = 0; row < agents->table.owned; row++)
    if (agents->table.id[row] & NEWBORN)
      LIST_PUSH(newborn, (Applicant){.seniority = agents->table.id[row],
                                     .index = row,
                                     .cell = territory_cell(&world->territory, agents->place[row])});
  ids_issue(&world->ids, ID_BORN, newborn.items, newborn.count, error);
  for (size_t i = 0; i < newborn.count; i++) agents->table.id[newborn.items[i].index] = newborn.items[i].id;
  for (size_t i = 0; world->model->output.logs && i < newborn.count; i++)
    journal_add(&world->births, agents, newborn.items[i].index, world->step);
  free(newborn.items);
}

// Keeps neighbours near each other in memory.
static void sort_rows(World *world) {
  Agents *agents = &world->agents;
  double width = contact_reach(world) > 0 ? contact_reach(world) : world->sensing_reach;
  grid_build(&world->grid, world->box, (GridInput){.places = agents->place, .count = agents->table.owned},
             width + world->skin);
  table_reorder(&agents->table, world->grid.row.items);
}

// NULL if no agent is held.
static const uint32_t *number_groups(World *world) {
  const Agents *agents = &world->agents;
  if (!agents->held) return NULL;
  Map group_of = {0};
  LIST_RESIZE(world->groups, agents->table.count);
  for (Row row = 0; row < agents->table.count; row++)
    world->groups.items[row] =
        agents->held[row] ? map_add(&group_of, agents->body[row], (uint32_t)group_of.count + 1) : 0;
  bool any = group_of.count > 0;
  map_free(&group_of);
  return any ? world->groups.items : NULL;
}

// False if there are too many.
static bool find_pairs(World *world) {
  const Agents *agents = &world->agents;
  GridInput input = {.places = agents->place, .groups = number_groups(world), .count = agents->table.count};
  double width = (contact_reach(world) + world->skin) * slack;
  grid_build(&world->grid, world->box, input, width);
  size_t most = (size_t)MOST_PAIRS_PER_AGENT * input.count + SPARE_PAIRS;
  return KERNEL_CALL(grid_pairs, &world->grid, (float)(width - contact_reach(world)), agents->table.owned,
                     most, &world->near);
}

// One very large agent makes the usual skin far too wide for the small ones.
static void list_pairs(World *world, Error *error) {
  while (comm_any(world->comm, !find_pairs(world))) {
    if (world->skin == 0) {
      error_at(
          error, (Origin){world->model->path, 0},
          "at step %u, agents overlap over %d others each; spread them out, or check the units of 'radius'",
          world->step, 2 * MOST_PAIRS_PER_AGENT);
      return;
    }
    world->skin = world->widest_skin = world->skin > contact_reach(world) / 100 ? world->skin / 16 : 0;
  }
}

static bool rebuild(World *world, Error *error) {
  Agents *agents = &world->agents;
  Table *table = &agents->table;
  migrate(world);
  name_newborn(world, error);
  if (world->rebuilds++ % SORT_EVERY == 0 && reach(world) > 0) sort_rows(world);
  Shipment copies = {0};
  if (reach(world) > 0)
    copies = territory_border(&world->territory, world->comm->rank, agents->place, table->owned,
                              (reach(world) + world->skin) * slack);
  halo_build(&world->halo, table, &copies, world->comm);
  LIST_RESERVE(world->anchors, (size_t)table->owned + MOST_LANES);
  memcpy(world->anchors.items, agents->place, table->owned * sizeof(Place));
  world->near.first.count = world->near.second.count = 0;
  world->has_pair_list = contact_reach(world) > 0;
  if (world->has_pair_list) list_pairs(world, error);
  world->population = comm_total(world->comm, table->owned);
  world->disturbed = false;
  return comm_agree(world->comm, error);
}

static void mourn(World *world) {
  for (Row row = 0; row < world->agents.table.owned; row++) {
    if (!(world->fate.items[row] & FATE_REMOVED)) continue;
    if (world->model->output.logs) journal_add(&world->removals, &world->agents, row, world->step);
    // The largest radius sets the scale of forces, so it must be that of the living.
    world->agents.place[row].radius = 0;
  }
}

static bool settle(World *world, Error *error) {
  enum { FAILED, DISTURBED, DRIFT, RADIUS };
  if (world->disturbed) mourn(world);
  Drift drift = local_drift(world);
  double seen[] = {[FAILED] = error->status != STATUS_OK,
                   [DISTURBED] = world->disturbed,
                   [DRIFT] = drift.distance,
                   [RADIUS] = drift.largest_radius};
  comm_max(world->comm, seen, LENGTH(seen));
  if (seen[FAILED] > 0) return comm_agree(world->comm, error);
  world->largest_radius = (float)seen[RADIUS];
  world->settlings++;
  bool outgrown = contact_reach(world) > 0 && !world->has_pair_list;
  if (seen[DISTURBED] > 0 || outgrown || (reach(world) > 0 && 2 * seen[DRIFT] > world->skin)) {
    choose_skin(world, seen[DISTURBED] > 0, seen[DRIFT]);
    if (!rebuild(world, error)) return false;
  } else {
    halo_refresh(&world->halo, &world->agents.table, world->comm);
  }
  KERNEL_CALL(pairs_touching, &world->near, world->agents.place, world->box, &world->contacts);
  return true;
}

bool world_settle(World *world, Error *error) {
  double began = comm_clock();
  bool settled = settle(world, error);
  world->settling_seconds += comm_clock() - began;
  return settled;
}

void world_fellows(const World *world, Row row, RowList *found) {
  const Agents *agents = &world->agents;
  if (world->largest_radius == 0) return;
  size_t kept = found->count;
  Place place = agents->place[row];
  float width = (float)((place.radius + world->largest_radius + world->skin) * slack);
  KERNEL_CALL(grid_near, &world->grid, world->anchors.items[row], width, row, found);
  for (size_t i = kept; i < found->count; i++) {
    Row other = found->items[kept] = found->items[i];
    kept += world->groups.items[other] == world->groups.items[row] &&
            box_touching(world->box, place, agents->place[other]);
  }
  found->count = kept;
}

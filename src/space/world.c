#include "space/world.h"

#include "partition/balance.h"
#include "sites/cut.h"
#include "sites/sites.h"

#include <string.h>

enum { AGENT_WORK = 4, HELD_AGENT_WORK = 2 };

// A new partition must take this much off the imbalance to repay the move.
static const double least_gain = 0.02;

void world_init(World *world, const Model *model, bool is_adaptive, Comm *comm) {
  *world =
      (World){.model = model, .box = &model->box, .comm = comm, .disturbed = true, .widest_skin = INFINITY};
  agents_init(&world->agents, model, is_adaptive);
  scene_init(&world->scene, model);
  territory_init(&world->territory, world->box);
  ids_init(&world->ids);
  journal_init(&world->births, &world->agents);
  journal_init(&world->removals, &world->agents);
  world->has_contacts = model_has_contacts(model) || (model->adhesion.on && !is_adaptive);
  for (size_t i = 0; i < model->searches.count; i++)
    world->sensing_reach = fmax(world->sensing_reach, model->searches.items[i].radius);
  if (model->sharing.on && !model->sharing.adaptive)
    world->sensing_reach = fmax(world->sensing_reach, model->sharing.reach);
  for (size_t i = 0; i < model->matter.bond_kind_count; i++) {
    const BondKind *kind = &model->matter.bond_kinds[i];
    if (kind->length < 0) world->bond_reach = fmax(world->bond_reach, bond_give(kind));
    world->sensing_reach = fmax(world->sensing_reach, fmax(kind->length, 0) + bond_give(kind));
  }
  // Among others, vehicles have a halo of their own.
  if (model_has_roads(model))
    world->sensing_reach = fmax(world->sensing_reach,
                                model_has_only_vehicles(model) ? model->roads.network.reach : VEHICLE_WATCH);
}

void world_free(World *world) {
  table_free(&world->agents.table);
  table_free(&world->births.agents.table);
  table_free(&world->removals.agents.table);
  scene_free(&world->scene);
  territory_free(&world->territory);
  halo_free(&world->halo);
  ids_free(&world->ids);
  pair_list_free(&world->pair_list);
  rota_free(&world->rota);
  bonds_free(&world->bonds);
  pairs_free(&world->contacts);
  free(world->fate.items);
}

Row world_add_agents(World *world, size_t count) {
  world_catch_up(world, ROW_NONE);
  Row first = table_append(&world->agents.table, count);
  LIST_RESIZE(world->fate, first + count);
  memset(world->fate.items + first, 0, count);
  world->disturbed = true;
  return first;
}

void world_clear_fates(World *world) {
  LIST_RESIZE(world->fate, world->agents.table.owned);
  memset(world->fate.items, 0, world->fate.count);
}

Row world_next_fated_member(const World *world, Row first) {
  enum { AT_ONCE = 64 };
  static const uint8_t none[AT_ONCE];
  const uint8_t *fates = world->fate.items;
  for (Row row = first, owned = world->agents.table.owned; row < owned; row++) {
    while (row % AT_ONCE == 0 && owned - row > AT_ONCE && memcmp(fates + row, none, AT_ONCE) == 0)
      row += AT_ONCE;
    if (fates[row] && world->agents.body[row]) return row;
  }
  return ROW_NONE;
}

static void move_to_new_owners(World *world) {
  ids_migrate(&world->ids, &world->territory, world->comm);
  world->disturbed = world->pair_list.resting.regrouped = true;
}

void world_share_out(World *world) {
  Row owned = world->agents.table.owned;
  world->largest_radius = (float)comm_largest(world->comm, agents_largest_radius(&world->agents, 0, owned));
  balance_territory(&world->territory, (Workload){world->agents.place, NULL, owned}, world_reach(world),
                    INFINITY, world->comm);
  move_to_new_owners(world);
  world_clear_fates(world);
}

// By row. Release it with free().
static uint32_t *count_work(const World *world) {
  const Agents *agents = &world->agents;
  const Pairs *near = &world->pair_list.near;
  uint32_t *work = NEW(uint32_t, agents->table.count);
  for (Row row = 0; row < agents->table.owned; row++)
    work[row] = agents_attached(agents, row) ? HELD_AGENT_WORK : AGENT_WORK;
  for (size_t i = 0; i < near->first.count; i++) {
    work[near->first.items[i]]++;
    work[near->second.items[i]]++;
  }
  return work;
}

double world_imbalance(const World *world) {
  if (world->comm->size == 1) return 1;
  if (world->sites) return cut_imbalance(&world->sites->graph, world->agents.table.owned, world->comm);
  uint32_t *work = count_work(world);
  double imbalance = balance_imbalance((Workload){NULL, work, world->agents.table.owned}, world->comm);
  free(work);
  return imbalance;
}

bool world_is_due_for_rebalance(const World *world) {
  uint32_t every = world->model->tuning.rebalance_every;
  return world->comm->size > 1 && every > 0 && world->step % every == 0;
}

void world_rebalance(World *world) {
  const Agents *agents = &world->agents;
  const Tuning *tuning = &world->model->tuning;
  if (!world_is_due_for_rebalance(world)) return;
  uint32_t *work = count_work(world);
  Workload load = {agents->place, work, agents->table.owned};
  double imbalance = balance_imbalance(load, world->comm),
         to_beat = tuning->imbalance < 1 ? INFINITY : imbalance - least_gain;
  if (imbalance > tuning->imbalance) world_catch_up(world, ROW_NONE);
  if (imbalance > tuning->imbalance &&
      balance_territory(&world->territory, load, world_reach(world), to_beat, world->comm)) {
    move_to_new_owners(world);
    world->rebalances++;
  }
  free(work);
}

bool world_find_some_contacts(World *world, size_t pairs) {
  const Pairs *near = &world->pair_list.near;
  size_t first = world->pairs_tested, left = near->first.count - first;
  world->pairs_tested += left < pairs ? left : pairs;
  KERNEL_CALL(pairs_touching, near, first, world->pairs_tested, world->agents.place, world->box,
              &world->contacts);
  return left > pairs;
}

void world_forward(World *world, int field) {
  halo_forward(&world->halo, world->agents.variable[field], variable_size(&world->model->fields.items[field]),
               world->comm);
}

void world_note_drift(World *world, Row first, Row end) {
  KERNEL_CALL(anchors_drift, &world->pair_list.anchors, world->agents.place, first, end, world->box,
              &world->drift);
}

void world_fellows(const World *world, const Row *rows, size_t count, RowList *found, size_t *ends) {
  for (size_t i = 0; i < count; i++) ends[i] = found->count;
  if (world->largest_radius > 0)
    pair_list_fellows(&world->pair_list, &world->agents, rows, count, world->skin / 2, found, ends);
}

void world_regroup(World *world) {
  Agents *agents = &world->agents;
  halo_forward(&world->halo, agents->body, sizeof *agents->body, world->comm);
  halo_forward(&world->halo, agents->arm, sizeof *agents->arm, world->comm);
  halo_forward(&world->halo, agents->held, sizeof *agents->held, world->comm);
  if (world->has_pair_list && world->rota.held == 0) pair_list_restore_grid(&world->pair_list, agents);
}

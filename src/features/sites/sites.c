// Keeps agents on their sites' ranks, and exchanges the ghosts of both.
#include "features/sites/sites.h"

#include "base/invariant.h"
#include "features/sites/partitioning.h"
#include "partition/balance.h"
#include "partition/validate.h"
#include "world/ghosts.h"

#include <string.h>

enum { SORT_EVERY = 10 };

// Moving a graph costs as much as many steps.
static const double least_gain = 0.1;

static Zone zone_of(const Model *model) {
  Zone zone = {0};
  for (size_t i = 0; i < model->passes.count; i++)
    zone.has_arcs |= site_settings(model)->plans[i].reach == REACH_WRITES;
  for (size_t i = 0; i < site_settings(model)->field_count; i++) {
    const SiteField *field = &site_settings(model)->fields[i];
    if (field->emission != NO_INDEX)
      zone = (Zone){true, fmax(zone.depth, field->range * RANGE_SLACK * RANGE_SLACK)};
  }
  return zone;
}

static void free_rows(Sites *sites) {
  free(sites->occupant_type);
  free(sites->occupant);
  for (size_t i = 0; i < MAX_SITE_FIELDS; i++) field_values_free(&sites->fields[i]);
  for (size_t i = 0; i < sites->homes.count; i++) free(sites->homes.items[i].items);
  sites->homes.count = 0;
}

static void make_rows(Sites *sites, const Model *model) {
  size_t count = sites->graph.table.count + 1;
  free_rows(sites);
  sites->occupant_type = NEW(uint8_t, count);
  sites->occupant = NEW(Row, count);
  for (size_t i = 0; i < site_settings(model)->field_count; i++)
    sites->fields[i] = field_values_create(count, site_settings(model)->fields[i].has_payload);
  sites->layouts++;
}

// The counters of ids are kept by place, with no regard to who owns the sites there.
static void share_out_counters(World *world) {
  const SiteGraph *graph = &sites_of(world)->graph;
  if (world->model->sources.count > 0 || world->model->action_kinds & 1U << ACTION_SPAWN)
    balance_decomposition(&world->decomposition, (Workload){graph->position, NULL, graph->table.owned}, 0,
                          INFINITY, world->comm);
  world->decomposition.splits_cells = true;
  ids_migrate(&world->ids, &world->decomposition, world->comm);
}

bool sites_init(Sites *sites, World *world, Error *error) {
  const Model *model = world->model;
  Comm *comm = world->comm;
  SiteList site_list = {0};
  *sites = (Sites){0};
  if (!(site_settings(model)->layout == SITES_FROM_FILES
            ? site_list_files(&site_list, model, comm, error)
            : site_list_lattice(&site_list, model, comm, error))) {
    site_list_free(&site_list);
    return false;
  }
  site_graph_assemble(&sites->graph, &site_list, (Zone){0}, comm);
  if (comm->size > 1) {
    cut_make_blocks(&sites->graph, comm);
    Cut cut = cut_plan(&sites->graph, NULL, comm);
    cut_carry_out(&sites->graph, &cut, zone_of(model), comm);
    free(cut.owner_of);
  }
  make_rows(sites, model);

  return true;
}

void sites_free(Sites *sites) {
  site_graph_free(&sites->graph);
  free_rows(sites);
  free(sites->homes.items);
  free(sites->destination.items);
}

static void occupy_by_id(World *world, Row first, Row end) {
  SiteColumns *columns = site_columns(&world->agents);
  for (Row row = first; row < end; row++) {
    Row site = columns->site_row[row] = site_graph_row(&sites_of(world)->graph, columns->site[row]);
    if (site != ROW_NONE) sites_occupy(sites_of(world), &world->agents, row, site);
  }
}

static void migrate_agents(World *world, SendList *leaving) {
  migrate_rows(&world->agents.table, leaving, world->comm);
  occupy_by_id(world, 0, world->agents.table.owned);
  world_clear_fates(world);
  sites_of(world)->sorted_at = world->step - SORT_EVERY;
  sites_of(world)->has_moves = true;
}

void sites_place_agents(World *world) {
  if (sites_of(world)->is_placed) return;
  sites_of(world)->is_placed = true;
  Agents *agents = &world->agents;
  SiteAddress *addresses = site_graph_look_up(&sites_of(world)->graph, site_columns(agents)->site,
                                              agents->table.owned, world->comm);
  SendList leaving = {0};
  for (Row row = 0; row < agents->table.owned; row++)
    if (addresses[row].owner != world->comm->rank) send_list_add(&leaving, row, addresses[row].owner);
  free(addresses);
  migrate_agents(world, &leaving);
  share_out_counters(world);
}

double sites_imbalance(const World *world) {
  return world->comm->size == 1
             ? 1
             : cut_imbalance(&sites_of(world)->graph, world->agents.table.owned, world->comm);
}

bool sites_rebalance(World *world) {
  Sites *sites = sites_of(world);
  Agents *agents = &world->agents;
  double most = world->model->tuning.imbalance, imbalance = sites_imbalance(world);
  if (imbalance <= most) return false;
  Cut cut = cut_plan(&sites->graph, sites->occupant_type, world->comm);
  bool repays = most < 1 || cut.imbalance < imbalance - least_gain;
  if (repays) {
    SendList leaving = {0};
    for (Row row = 0; row < agents->table.owned; row++) {
      int owner = cut.owner_of[sites->graph.block[site_columns(agents)->site_row[row]]];
      if (owner != world->comm->rank) send_list_add(&leaving, row, owner);
    }
    cut_carry_out(&sites->graph, &cut, zone_of(world->model), world->comm);
    make_rows(sites, world->model);
    migrate_agents(world, &leaving);
  }
  free(cut.owner_of);
  return repays;
}

// A newborn that found no site is marked as removed, and never had one.
static SendList find_leavers(World *world) {
  Sites *sites = sites_of(world);
  const Agents *agents = &world->agents;
  const uint8_t *fates = world->fate.items;
  SendList leaving = {0};
  const Row *site_rows = site_columns(agents)->site_row;
  for (Row row = 0, own_sites = sites->graph.table.owned; row < agents->table.owned; row++) {
    Row site = site_rows[row], remote_index;
    if (fates[row] & FATE_REMOVED) {
      send_list_add(&leaving, row, RANK_NOWHERE);
      if (agents->table.id[row] & NEWBORN) continue;
      if (site != ROW_NONE) sites->occupant_type[site] = 0;
      if (world->model->output.logs) journal_add(&world->removals, agents, row, world->step);
    } else if (site >= own_sites) {
      send_list_add(&leaving, row, halo_owner(&sites->graph.halo, site, &remote_index));
    }
  }
  return leaving;
}

// The rows that fill the leavers' places, and the arrivals, are the only ones to change.
static void migrate(World *world, SendList *leaving) {
  Table *table = &world->agents.table;
  size_t count = leaving->rows.count;
  Row kept = table->owned - (Row)count, *holes = NEW(Row, count);
  for (size_t i = 0; i < count; i++) holes[i] = leaving->rows.items[i];
  migrate_rows(table, leaving, world->comm);
  for (size_t i = 0; i < count && holes[i] < kept; i++) occupy_by_id(world, holes[i], holes[i] + 1);
  occupy_by_id(world, kept, table->owned);
  free(holes);
  world_clear_fates(world);
}

static void sort_by_site(World *world) {
  Sites *sites = sites_of(world);
  Agents *agents = &world->agents;
  Row *order = NEW(Row, agents->table.owned + 1), count = 0;
  for (Row site = 0; site < sites->graph.table.owned; site++) {
    order[count] = sites->occupant[site];
    sites->occupant[site] = count;
    count += sites->occupant_type[site] != 0;
  }
  table_reorder(&agents->table, order);
  free(order);
  sites->sorted_at = world->step;
  sites->is_sorted = true;
}

static void make_ghosts(World *world) {
  Sites *sites = sites_of(world);
  const Halo *halo = &sites->graph.halo;
  SendList copies = {0};
  for (size_t i = 0; i < halo->readers.count; i++) {
    Segment reader = halo->readers.items[i];
    for (size_t k = reader.first; k < reader.first + reader.count; k++)
      if (sites->occupant_type[halo->rows.items[k]])
        send_list_add(&copies, sites->occupant[halo->rows.items[k]], reader.rank);
  }
  ghosts_add_for_features(world, &copies);
  halo_build(&world->halo, &world->agents.table, &copies, world->comm);
  memset(sites->occupant_type + halo->first_ghost, 0, halo->ghost_count);
  occupy_by_id(world, world->agents.table.owned, world->agents.table.count);
}

void sites_clear_destinations(World *world) {
  RowList *destination = &sites_of(world)->destination;
  LIST_RESIZE(*destination, world->agents.table.owned);
  memset(destination->items, 0xff, destination->count * sizeof(Row));
}

static bool is_sort_due(const World *world) {
  return !sites_of(world)->is_sorted && world->step - sites_of(world)->sorted_at >= SORT_EVERY;
}

static void rebuild(World *world, SendList *leaving, bool has_newborn, Error *error) {
  migrate(world, leaving);
  if (has_newborn) world_name_newborn(world, error);
  if (is_sort_due(world)) sort_by_site(world);
  make_ghosts(world);
  world->rebuilds++;
}

// While no agent comes, goes or moves, the ghosts only need refreshing.
bool sites_exchange(World *world, Error *error) {
  enum { FAILED, DISTURBED, MOVED, POPULATION };
  Sites *sites = sites_of(world);
  Table *table = &world->agents.table;
  SendList leaving = find_leavers(world);
  uint64_t sums[] = {[FAILED] = error->status != STATUS_OK,
                     [DISTURBED] = world->disturbed,
                     [MOVED] = sites->has_moves,
                     [POPULATION] = table->owned};
  for (size_t i = 0; i < leaving.ranks.count; i++) sums[POPULATION] -= leaving.ranks.items[i] == RANK_NOWHERE;
  comm_sum(world->comm, sums, LENGTH(sums));
  if (sums[FAILED]) {
    send_list_free(&leaving);
    return comm_agree(world->comm, error);
  }
  bool has_changed = sums[DISTURBED] || sums[MOVED];
  sites->is_sorted &= !has_changed;
  if (has_changed || is_sort_due(world))
    rebuild(world, &leaving, sums[DISTURBED], error);
  else
    halo_refresh(&world->halo, table, world->comm);
  active_set_build(&world->active, &world->agents, 0, 0);
  sites_clear_destinations(world);
  world->population = sums[POPULATION];
  world->disturbed = sites->has_moves = false;
  world->exchanges++;
  return !sums[DISTURBED] || comm_agree(world->comm, error);
}

bool sites_validate(const World *world, Error *error) {
  const Sites *sites = sites_of(world);
  const Agents *agents = &world->agents;
  const Table *graph = &sites->graph.table;
  bool good = halo_validate(&sites->graph.halo, graph, COLUMN_SHARED, world->comm, error);
  good &= halo_validate(&world->halo, &agents->table, COLUMN_FRESH, world->comm, error);
  Row occupied = 0;
  for (Row site = 0; site < graph->owned; site++) occupied += sites->occupant_type[site] != 0;
  for (Row row = 0; good && row < agents->table.owned; row++) {
    Row site = site_columns(agents)->site_row[row];
    good =
        INVARIANT(error, site < graph->owned && graph->id[site] == site_columns(agents)->site[row]) &&
        INVARIANT(error, sites->occupant[site] == row && sites->occupant_type[site] == agents->type[row] + 1);
  }
  return good && INVARIANT(error, occupied == agents->table.owned);
}

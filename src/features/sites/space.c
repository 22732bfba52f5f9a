// Implements the Space interface for a graph of sites.
#include "features/sites/placement.h"
#include "features/sites/state.h"
#include "features/sites/values.h"

#include <string.h>

static uint64_t *sites_of_agents(const Agents *agents) {
  return site_columns(agents)->site;
}

static const uint64_t *site_ids(const World *world) {
  return sites_of(world)->graph.table.id;
}

static bool is_lattice(const Model *model) {
  return site_settings(model)->layout != SITES_FROM_FILES;
}

static void find_neighbours(Neighbours *neighbours, int search, const Row *rows, size_t count, RowList *found,
                            size_t *ends) {
  const World *world = neighbours->world;
  adjacency_find(world, &world->model->searches.items[search], rows, count, found, ends);
}

static bool count_neighbours(Machine *machine, int search, const Frame *frame, double *counts) {
  const World *world = machine->world;
  SiteState *state = site_state(world);
  if (!adjacency_can_count(world)) return false;
  if (state->block != machine->block.number) memset(state->neighbourhoods, 0, sizeof state->neighbourhoods);
  state->block = machine->block.number;
  adjacency_count(world, &world->model->searches.items[search], frame->rows, frame->slots, frame->count,
                  state->neighbourhoods, counts);
  return true;
}

// Only clusters are made of them.
static const Pairs *find_contacts(World *world) {
  if (world->model->cluster_questions.count > 0) adjacency_list_contacts(world);
  return &world->contacts;
}

// The agents that take no turns act at once, after those that do.
static bool begin_turn(World *world, uint32_t turn) {
  const Agents *agents = &world->agents;
  TypeSet others = model_all_types(world->model) & ~site_settings(world->model)->in_turns;
  if (turn > 0 || world->model->passes.count == 0) return turn == 0;
  ActiveSet *active = &world->active;
  active->stretches.count = 0;
  for (Row row = 0; others && row < agents->table.owned; row++) {
    if (!types_hold(others, agents->type[row]) || sites_is_newborn(world, row)) continue;
    if (active->stretches.count == 0 || active->stretches.items[active->stretches.count - 1].end < row)
      LIST_PUSH(active->stretches, (RowRange){row, row});
    active->stretches.items[active->stretches.count - 1].end++;
  }
  return true;
}

static const SiteOps site_ops = {
    .column = "site",
    .of_agents = sites_of_agents,
    .ids = site_ids,
    .are_located = is_lattice,
    .id_near = lattice_id_near,
    .locate = site_placement_by_id,
    .place_child = site_placement_beside_parent,
    .pick = site_values_pick,
};

const Space SITE_SPACE = {
    .sites = &site_ops,
    .find_neighbours = find_neighbours,
    .count_neighbours = count_neighbours,
    .find_contacts = find_contacts,
    .begin_turn = begin_turn,
    .distribute = sites_place_agents,
    .exchange = sites_exchange,
    .rebalance = sites_rebalance,
    .validate = sites_validate,
    .imbalance = sites_imbalance,
    .place = site_placement_scatter,
};

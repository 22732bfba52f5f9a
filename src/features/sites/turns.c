// Runs the passes of turns, a wave at a time, at a cost that follows the wave's agents.
//
// During a pass, a rank treats its ghosts as its own and acts as if it were alone. No agent changes its rank
// or its row. An agent ends the pass at most one arc from where it began, so its owner hears of all that
// happens to it, and the exchange after the pass takes it to its new site's rank.
#include "features/sites/turns.h"

#include "base/contest.h"
#include "features/sites/turn_facts.h"
#include "population/births.h"
#include "rules/rules.h"

#include <string.h>

// What a pass sets aside of the world.
typedef struct {
  Comm *comm, alone;
  Halo halo;
  Row owned;
} Isolation;

static void isolate(World *world, Isolation *isolation) {
  Table *table = &world->agents.table;
  *isolation = (Isolation){world->comm, comm_alone(), world->halo, table->owned};
  world->comm = &isolation->alone;
  world->halo = (Halo){0};
  table->owned = table->count;
  world_clear_fates(world);
  sites_clear_destinations(world);
}

// Those that were born here follow the owned rows, in place of the ghosts.
static void rejoin(World *world, const Isolation *isolation, const RowList *born) {
  Agents *agents = &world->agents;
  halo_free(&world->halo);
  world->halo = isolation->halo;
  world->comm = isolation->comm;
  Row next = isolation->owned;
  for (size_t i = 0; i < born->count; i++, next++) {
    table_copy_row(&agents->table, next, born->items[i]);
    world->fate.items[next] = world->fate.items[born->items[i]];
    Row site = site_columns(agents)->site_row[next];
    if (site != ROW_NONE) sites_occupy(sites_of(world), agents, next, site);
  }
  world->fate.count = agents->table.owned = next;
  if (world->disturbed) agents->table.count = next;
}

static void list_actors(SiteTurns *turns, const World *world) {
  const Row *occupant = sites_of(world)->occupant;
  const uint64_t *turn = turns->waves.turn.items;
  LIST_RESERVE(turns->actors, turns->wave.count + 1);
  size_t count = 0;
  for (size_t i = 0; i < turns->wave.count; i++) {
    Row site = turns->wave.items[i];
    turns->actors.items[count] = occupant[site];
    count += !world->disturbed || turn[site] != NO_TURN;
  }
  turns->actors.count = count;
}

static void mark_changed(SiteTurns *turns, Row row) {
  while (turns->is_changed.count <= row) LIST_PUSH(turns->is_changed, false);
  turns->is_changed.items[row] = true;
}

// Returns whether any agent has done something to another.
static bool run_rules(SiteTurns *turns, Core *core) {
  const Effects *effects = &core->machine->effects;
  rules_run_wave(core->rules, &turns->actors, core->error);
  size_t influences = effects_count_influences(effects);
  for (size_t i = 0; i < influences; i++) mark_changed(turns, effects_target(effects, i));
  rules_commit(core->rules);
  for (size_t i = 0; i < effects->requests.count; i++) LIST_PUSH(turns->requests, effects->requests.items[i]);
  return influences > 0 || core->world->agents.reaction;
}

static void note_changes_around(SiteTurns *turns, World *world, Row turn) {
  const Sites *sites = sites_of(world);
  const uint32_t *reaction = world->agents.reaction;
  FOR_ARCS (arc, &sites->graph, turn) {
    Row site = site_graph_follow(&sites->graph, turn, arc), row = sites->occupant[site];
    if (!sites->occupant_type[site]) continue;
    bool is_changed = row < turns->is_changed.count && turns->is_changed.items[row];
    if (is_changed) turns->is_changed.items[row] = false;
    if (is_changed || (reaction && reaction[row] == REACTION_JOINED))
      turn_reports_add(&turns->reports, world, turn, site, row, REPORT_AGENT);
    if (world->fate.items[row] & FATE_REMOVED) turns_vacate(&turns->waves, world, row);
  }
}

static void bid(SiteTurns *turns, World *world, Row row) {
  Row *destination = &sites_of(world)->destination.items[row];
  if (*destination != ROW_NONE) LIST_PUSH(turns->bids, (SiteBid){*destination, row, 0});
  *destination = ROW_NONE;
}

static int by_priority(const void *first, const void *second) {
  const SiteBid *a = first, *b = second;
  return (a->priority > b->priority) - (a->priority < b->priority);
}

// Only an agent and its own children can want the same site. A child that gets none is removed.
static void move_agents(SiteTurns *turns, World *world, Row first_newborn) {
  Agents *agents = &world->agents;
  const Sites *sites = sites_of(world);
  turns->bids.count = 0;
  for (size_t i = 0; i < turns->actors.count; i++) {
    Row row = turns->actors.items[i];
    if (sites->destination.items[row] != ROW_NONE && transport_is_free(world, row)) bid(turns, world, row);
  }
  for (Row row = first_newborn; row < agents->table.owned; row++) {
    world->fate.items[row] = FATE_REMOVED;
    bid(turns, world, row);
  }
  SiteBid *bids = turns->bids.items;
  if (first_newborn < agents->table.owned && turns->bids.count > 1) {
    uint64_t salt = contest_salt(contest_key(world->model->seed, world->step));
    for (size_t i = 0; i < turns->bids.count; i++)
      bids[i].priority = contest_unique_priority(salt, agents->table.id[bids[i].agent]);
    qsort(bids, turns->bids.count, sizeof *bids, by_priority);
  }
  for (size_t i = 0; i < turns->bids.count; i++)
    if (!sites->occupant_type[bids[i].site])
      transport_move(world, bids[i].agent, bids[i].site, bids[i].agent >= first_newborn);
}

// Collective. Later turns may read their ids.
static void welcome_newborn(SiteTurns *turns, Core *core, Row first_newborn) {
  World *world = core->world;
  size_t before = turns->born.count;
  for (Row row = first_newborn; row < world->agents.table.owned; row++)
    if (!world->fate.items[row]) LIST_PUSH(turns->born, row);
  world_name_rows(world, &turns->born, before, core->error);
}

// Each newborn is reported with the turn of its parent, on whose site it was made.
static void report_wave(SiteTurns *turns, World *world) {
  const RowList *birthplaces = &turns->birthplaces;
  const Row *site_rows = site_columns(&world->agents)->site_row;
  Row first_newborn = world->agents.table.owned - (Row)birthplaces->count;
  for (Row i = 0; i < birthplaces->count; i++)
    if (!world->fate.items[first_newborn + i])
      turn_reports_add(&turns->reports, world, birthplaces->items[i], site_rows[first_newborn + i],
                       first_newborn + i, REPORT_AGENT | REPORT_BORN);
  const Row *actor = turns->actors.items;
  for (size_t i = 0; i < turns->wave.count; i++) {
    Row site = turns->wave.items[i];
    if (turns->waves.turn.items[site] == NO_TURN)
      turn_reports_add(&turns->reports, world, site, site, ROW_NONE, REPORT_TURN_OVER);
    else
      turn_reports_add(&turns->reports, world, site, site, *actor++, REPORT_TURN_OVER | REPORT_AGENT);
  }
}

// Collective if the pass spawns. What is removed leaves its site only once the newborn have chosen theirs.
static void take_wave(SiteTurns *turns, Core *core, PassPlan plan) {
  World *world = core->world;
  Agents *agents = &world->agents;
  Row first_newborn = agents->table.owned;
  list_actors(turns, world);
  bool changes_others = turns->actors.count > 0 && run_rules(turns, core);
  if (turns->actors.count > 0 && plan.spawns) births_deliver(core->initialiser, core->error);
  turns->birthplaces.count = 0;
  for (Row row = first_newborn; row < agents->table.owned; row++)
    LIST_PUSH(turns->birthplaces, site_columns(agents)->site_row[row]);
  for (size_t i = 0; changes_others && i < turns->wave.count; i++)
    if (turns->waves.turn.items[turns->wave.items[i]] != NO_TURN)
      note_changes_around(turns, world, turns->wave.items[i]);
  for (size_t i = 0; i < turns->actors.count; i++)
    motion_set(&agents->motion[turns->actors.items[i]], vec(0, 0, 0));
  if (plan.reach == REACH_WRITES) move_agents(turns, world, first_newborn);
  if (plan.spawns) welcome_newborn(turns, core, first_newborn);
  if (turns->reports.first_reader && plan.reach != REACH_NONE) report_wave(turns, world);
  for (size_t i = 0; world->disturbed && i < turns->actors.count; i++)
    if (world->fate.items[turns->actors.items[i]] & FATE_REMOVED)
      turns_vacate(&turns->waves, world, turns->actors.items[i]);
}

static void take_pass(SiteTurns *turns, Core *core, const TurnPass *pass, PassPlan plan) {
  World *world = core->world;
  Waves *waves = &turns->waves;
  Isolation isolation;
  waves_begin(waves, world, pass, plan.reach);
  turn_reports_begin(&turns->reports, world);
  isolate(world, &isolation);
  turns->born.count = turns->requests.count = 0;
  LIST_RESERVE(turns->wave, (size_t)waves->graph->table.owned + 1);
  do {
    RowList taken = turns->wave;
    turns->wave = waves->ready;
    waves->ready = (RowList){taken.items, 0, taken.capacity};
    take_wave(turns, core, plan);
    waves_end_turns(waves, turns->wave.items, turns->wave.count);
  } while (plan.reach != REACH_NONE &&
           turn_reports_exchange(&turns->reports, world, waves, turns->wave.count > 0, isolation.comm));
  turn_facts_commit(&turns->requests, world, pass, isolation.comm, core->error);
  rejoin(world, &isolation, &turns->born);
}

bool site_turns_take(SiteTurns *turns, Core *core) {
  const Model *model = core->world->model;
  for (size_t i = 0; i < model->passes.count; i++) {
    take_pass(turns, core, &model->passes.items[i], site_settings(model)->plans[i]);
    if (!world_exchange(core->world, core->error)) return false;
  }
  return true;
}

void site_turns_free(SiteTurns *turns) {
  waves_free(&turns->waves);
  turn_reports_free(&turns->reports);
  void *blocks[] = {turns->wave.items,        turns->actors.items,     turns->born.items,
                    turns->birthplaces.items, turns->is_changed.items, turns->requests.items,
                    turns->bids.items};
  for (size_t i = 0; i < LENGTH(blocks); i++) free(blocks[i]);
}

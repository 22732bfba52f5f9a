// Shares the agents out: by ranges of their ids, unless METIS parts fewer of those who meet.
#include "features/spaceless/id_ranges.h"
#include "features/spaceless/meetings.h"
#include "features/spaceless/spaceless.h"
#include "partition/balance.h"
#include "partition/dist_graph_cut.h"

// METIS's cut must be this much smaller to repay the move, and may be this much less even.
static const double least_saving = 0.05, spare_imbalance = 0.05;
// A new cut is tried once the imbalance has grown by this much, or the meetings of an agent by this factor.
static const double notable_imbalance = 0.02, notable_growth = 2;

enum { STAYING_PER_STRAY = 1000 };

typedef struct {
  double imbalance, meetings_each;
} Census;

static Census take_census(const World *world, const Meetings *meetings) {
  enum { MEETINGS, AGENTS };
  const Agents *agents = &world->agents;
  uint64_t sums[] = {[MEETINGS] = meetings->count, [AGENTS] = agents->table.owned};
  uint32_t *work = meetings_count_work(world, meetings);
  double imbalance =
      balance_imbalance(workload_sum((Workload){NULL, work, agents->table.owned}), world->comm);
  free(work);
  comm_sum(world->comm, sums, LENGTH(sums));
  return (Census){imbalance, sums[AGENTS] ? (double)sums[MEETINGS] / (double)sums[AGENTS] : 0};
}

static void migrate(World *world, SendList *leaving) {
  migrate_rows(&world->agents.table, leaving, world->comm);
  id_ranges_sort(&world->agents.table);
  world_clear_fates(world);
}

// Agents that meet nobody are best left as they were dealt out, with some of each type on each rank. Nor is
// it worth moving a few. Leaves the meetings listed.
static Census cut_by_id(World *world, Meetings *meetings) {
  Table *table = &world->agents.table;
  id_ranges_sort(table);
  meetings_list(world, meetings);
  Census census = take_census(world, meetings);
  bool is_even = census.imbalance <= fmin(world->model->tuning.imbalance, 1 + notable_imbalance);
  if (is_even && census.meetings_each == 0) return census;
  uint32_t *work = meetings_count_work(world, meetings);
  SendList leaving = id_ranges_emigrants(table, work, world->comm);
  free(work);
  if (is_even && !comm_any(world->comm, leaving.rows.count > table->owned / STAYING_PER_STRAY)) {
    send_list_free(&leaving);
    return census;
  }
  migrate(world, &leaving);
  meetings_list(world, meetings);
  return take_census(world, meetings);
}

static uint64_t *work_of_runs(const World *world, const Meetings *meetings, GraphDetail detail, Row runs) {
  uint32_t *each = meetings_count_work(world, meetings);
  uint64_t *work = NEW(uint64_t, runs);
  for (Row row = 0; row < world->agents.table.owned; row++) work[row >> detail.run_bits] += each[row];
  free(each);
  return work;
}

// A cut suits the sample that it was made for better than it does the rest, so another one judges it.
// Frees the meetings.
static void cut_by_meetings(World *world, Meetings *meetings, CutRecord *record) {
  Comm *comm = world->comm;
  GraphDetail detail = meetings_choose_detail(world, meetings);
  DistGraphBuilder builder = meetings_gather_edges(world, meetings, detail, 0), judge = {0};
  if (detail.samples > 1) judge = meetings_gather_edges(world, meetings, detail, 1);
  uint64_t *work = work_of_runs(world, meetings, detail, builder.count);
  free(meetings->items);
  DistGraph *graph = dist_graph_finish(&builder, work);
  int *rank_of = NEW(int, graph->table.owned);
  double imbalance = dist_graph_cut(graph, rank_of, comm);
  if (detail.samples > 1) {
    dist_graph_free(graph);
    graph = dist_graph_finish(&judge, NULL);
  }
  double plain = dist_graph_cut_share(graph, NULL, comm), share = dist_graph_cut_share(graph, rank_of, comm);
  dist_graph_free(graph);
  bool is_better = share < (1 - least_saving) * plain && imbalance <= record->imbalance + spare_imbalance;
  record->share = is_better ? share : plain;
  if (is_better) record->imbalance = imbalance;
  SendList leaving = {0};
  for (Row row = 0; is_better && row < world->agents.table.owned; row++)
    if (rank_of[row >> detail.run_bits] != comm->rank)
      send_list_add(&leaving, row, rank_of[row >> detail.run_bits]);
  free(rank_of);
  if (is_better) migrate(world, &leaving);
}

void spaceless_cut(World *world) {
  SpacelessState *state = spaceless_state(world);
  Meetings meetings = {0};
  Census census = cut_by_id(world, &meetings);
  state->last_cut = (CutRecord){census.imbalance, census.meetings_each, 0};
  state->cut_at = world->rebuilds + 1;
  if (census.meetings_each > 0)
    cut_by_meetings(world, &meetings, &state->last_cut);
  else
    free(meetings.items);
}

// Births and removals lead to a rebuild. A change of a key, or a feature's action such as link(), need not.
static Census survey(World *world) {
  const SpacelessState *state = spaceless_state(world);
  bool may_differ = world->rebuilds != state->cut_at || world->model->action_kinds & 1U << ACTION_FEATURE;
  for (size_t i = 0; i < world->model->fields.count; i++)
    may_differ |= world->model->fields.items[i].is_key && world->model->fields.items[i].changes;
  if (!may_differ) return (Census){state->last_cut.imbalance, state->last_cut.meetings_each};
  Meetings meetings = {0};
  meetings_list(world, &meetings);
  Census census = take_census(world, &meetings);
  free(meetings.items);
  return census;
}

double spaceless_imbalance(const World *world) {
  return world->comm->size == 1 ? 1 : survey((World *)world).imbalance;
}

// One agent may outweigh a rank's share, so an imbalance that the last cut left is no reason for another.
bool spaceless_rebalance(World *world) {
  SpacelessState *state = spaceless_state(world);
  Census census = survey(world);
  double most = world->model->tuning.imbalance;
  state->is_cut_due = most < 1 ||
                      census.imbalance > fmax(most, state->last_cut.imbalance + notable_imbalance) ||
                      census.meetings_each > notable_growth * state->last_cut.meetings_each;
  world->disturbed |= state->is_cut_due;
  return state->is_cut_due;
}

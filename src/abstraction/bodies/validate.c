// Checks the bodies and the hierarchy against the agents' own columns.
#include "abstraction/bodies/validate.h"

#include "base/invariant.h"
#include "partition/validate.h"

bool bodies_validate(const Bodies *bodies, Error *error) {
  const Agents *agents = &bodies->world->agents;
  bool good = table_validate(&bodies->table, error);
  good &= halo_validate(&bodies->halo, &bodies->table, COLUMN_SHARED, bodies->world->comm, error);
  for (Row row = 0; good && row < agents->table.owned; row++) {
    if (agents->role && agents->role[row]) continue; // its parent is a group
    good = INVARIANT(error, !agents->parent[row] == !agents->body[row]) &&
           INVARIANT(error, !agents->held[row] || agents->body[row]);
    if (!good || !agents->body[row]) continue;
    Row body = map_find(&bodies->row_of, agents->body[row]);
    good = INVARIANT(error, body != MAP_ABSENT && bodies->table.id[body] == agents->body[row]) &&
           INVARIANT(error, !agents->held[row] ||
                                agents_are_at_rest(agents, row) != body_moves(&bodies->body[body]));
  }
  return good;
}

// To the rank that keeps a tree: an individual and its parent; or, without a parent, a body and its size.
typedef struct {
  uint64_t top, parent, size;
} TreeReport;

// Of one meta-agent.
typedef struct {
  uint64_t children, individuals, bodies, body_size;
} TreeCounts;

static SparseExchange report_to_trees(const Bodies *bodies) {
  const Agents *agents = &bodies->world->agents;
  Comm *comm = bodies->world->comm;
  SparseExchange reports = SPARSE_EXCHANGE_OF(TreeReport);
  for (Row row = 0; row < agents->table.owned; row++)
    if (agents->body[row])
      sparse_send(&reports, sparse_home_rank(comm, agents->body[row]),
                  &(TreeReport){agents->body[row], agents->parent[row], 0});
  for (Row row = 0; row < bodies->table.owned; row++)
    sparse_send(&reports, sparse_home_rank(comm, bodies->table.id[row]),
                &(TreeReport){bodies->table.id[row], 0, bodies->body[row].size});
  sparse_exchange(&reports, comm);
  return reports;
}

static bool count_reports(const Hierarchy *hierarchy, const Map *row_of, const SparseExchange *reports,
                          TreeCounts *counts, Error *error) {
  for (size_t i = 0; i < sparse_count(reports); i++) {
    const TreeReport *report = sparse_record(reports, i);
    Row top = map_find(row_of, report->top), parent = report->parent ? map_find(row_of, report->parent) : top;
    if (!INVARIANT(error, top != MAP_ABSENT && parent != MAP_ABSENT && hierarchy->top[parent] == report->top))
      return false;
    counts[parent].children += report->parent != 0;
    counts[top].individuals += report->parent != 0;
    counts[top].bodies += report->parent == 0;
    counts[top].body_size += report->size;
  }
  return true;
}

// A parent is younger than its children, so there is no cycle.
static bool count_branches(const Hierarchy *hierarchy, const Map *row_of, TreeCounts *counts, Error *error) {
  const Comm *comm = hierarchy->world->comm;
  for (Row row = 0; row < hierarchy->table.owned; row++) {
    bool is_top = hierarchy->top[row] == hierarchy->table.id[row];
    if (!INVARIANT(error, sparse_home_rank(comm, hierarchy->top[row]) == comm->rank) ||
        !INVARIANT(error, is_top == !hierarchy->parent[row]))
      return false;
    if (is_top) continue;
    Row parent = map_find(row_of, hierarchy->parent[row]);
    if (!INVARIANT(error, parent != MAP_ABSENT && hierarchy->top[parent] == hierarchy->top[row]) ||
        !INVARIANT(error, hierarchy->formed[parent] > hierarchy->formed[row]))
      return false;
    counts[parent].children++;
  }
  return true;
}

bool hierarchy_validate(const Hierarchy *hierarchy, const Bodies *bodies, Error *error) {
  SparseExchange reports = report_to_trees(bodies);
  TreeCounts *counts = NEW(TreeCounts, hierarchy->table.owned);
  Map row_of = {0};
  map_index(&row_of, hierarchy->table.id, hierarchy->table.owned);
  bool good = INVARIANT(error, row_of.count == hierarchy->table.owned) &&
              count_reports(hierarchy, &row_of, &reports, counts, error) &&
              count_branches(hierarchy, &row_of, counts, error);
  for (Row row = 0; good && row < hierarchy->table.owned; row++) {
    TreeCounts own = counts[row];
    good = INVARIANT(error, own.children >= 2) && INVARIANT(error, own.bodies == !hierarchy->parent[row]) &&
           INVARIANT(error, own.body_size == own.individuals) &&
           INVARIANT(error, hierarchy->confidence[row] >= 0 && hierarchy->confidence[row] <= 1);
  }
  map_free(&row_of);
  free(counts);
  sparse_free(&reports);
  return good;
}

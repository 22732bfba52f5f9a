// The trees of meta-agents: adding to them, pruning them, and listing them.
#include "abstraction/bodies/hierarchy.h"

#include "abstraction/bodies/settings.h"

#include <assert.h>

void hierarchy_init(Hierarchy *hierarchy, World *world) {
  *hierarchy = (Hierarchy){.world = world};
  Table *table = &hierarchy->table;
  table_init(table, "meta_agents");
  TABLE_ADD(table, "parent", COLUMN_U64, 0, hierarchy->parent);
  TABLE_ADD(table, "top", COLUMN_U64, 0, hierarchy->top);
  TABLE_ADD(table, "confidence", COLUMN_F64, 0, hierarchy->confidence);
  TABLE_ADD(table, "formed", COLUMN_U32, 0, hierarchy->formed);
}

void hierarchy_free(Hierarchy *hierarchy) {
  table_free(&hierarchy->table);
}

void hierarchy_add(Hierarchy *hierarchy, uint64_t id, double confidence) {
  Row row = table_append(&hierarchy->table, 1);
  hierarchy->table.id[row] = hierarchy->top[row] = id;
  hierarchy->confidence[row] = confidence;
  hierarchy->formed[row] = hierarchy->world->step;
}

// Rows without a top are dropped.
void hierarchy_send_home(Hierarchy *hierarchy) {
  Comm *comm = hierarchy->world->comm;
  SendList leaving = {0};
  for (Row row = 0; row < hierarchy->table.owned; row++) {
    int home = hierarchy->top[row] ? sparse_home_rank(comm, hierarchy->top[row]) : RANK_NOWHERE;
    if (home != comm->rank) send_list_add(&leaving, row, home);
  }
  migrate_rows(&hierarchy->table, &leaving, comm);
}

void hierarchy_adopt(Hierarchy *hierarchy, SparseExchange *adoptions) {
  sparse_exchange(adoptions, hierarchy->world->comm);
  const Adoption *adoption = (const Adoption *)adoptions->bytes.items;
  Map index_of = {0};
  for (uint32_t i = 0; i < sparse_count(adoptions); i++) map_add(&index_of, adoption[i].id, i);
  for (Row row = 0; row < hierarchy->table.owned; row++) {
    uint32_t index = map_find(&index_of, hierarchy->top[row]);
    if (index == MAP_ABSENT) continue;
    hierarchy->top[row] = adoption[index].parent;
    if (!hierarchy->parent[row]) hierarchy->parent[row] = adoption[index].parent;
  }
  map_free(&index_of);
  sparse_free(adoptions);
  hierarchy_send_home(hierarchy);
}

Tallies tallies_open(void) {
  return (Tallies){.exchange = SPARSE_EXCHANGE_OF(Tally)};
}

Tally *tallies_for(Tallies *tallies, const World *world, Row member) {
  assert(member < world->agents.table.owned && world->agents.parent[member]);
  uint64_t id = world->agents.parent[member], top = world->agents.body[member];
  // Members of one meta-agent tend to follow each other.
  if (sparse_count(&tallies->exchange) > 0 &&
      ((Tally *)sparse_record(&tallies->exchange, tallies->last))->id == id)
    return sparse_record(&tallies->exchange, tallies->last);
  uint32_t index = tallies->last =
      map_add(&tallies->index_of, id, (uint32_t)sparse_count(&tallies->exchange));
  if (index == sparse_count(&tallies->exchange))
    sparse_send(&tallies->exchange, sparse_home_rank(world->comm, top), &(Tally){.id = id, .top = top});
  return sparse_record(&tallies->exchange, index);
}

// A meta-agent of a tallied tree.
typedef struct Branch {
  Row row;
  uint32_t formed;
  struct Branch *parent;
  Tally tally;       // of all the individuals under it
  uint64_t children; // that stay, counting a dissolved child's own one
  Reassignment reassignment;
} Branch;

// The tallied trees, with children before their parents.
typedef struct {
  LIST(Branch) branches;
  Map index_of;
} Forest;

static int oldest_first(const void *first, const void *second) {
  const Branch *a = first, *b = second;
  return (a->formed > b->formed) - (a->formed < b->formed);
}

static void add_tally(Tally *into, const Tally *other) {
  into->staying += other->staying;
  into->tested += other->tested;
  into->passed += other->passed;
  into->reference = other->reference;
  into->offsets = span_add(into->offsets, other->offsets);
}

static Branch *branch_of(const Forest *forest, uint64_t id) {
  return id ? &forest->branches.items[map_find(&forest->index_of, id)] : NULL;
}

static Forest gather(const Hierarchy *hierarchy, SparseExchange *tallies) {
  sparse_exchange(tallies, hierarchy->world->comm);
  const Tally *tally = (const Tally *)tallies->bytes.items;
  Forest forest = {0};
  Map tallied = {0};
  for (size_t i = 0; i < sparse_count(tallies); i++) map_add(&tallied, tally[i].top, 0);
  LIST_RESERVE(forest.branches, sparse_count(tallies));
  for (Row row = 0; row < hierarchy->table.owned; row++)
    if (map_find(&tallied, hierarchy->top[row]) != MAP_ABSENT)
      LIST_PUSH(forest.branches, (Branch){.row = row, .formed = hierarchy->formed[row]});
  map_free(&tallied);
  Branch *branches = forest.branches.items;
  qsort(branches, forest.branches.count, sizeof *branches, oldest_first);
  for (uint32_t i = 0; i < forest.branches.count; i++)
    map_add(&forest.index_of, hierarchy->table.id[branches[i].row], i);
  for (size_t i = 0; i < sparse_count(tallies); i++) {
    Branch *branch = &branches[map_find(&forest.index_of, tally[i].id)];
    add_tally(&branch->tally, &tally[i]);
    branch->children += tally[i].staying;
  }
  for (Branch *branch = branches; branch < branches + forest.branches.count; branch++) {
    branch->parent = branch_of(&forest, hierarchy->parent[branch->row]);
    if (!branch->parent) continue;
    add_tally(&branch->parent->tally, &branch->tally);
    branch->parent->children += branch->children > 0;
  }
  return forest;
}

static void release(Forest *forest, Tallies *tallies) {
  free(forest->branches.items);
  map_free(&forest->index_of);
  sparse_free(&tallies->exchange);
  map_free(&tallies->index_of);
}

// Its parent has been ruled on.
static void reassign(Hierarchy *hierarchy, Branch *branch) {
  Row row = branch->row;
  uint64_t id = hierarchy->table.id[row];
  const Tally *tally = &branch->tally;
  if (tally->tested > 0)
    hierarchy->confidence[row] =
        (hierarchy->confidence[row] + (double)tally->passed / (double)tally->tested) / 2;
  bool breaks = !branch->parent && tally->tested > 0 &&
                hierarchy->confidence[row] < adhesion_settings(hierarchy->world->model)->min_confidence;
  Reassignment above = branch->parent ? branch->parent->reassignment : (Reassignment){.suspect = breaks};
  bool lasts = branch->children >= 2 && !breaks;
  branch->reassignment =
      (Reassignment){id, lasts ? id : above.parent, above.top || !lasts ? above.top : id, above.suspect};
  hierarchy->parent[row] = above.parent;
  hierarchy->top[row] = lasts ? branch->reassignment.top : 0;
}

Reassignments hierarchy_review(Hierarchy *hierarchy, Tallies *tallies) {
  Forest forest = gather(hierarchy, &tallies->exchange);
  for (size_t i = forest.branches.count; i-- > 0;) reassign(hierarchy, &forest.branches.items[i]);
  Reassignments reassignments = {.exchange = SPARSE_EXCHANGE_OF(Reassignment)};
  for (size_t i = 0; i < sparse_count(&tallies->exchange); i++) {
    const Tally *tally = sparse_record(&tallies->exchange, i);
    sparse_send(&reassignments.exchange, tallies->exchange.ranks.items[i],
                &branch_of(&forest, tally->id)->reassignment);
  }
  release(&forest, tallies);
  hierarchy_send_home(hierarchy);
  sparse_exchange(&reassignments.exchange, hierarchy->world->comm);
  for (uint32_t i = 0; i < sparse_count(&reassignments.exchange); i++)
    map_add(&reassignments.index_of, ((Reassignment *)sparse_record(&reassignments.exchange, i))->id, i);
  return reassignments;
}

const Reassignment *reassignments_for(const Reassignments *reassignments, uint64_t parent) {
  assert(map_find(&reassignments->index_of, parent) != MAP_ABSENT);
  return sparse_record(&reassignments->exchange, map_find(&reassignments->index_of, parent));
}

void reassignments_free(Reassignments *reassignments) {
  sparse_free(&reassignments->exchange);
  map_free(&reassignments->index_of);
}

MetaAgents hierarchy_list(const Hierarchy *hierarchy, Tallies *tallies) {
  const Box *box = hierarchy->world->box;
  Forest forest = gather(hierarchy, &tallies->exchange);
  MetaAgents listed = {0};
  for (size_t i = 0; i < forest.branches.count; i++) {
    Row row = forest.branches.items[i].row;
    const Tally *tally = &forest.branches.items[i].tally;
    Vec mean = vec_scale(box_span_length(box, tally->offsets), 1 / (double)tally->staying);
    LIST_PUSH(listed, (MetaAgent){hierarchy->table.id[row], hierarchy->parent[row], tally->staying,
                                  META_AGENT_BODY, hierarchy->confidence[row],
                                  box_point(box, position_shift(tally->reference, box_span(box, mean)))});
  }
  release(&forest, tallies);
  return listed;
}

// The table of groups, with its migration and its ghosts.
#include "abstraction/groups/groups.h"
#include "base/invariant.h"
#include "partition/validate.h"

#include <string.h>

void groups_init(Groups *groups, const Model *model) {
  *groups =
      (Groups){.model = model,
               .distance = sharing_settings(model)->distance,
               .radius = sharing_settings(model)->distance / sqrt(sharing_settings(model)->thresholds[1]),
               .reach = sharing_settings(model)->reach};
  Table *table = &groups->table;
  table_init(table, "groups");
  TABLE_ADD(table, "leader", COLUMN_U64, COLUMN_FRESH, groups->leader);
  TABLE_ADD(table, "level", COLUMN_U8, COLUMN_SHARED, groups->level);
  TABLE_ADD(table, "confidence", COLUMN_F32, 0, groups->confidence);
  TABLE_ADD(table, "place", COLUMN_U32, COLUMN_FRESH, groups->position);
  table_lay_out(table, POSITION_LAYOUT);
  TABLE_ADD(table, "size", COLUMN_U32, COLUMN_FRESH | COLUMN_DERIVED, groups->size);
  TABLE_ADD(table, "lead", COLUMN_U8, COLUMN_FRESH | COLUMN_DERIVED, groups->lead);
  if (!sharing_settings(model)->adaptive) groups_add_pooled(groups);
}

void groups_add_pooled(Groups *groups) {
  const Model *model = groups->model;
  for (int field = FIRST_VARIABLE; field < MAX_FIELDS; field++)
    if (sharing_settings(model)->attributes[field].is_pooled)
      table_add_column(&groups->table, model->fields.items[field].name, COLUMN_F64,
                       (size_t)groups_parts(groups, field) * sizeof(Pooled), COLUMN_FRESH | COLUMN_VARIABLE,
                       (void *)&groups->pooled[field]);
}

void groups_free(Groups *groups) {
  table_free(&groups->table);
  halo_free(&groups->halo);
  free(groups->starts.items);
  free(groups->members.items);
  free(groups->leader_rows.items);
}

void groups_migrate(Groups *groups, const Decomposition *decomposition, Comm *comm) {
  if (comm->size == 1) return;
  SendList leaving =
      decomposition_emigrants(decomposition, comm->rank, groups->position, NULL, groups->table.owned);
  migrate_rows(&groups->table, &leaving, comm);
}

void groups_make_ghosts(Groups *groups, const Agents *agents, const Halo *halo, Comm *comm) {
  Table *table = &groups->table;
  if (comm->size == 1) return;
  SendList copies = {0};
  Map row_of = {0};
  map_index(&row_of, table->id, table->owned);
  for (size_t i = 0; i < halo->readers.count; i++) {
    Segment reader = halo->readers.items[i];
    for (size_t k = reader.first; k < reader.first + reader.count; k++) {
      Row row = halo->rows.items[k];
      if (agents_leads(agents, row))
        send_list_add(&copies, map_find(&row_of, agents->parent[row]), reader.rank);
    }
  }
  map_free(&row_of);
  halo_build(&groups->halo, table, &copies, comm);
}

// A slot stays right until groups are moved, so few need looking up. A ghost's group may not be here.
static void count_members(Groups *groups, Agents *agents) {
  const uint64_t *parents = agents->parent, *ids = groups->table.id;
  uint32_t *counts = groups->starts.items;
  Row count = groups->table.count;
  Map row_of = {0};
  for (Row row = 0, end = agents->table.count; row < end; row++) {
    if (!parents[row] || (agents->body && agents->body[row])) continue;
    Row slot = group_columns(agents)->slot[row];
    if (slot >= count || ids[slot] != parents[row]) {
      if (row_of.count == 0) map_index(&row_of, ids, count);
      slot = group_columns(agents)->slot[row] = map_find(&row_of, parents[row]);
    }
    if (slot != MAP_ABSENT) counts[slot]++;
  }
  map_free(&row_of);
}

void groups_list_members(Groups *groups, Agents *agents) {
  Row count = groups->table.count;
  LIST_RESIZE(groups->starts, (size_t)count + 1);
  LIST_RESIZE(groups->leader_rows, count);
  uint32_t *starts = memset(groups->starts.items, 0, groups->starts.count * sizeof *starts);
  memset(groups->leader_rows.items, 0xff, count * sizeof(Row));
  count_members(groups, agents);
  memcpy(groups->size, starts, groups->table.owned * sizeof *starts);
  for (Row group = 1; group <= count; group++) starts[group] += starts[group - 1];
  LIST_RESIZE(groups->members, starts[count]);
  Row *members = groups->members.items, *leader_rows = groups->leader_rows.items;
  for (Row row = agents->table.count; row-- > 0;) {
    Row slot = group_columns(agents)->slot[row];
    if (!agents->role[row] || slot == MAP_ABSENT) continue;
    members[--starts[slot]] = row;
    if (agents_leads(agents, row)) leader_rows[slot] = row;
  }
}

size_t groups_members(const Groups *groups, const Agents *agents, Row group, Row end,
                      Row rows[LARGEST_GROUP]) {
  size_t count = 0;
  for (uint32_t at = groups->starts.items[group]; at < groups->starts.items[group + 1]; at++) {
    Row row = rows[count] = groups->members.items[at];
    count += (row < end) & (agents->role[row] != 0);
  }
  return count;
}

bool groups_validate(const Groups *groups, const World *world, Error *error) {
  const Agents *agents = &world->agents;
  bool good = table_validate(&groups->table, error);
  // A ghost's values are refreshed only when they are to be read.
  good &= halo_validate(&groups->halo, &groups->table, 0, world->comm, error);
  for (Row row = 0; good && row < agents->table.owned; row++) {
    if (!agents->role[row]) continue;
    Row group = group_columns(agents)->slot[row];
    good = INVARIANT(error, !agents_attached(agents, row)) &&
           INVARIANT(error, group < groups->table.count && groups->table.id[group] == agents->parent[row]) &&
           INVARIANT(error, agents_leads(agents, row) == (groups->leader[group] == agents->table.id[row])) &&
           INVARIANT(error, !agents_leads(agents, row) || group < groups->table.owned);
  }
  return good;
}

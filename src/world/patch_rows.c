// Keeps the patches at the front of the table, and remembers which of them other ranks need.
#include "world/patch_rows.h"

#include "world/world.h"

// The skin varies, and a border that is found anew costs a pass over all patches.
static const double border_margin = 1.3;

typedef struct {
  uint64_t id;
  Row row;
} PatchEntry;

void patch_rows_free(PatchRows *patches) {
  send_list_free(&patches->border);
}

void patch_rows_scatter(PatchRows *patches) {
  send_list_free(&patches->border);
  *patches = (PatchRows){.gatherings = patches->gatherings};
}

static int by_id(const void *first, const void *second) {
  const PatchEntry *a = first, *b = second;
  return (a->id > b->id) - (a->id < b->id);
}

// Lists the rows of patches by id, and returns how many there are.
static Row list_patches(const Agents *agents, Row *order) {
  LIST(PatchEntry) entries = {0};
  bool is_sorted = true;
  for (Row row = 0; row < agents->table.owned; row++) {
    if (!types_hold(agents->model->patches, agents->type[row])) continue;
    is_sorted &= entries.count == 0 || entries.items[entries.count - 1].id < agents->table.id[row];
    LIST_PUSH(entries, (PatchEntry){agents->table.id[row], row});
  }
  if (!is_sorted) qsort(entries.items, entries.count, sizeof *entries.items, by_id);
  for (size_t i = 0; i < entries.count; i++) order[i] = entries.items[i].row;
  free(entries.items);
  return (Row)entries.count;
}

void patch_rows_gather(World *world) {
  Agents *agents = &world->agents;
  PatchRows *patches = &world->patches;
  if (!world->model->patches || patches->are_gathered) return;
  Row *order = NEW(Row, agents->table.owned), next = patches->count = list_patches(agents, order);
  for (Row row = 0; row < agents->table.owned; row++)
    if (!types_hold(world->model->patches, agents->type[row])) order[next++] = row;
  if (patches->count > 0) table_reorder(&agents->table, order);
  free(order);
  patches->are_gathered = true;
  patches->gatherings++;
}

void patch_rows_add_border(World *world, double reach, SendList *copies) {
  PatchRows *patches = &world->patches;
  if (patches->count == 0) return;
  if (reach > patches->border_reach || reach * border_margin * border_margin < patches->border_reach) {
    send_list_free(&patches->border);
    patches->border_reach = reach * border_margin;
    patches->border = decomposition_border(&world->decomposition, world->comm->rank, world->agents.position,
                                           patches->count, patches->border_reach);
  }
  for (size_t i = 0; i < patches->border.rows.count; i++)
    send_list_add(copies, patches->border.rows.items[i], patches->border.ranks.items[i]);
}

// Finds the neighbours of the agent whose turn it is, among the agents as the earlier turns have left them.
#include "features/order/turns.h"

static void list_cells(Turns *turns, int index) {
  const World *world = turns->world;
  const Agents *agents = &world->agents;
  const Search *search = &world->model->searches.items[index];
  Lookup *lookup = &turns->lookups[index];
  KERNEL_CALL(rows_of_types, agents->type, agents->table.count, search->types, &lookup->found);
  cell_list_clear(&lookup->cells, world->box, search->touching ? turns->touching_reach : search->radius,
                  lookup->found.count);
  for (size_t i = 0; i < lookup->found.count; i++) {
    Row row = lookup->found.items[i];
    if (!turns_is_removed(turns, row)) cell_list_add(&lookup->cells, row, agents->position[row]);
  }
  lookup->listed_at = turns->starts;
  LIST_PUSH(turns->listed, index);
}

static void find_in_cells(Turns *turns, int index, Row row) {
  const World *world = turns->world;
  const Position *positions = world->agents.position;
  Lookup *lookup = &turns->lookups[index];
  if (lookup->listed_at != turns->starts) list_cells(turns, index);
  KERNEL_CALL(cell_list_find, &lookup->cells, row, positions[row], &lookup->found);
  if (!world->model->searches.items[index].touching) return;
  size_t kept = 0;
  for (size_t i = 0; i < lookup->found.count; i++) {
    Row other = lookup->found.items[kept] = lookup->found.items[i];
    kept += box_touching(world->box, positions[row], positions[other]);
  }
  lookup->found.count = kept;
}

static void find_by_feature(Turns *turns, int index, RowList *found) {
  const Search *search = &turns->world->model->searches.items[index];
  size_t end = found->count = 0, kept = 0;
  search->type->find(&turns->core->machine->neighbours, index, turns->frame.rows, 1, found, &end);
  LIST_RESERVE(*found, found->count + MAX_LANES);
  if (search->radius > 0) return;
  if (turns->speculation) speculation_note_reads(turns, found->items, found->count);
  for (size_t i = 0; i < found->count; i++) {
    Row other = found->items[kept] = found->items[i];
    kept += !turns_is_removed(turns, other);
  }
  found->count = kept;
}

void lookups_visit(Turns *turns, const Instruction *instruction) {
  Machine *machine = turns->core->machine;
  bool asks = instruction->code == CODE_COMPUTE;
  int index = asks ? instruction->node->index : instruction->action->search;
  const SearchType *type = turns->world->model->searches.items[index].type;
  Lookup *lookup = &turns->lookups[index];
  if (asks && type && type->answer && type->answer(machine, instruction, &turns->frame)) {
    if (turns->speculation && instruction->node->op == OP_NEIGHBOUR_PICK && *instruction->out[0] >= 0)
      speculation_note_reads(turns, &(Row){(Row)*instruction->out[0]}, 1);
    return;
  }
  if (type && type->draw && turns->speculation) speculation_note_read(turns->speculation, EVERY_MEMBER);
  if (asks && type && type->draw && node_picks_by_lot(instruction->node) && far_sets_draw(turns, instruction))
    return;
  if (lookup->version != turns->version) {
    if (type)
      find_by_feature(turns, index, &lookup->found);
    else
      find_in_cells(turns, index, turns->frame.rows[0]);
    lookup->version = turns->version;
    rows_padded(lookup->found.items, lookup->found.count);
  }
  machine_visit_listed(machine, instruction, &turns->frame, lookup->found.items, lookup->found.count);
}

// NULL unless the search is of the row's type.
static CellList *cells_for(const Turns *turns, size_t listed, Row row) {
  const Agents *agents = &turns->world->agents;
  int index = turns->listed.items[listed];
  return types_hold(agents->model->searches.items[index].types, agents->type[row])
             ? &turns->lookups[index].cells
             : NULL;
}

void lookups_note_departure(Turns *turns, Row row, bool returns) {
  for (size_t i = 0; !returns && i < turns->listed.count; i++) {
    CellList *cells = cells_for(turns, i, row);
    if (cells) cell_list_remove(cells, row, turns_position(turns, row));
  }
  for (Feature **feature = turns->watchers; *feature; feature++)
    (*feature)->note_departure(turns->world, row);
  turns->version++;
}

void lookups_note_arrival(Turns *turns, Row row, const Position *from) {
  for (size_t i = 0; i < turns->listed.count; i++) {
    CellList *cells = cells_for(turns, i, row);
    if (cells && from) cell_list_move(cells, row, *from, turns_position(turns, row));
    if (cells && !from) cell_list_add(cells, row, turns_position(turns, row));
  }
  for (Feature **feature = turns->watchers; *feature; feature++) (*feature)->note_arrival(turns->world, row);
  turns->version++;
}

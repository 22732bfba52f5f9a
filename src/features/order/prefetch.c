// Fetches what later turns will read, in stages: an agent's row, the cells around it, and their patches.
#include "features/order/turns.h"
#include "features/patches/state.h"

enum { ROWS_AHEAD = 12, CELLS_AHEAD = 7, PATCHES_AHEAD = 3 };

static bool is_read_in_turns(const Turns *turns, const Column *column) {
  const Agents *agents = &turns->world->agents;
  const Model *model = agents->model;
  if (column->alias == &agents->motion) return turns->settings->movers;
  for (size_t field = FIRST_VARIABLE; field < model->fields.count; field++)
    if (column->alias == &agents->variable[field]) return model->fields.items[field].holders & model->ordered;
  return true;
}

void prefetch_choose_columns(Turns *turns) {
  const Table *table = &turns->world->agents.table;
  for (const Column *column = table->columns.items; column < table->columns.items + table->columns.count;
       column++) {
    if (is_read_in_turns(turns, column)) LIST_PUSH(turns->own_columns, column);
    if (column->flags & COLUMN_FRESH) LIST_PUSH(turns->patch_columns, column);
  }
}

static void prefetch_row(const ColumnList *columns, Row row) {
  for (size_t i = 0; i < columns->count; i++)
    __builtin_prefetch(columns->items[i]->data + row * columns->items[i]->size);
}

static void prefetch_patches(const Turns *turns, Position position) {
  const PatchIndex *occupancy = &patch_state(turns->world)->occupancy;
  CellCoordinates at = patch_coordinates_at(&occupancy->tiling, position);
  int32_t lines = occupancy->margin[1] > 0;
  for (int32_t y = -lines; y <= lines; y++) {
    Row patch =
        occupancy->slots[patch_index_slot(occupancy, (CellCoordinates){{at.at[0], at.at[1] + y, at.at[2]}})]
            .patch;
    if (patch == ROW_NONE) continue;
    prefetch_row(&turns->patch_columns, patch);
    // The position of a patch beside it may lie in another line of the cache.
    __builtin_prefetch(turns->world->agents.position + (patch % 4 == 3 ? patch + 1 : patch - (patch > 0)));
  }
}

// Its neighbours in its patch's list change when it leaves.
static void prefetch_companions(const World *world, Row row) {
  const PatchIndex *occupancy = &patch_state(world)->occupancy;
  if (!patch_index_has(occupancy, row)) return;
  OccupantLink link = occupancy->links.items[row - occupancy->first_linked];
  __builtin_prefetch(occupancy->links.items +
                     ((link.next == ROW_NONE ? row : link.next) - occupancy->first_linked));
  __builtin_prefetch(occupancy->links.items +
                     ((link.previous == ROW_NONE ? row : link.previous) - occupancy->first_linked));
}

void prefetch_turns(const Turns *turns, size_t place) {
  const World *world = turns->world;
  const Turn *queue = turns->queue.turns.items + place;
  if (place + ROWS_AHEAD >= turns->queue.turns.count) return;
  prefetch_row(&turns->own_columns, queue[ROWS_AHEAD].row);
  __builtin_prefetch(world->fate.items + queue[ROWS_AHEAD].row);
  if (!world->model->patches) return;
  patch_index_prefetch(world, queue[CELLS_AHEAD].row, world->agents.position[queue[CELLS_AHEAD].row]);
  prefetch_companions(world, queue[PATCHES_AHEAD].row);
  if (world->patches.count > 0) prefetch_patches(turns, world->agents.position[queue[PATCHES_AHEAD].row]);
}

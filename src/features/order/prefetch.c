// Fetches what later turns will read, in stages: an agent's row, the cells around it, and their patches.
#include "features/order/turns.h"
#include "features/patches/state.h"

enum { ROWS_AHEAD = 12, CELLS_AHEAD = 7, PATCHES_AHEAD = 3 };

static void prefetch_row(const Table *table, Row row, unsigned flags) {
  for (const Column *column = table->columns.items; column < table->columns.items + table->columns.count;
       column++)
    if ((column->flags & flags) == flags) __builtin_prefetch(column->data + row * column->size);
}

static void prefetch_patches(const World *world, Position position) {
  const PatchIndex *occupancy = &patch_state(world)->occupancy;
  CellCoordinates at = patch_coordinates_at(&occupancy->tiling, position);
  int32_t lines = occupancy->margin[1] > 0;
  for (int32_t y = -lines; y <= lines; y++) {
    Row patch =
        occupancy->slots[patch_index_slot(occupancy, (CellCoordinates){{at.at[0], at.at[1] + y, at.at[2]}})]
            .patch;
    if (patch == ROW_NONE) continue;
    prefetch_row(&world->agents.table, patch, COLUMN_FRESH);
    __builtin_prefetch(world->agents.type + patch);
    __builtin_prefetch(world->fate.items + patch);
  }
}

void prefetch_turns(const Turns *turns, size_t place) {
  const World *world = turns->world;
  const Turn *queue = turns->queue.turns.items + place;
  if (place + ROWS_AHEAD >= turns->queue.turns.count) return;
  prefetch_row(&world->agents.table, queue[ROWS_AHEAD].row, 0);
  __builtin_prefetch(world->fate.items + queue[ROWS_AHEAD].row);
  if (!world->model->patches) return;
  patch_index_prefetch(world, queue[CELLS_AHEAD].row, world->agents.position[queue[CELLS_AHEAD].row]);
  if (world->patches.count > 0) prefetch_patches(world, world->agents.position[queue[PATCHES_AHEAD].row]);
}

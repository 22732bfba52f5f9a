// Gives a substance the concentrations that a checkpoint or an edited run has left in its tables. The walls
// may have changed since, and a checkpoint from before cells were cut has whole cells in spite of walls.
#include "features/substances/concentration.h"

#include <string.h>

typedef struct {
  uint64_t id;
  Row row;
} RowById;

static int by_id(const void *first, const void *second) {
  uint64_t a = ((const RowById *)first)->id, b = ((const RowById *)second)->id;
  return (a > b) - (a < b);
}

// Collective. Sends each row to the owner of its tile, and puts them in the order of their ids. False if they
// are not this lattice's.
static bool take_home(Table *table, const Lattice *lattice, bool has_fragments, Comm *comm) {
  SendList leaving = {0};
  bool is_strange = false;
  for (Row row = 0; row < table->owned; row++) {
    uint64_t tile = has_fragments ? fragment_tile(table->id[row]) : table->id[row];
    is_strange |= tile - lattice->tiling.first_id >= tiling_count(&lattice->tiling);
    if (!is_strange && lattice_owner(lattice, tile) != comm->rank)
      send_list_add(&leaving, row, lattice_owner(lattice, tile));
  }
  migrate_rows(table, &leaving, comm);
  RowById *rows = NEW(RowById, table->owned);
  Row *order = NEW(Row, table->owned);
  for (Row row = 0; row < table->owned; row++) rows[row] = (RowById){table->id[row], row};
  qsort(rows, table->owned, sizeof *rows, by_id);
  for (Row row = 0; row < table->owned; row++) order[row] = rows[row].row;
  table_reorder(table, order);
  free(rows);
  free(order);
  return !comm_any(comm, is_strange) &&
         (has_fragments || comm_total(comm, table->owned) == tiling_count(&lattice->tiling));
}

typedef struct {
  uint64_t id;
  double volume; // 0 for a whole cell, whose value is that at its centre
  double value, pending[EXCHANGES];
} SavedFragment;

typedef LIST(SavedFragment) SavedFragments;

// Empties the table.
static SavedFragments take_rows(Table *table, const double *cells, double *const pending[EXCHANGES],
                                const double *volumes, const Lattice *lattice) {
  SavedFragments saved = {0};
  uint32_t per_row = volumes ? 1 : (uint32_t)tiling_tile_cells(&lattice->tiling);
  LIST_RESERVE(saved, (size_t)table->owned * per_row);
  for (size_t row = 0, entry = 0; row < table->owned; row++)
    for (uint32_t offset = 0; offset < per_row; offset++, entry++)
      LIST_PUSH(saved,
                (SavedFragment){volumes ? table->id[row] : fragment_id_in_tile(table->id[row], offset, 0),
                                volumes ? volumes[row] : 0,
                                cells[entry],
                                {pending[SECRETED][entry], pending[WANTED][entry]}});
  table_resize(table, table->owned = 0);
  return saved;
}

// Among the `count` that were saved for its cell, the one that tells a fragment's value, or NULL.
static SavedFragment *source_of(const CutGrid *grid, size_t place, SavedFragment *saved, size_t count) {
  uint32_t index = grid->own.items[place], number = fragment_number(grid->own_ids.items[place]);
  if (count == 1 && saved->volume == 0) {
    Vec centre = bounds_centre(cut_grid_box(grid->lattice, fragment_cell(grid->lattice, saved->id)));
    return grid->obstacles->is_clear(grid->obstacles->context, cut_grid_point(grid, index), centre) ? saved
                                                                                                    : NULL;
  }
  return count == 1                                                      ? saved
         : number < count && saved[number].volume == grid->volume[index] ? saved + number
                                                                         : NULL;
}

// Sets `is_known` to 1 for the fragments that get a value. Returns whether all do.
static bool restore(Concentration *concentration, SavedFragments saved, double *is_known) {
  const CutGrid *grid = concentration->diffusion.grid;
  const Lattice *lattice = grid->lattice;
  bool knows_all = true;
  for (size_t place = 0, first = 0, end = 0; place < grid->own.count; place++) {
    uint64_t id = grid->own_ids.items[place];
    if (fragment_number(id) == 0) {
      for (first = end; first < saved.count && saved.items[first].id < id;) first++;
      for (end = first; end < saved.count && saved.items[end].id >> FRAGMENT_BITS == id >> FRAGMENT_BITS;)
        end++;
    }
    SavedFragment *source = source_of(grid, place, saved.items + first, end - first);
    knows_all &= source != NULL;
    if (!source) continue;
    is_known[grid->own.items[place]] = 1;
    concentration->diffusion.values[grid->own.items[place]] = source->value;
    size_t entry = grid->obstacles
                       ? place
                       : lattice_tile_row(lattice, fragment_tile(id)) * tiling_tile_cells(&lattice->tiling) +
                             fragment_offset(id);
    for (int kind = 0; kind < EXCHANGES; kind++) concentration->pending[kind][entry] = source->pending[kind];
    memset(source->pending, 0, sizeof source->pending);
  }
  return knows_all;
}

// Collective. Gives the other fragments values that are smooth between the known ones, within each chamber.
static void fill_unknown(Diffusion *diffusion, const double *is_known, Comm *comm) {
  double *zeros = cut_grid_array(diffusion->grid);
  Multigrid *multigrid = multigrid_create(diffusion->grid, vec(1, 1, 1), is_known, INFINITY, comm);
  multigrid_solve(multigrid, NULL, zeros, diffusion->values, 1e-9, comm);
  multigrid_free(multigrid);
  free(zeros);
}

bool concentration_resume(Concentration *concentration, const World *world) {
  Diffusion *diffusion = &concentration->diffusion;
  const Lattice *lattice = &diffusion->lattice;
  FormerState *former = &concentration->former;
  bool is_former = comm_any(world->comm, former->table.owned > 0),
       has_fragments = concentration->substance->through_walls == is_former;
  Table *table = is_former ? &former->table : &concentration->table;
  if (!take_home(table, lattice, has_fragments, world->comm)) return false;
  if (!is_former && !has_fragments) {
    for (Row row = 0; row < table->owned; row++) {
      CellBlock block = lattice_tile_block(lattice, table->id[row]);
      TILE_EACH(concentration, row, block) diffusion->values[index] = concentration->cells[cell];
    }
    return true;
  }
  const double *volumes = has_fragments ? concentration->volumes : NULL;
  SavedFragments saved =
      is_former ? take_rows(table, former->cells, former->pending, volumes, lattice)
                : take_rows(table, concentration->cells, concentration->pending, volumes, lattice);
  double *is_known = cut_grid_array(concentration_grid(concentration, world));
  concentration_add_rows(concentration);
  if (comm_any(world->comm, !restore(concentration, saved, is_known)))
    fill_unknown(diffusion, is_known, world->comm);
  free(is_known);
  free(saved.items);
  return true;
}

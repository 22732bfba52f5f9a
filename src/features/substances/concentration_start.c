// Gives a substance its first concentrations: from the model, or from the rows of a checkpoint.
#include "features/substances/concentration.h"

#include "world/wall_obstacles.h"

CutGrid *concentration_grid(Concentration *concentration, const World *world) {
  Diffusion *diffusion = &concentration->diffusion;
  if (diffusion->grid) return diffusion->grid;
  if (concentration->twin) return diffusion->grid = concentration_grid(concentration->twin, world);
  bool has_walls = !concentration->substance->through_walls;
  if (has_walls) concentration->walls = wall_obstacles_create(world->model);
  cut_grid_init(&concentration->own_grid, &diffusion->lattice, has_walls ? &concentration->walls : NULL,
                world->comm);
  return diffusion->grid = &concentration->own_grid;
}

// Collective. A patch that holds no open place would silently do nothing.
static void paint(Concentration *concentration, const World *world, const Patch *patch, const double *levels,
                  Error *error) {
  Diffusion *diffusion = &concentration->diffusion;
  FixedCells cells = {0};
  bool covers = diffusion_find_patch(diffusion, world->model, patch, &cells);
  for (size_t i = 0; i < cells.count; i++)
    diffusion->values[cells.items[i].index] = levels[patch->value->serial];
  free(cells.items);
  if (comm_any(world->comm, cells.count > 0)) return;
  if (comm_any(world->comm, covers))
    error_at(error, patch->origin,
             "every cell of '%s' in this region is in a wall; move the region, or set 'through_walls: true'",
             concentration->substance->name);
  else
    error_at(error, patch->origin,
             "no cell of '%s' has its centre in this region; narrow 'spacing', or widen the region",
             concentration->substance->name);
}

static void add_rows(Concentration *concentration) {
  const Lattice *lattice = &concentration->diffusion.lattice;
  Table *table = &concentration->table;
  if (!concentration->substance->through_walls) {
    const CutGrid *grid = concentration->diffusion.grid;
    table_append(table, grid->own.count);
    for (Row row = 0; row < table->owned; row++) table->id[row] = grid->own_ids.items[row];
    return;
  }
  CellBlock tiles = lattice_own_tiles(lattice);
  BLOCK_EACH(tiles) {
    Row row = table_append(table, 1);
    table->id[row] = tiling_id(&lattice->tiling, (LatticeIndex){{x, y, z}});
  }
}

// Collective.
static void lay_out(Concentration *concentration, const World *world, const double *levels, Error *error) {
  const Substance *substance = concentration->substance;
  add_rows(concentration);
  if (!comm_any(world->comm, concentration->table.owned > 0))
    error_at(error, substance->origin,
             "the walls leave no room for '%s'; check them, or set 'through_walls: true'", substance->name);
  concentration_check_levels(concentration, levels, 0, error);
  for (const Patch *patch = substance->start; patch < substance->start + substance->start_count; patch++) {
    concentration_check_level(concentration, patch->value, patch->origin, levels, 0, error);
    paint(concentration, world, patch, levels, error);
  }
  for (size_t i = 0; i < substance->fixed_count; i++)
    paint(concentration, world, &substance->fixed[i], levels, error);
}

typedef struct {
  uint64_t id;
  Row row;
} RowById;

static int by_id(const void *first, const void *second) {
  uint64_t a = ((const RowById *)first)->id, b = ((const RowById *)second)->id;
  return (a > b) - (a < b);
}

// Collective. Sends each row to the owner of its tile, and puts them in the order of their ids. False if the
// lattice does not have all the tiles.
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

// Collective. False if the rows are not those of this grid.
static bool resume(Concentration *concentration, Comm *comm) {
  Diffusion *diffusion = &concentration->diffusion;
  const Table *table = &concentration->table;
  bool has_walls = !concentration->substance->through_walls;
  if (!take_home(&concentration->table, &diffusion->lattice, has_walls, comm)) return false;
  bool fits = !has_walls || table->owned == diffusion->grid->own.count;
  for (Row row = 0; has_walls && fits && row < table->owned; row++) {
    fits = table->id[row] == diffusion->grid->own_ids.items[row];
    diffusion->values[diffusion->grid->own.items[row]] = concentration->cells[row];
  }
  for (Row row = 0; !has_walls && row < table->owned; row++) {
    CellBlock block = lattice_tile_block(&diffusion->lattice, table->id[row]);
    TILE_EACH(concentration, row, block) diffusion->values[index] = concentration->cells[cell];
  }
  return !comm_any(comm, !fits);
}

// Collective. A value that was saved for a whole cell belongs to the fragment that holds the cell's centre.
// The other fragments get values that are smooth between those.
static bool resume_from_whole_cells(Concentration *concentration, Comm *comm) {
  Diffusion *diffusion = &concentration->diffusion;
  CutGrid *grid = diffusion->grid;
  const Lattice *lattice = grid->lattice;
  WholeCells *saved = &concentration->whole_cells;
  if (!take_home(&saved->table, lattice, false, comm)) return false;
  add_rows(concentration);
  double *is_known = cut_grid_array(grid), *zeros = cut_grid_array(grid);
  for (Row row = 0; row < grid->own.count; row++) {
    uint32_t index = grid->own.items[row];
    LatticeIndex cell = fragment_cell(lattice, grid->own_ids.items[row]);
    size_t entry =
        lattice_tile_row_of_cell(lattice, cell) * tiling_tile_cells(&lattice->tiling) + lattice_offset(cell);
    is_known[index] = grid->obstacles->is_clear(grid->obstacles->context, cut_grid_point(grid, index),
                                                lattice_centre(lattice, cell.at[0], cell.at[1], cell.at[2]));
    if (is_known[index] == 0) continue;
    diffusion->values[index] = saved->cells[entry];
    for (int kind = 0; kind < EXCHANGES; kind++) {
      concentration->pending[kind][row] = saved->pending[kind][entry];
      saved->pending[kind][entry] = 0;
    }
  }
  Multigrid *multigrid = multigrid_create(grid, vec(1, 1, 1), is_known, INFINITY, comm);
  multigrid_solve(multigrid, NULL, zeros, diffusion->values, 1e-9, comm);
  multigrid_free(multigrid);
  table_resize(&saved->table, saved->table.owned = 0);
  free(is_known);
  free(zeros);
  return true;
}

static unsigned held_faces_of(const Substance *substance) {
  unsigned faces = 0;
  for (int face = 0; face < 6; face++)
    faces |= (unsigned)(substance->faces[face / 2][face % 2] != NULL) << face;
  return faces;
}

bool concentration_start(Concentration *concentration, const World *world, const double *levels,
                         Error *error) {
  const Substance *substance = concentration->substance;
  Diffusion *diffusion = &concentration->diffusion;
  if (diffusion->plan.uses_multigrid) concentration_grid(concentration, world);
  diffusion_start(diffusion, world->model, world->comm);
  if (!substance->through_walls)
    concentration->window.walls = wall_window_create(diffusion->grid, held_faces_of(substance));
  bool fits = true;
  if (comm_any(world->comm, concentration->table.owned > 0))
    fits = resume(concentration, world->comm);
  else if (comm_any(world->comm, concentration->whole_cells.table.owned > 0))
    fits = resume_from_whole_cells(concentration, world->comm);
  else
    lay_out(concentration, world, levels, error);
  if (!fits)
    return error_at(error, substance->origin,
                    "the grid of '%s', and the walls around it, cannot change during a run; start a new one",
                    substance->name);
  concentration_commit(concentration, world->comm);
  return comm_agree(world->comm, error);
}

// Gives a substance its first concentrations: those that the model says, unless it resumes.
#include "features/substances/concentration.h"

#include "world/wall_obstacles.h"

static Obstacles create_walls(Concentration *concentration, const Model *model) {
  if (!model_has_floors(model)) return wall_obstacles_create(model);
  const Building *building = &model->building;
  concentration->floor =
      (FloorFrame){building, 0, &building->floors.items->outline, building_fixed(building), .unit = 1};
  return floor_obstacles(&concentration->floor);
}

CutGrid *concentration_grid(Concentration *concentration, const World *world) {
  Diffusion *diffusion = &concentration->diffusion;
  if (diffusion->grid) return diffusion->grid;
  if (concentration->twin) return diffusion->grid = concentration_grid(concentration->twin, world);
  bool has_walls = !concentration->substance->through_walls;
  if (has_walls) concentration->walls = create_walls(concentration, world->model);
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

void concentration_add_rows(Concentration *concentration) {
  const Lattice *lattice = &concentration->diffusion.lattice;
  Table *table = &concentration->table;
  if (!concentration->substance->through_walls) {
    const CutGrid *grid = concentration->diffusion.grid;
    table_append(table, grid->own.count);
    for (Row row = 0; row < table->owned; row++) {
      table->id[row] = grid->own_ids.items[row];
      concentration->volumes[row] = grid->volume[grid->own.items[row]];
    }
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
  concentration_add_rows(concentration);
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
  if (!comm_any(world->comm, concentration->table.owned > 0 || concentration->former.table.owned > 0))
    lay_out(concentration, world, levels, error);
  else if (!concentration_resume(concentration, world))
    return error_at(error, substance->origin, "the grid of '%s' cannot change during a run; start a new one",
                    substance->name);
  concentration_commit(concentration, world->comm);
  return comm_agree(world->comm, error);
}

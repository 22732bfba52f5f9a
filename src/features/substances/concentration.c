// Holds one substance's concentrations, and updates them with what agents give and take.
#include "features/substances/concentration.h"

#include "base/exact.h"

// Where there is less than this share of the highest value, uptake falls with the value.
static const double scarce_share = 1e-6;
// Of what is wanted of starved cells.
static const double ample_share = 1.2;

// Goes through a concentration field's own cells, as `cell` in the table's columns and `index` in the
// solver's arrays.
#define TILE_EACH(concentration, row, block)                                                                 \
  BLOCK_EACH(block)                                                                                          \
  for (size_t cell = cell_in_table(concentration, row, (LatticeIndex){{x, y, z}}),                           \
              index = lattice_index(&(concentration)->diffusion.lattice, x, y, z), once = 1;                 \
       once; once = 0)

static inline size_t cell_in_table(const Concentration *concentration, Row row, LatticeIndex cell) {
  return row * tiling_tile_cells(&concentration->diffusion.lattice.tiling) + lattice_offset(cell);
}

static CellBlock block_of(const Concentration *concentration, Row row) {
  return lattice_tile_block(&concentration->diffusion.lattice, concentration->table.id[row]);
}

static double cell_volume(const Concentration *concentration) {
  return concentration->substance->spacing.x * concentration->substance->spacing.y *
         concentration->substance->spacing.z;
}

void concentration_init(Concentration *concentration, const Substance *substance, const World *world) {
  static const char *const pending_names[] = {[SECRETED] = "secreted", [WANTED] = "wanted"};
  *concentration = (Concentration){.substance = substance};
  concentration->diffusion.lattice =
      lattice_create(world->box, substance->cells, substance->spacing, world->comm);
  concentration->window = window_create(&concentration->diffusion.lattice, !substance->through_walls);
  size_t size = tiling_tile_cells(&concentration->diffusion.lattice.tiling) * sizeof(double);
  table_init(&concentration->table,
             concentration->name = memory_printf("substance.%s", concentration->substance->name));
  table_add_column(&concentration->table, "value", COLUMN_F64, size, 0, (void *)&concentration->cells);
  for (int kind = 0; kind < EXCHANGES; kind++)
    table_add_column(&concentration->table, pending_names[kind], COLUMN_F64, size,
                     concentration->substance->every == 1 ? COLUMN_DERIVED : 0,
                     (void *)&concentration->pending[kind]);
}

void concentration_free(Concentration *concentration) {
  for (int kind = 0; kind < EXCHANGES; kind++) free(concentration->deposits[kind].list.items);
  window_free(&concentration->window);
  diffusion_free(&concentration->diffusion);
  table_free(&concentration->table);
  free(concentration->name);
}

static void check_level(const Concentration *concentration, const Node *node, Origin origin,
                        const double *levels, uint32_t step, Error *error) {
  if (node && !(levels[node->serial] >= 0 && isfinite(levels[node->serial])))
    error_at(error, origin, "at step %u, '%s' would be held at %g; keep that value finite, and 0 or more",
             step, concentration->substance->name, levels[node->serial]);
}

static void check_levels(const Concentration *concentration, const double *levels, uint32_t step,
                         Error *error) {
  const Substance *substance = concentration->substance;
  for (int face = 0; face < 6; face++)
    check_level(concentration, substance->faces[face / 2][face % 2], substance->origin, levels, step, error);
  for (size_t i = 0; i < substance->fixed_count; i++)
    check_level(concentration, substance->fixed[i].value, substance->fixed[i].origin, levels, step, error);
}

// Collective. A patch without one open cell would silently do nothing.
static void paint(Concentration *concentration, const World *world, const Patch *patch, double value,
                  Error *error) {
  const Lattice *lattice = &concentration->diffusion.lattice;
  bool covers = false, shows = false;
  BLOCK_EACH(lattice->own) {
    if (patch->region != NO_INDEX &&
        !region_contains(world->model->regions.items[patch->region].shape, lattice_centre(lattice, x, y, z)))
      continue;
    size_t index = lattice_index(lattice, x, y, z);
    concentration->diffusion.values[index] = value;
    covers = true;
    shows |= !diffusion_is_solid(&concentration->diffusion, index);
  }
  if (comm_any(world->comm, shows)) return;
  if (comm_any(world->comm, covers))
    error_at(error, patch->origin,
             "every cell of '%s'%s has its centre in a wall; narrow 'spacing', or set 'through_walls: true'",
             concentration->substance->name, patch->region == NO_INDEX ? "" : " in this region");
  else
    error_at(error, patch->origin,
             "no cell of '%s' has its centre in this region; narrow 'spacing', or widen the region",
             concentration->substance->name);
}

// Collective.
static void lay_out(Concentration *concentration, const World *world, const double *levels, Error *error) {
  const Substance *substance = concentration->substance;
  const Lattice *lattice = &concentration->diffusion.lattice;
  CellBlock tiles = lattice_own_tiles(lattice);
  BLOCK_EACH(tiles) {
    Row row = table_append(&concentration->table, 1);
    concentration->table.id[row] = tiling_id(&lattice->tiling, (LatticeIndex){{x, y, z}});
  }
  check_levels(concentration, levels, 0, error);
  paint(concentration, world, &(Patch){.region = NO_INDEX, .origin = substance->origin}, 0, error);
  for (const Patch *patch = substance->start; patch < substance->start + substance->start_count; patch++) {
    check_level(concentration, patch->value, patch->origin, levels, 0, error);
    paint(concentration, world, patch, levels[patch->value->serial], error);
  }
  for (size_t i = 0; i < substance->fixed_count; i++)
    paint(concentration, world, &substance->fixed[i], levels[substance->fixed[i].value->serial], error);
}

static void take_home(Concentration *concentration, Comm *comm) {
  const Lattice *lattice = &concentration->diffusion.lattice;
  Table *table = &concentration->table;
  SendList leaving = {0};
  for (Row row = 0; row < table->owned; row++)
    if (lattice_owner(lattice, table->id[row]) != comm->rank)
      send_list_add(&leaving, row, lattice_owner(lattice, table->id[row]));
  migrate_rows(table, &leaving, comm);
  Row *order = NEW(Row, table->owned);
  for (Row row = 0; row < table->owned; row++) order[lattice_tile_row(lattice, table->id[row])] = row;
  table_reorder(table, order);
  free(order);
  for (Row row = 0; row < table->owned; row++) {
    CellBlock block = block_of(concentration, row);
    TILE_EACH(concentration, row, block) concentration->diffusion.values[index] = concentration->cells[cell];
  }
}

// Collective. Makes the solver's values, times `factor`, the state. Tiles are never split, so their sums are
// the same on any ranks.
static void keep(Concentration *concentration, double factor, const Comm *comm) {
  Diffusion *diffusion = &concentration->diffusion;
  ExactSum total = {0};
  double highest = 0;
  for (Row row = 0; row < concentration->table.owned; row++)
    exact_add(&total, KERNEL_CALL(concentration_keep_tile, concentration, row, factor, &highest));
  concentration->amount = exact_total(&total, comm) * cell_volume(concentration);
  concentration->highest = comm_largest(comm, highest);
  diffusion_surround(diffusion, comm);
  concentration->changed = true;
}

bool concentration_start(Concentration *concentration, const World *world, const double *levels,
                         Error *error) {

  uint64_t rows = comm_total(world->comm, concentration->table.owned);
  if (rows > 0 && rows != tiling_count(&concentration->diffusion.lattice.tiling))
    return error_at(error, concentration->substance->origin,
                    "the grid of '%s' cannot change during a run; start a new one",
                    concentration->substance->name);
  diffusion_init(&concentration->diffusion, concentration->substance, concentration->diffusion.lattice,
                 world->model, world->comm);
  if (rows == 0)
    lay_out(concentration, world, levels, error);
  else
    take_home(concentration, world->comm);
  keep(concentration, 1, world->comm);
  return comm_agree(world->comm, error);
}

static bool is_closed(const Substance *substance) {
  bool closed = substance->fixed_count == 0;
  for (int axis = 0; axis < 3; axis++) closed &= !substance->faces[axis][0] && !substance->faces[axis][1];
  return closed;
}

// Collective. Returns whether something is wanted of a starved cell.
static bool solve(Concentration *concentration, const Demand *demand, const double *levels,
                  const Comm *comm) {
  diffusion_hold_faces(&concentration->diffusion, levels);
  bool starves = KERNEL_CALL(concentration_pose, concentration, *demand);
  diffusion_solve(&concentration->diffusion, levels, comm);
  return comm_any(comm, starves);
}

// Sums over the cells, after a solution. What is accounted for has remained, decayed or been taken up.
enum { SOURCE_TERM, ACCOUNTED_FOR, WANTED_OF_STARVED, TAKEN_FROM_STARVED, ENTRIES };

// Collective.
static void audit(const Concentration *concentration, const Demand *demand, double entries[ENTRIES],
                  const Comm *comm) {
  const Diffusion *diffusion = &concentration->diffusion;
  ExactSum totals[ENTRIES] = {0};
  for (Row row = 0; row < concentration->table.owned; row++) {
    CellBlock block = block_of(concentration, row);
    double sums[ENTRIES] = {0};
    TILE_EACH(concentration, row, block) {
      double uptake =
                 demand_uptake(*demand, concentration->pending[WANTED][cell], concentration->cells[cell]),
             value = greater_of(diffusion->values[index], 0);
      sums[SOURCE_TERM] +=
          concentration->cells[cell] + concentration->pending[SECRETED][cell] * demand->per_volume;
      sums[ACCOUNTED_FOR] += value * (diffusion->plan.retention + uptake);
      if (concentration->cells[cell] > demand->scarce) continue;
      sums[WANTED_OF_STARVED] += uptake * demand->assumed;
      sums[TAKEN_FROM_STARVED] += uptake * value;
    }
    for (int i = 0; i < ENTRIES; i++) exact_add(&totals[i], sums[i]);
  }
  for (int i = 0; i < ENTRIES; i++) entries[i] = exact_total(&totals[i], comm);
}

static double highest_level(const Concentration *concentration, const double *levels) {
  const Substance *substance = concentration->substance;
  double highest = concentration->highest;
  for (int face = 0; face < 6; face++) {
    const Node *held = substance->faces[face / 2][face % 2];
    if (held) highest = fmax(highest, levels[held->serial]);
  }
  for (size_t i = 0; i < substance->fixed_count; i++)
    highest = fmax(highest, levels[substance->fixed[i].value->serial]);
  return highest;
}

// Collective.
static double highest_solved(const Concentration *concentration, const Comm *comm) {
  const Lattice *lattice = &concentration->diffusion.lattice;
  double highest = 0;
  BLOCK_EACH(lattice->own)
  highest = greater_of(concentration->diffusion.values[lattice_index(lattice, x, y, z)], highest);
  return comm_largest(comm, highest);
}

void concentration_update(Concentration *concentration, const World *world, const double *levels,
                          Error *error) {
  check_levels(concentration, levels, world->step, error);
  bool conserves = is_closed(concentration->substance);
  double scarce = fmax(scarce_share * highest_level(concentration, levels), 1e-100), entries[ENTRIES] = {0};
  Demand demand = {1 / cell_volume(concentration), scarce, scarce};
  if (solve(concentration, &demand, levels, world->comm) || conserves)
    audit(concentration, &demand, entries, world->comm);
  // Starved cells swallow all that reaches them. If that is more than was wanted, the famine is over, and the
  // level is best approached from above: what it would be if they took nothing.
  if (entries[TAKEN_FROM_STARVED] > ample_share * entries[WANTED_OF_STARVED]) {
    demand.assumed = INFINITY;
    solve(concentration, &demand, levels, world->comm);
    demand.assumed = fmax(scarce, highest_solved(concentration, world->comm));
    solve(concentration, &demand, levels, world->comm);
    audit(concentration, &demand, entries, world->comm);
  }
  // The sweeps stop short of the solution. Where nothing can escape, what they have missed is known.
  keep(concentration,
       conserves && entries[ACCOUNTED_FOR] > 0 ? entries[SOURCE_TERM] / entries[ACCOUNTED_FOR] : 1,
       world->comm);
  size_t cells = concentration->table.owned * tiling_tile_cells(&concentration->diffusion.lattice.tiling);
  for (int kind = 0; kind < EXCHANGES; kind++)
    for (size_t i = 0; i < cells; i++) concentration->pending[kind][i] = 0;
  if (!isfinite(concentration->amount))
    error_at(error, concentration->substance->origin,
             "at step %u, '%s' has become infinite; check what is secreted", world->step,
             concentration->substance->name);
}

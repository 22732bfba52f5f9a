#include "features/substances/concentration.h"

#include "base/exact.h"

// Where there is less than this share of the highest value, uptake falls with the value.
static const double scarce_share = 1e-6;
// Of what is wanted of starved cells.
static const double ample_share = 1.2;

// Goes through a stock's own cells, as `cell` in the table's columns and `index` in the solver's arrays.
#define TILE_EACH(stock, row, block)                                                                         \
  BLOCK_EACH(block)                                                                                          \
  for (size_t cell = (row)*lattice_tile_cells(&(stock)->diffusion.lattice) + tile_offset(x, y, z),           \
              index = lattice_index(&(stock)->diffusion.lattice, x, y, z), once = 1;                         \
       once; once = 0)

static CellBlock block_of(const Stock *stock, Row row) {
  return lattice_tile_block(&stock->diffusion.lattice, stock->table.id[row]);
}

static double cell_volume(const Stock *stock) {
  return stock->substance->spacing.x * stock->substance->spacing.y * stock->substance->spacing.z;
}

void stock_init(Stock *stock, const Substance *substance, const World *world) {
  static const char *const pending_names[] = {[SECRETED] = "secreted", [WANTED] = "wanted"};
  *stock = (Stock){.substance = substance};
  stock->diffusion.lattice = lattice_create(world->box, stock->substance, world->comm);
  stock->window.lattice = &stock->diffusion.lattice;
  size_t size = lattice_tile_cells(&stock->diffusion.lattice) * sizeof(double);
  table_init(&stock->table, stock->name = memory_printf("substance.%s", stock->substance->name));
  table_add_column(&stock->table, "value", COLUMN_F64, size, 0, (void *)&stock->cells);
  for (int kind = 0; kind < EXCHANGES; kind++)
    table_add_column(&stock->table, pending_names[kind], COLUMN_F64, size,
                     stock->substance->every == 1 ? COLUMN_DERIVED : 0, (void *)&stock->pending[kind]);
}

void stock_free(Stock *stock) {
  for (int kind = 0; kind < EXCHANGES; kind++) free(stock->deposits[kind].list.items);
  window_free(&stock->window);
  diffusion_free(&stock->diffusion);
  table_free(&stock->table);
  free(stock->name);
}

static void check_level(const Stock *stock, const Node *node, Origin origin, const double *levels,
                        uint32_t step, Error *error) {
  if (node && !(levels[node->serial] >= 0 && isfinite(levels[node->serial])))
    error_at(error, origin, "at step %u, '%s' would be held at %g; keep that value finite, and 0 or more",
             step, stock->substance->name, levels[node->serial]);
}

static void check_levels(const Stock *stock, const double *levels, uint32_t step, Error *error) {
  const Substance *substance = stock->substance;
  for (int face = 0; face < 6; face++)
    check_level(stock, substance->faces[face / 2][face % 2], substance->origin, levels, step, error);
  for (size_t i = 0; i < substance->fixed_count; i++)
    check_level(stock, substance->fixed[i].value, substance->fixed[i].origin, levels, step, error);
}

// Collective. A patch without one open cell would silently do nothing.
static void paint(Stock *stock, const World *world, const Patch *patch, double value, Error *error) {
  const Lattice *lattice = &stock->diffusion.lattice;
  bool covers = false, shows = false;
  BLOCK_EACH(lattice->own) {
    if (patch->region != NO_INDEX &&
        !region_contains(world->model->regions.items[patch->region].shape, lattice_centre(lattice, x, y, z)))
      continue;
    size_t index = lattice_index(lattice, x, y, z);
    stock->diffusion.values[index] = value;
    covers = true;
    shows |= !diffusion_is_solid(&stock->diffusion, index);
  }
  if (comm_any(world->comm, shows)) return;
  if (comm_any(world->comm, covers))
    error_at(error, patch->origin,
             "every cell of '%s'%s has its centre in a wall; narrow 'spacing', or set 'through_walls: true'",
             stock->substance->name, patch->region == NO_INDEX ? "" : " in this region");
  else
    error_at(error, patch->origin,
             "no cell of '%s' has its centre in this region; narrow 'spacing', or widen the region",
             stock->substance->name);
}

// Collective.
static void lay_out(Stock *stock, const World *world, const double *levels, Error *error) {
  const Substance *substance = stock->substance;
  const Lattice *lattice = &stock->diffusion.lattice;
  CellBlock tiles = lattice_own_tiles(lattice);
  BLOCK_EACH(tiles) {
    Row row = table_append(&stock->table, 1);
    stock->table.id[row] = lattice_tile_id(lattice, (TileAt){{x, y, z}});
  }
  check_levels(stock, levels, 0, error);
  paint(stock, world, &(Patch){.region = NO_INDEX, .origin = substance->origin}, 0, error);
  for (const Patch *patch = substance->start; patch < substance->start + substance->start_count; patch++) {
    check_level(stock, patch->value, patch->origin, levels, 0, error);
    paint(stock, world, patch, levels[patch->value->serial], error);
  }
  for (size_t i = 0; i < substance->fixed_count; i++)
    paint(stock, world, &substance->fixed[i], levels[substance->fixed[i].value->serial], error);
}

static void take_home(Stock *stock, Comm *comm) {
  const Lattice *lattice = &stock->diffusion.lattice;
  Table *table = &stock->table;
  Shipment leaving = {0};
  for (Row row = 0; row < table->owned; row++)
    if (lattice_owner(lattice, table->id[row]) != comm->rank)
      shipment_add(&leaving, row, lattice_owner(lattice, table->id[row]));
  migrate_rows(table, &leaving, comm);
  Row *order = NEW(Row, table->owned);
  for (Row row = 0; row < table->owned; row++) order[lattice_tile_row(lattice, table->id[row])] = row;
  table_reorder(table, order);
  free(order);
  for (Row row = 0; row < table->owned; row++) {
    CellBlock block = block_of(stock, row);
    TILE_EACH(stock, row, block) stock->diffusion.values[index] = stock->cells[cell];
  }
}

// Collective. Makes the solver's values, times `factor`, the state. Tiles are never split, so their sums are
// the same on any ranks.
static void keep(Stock *stock, double factor, const Comm *comm) {
  Diffusion *diffusion = &stock->diffusion;
  ExactSum total = {0};
  double highest = 0;
  for (Row row = 0; row < stock->table.owned; row++) {
    CellBlock block = block_of(stock, row);
    double sum = 0;
    TILE_EACH(stock, row, block) {
      double value = diffusion->values[index] < 0 || diffusion_is_solid(diffusion, index)
                         ? 0
                         : diffusion->values[index] * factor;
      sum += stock->cells[cell] = diffusion->values[index] = value;
      highest = value > highest ? value : highest;
    }
    exact_add(&total, sum);
  }
  stock->amount = exact_total(&total, comm) * cell_volume(stock);
  stock->highest = comm_largest(comm, highest);
  diffusion_surround(diffusion, comm);
  stock->changed = true;
}

bool stock_start(Stock *stock, const World *world, const double *levels, Error *error) {
  const uint32_t *tiles = stock->diffusion.lattice.tiles;
  uint64_t rows = comm_total(world->comm, stock->table.owned);
  if (rows > 0 && rows != (uint64_t)tiles[0] * tiles[1] * tiles[2])
    return error_at(error, stock->substance->origin,
                    "the grid of '%s' cannot change during a run; start a new one", stock->substance->name);
  diffusion_init(&stock->diffusion, stock->diffusion.lattice, world->model, world->comm);
  if (rows == 0)
    lay_out(stock, world, levels, error);
  else
    take_home(stock, world->comm);
  keep(stock, 1, world->comm);
  return comm_agree(world->comm, error);
}

static bool is_closed(const Substance *substance) {
  bool closed = substance->fixed_count == 0;
  for (int axis = 0; axis < 3; axis++) closed &= !substance->faces[axis][0] && !substance->faces[axis][1];
  return closed;
}

// What is wanted of a cell becomes a rate of loss, which can never take more than there is. A cell that has
// next to nothing is taken to have `assumed`.
typedef struct {
  double per_volume, scarce, assumed;
} Appetite;

static bool is_starved(const Stock *stock, const Appetite *appetite, size_t cell) {
  return stock->cells[cell] <= appetite->scarce;
}

static double uptake_in(const Stock *stock, const Appetite *appetite, size_t cell) {
  double wanted = stock->pending[WANTED][cell] * appetite->per_volume;
  return wanted > 0 ? wanted / (is_starved(stock, appetite, cell) ? appetite->assumed : stock->cells[cell])
                    : 0;
}

// Collective. Returns whether something is wanted of a starved cell.
static bool solve(Stock *stock, const Appetite *appetite, const double *levels, const Comm *comm) {
  bool starves = false;
  for (Row row = 0; row < stock->table.owned; row++) {
    CellBlock block = block_of(stock, row);
    TILE_EACH(stock, row, block) {
      double uptake = uptake_in(stock, appetite, cell);
      starves |= uptake > 0 && is_starved(stock, appetite, cell);
      diffusion_pose(&stock->diffusion, index, stock->cells[cell],
                     stock->pending[SECRETED][cell] * appetite->per_volume, uptake);
    }
  }
  diffusion_solve(&stock->diffusion, levels, comm);
  return comm_any(comm, starves);
}

// Sums over the cells, after a solution. What is accounted for has remained, decayed or been taken up.
enum { SUPPLIED, ACCOUNTED_FOR, WANTED_OF_STARVED, TAKEN_FROM_STARVED, ENTRIES };

// Collective.
static void audit(const Stock *stock, const Appetite *appetite, double entries[ENTRIES], const Comm *comm) {
  const Diffusion *diffusion = &stock->diffusion;
  ExactSum totals[ENTRIES] = {0};
  for (Row row = 0; row < stock->table.owned; row++) {
    CellBlock block = block_of(stock, row);
    double sums[ENTRIES] = {0};
    TILE_EACH(stock, row, block) {
      double uptake = uptake_in(stock, appetite, cell), value = greater_of(diffusion->values[index], 0);
      sums[SUPPLIED] += stock->cells[cell] + stock->pending[SECRETED][cell] * appetite->per_volume;
      sums[ACCOUNTED_FOR] += value * (diffusion->plan.retention + uptake);
      if (!is_starved(stock, appetite, cell)) continue;
      sums[WANTED_OF_STARVED] += uptake * appetite->assumed;
      sums[TAKEN_FROM_STARVED] += uptake * value;
    }
    for (int i = 0; i < ENTRIES; i++) exact_add(&totals[i], sums[i]);
  }
  for (int i = 0; i < ENTRIES; i++) entries[i] = exact_total(&totals[i], comm);
}

static double highest_level(const Stock *stock, const double *levels) {
  const Substance *substance = stock->substance;
  double highest = stock->highest;
  for (int face = 0; face < 6; face++) {
    const Node *held = substance->faces[face / 2][face % 2];
    if (held) highest = fmax(highest, levels[held->serial]);
  }
  for (size_t i = 0; i < substance->fixed_count; i++)
    highest = fmax(highest, levels[substance->fixed[i].value->serial]);
  return highest;
}

// Collective.
static double highest_solved(const Stock *stock, const Comm *comm) {
  const Lattice *lattice = &stock->diffusion.lattice;
  double highest = 0;
  BLOCK_EACH(lattice->own)
  highest = greater_of(stock->diffusion.values[lattice_index(lattice, x, y, z)], highest);
  return comm_largest(comm, highest);
}

void stock_update(Stock *stock, const World *world, const double *levels, Error *error) {
  check_levels(stock, levels, world->step, error);
  bool conserves = is_closed(stock->substance);
  double scarce = fmax(scarce_share * highest_level(stock, levels), 1e-100), entries[ENTRIES] = {0};
  Appetite appetite = {1 / cell_volume(stock), scarce, scarce};
  if (solve(stock, &appetite, levels, world->comm) || conserves)
    audit(stock, &appetite, entries, world->comm);
  // Starved cells swallow all that reaches them. If that is more than was wanted, the famine is over, and the
  // level is best approached from above: what it would be if they took nothing.
  if (entries[TAKEN_FROM_STARVED] > ample_share * entries[WANTED_OF_STARVED]) {
    appetite.assumed = INFINITY;
    solve(stock, &appetite, levels, world->comm);
    appetite.assumed = fmax(scarce, highest_solved(stock, world->comm));
    solve(stock, &appetite, levels, world->comm);
    audit(stock, &appetite, entries, world->comm);
  }
  // The sweeps stop short of the solution. Where nothing can escape, what they have missed is known.
  keep(stock, conserves && entries[ACCOUNTED_FOR] > 0 ? entries[SUPPLIED] / entries[ACCOUNTED_FOR] : 1,
       world->comm);
  size_t cells = stock->table.owned * lattice_tile_cells(&stock->diffusion.lattice);
  for (int kind = 0; kind < EXCHANGES; kind++)
    for (size_t i = 0; i < cells; i++) stock->pending[kind][i] = 0;
  if (!isfinite(stock->amount))
    error_at(error, stock->substance->origin, "at step %u, '%s' has become infinite; check what is secreted",
             world->step, stock->substance->name);
}

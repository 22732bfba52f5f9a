#include "matter/substances.h"

#include "base/exact.h"
#include "matter/deposits.h"
#include "matter/diffusion.h"

#include <float.h>
#include <unistd.h>

enum { SECRETED, WANTED, EXCHANGES };

// Where there is less than this share of the highest value, uptake falls with the value.
static const double scarce_share = 1e-6;

// One substance. The table has the state, a tile to a row; the solver's values are a copy.
typedef struct {
  const Substance *substance;
  char *name;
  Table table;
  double *cells, *pending[EXCHANGES]; // the second are amounts, since the last update
  Deposits deposits[EXCHANGES];
  Diffusion diffusion;
  Window window;
  bool changed; // since the window was refreshed
  double amount, highest;
} Stock;

struct Substances {
  World *world;
  Stock *stocks;
  size_t count;
  bool started;
};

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

Substances *substances_create(World *world, TableList *tables) {
  static const char *const pending_names[] = {[SECRETED] = "secreted", [WANTED] = "wanted"};
  const Matter *matter = &world->model->matter;
  if (matter->substance_count == 0) return NULL;
  Substances *substances = NEW(Substances, 1);
  *substances = (Substances){world, NEW(Stock, matter->substance_count), matter->substance_count, false};
  for (size_t i = 0; i < substances->count; i++) {
    Stock *stock = &substances->stocks[i];
    stock->substance = &matter->substances[i];
    stock->diffusion.lattice = lattice_create(world->box, stock->substance, world->comm);
    stock->window.lattice = &stock->diffusion.lattice;
    size_t size = lattice_tile_cells(&stock->diffusion.lattice) * sizeof(double);
    table_init(&stock->table, stock->name = memory_printf("substance.%s", stock->substance->name));
    table_add_column(&stock->table, "value", COLUMN_F64, size, 0, (void *)&stock->cells);
    for (int kind = 0; kind < EXCHANGES; kind++)
      table_add_column(&stock->table, pending_names[kind], COLUMN_F64, size,
                       stock->substance->every == 1 ? COLUMN_DERIVED : 0, (void *)&stock->pending[kind]);
    LIST_PUSH(*tables, &stock->table);
  }
  return substances;
}

void substances_free(Substances *substances) {
  if (!substances) return;
  for (Stock *stock = substances->stocks; stock < substances->stocks + substances->count; stock++) {
    for (int kind = 0; kind < EXCHANGES; kind++) free(stock->deposits[kind].list.items);
    window_free(&stock->window);
    diffusion_free(&stock->diffusion);
    table_free(&stock->table);
    free(stock->name);
  }
  free(substances->stocks);
  free(substances);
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

static void paint(Stock *stock, const Model *model, const Patch *patch, double value) {
  const Lattice *lattice = &stock->diffusion.lattice;
  BLOCK_EACH(lattice->own) {
    if (patch->region == NO_INDEX ||
        region_contains(model->regions.items[patch->region].shape, lattice_centre(lattice, x, y, z)))
      stock->diffusion.values[lattice_index(lattice, x, y, z)] = value;
  }
}

static void lay_out(Stock *stock, const Model *model, const double *levels, Error *error) {
  const Substance *substance = stock->substance;
  const Lattice *lattice = &stock->diffusion.lattice;
  CellBlock tiles = lattice_own_tiles(lattice);
  BLOCK_EACH(tiles) {
    Row row = table_append(&stock->table, 1);
    stock->table.id[row] = lattice_tile_id(lattice, (TileAt){{x, y, z}});
  }
  check_levels(stock, levels, 0, error);
  paint(stock, model, &(Patch){.region = NO_INDEX}, 0);
  for (const Patch *patch = substance->start; patch < substance->start + substance->start_count; patch++) {
    check_level(stock, patch->value, patch->origin, levels, 0, error);
    paint(stock, model, patch, levels[patch->value->serial]);
  }
  for (size_t i = 0; i < substance->fixed_count; i++)
    paint(stock, model, &substance->fixed[i], levels[substance->fixed[i].value->serial]);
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
      double value = diffusion->values[index] < 0 || (diffusion->solid && diffusion->solid[index])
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

static bool has_room(const Substances *substances, Error *error) {
  const double per_cell = DIFFUSION_BYTES + (EXCHANGES + 2) * sizeof(double);
  double room = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE), needed = 0;
  for (size_t i = 0; i < substances->count; i++) {
    const Lattice *lattice = &substances->stocks[i].diffusion.lattice;
    CellBlock tiles = lattice_own_tiles(lattice);
    needed +=
        per_cell * fmax((double)lattice->size, (double)tiles.count[0] * tiles.count[1] * tiles.count[2] *
                                                   (double)lattice_tile_cells(lattice));
    if (needed > room)
      error_at(
          error, lattice->substance->origin,
          "with the grid of '%s', one rank would need %.3g GB, and its machine has %.3g; widen 'spacing', "
          "or use more nodes",
          lattice->substance->name, needed / 1e9, room / 1e9);
  }
  return comm_agree(substances->world->comm, error);
}

bool substances_start(Substances *substances, const double *levels, Error *error) {
  const World *world = substances->world;
  if (!has_room(substances, error)) return false;
  for (Stock *stock = substances->stocks; stock < substances->stocks + substances->count; stock++) {
    const uint32_t *tiles = stock->diffusion.lattice.tiles;
    uint64_t rows = comm_total(world->comm, stock->table.owned);
    if (rows > 0 && rows != (uint64_t)tiles[0] * tiles[1] * tiles[2])
      return error_at(error, stock->substance->origin,
                      "the grid of '%s' cannot change during a run; start a new one", stock->substance->name);
    diffusion_init(&stock->diffusion, stock->diffusion.lattice, world->model, world->comm);
    if (rows == 0)
      lay_out(stock, world->model, levels, error);
    else
      take_home(stock, world->comm);
    keep(stock, 1, world->comm);
  }
  return substances->started = comm_agree(world->comm, error);
}

void substances_refresh(Substances *substances) {
  for (size_t i = 0; substances && substances->started && i < substances->count; i++) {
    Stock *stock = &substances->stocks[i];
    window_refresh(&stock->window, substances->world, stock->diffusion.values, stock->changed);
    stock->changed = false;
  }
}

void substances_sample(const Substances *substances, int index, const Points *points, double *const out[4]) {
  window_sample(&substances->stocks[index].window, points, out);
}

void substances_exchange(Substances *substances, const Action *action, const Row *rows, const double *amounts,
                         size_t count, Error *error) {
  const World *world = substances->world;
  const Agents *agents = &world->agents;
  Stock *stock = &substances->stocks[action->subject];
  Deposits *deposits = &stock->deposits[action->kind == ACTION_SECRETE ? SECRETED : WANTED];
  for (size_t i = 0; i < count; i++) {
    if (!(amounts[i] >= 0 && amounts[i] <= DBL_MAX)) {
      error_at(error, action->origin,
               "at step %u, the rate for '%s' is %g; keep it finite, and 0 or more, with 'when' or max()",
               world->step, stock->substance->name, amounts[i] / world->model->dt);
      return;
    }
    if (amounts[i] == 0) continue;
    if (agents_attached(agents, rows[i])) world_catch_up(world, rows[i]);
    Cell cell;
    if (window_find_cell(&stock->window, box_point(world->box, agents->place[rows[i]]), &cell))
      deposits_add(deposits, cell, amounts[i]);
  }
}

static bool is_closed(const Substance *substance) {
  bool closed = substance->fixed_count == 0;
  for (int axis = 0; axis < 3; axis++) closed &= !substance->faces[axis][0] && !substance->faces[axis][1];
  return closed;
}

// What is wanted of a cell becomes a rate of loss, which can never take more than there is. That rate is left
// in its place. Returns the sum of the values and what is added to them.
static ExactSum pose(Stock *stock, const double *levels) {
  double per_volume = 1 / cell_volume(stock), highest = stock->highest;
  for (int face = 0; face < 6; face++) {
    const Node *held = stock->substance->faces[face / 2][face % 2];
    if (held) highest = fmax(highest, levels[held->serial]);
  }
  double scarce = fmax(scarce_share * highest, 1e-100);
  ExactSum supplied = {0};
  for (Row row = 0; row < stock->table.owned; row++) {
    CellBlock block = block_of(stock, row);
    double sum = 0;
    TILE_EACH(stock, row, block) {
      double value = stock->cells[cell], gain = stock->pending[SECRETED][cell] * per_volume,
             *uptake = &stock->pending[WANTED][cell], there = value > 0 ? value : gain;
      if (*uptake > 0) *uptake *= per_volume / (there > scarce ? there : scarce);
      diffusion_pose(&stock->diffusion, index, value, gain, *uptake);
      sum += value + gain;
    }
    exact_add(&supplied, sum);
  }
  return supplied;
}

// Collective. What remains after an update, with what decayed and was taken up in it.
static double accounted_for(const Stock *stock, const Comm *comm) {
  const Diffusion *diffusion = &stock->diffusion;
  ExactSum total = {0};
  for (Row row = 0; row < stock->table.owned; row++) {
    CellBlock block = block_of(stock, row);
    double sum = 0;
    TILE_EACH(stock, row, block) {
      sum += fmax(diffusion->values[index], 0) * (diffusion->plan.retention + stock->pending[WANTED][cell]);
    }
    exact_add(&total, sum);
  }
  return exact_total(&total, comm);
}

static void update(Stock *stock, const World *world, const double *levels, Error *error) {
  check_levels(stock, levels, world->step, error);
  ExactSum supplied = pose(stock, levels);
  diffusion_solve(&stock->diffusion, levels, world->comm);
  // The sweeps stop short of the solution. Where nothing can escape, what they have missed is known.
  double found = is_closed(stock->substance) ? accounted_for(stock, world->comm) : 0;
  keep(stock, found > 0 ? exact_total(&supplied, world->comm) / found : 1, world->comm);
  size_t cells = stock->table.owned * lattice_tile_cells(&stock->diffusion.lattice);
  for (int kind = 0; kind < EXCHANGES; kind++)
    for (size_t i = 0; i < cells; i++) stock->pending[kind][i] = 0;
  if (!isfinite(stock->amount))
    error_at(error, stock->substance->origin, "at step %u, '%s' has become infinite; check what is secreted",
             world->step, stock->substance->name);
}

void substances_advance(Substances *substances, const double *levels, Error *error) {
  const World *world = substances->world;
  double largest[MOST_SUBSTANCES * EXCHANGES];
  for (size_t i = 0; i < substances->count * EXCHANGES; i++)
    largest[i] = substances->stocks[i / EXCHANGES].deposits[i % EXCHANGES].largest;
  comm_max(world->comm, largest, substances->count * EXCHANGES);
  for (size_t i = 0; i < substances->count; i++) {
    Stock *stock = &substances->stocks[i];
    for (size_t kind = 0; kind < EXCHANGES; kind++) {
      stock->deposits[kind].largest = largest[i * EXCHANGES + kind];
      deposits_deliver(&stock->deposits[kind], &stock->window, stock->pending[kind], world->comm);
    }
    if (world->step % stock->substance->every == 0) update(stock, world, levels, error);
  }
}

double substances_amount(const Substances *substances, int index) {
  return substances->stocks[index].amount;
}

CellBlock substances_block(const Substances *substances, size_t index) {
  return substances->stocks[index].diffusion.lattice.own;
}

double *substances_values(const Substances *substances, size_t index) {
  const Diffusion *diffusion = &substances->stocks[index].diffusion;
  CellBlock own = diffusion->lattice.own;
  double *values = NEW(double, (size_t)own.count[0] * own.count[1] * own.count[2]), *next = values;
  BLOCK_EACH(own) *next++ = diffusion->values[lattice_index(&diffusion->lattice, x, y, z)];
  return values;
}

// Holds one substance's concentrations, and updates them with what agents give and take.
#include "features/substances/concentration.h"

#include "base/exact.h"
#include "world/wall_obstacles.h"

#include <string.h>

// Where there is less than this share of the highest value, uptake falls with the value.
static const double scarce_share = 1e-6;
// Of what is wanted of starved cells.
static const double ample_share = 1.2;

static CellBlock block_of(const Concentration *concentration, Row row) {
  return lattice_tile_block(&concentration->diffusion.lattice, concentration->table.id[row]);
}

static double cell_volume(const Concentration *concentration) {
  return concentration->substance->spacing.x * concentration->substance->spacing.y *
         concentration->substance->spacing.z;
}

static void init_table(Concentration *concentration, Table *table, bool has_fragments, double **cells,
                       double *pending[EXCHANGES]) {
  static const char *const pending_names[] = {[SECRETED] = "secreted", [WANTED] = "wanted"};
  size_t size =
      (has_fragments ? 1 : tiling_tile_cells(&concentration->diffusion.lattice.tiling)) * sizeof(double);
  table_init(table, has_fragments ? concentration->fragments_name : concentration->name);
  table->is_optional = has_fragments;
  table_add_column(table, "value", COLUMN_F64, size, 0, (void *)cells);
  for (int kind = 0; kind < EXCHANGES; kind++)
    table_add_column(table, pending_names[kind], COLUMN_F64, size,
                     concentration->substance->every == 1 ? COLUMN_DERIVED : 0, (void *)&pending[kind]);
  if (has_fragments) TABLE_ADD(table, "volume", COLUMN_F64, 0, concentration->volumes);
}

void concentration_init(Concentration *concentration, const Substance *substance, Concentration *first,
                        const World *world, TableList *tables) {
  *concentration = (Concentration){substance, memory_printf("substance.%s", substance->name),
                                   memory_printf("substance.%s.fragments", substance->name),
                                   .diffusion = diffusion_create(substance, world->model, world->comm)};
  for (Concentration *other = first; other < concentration && !concentration->twin; other++)
    if (other->substance->through_walls == substance->through_walls &&
        memcmp(other->substance->cells, substance->cells, sizeof substance->cells) == 0)
      concentration->twin = other;
  concentration->window = window_create(&concentration->diffusion.lattice);
  FormerState *former = &concentration->former;
  init_table(concentration, &concentration->table, !substance->through_walls, &concentration->cells,
             concentration->pending);
  init_table(concentration, &former->table, substance->through_walls, &former->cells, former->pending);
  LIST_PUSH(*tables, &concentration->table);
  LIST_PUSH(*tables, &former->table);
}

void concentration_free(Concentration *concentration) {
  for (int kind = 0; kind < EXCHANGES; kind++) free(concentration->deposits[kind].list.items);
  window_free(&concentration->window);
  diffusion_free(&concentration->diffusion);
  cut_grid_free(&concentration->own_grid);
  if (!concentration->floor.building) wall_obstacles_free(&concentration->walls);
  table_free(&concentration->table);
  table_free(&concentration->former.table);
  free(concentration->shares_taken);
  free(concentration->name);
  free(concentration->fragments_name);
}

void concentration_check_level(const Concentration *concentration, const Node *node, Origin origin,
                               const double *levels, uint32_t step, Error *error) {
  if (node && !(levels[node->serial] >= 0 && isfinite(levels[node->serial])))
    error_at(error, origin, "at step %u, '%s' would be held at %g; keep that value finite, and 0 or more",
             step, concentration->substance->name, levels[node->serial]);
}

void concentration_check_levels(const Concentration *concentration, const double *levels, uint32_t step,
                                Error *error) {
  const Substance *substance = concentration->substance;
  for (int face = 0; face < 6; face++)
    concentration_check_level(concentration, substance->faces[face / 2][face % 2], substance->origin, levels,
                              step, error);
  for (size_t i = 0; i < substance->fixed_count; i++)
    concentration_check_level(concentration, substance->fixed[i].value, substance->fixed[i].origin, levels,
                              step, error);
}

// Tiles are never split, so their sums are the same on any ranks.
static void keep_fragments(Concentration *concentration, ExactSum *total, double *highest) {
  const CutGrid *grid = concentration->diffusion.grid;
  double *values = concentration->diffusion.values, sum = 0, most = 0;
  for (size_t row = 0; row < grid->own.count; row++) {
    uint32_t index = grid->own.items[row];
    double value = concentration->cells[row] = values[index] = values[index] < 0 ? 0 : values[index];
    sum += value * grid->volume[index];
    most = greater_of(value, most);
    const uint64_t *id = grid->own_ids.items + row;
    if (row + 1 < grid->own.count && fragment_tile(id[0]) == fragment_tile(id[1])) continue;
    exact_add(total, sum);
    sum = 0;
  }
  *highest = most;
}

// Collective. Makes the solver's values the state. Without walls, they are first multiplied by `factor`.
static void keep(Concentration *concentration, double factor, const Comm *comm) {
  ExactSum total = {0};
  double highest = 0;
  if (!concentration->substance->through_walls) keep_fragments(concentration, &total, &highest);
  for (Row row = 0; concentration->substance->through_walls && row < concentration->table.owned; row++)
    exact_add(&total, KERNEL_CALL(concentration_keep_tile, concentration, row, factor, &highest));
  concentration->amount = exact_total(&total, comm) * cell_volume(concentration);
  concentration->highest = comm_largest(comm, highest);
  diffusion_surround(&concentration->diffusion, comm);
  concentration->changed = true;
}

double *concentration_values(const Concentration *concentration) {
  return concentration->diffusion.values;
}

void concentration_commit(Concentration *concentration, const Comm *comm) {
  keep(concentration, 1, comm);
}

const double *concentration_shares_taken(Concentration *concentration) {
  const Diffusion *diffusion = &concentration->diffusion;
  if (!concentration->shares_taken)
    concentration->shares_taken =
        diffusion->grid ? cut_grid_array(diffusion->grid) : lattice_array(&diffusion->lattice);
  return concentration->shares_taken;
}

// Calls `visit` for each of the rank's fragments, with its place in the table's columns and in the solver's
// arrays. It is inlined, so that the call is too.
static inline __attribute__((always_inline)) void
each_fragment(const Concentration *concentration, void (*visit)(void *context, size_t cell, size_t index),
              void *context) {
  for (Row row = 0; row < concentration->table.owned; row++) {
    if (!concentration->substance->through_walls) {
      visit(context, row, concentration->diffusion.grid->own.items[row]);
      continue;
    }
    CellBlock block = block_of(concentration, row);
    TILE_EACH(concentration, row, block) visit(context, cell, index);
  }
}

// What is known of an update while it goes through the fragments.
typedef struct {
  const Concentration *concentration;
  Demand demand;
  bool starves; // something is wanted of a starved cell
  ExactSum wanted_of_starved, taken_from_starved;
  double factor, highest;
} UpdatePass;

static inline void pose_fragment(void *context, size_t cell, size_t index) {
  UpdatePass *pass = context;
  const Concentration *concentration = pass->concentration;
  const Diffusion *diffusion = &concentration->diffusion;
  double value = concentration->cells[cell], wanted = concentration->pending[WANTED][cell],
         volume = diffusion->grid->volume[index];
  pass->starves |= wanted > 0 && value <= pass->demand.scarce;
  diffusion->diagonal[index] =
      diffusion->parts *
      (volume * diffusion->plan.retention + (wanted > 0 ? demand_uptake(pass->demand, wanted, value) : 0));
  diffusion->right[index] =
      diffusion->parts * (volume * value + concentration->pending[SECRETED][cell] * pass->demand.per_volume);
  diffusion->values[index] = value;
}

static inline void audit_fragment(void *context, size_t cell, size_t index) {
  UpdatePass *pass = context;
  const Concentration *concentration = pass->concentration;
  double value = concentration->cells[cell], wanted = concentration->pending[WANTED][cell];
  if (wanted == 0 || value > pass->demand.scarce) return;
  exact_add(&pass->wanted_of_starved, wanted * pass->demand.per_volume);
  exact_add(&pass->taken_from_starved,
            demand_uptake(pass->demand, wanted, value) * concentration->diffusion.values[index]);
}

static inline void raise_highest(void *context, size_t cell, size_t index) {
  (void)cell;
  UpdatePass *pass = context;
  pass->highest = greater_of(pass->concentration->diffusion.values[index], pass->highest);
}

static inline void note_share(void *context, size_t cell, size_t index) {
  const UpdatePass *pass = context;
  const Concentration *concentration = pass->concentration;
  double old = concentration->cells[cell],
         value = greater_of(concentration->diffusion.values[index], 0) * pass->factor;
  concentration->shares_taken[index] = concentration->pending[WANTED][cell] > 0
                                           ? value / (old <= pass->demand.scarce ? pass->demand.assumed : old)
                                           : 0;
}

static bool is_closed(const Substance *substance) {
  bool closed = substance->fixed_count == 0;
  for (int axis = 0; axis < 3; axis++) closed &= !substance->faces[axis][0] && !substance->faces[axis][1];
  return closed;
}

// Collective. Returns whether something is wanted of a starved cell.
static bool solve(Concentration *concentration, const Demand *demand, const World *world,
                  const double *levels, Error *error) {
  Diffusion *diffusion = &concentration->diffusion;
  UpdatePass pass = {.concentration = concentration, .demand = *demand};
  if (diffusion->multigrid) {
    each_fragment(concentration, pose_fragment, &pass);
    if (!diffusion_solve_by_multigrid(diffusion, levels, world->comm))
      error_at(error, concentration->substance->origin,
               "at step %u, the update of '%s' did not converge; check what is secreted, and 'tolerance'",
               world->step, concentration->substance->name);
  } else {
    diffusion_hold_faces(diffusion, levels);
    pass.starves = KERNEL_CALL(concentration_pose, concentration, *demand);
    diffusion_solve(diffusion, levels, world->comm);
  }
  return comm_any(world->comm, pass.starves);
}

// Sums over the cells, after a solution. What is accounted for has remained, decayed or been taken up.
enum { SOURCE_TERM, ACCOUNTED_FOR, WANTED_OF_STARVED, TAKEN_FROM_STARVED, ENTRIES };

// Collective.
static void audit_tiles(const Concentration *concentration, const Demand *demand, double entries[ENTRIES],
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

// Collective. After multigrid, which conserves by itself, only the starved cells are summed.
static void audit(const Concentration *concentration, const Demand *demand, double entries[ENTRIES],
                  const Comm *comm) {
  if (!concentration->diffusion.multigrid) {
    audit_tiles(concentration, demand, entries, comm);
    return;
  }
  UpdatePass pass = {.concentration = concentration, .demand = *demand};
  each_fragment(concentration, audit_fragment, &pass);
  entries[WANTED_OF_STARVED] = exact_total(&pass.wanted_of_starved, comm);
  entries[TAKEN_FROM_STARVED] = exact_total(&pass.taken_from_starved, comm);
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

double concentration_scarce_level(const Concentration *concentration, const double *levels) {
  return fmax(scarce_share * highest_level(concentration, levels), 1e-100);
}

// Collective.
static double highest_solved(const Concentration *concentration, const Comm *comm) {
  UpdatePass pass = {.concentration = concentration};
  each_fragment(concentration, raise_highest, &pass);
  return comm_largest(comm, pass.highest);
}

void concentration_update(Concentration *concentration, const World *world, const double *levels,
                          Error *error) {
  concentration_check_levels(concentration, levels, world->step, error);
  bool conserves = is_closed(concentration->substance) && !concentration->diffusion.multigrid;
  double scarce = concentration_scarce_level(concentration, levels), entries[ENTRIES] = {0};
  Demand demand = {1 / cell_volume(concentration), scarce, scarce};
  if (solve(concentration, &demand, world, levels, error) || conserves)
    audit(concentration, &demand, entries, world->comm);
  // Starved cells swallow all that reaches them. If that is more than was wanted, the famine is over, and the
  // level is best approached from above: what it would be if they took nothing.
  if (entries[TAKEN_FROM_STARVED] > ample_share * entries[WANTED_OF_STARVED]) {
    demand.assumed = INFINITY;
    solve(concentration, &demand, world, levels, error);
    demand.assumed = fmax(scarce, highest_solved(concentration, world->comm));
    solve(concentration, &demand, world, levels, error);
    audit(concentration, &demand, entries, world->comm);
  }
  // The sweeps stop short of the solution. Where nothing can escape, what they have missed is known.
  double factor = conserves && entries[ACCOUNTED_FOR] > 0 ? entries[SOURCE_TERM] / entries[ACCOUNTED_FOR] : 1;
  if (concentration->shares_taken)
    each_fragment(concentration, note_share, &(UpdatePass){concentration, demand, .factor = factor});
  keep(concentration, factor, world->comm);
  size_t cells =
      concentration->table.owned * (concentration->substance->through_walls
                                        ? tiling_tile_cells(&concentration->diffusion.lattice.tiling)
                                        : 1);
  for (int kind = 0; kind < EXCHANGES; kind++)
    for (size_t i = 0; i < cells; i++) concentration->pending[kind][i] = 0;
  if (!isfinite(concentration->amount))
    error_at(error, concentration->substance->origin,
             "at step %u, '%s' has become infinite; check what is secreted", world->step,
             concentration->substance->name);
}

// Starts, updates and samples all the substances of a world.
#include "features/substances/substances.h"

#include "base/memory_limits.h"

#include <float.h>

void substances_init(Substances *substances, World *world, TableList *tables) {
  const SubstanceSettings *settings = substance_settings(world->model);
  *substances = (Substances){.world = world,
                             .concentrations = NEW(Concentration, settings->substance_count),
                             .count = settings->substance_count};
  for (size_t i = 0; i < substances->count; i++) {
    concentration_init(&substances->concentrations[i], &settings->substances[i], substances->concentrations,
                       world, tables);
  }
  reactors_init(&substances->reactors, world->model, tables);
}

void substances_free(Substances *substances) {
  advection_free(substances->advection);
  for (size_t i = 0; i < substances->count; i++) free(substances->sub_steps[i].sites.items);
  for (Concentration *concentration = substances->concentrations;
       concentration < substances->concentrations + substances->count; concentration++)
    concentration_free(concentration);
  free(substances->concentrations);
  free(substances->uptake.claims.items);
  reactors_free(&substances->reactors);
}

static bool has_room(const Substances *substances, Error *error) {
  double room = memory_limits_of_rank().total, needed = 0;
  for (size_t i = 0; i < substances->count; i++) {
    const Lattice *lattice = &substances->concentrations[i].diffusion.lattice;
    CellBlock tiles = lattice_own_tiles(lattice);
    double per_cell = diffusion_bytes(substances->concentrations[i].substance, substances->world->model) +
                      (EXCHANGES + 2) * sizeof(double) + advection_bytes(substances->world->model, i);
    needed +=
        per_cell * fmax((double)lattice->size, (double)tiles.count[0] * tiles.count[1] * tiles.count[2] *
                                                   (double)tiling_tile_cells(&lattice->tiling));
    if (needed > room)
      error_at(error, substances->concentrations[i].substance->origin,
               "with the grid of '%s', one rank would need %.3g GB, and has room for %.3g; widen 'spacing', "
               "or use more nodes",
               substances->concentrations[i].substance->name, needed / 1e9, room / 1e9);
  }
  return comm_agree(substances->world->comm, error);
}

bool substances_start(Substances *substances, const double *levels, Error *error) {
  const World *world = substances->world;
  if (!has_room(substances, error)) return false;
  for (Concentration *concentration = substances->concentrations;
       concentration < substances->concentrations + substances->count; concentration++)
    if (!concentration_start(concentration, world, levels, error)) return false;
  return reactors_start(&substances->reactors, substances->concentrations, world, error);
}

// Whether agents stay within a short way of where they were until the world is rebuilt.
static bool drift_is_bounded(const Substance *substance, const World *world) {
  bool is_short = world_reach(world) > 0;
  for (int axis = 0; axis < world->box->dimensions; axis++)
    is_short &= world->skin < substance->spacing.at[axis] * (TILE_WIDTH - 1) / 2;
  return is_short;
}

// Has the window cover the agents and ghosts until they next move.
static void refresh_window(Concentration *concentration, World *world) {
  Window *window = &concentration->window;
  bool is_bounded = drift_is_bounded(concentration->substance, world),
       moved = !is_bounded || concentration->rebuilds != world->rebuilds;
  if (!moved && !concentration->changed) return;
  if (concentration->changed) window_outdate(window, moved);

  if (moved)
    window_cover(window, world->agents.position, world->agents.table.count, is_bounded ? world->skin : 0);
  window_fetch(window, concentration->diffusion.values, world->comm);
  concentration->rebuilds = world->rebuilds;
  concentration->changed = false;
}

void substances_refresh(Substances *substances) {
  world_update_members(substances->world, ROW_NONE);
  for (size_t i = 0; !substances->world->is_from_snapshot && i < substances->count; i++)
    refresh_window(&substances->concentrations[i], substances->world);
}

void substances_sample(const Substances *substances, int index, const Points *points, double *const out[4]) {
  window_sample(&substances->concentrations[index].window, points, out);
}

// Amounts that are still to be given their cells.
typedef struct {
  double at[3][POINTS_BATCH], amounts[POINTS_BATCH];
  size_t count;
} DepositBatch;

// Returns a point that is in no fragment, or NaN. One in a solid counts only if something is given there.
static Vec deposit(DepositBatch *batch, Window *window, Deposits *deposits, bool gives) {
  WindowCell cells[POINTS_BATCH];
  Points points = {{batch->at[0], batch->at[1], batch->at[2]}, batch->count};
  window_find_cells(window, &points, cells);
  deposits_add(deposits, cells, batch->amounts, batch->count);
  const Obstacles *walls = window->walls ? window->walls->grid->obstacles : NULL;
  for (size_t i = 0; walls && i < batch->count; i++)
    if (cells[i].slot == WINDOW_NO_SLOT && (gives || walls->is_open(walls->context, points_get(&points, i))))
      return points_get(&points, i);
  return vec(NAN, NAN, NAN);
}

void substances_exchange(Substances *substances, const Action *action, const Row *rows, const double *amounts,
                         size_t count, Error *error) {
  const World *world = substances->world;
  const Agents *agents = &world->agents;
  const Box box = *world->box;
  Concentration *concentration = &substances->concentrations[action->subject];
  double *asked = action->type == &BOOKING_ACTION ? agents->variable[action->field] : NULL;
  DepositBatch batch = {0};
  for (size_t i = 0; i < count;) {
    size_t taken = 0;
    for (; i < count && taken < POINTS_BATCH; i++) {
      if (!(amounts[i] >= 0 && amounts[i] <= DBL_MAX)) {
        error_at(error, action->origin,
                 "at step %u, the rate for '%s' is %g; keep it finite, and 0 or more, with 'when' or max()",
                 world->step, concentration->substance->name, amounts[i] / world->model->dt);
        return;
      }
      if (asked) asked[rows[i]] += amounts[i];
      if (asked || amounts[i] == 0) continue;
      if (agents_attached(agents, rows[i])) world_update_members(world, rows[i]);
      Vec point = box_point(&box, agents->position[rows[i]]);
      for (int axis = 0; axis < 3; axis++) batch.at[axis][taken] = point.at[axis];
      batch.amounts[taken++] = amounts[i];
    }
    batch.count = taken;
    Vec lost = deposit(&batch, &concentration->window, &concentration->deposits[action->variant],
                       action->variant == SECRETED);
    if (vec_is_finite(lost))
      error_at(error, action->origin,
               "at step %u, an agent at (%g, %g, %g) is in a gap too fine for the grid of '%s', or inside a "
               "wall; narrow 'spacing', move the agent, or set 'through_walls: true'",
               world->step, lost.x, lost.y, lost.z, concentration->substance->name);
  }
}

// The parts into which each substance's update is divided, or 0 if it is not due.
typedef struct {
  uint32_t by_flow[MAX_SUBSTANCES],
      all[MAX_SUBSTANCES]; // reactions may make the second a multiple of the first
  uint32_t most;
} UpdateParts;

// Collective.
static UpdateParts divide_updates(Substances *substances, Error *error) {
  UpdateParts parts = {0};
  for (size_t i = 0; i < substances->count; i++) {
    Concentration *concentration = &substances->concentrations[i];
    parts.by_flow[i] = substances->world->step % concentration->substance->every == 0;
    if (parts.by_flow[i] && concentration->substance->is_carried)
      parts.by_flow[i] = advection_plan(substances->advection, concentration, error);
    parts.all[i] = parts.by_flow[i];
  }
  reactors_divide_updates(&substances->reactors, parts.all);
  for (size_t i = 0; i < substances->count; i++)
    parts.most = parts.all[i] > parts.most ? parts.all[i] : parts.most;
  return parts;
}

// Collective.
static void update(Substances *substances, const double *levels, Error *error) {
  const World *world = substances->world;
  UpdateParts parts = divide_updates(substances, error);
  for (uint32_t part = 0; part < parts.most; part++) {
    for (size_t i = 0; i < substances->count; i++) {
      Concentration *concentration = &substances->concentrations[i];
      bool is_carried = concentration->substance->is_carried;
      if (part >= parts.all[i]) continue;
      if (!is_carried && parts.all[i] == 1) {
        diffusion_divide_update(&concentration->diffusion, world->model, 1);
        concentration_update(concentration, world, levels, error);
        continue;
      }
      if (part == 0) sub_steps_begin(&substances->sub_steps[i], parts.all[i], concentration, world, levels);
      if (is_carried && (uint64_t)part * parts.by_flow[i] % parts.all[i] < parts.by_flow[i])
        advection_step(substances->advection, concentration, levels, error);
      sub_steps_take(&substances->sub_steps[i], concentration, world, levels, error);
    }
    reactors_advance(&substances->reactors, substances->concentrations, part, world, levels, error);
  }
}

void substances_advance(Substances *substances, const double *levels, Error *error) {
  const World *world = substances->world;
  uptake_ask(&substances->uptake, substances->concentrations, world);
  double largest[MAX_SUBSTANCES * EXCHANGES];
  for (size_t i = 0; i < substances->count * EXCHANGES; i++)
    largest[i] = substances->concentrations[i / EXCHANGES].deposits[i % EXCHANGES].largest;
  comm_max(world->comm, largest, substances->count * EXCHANGES);
  for (size_t i = 0; i < substances->count; i++) {
    Concentration *concentration = &substances->concentrations[i];
    for (size_t kind = 0; kind < EXCHANGES; kind++) {
      concentration->deposits[kind].largest = largest[i * EXCHANGES + kind];
      deposits_deliver(&concentration->deposits[kind], &concentration->window, concentration->pending[kind],
                       world->comm);
    }
  }
  update(substances, levels, error);
  uptake_share_out(&substances->uptake, substances->concentrations, world);
}

double substances_amount(const Substances *substances, int index) {
  return substances->concentrations[index].amount;
}

CellBlock substances_block(const Substances *substances, size_t index) {
  return substances->concentrations[index].diffusion.lattice.own;
}

double *substances_values(const Substances *substances, size_t index) {
  const Diffusion *diffusion = &substances->concentrations[index].diffusion;
  CellBlock own = diffusion->lattice.own;
  double *values = NEW(double, (size_t)own.count[0] * own.count[1] * own.count[2]), *next = values;
  BLOCK_EACH(own) {
    size_t cell = lattice_index(&diffusion->lattice, x, y, z);
    *next++ = diffusion->grid && diffusion->grid->volume[cell] == 0 ? NAN : diffusion->values[cell];
  }
  return values;
}

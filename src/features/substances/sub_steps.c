// Spreads what agents give and take over the parts of an update.
#include "features/substances/sub_steps.h"

static size_t index_of_cell(const Concentration *concentration, const CutGrid *grid, size_t cell) {
  if (!concentration->substance->through_walls) return grid->own.items[cell];
  const Tiling *tiling = &grid->lattice->tiling;
  size_t per_tile = tiling_tile_cells(tiling);
  LatticeIndex place =
      tiling_cell(tiling, concentration->table.id[cell / per_tile], (uint32_t)(cell % per_tile));
  return lattice_index(grid->lattice, place.at[0], place.at[1], place.at[2]);
}

void sub_steps_begin(SubSteps *steps, uint32_t count, Concentration *concentration, const World *world,
                     const double *levels) {
  const CutGrid *grid = concentration_grid(concentration, world);
  double scarce = concentration_scarce_level(concentration, levels);
  size_t cells = concentration->table.owned *
                 (concentration->substance->through_walls ? tiling_tile_cells(&grid->lattice->tiling) : 1);
  diffusion_divide_update(&concentration->diffusion, world->model, count);
  steps->count = count;
  steps->done = 0;
  steps->sites.count = 0;
  for (size_t cell = 0; cell < cells; cell++) {
    double secreted = concentration->pending[SECRETED][cell], wanted = concentration->pending[WANTED][cell],
           value = concentration->cells[cell];
    if (secreted > 0 || wanted > 0)
      LIST_PUSH(steps->sites, (ExchangeSite){cell,
                                             index_of_cell(concentration, grid, cell),
                                             {[SECRETED] = secreted, [WANTED] = wanted},
                                             value > scarce ? value : 0,
                                             0});
  }
}

// Uptake keeps its ratio to the concentration through the whole update, as it does in an undivided one. A
// fixed amount would overshoot from step to step, where agents ask in proportion to what there is.
static double share_wanted(const SubSteps *steps, const ExchangeSite *site, double value) {
  return (site->seen > 0 ? value / site->seen : 1) / steps->count;
}

void sub_steps_take(SubSteps *steps, Concentration *concentration, const World *world, const double *levels,
                    Error *error) {
  ExchangeSite *sites = steps->sites.items;
  double *shares = NEW(double, steps->sites.count);
  for (size_t i = 0; i < steps->sites.count; i++) {
    size_t cell = sites[i].cell;
    shares[i] = share_wanted(steps, &sites[i], concentration->cells[cell]);
    concentration->pending[SECRETED][cell] = sites[i].amounts[SECRETED] / steps->count;
    concentration->pending[WANTED][cell] = sites[i].amounts[WANTED] * shares[i];
  }
  concentration_update(concentration, world, levels, error);
  steps->done++;
  for (size_t i = 0; concentration->shares_taken && i < steps->sites.count; i++) {
    sites[i].taken += shares[i] * concentration->shares_taken[sites[i].index];
    if (steps->done == steps->count) concentration->shares_taken[sites[i].index] = sites[i].taken;
  }
  free(shares);
}

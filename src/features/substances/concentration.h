// One substance in a run, and how it changes in an update.
#pragma once

#include "features/substances/diffusion.h"
#include "lattice/deposits.h"
#include "world/world.h"

// The table has the state, a tile to a row; the solver's values are a copy. It must not be moved.
typedef struct {
  const Substance *substance;
  char *name;
  Table table;
  double *cells, *pending[EXCHANGES]; // the second are amounts, since the last update
  Deposits deposits[EXCHANGES];
  Diffusion diffusion;
  Window window;
  bool changed;      // since the window was refreshed
  uint64_t rebuilds; // of the world, when its tiles were chosen
  double amount, highest;
} Concentration;

void concentration_init(Concentration *concentration, const Substance *substance, const World *world);
void concentration_free(Concentration *concentration);
// These two are collective. `levels` has the values of the model's nodes, by serial.
bool concentration_start(Concentration *concentration, const World *world, const double *levels,
                         Error *error);
void concentration_update(Concentration *concentration, const World *world, const double *levels,
                          Error *error);

// What is wanted of a cell becomes a rate of loss, which can never take more than there is. A cell that is
// starved, with no more than `scarce`, is taken to have `assumed`.
typedef struct {
  double per_volume, scarce, assumed;
} Demand;

static inline double demand_uptake(Demand demand, double wanted, double value) {
  return wanted * demand.per_volume / (value <= demand.scarce ? demand.assumed : value);
}

// For concentration.c. Poses the solver's problem, and returns whether something is wanted of a starved cell.
KERNEL_DECLARE(bool, concentration_pose, const Concentration *concentration, Demand demand);
// Makes the solver's values in a tile, times `factor`, its state, and raises `highest` to them. Returns their
// sum.
KERNEL_DECLARE(double, concentration_keep_tile, const Concentration *concentration, Row row, double factor,
               double *highest);

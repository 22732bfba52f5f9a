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

// One substance in a run, and how it changes in an update.
#pragma once

#include "features/substances/deposits.h"
#include "features/substances/diffusion.h"

// The table has the state, a tile to a row; the solver's values are a copy. A stock must not be moved.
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

void stock_init(Stock *stock, const Substance *substance, const World *world);
void stock_free(Stock *stock);
// These two are collective. `levels` has the values of the model's nodes, by serial.
bool stock_start(Stock *stock, const World *world, const double *levels, Error *error);
void stock_update(Stock *stock, const World *world, const double *levels, Error *error);

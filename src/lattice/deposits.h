// Amounts that agents add to the cells of a dense lattice in one step.
#pragma once

#include "lattice/window.h"

typedef struct {
  WindowCell cell;
  double amount; // above 0
} Deposit;

// All zeros is none.
typedef struct {
  LIST(Deposit) list;
  double largest;
  double unit; // of the last delivery, which rounded each amount to the nearest multiple of it
} Deposits;

// Leaves out the cells that have no slot.
void deposits_add(Deposits *deposits, const WindowCell *cells, const double *amounts, size_t count);

// Collective, once `largest` is that of all ranks. Adds the amounts to `cells`, and leaves no deposits. They
// are summed as integers, so no order changes them. `cells` has the rank's own tiles in the order of their
// ids or, if the window has walls, its own fragments.
void deposits_deliver(Deposits *deposits, const Window *window, double *cells, Comm *comm);

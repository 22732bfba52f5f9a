// One substance in a run, and how it changes in an update.
#pragma once

#include "features/substances/diffusion.h"
#include "lattice/cut_grid.h"
#include "lattice/deposits.h"
#include "world/floor_obstacles.h"
#include "world/world.h"

// The kind of table that a substance does not have now. It is empty, unless a run resumes that had it.
typedef struct {
  Table table;
  double *cells, *pending[EXCHANGES];
} FormerState;

// The table has the state: a tile to a row or, where walls stop the substance, a fragment to a row. The rows
// are in the order of their ids. The solver's values are a copy. It must not be moved.
typedef struct Concentration {
  const Substance *substance;
  char *name, *fragments_name;
  Table table;
  double *cells, *pending[EXCHANGES]; // the second are amounts, since the last update
  FormerState former;
  double *volumes;            // a column of whichever has fragments
  struct Concentration *twin; // an earlier one whose grid it shares, or NULL
  Obstacles walls;
  FloorFrame floor; // that they are made of, if there is a plan
  CutGrid own_grid;
  double *shares_taken; // or NULL
  Deposits deposits[EXCHANGES];
  Diffusion diffusion;
  Window window;
  bool changed;      // since the window was refreshed
  uint64_t rebuilds; // of the world, when its tiles were chosen
  double amount, highest;
} Concentration;

// Adds its tables. `first` is the first of the world's, of which those before this one have been made.
void concentration_init(Concentration *concentration, const Substance *substance, Concentration *first,
                        const World *world, TableList *tables);
void concentration_free(Concentration *concentration);
// These two are collective. `levels` has the values of the model's nodes, by serial.
bool concentration_start(Concentration *concentration, const World *world, const double *levels,
                         Error *error);
void concentration_update(Concentration *concentration, const World *world, const double *levels,
                          Error *error);

// At or below this, a cell is starved.
double concentration_scarce_level(const Concentration *concentration, const double *levels);
// For concentration_start(). Fills the table, which must be empty, with rows of zeros.
void concentration_add_rows(Concentration *concentration);
// Likewise, and collective. Leaves the saved values in the solver's. False if they are those of another grid.
bool concentration_resume(Concentration *concentration, const World *world);

// A level that is not finite, or is negative, is an error. `node` may be NULL.
void concentration_check_level(const Concentration *concentration, const Node *node, Origin origin,
                               const double *levels, uint32_t step, Error *error);
// Likewise, for all that are held.
void concentration_check_levels(const Concentration *concentration, const double *levels, uint32_t step,
                                Error *error);

// For what changes concentrations between updates, such as advection and reactions. All need a substance that
// has been started.
//
// Collective. Its open fractions, which are made at the first call. Substances whose grids and walls are the
// same share them, so an index means the same in all.
CutGrid *concentration_grid(Concentration *concentration, const World *world);
// The concentrations, as an array over that grid's fragments; the grid need not have been made if no walls
// stop the substance, and the array is then the lattice's. Change only the rank's own fragments. The ghosts
// that are copies of others are up to date, until that is done.
double *concentration_values(const Concentration *concentration);
// Collective. Makes changed values the state, with 0 for any that is negative, and fills the ghosts.
void concentration_commit(Concentration *concentration, const Comm *comm);
// From this call on, each update fills an array over the rank's fragments with the share of what absorb()
// asked there that was really taken; 0 where nothing was asked. It is not in checkpoints. Returns that array.
const double *concentration_shares_taken(Concentration *concentration);

// Goes through the cells of a row that is a tile, as `cell` in the table's columns and `index` in the
// solver's arrays.
#define TILE_EACH(concentration, row, block)                                                                 \
  BLOCK_EACH(block)                                                                                          \
  for (size_t cell = cell_in_table(concentration, row, (LatticeIndex){{x, y, z}}),                           \
              index = lattice_index(&(concentration)->diffusion.lattice, x, y, z), once = 1;                 \
       once; once = 0)

static inline size_t cell_in_table(const Concentration *concentration, Row row, LatticeIndex cell) {
  return row * tiling_tile_cells(&concentration->diffusion.lattice.tiling) + lattice_offset(cell);
}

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

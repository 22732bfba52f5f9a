// A smell as state: a row for each fragment of each cell that has some. It outlasts the grid's patches.
#pragma once

#include "features/senses/smell_grid.h"
#include "state/table.h"

// Enough of a fragment to find its successors, once its cell has been cut anew.
typedef struct {
  float x, y, volume; // the first two are of a point in it, from the cell's corner
} SmellShape;

// It must not be moved.
typedef struct {
  char *name;
  Table table; // an id is a floor, a cell and the number of a fragment
  double *level;
  SmellShape *shape;
} SmellTable;

void smell_table_init(SmellTable *state, const char *stimulus);
void smell_table_free(SmellTable *state);
// Adds a cell that no wall divides.
void smell_table_add_cell(SmellTable *state, uint32_t floor, uint32_t x, uint32_t y, double level);
// Adds the areas that this rank's rows need.
void smell_table_want(const SmellTable *state, const SmellGrid *grid, SmellAreas *areas);
// Collective. Fills the patches that are not loaded, from rows on any ranks.
void smell_table_load(const SmellTable *state, const SmellGrid *grid, Comm *comm);
// Replaces the rows by this rank's cells. A cell is emptied instead if it has no level above `negligible`.
void smell_table_store(SmellTable *state, const SmellGrid *grid, double negligible);

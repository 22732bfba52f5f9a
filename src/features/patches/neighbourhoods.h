// The sets of agents and patches that are found by cell: here, adjacent, and within some patches.
#pragma once

#include "base/random.h"
#include "features/patches/index.h"

// Cells in a line along x, as steps from the asker's.
typedef struct {
  int32_t first, last, y, z;
} PatchRun;

typedef struct {
  LIST(PatchRun) runs;         // no cell of a periodic box is in them twice
  LIST(CellCoordinates) steps; // the same one by one, unless they are many
  int tally;                   // that counts the search's types, or NO_INDEX
  // The key of its latest lot, since making one costs as much as a draw.
  uint32_t step;
  int purpose;
  RandomKey key;
} Stencil;

extern const SearchType PATCH_SEARCH;

// Adds to the index a tally of the search's types, if some query only counts them. Otherwise NO_INDEX.
int patch_tally_for(const Model *model, int search, PatchIndex *occupancy);
// One for each of the model's searches. It also gives the index the margins and the tallies that they need.
Stencil *patch_stencils_create(const Model *model, PatchIndex *occupancy);
void patch_stencils_free(Stencil *stencils, const Model *model);

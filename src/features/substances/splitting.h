// Chooses the parts into which an update is divided so that diffusion and reactions, which act by turns, give
// what they would together. It goes by what the reactions did in the last part of the update before.
#pragma once

#include "features/substances/concentration.h"

enum { MAX_SPLITTING_PARTS = 10000 };

// For one substance.
typedef struct {
  double parts;   // that it wants; 0 stands for 1
  double fastest; // of its changes so far, in a unit of time
} SplittingNeed;

// It must not be moved.
typedef struct {
  SplittingNeed needs[MAX_SUBSTANCES]; // on every rank
  Table table;                         // the same as state; rank 0 owns the rows
  SplittingNeed *stored;
} Splitting;

// Adds its table, if the model has reactions.
void splitting_init(Splitting *splitting, const Model *model, TableList *tables);
void splitting_free(Splitting *splitting);
// Collective. Takes the needs from the table, wherever its rows are.
void splitting_start(Splitting *splitting, const World *world);

// Whether the substance diffuses far enough in an update for this to matter.
bool splitting_matters(const Substance *substance, const Model *model);

// What the reactions have done to a substance in one part.
typedef struct {
  const double *before, *after;
  const bool *is_open;
  size_t cells;
  uint32_t parts; // of the update
} ReactedPart;

// Collective.
void splitting_judge(Splitting *splitting, int substance, ReactedPart part, const World *world, Error *error);

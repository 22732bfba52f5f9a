// Smells, which diffuse over floor plans as substances do, through what is open of each cell and face.
#pragma once

#include "features/senses/smell_table.h"
#include "features/senses/stimuli.h"

// Older checkpoints have all smells in one table, in tiles of whole cells.
typedef struct {
  uint64_t amount[SMELL_BLOCK * SMELL_BLOCK];
} SmellTile;

typedef struct {
  const StimulusKind *kind;
  SmellTable state;
  SmellGrid grid;
  bool *solid;     // by object, as the grid has them
  uint64_t layout; // of the scene at that time
} Smell;

// Smells must not be moved.
typedef struct {
  Smell *items; // for the stimuli that some type smells
  size_t count;
  Table old_table; // empty, once smells_start() has been called
  SmellTile *old_tiles;
} Smells;

// Adds their tables.
void smells_init(Smells *smells, const World *world, TableList *tables);
void smells_free(Smells *smells);
// Once the tables have been restored.
void smells_start(Smells *smells, const World *world);
// Collective. Spreads the smells that are due, and tells the agents what is where they stand.
void smells_update(Smells *smells, World *world, const Stimuli *stimuli, Error *error);

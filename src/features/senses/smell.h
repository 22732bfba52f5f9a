// Smells, which diffuse on a grid of cells that walls divide. The grid is kept in tiles, which exist only
// where there is some smell, and belong to the rank that owns their middle. Amounts are integers, so sums do
// not depend on their order.
#pragma once

#include "features/senses/stimuli.h"

enum { TILE_SIDE_SHIFT = 4, TILE_SIDE = 1 << TILE_SIDE_SHIFT, TILE_CELLS = TILE_SIDE * TILE_SIDE };

typedef struct {
  uint64_t amount[TILE_CELLS];
} SmellTile;

// Where air passes from each cell, as bits, in one layout of the scene.
typedef struct {
  uint64_t layout;
  uint8_t links[TILE_CELLS];
} OpenFaces;

// Smells must not be moved.
typedef struct {
  Table table; // a tile's id says its stimulus, floor and place
  SmellTile *tiles;
  OpenFaces *open_faces;
} Smells;

void smells_init(Smells *smells);
// Collective. Spreads the smells that are due, and tells the agents what is where they stand.
void smells_update(Smells *smells, World *world, const Stimuli *stimuli);

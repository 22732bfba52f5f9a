// The tiles of a flow that a rank holds. They are read when first wanted, and dropped when long unused.
#pragma once

#include "base/map.h"
#include "base/memory.h"
#include "features/fluid/tile.h"

typedef struct {
  Tile *tile;
  uint64_t key, used_in; // the second is a round
} CachedTile;

// Start with {.source.flow = ...}.
typedef struct {
  FlowSource source;
  LIST(CachedTile) tiles;
  Map by_key;
  size_t bytes, bytes_kept; // now, and after the last clearing
  uint64_t round;
} TileCache;

// Starts a round, which is a step in which the flow is sampled. Tiles found earlier may go.
void tile_cache_begin_round(TileCache *cache);
// NULL on bad input.
const Tile *tile_cache_find(TileCache *cache, size_t frame, const Spot *spot, Error *error);
void tile_cache_free(TileCache *cache);

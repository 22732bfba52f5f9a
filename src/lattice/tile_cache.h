// A rank's copies of the tiles that it samples, wherever the originals are: on other ranks, or in a file.
#pragma once

#include "base/comm.h"
#include "base/map.h"
#include "base/memory.h"

typedef struct {
  uint64_t id, used_in; // the second is a round
  void *values;         // NULL until it is filled
} CachedTile;

// Start with `tile_bytes`, a multiple of 8, and zeros. A tile keeps its slot until it is dropped.
typedef struct {
  size_t tile_bytes;
  LIST(CachedTile) tiles; // by slot
  Map slot_of;            // by id
  size_t fetched;         // the slots before this are up to date; set it to 0 when the originals change
  size_t kept;            // by the last eviction
  uint64_t round;
} TileCache;

// Where tiles come from, for tile_cache_fetch().
typedef struct {
  const void *context;
  int (*owner)(const void *context, uint64_t id);
  // On the owner. False, with nothing written, for a tile that a sparse lattice does not have. Clear the
  // cache when such a lattice loses a tile.
  bool (*copy)(const void *context, uint64_t id, void *values);
} TileSource;

// Drops every tile. The cache may be used again.
void tile_cache_clear(TileCache *cache);
// Returns the tile's slot, which is new and unfilled if it had none, and marks it as used in this round.
uint32_t tile_cache_add(TileCache *cache, uint64_t id);
// The memory of a slot, for a caller that fills it itself. It starts as zeros.
void *tile_cache_fill(TileCache *cache, uint32_t slot);
// Collective. Fills the slots that are not up to date.
void tile_cache_fetch(TileCache *cache, TileSource source, Comm *comm);
// Starts a round of sampling. If the cache has grown large, the tiles that have not been used lately are
// dropped.
void tile_cache_begin_round(TileCache *cache);

// NULL if the tile has not been filled.
static inline const void *tile_cache_find(const TileCache *cache, uint64_t id) {
  uint32_t slot = map_find(&cache->slot_of, id);
  return slot == MAP_ABSENT ? NULL : cache->tiles.items[slot].values;
}

// Keeps the tiles of a flow that were used lately.
#include "features/fluid/tile_cache.h"

// Below this nothing is dropped, so that the frames of a small flow are read only once.
enum { SPARED_BYTES = 32 << 20 };

void tile_cache_begin_round(TileCache *cache) {
  cache->round++;
  if (cache->bytes < SPARED_BYTES || cache->bytes < cache->bytes_kept + cache->bytes_kept / 4) return;
  map_free(&cache->by_key);
  cache->by_key = (Map){0};
  uint32_t kept = 0;
  for (size_t i = 0; i < cache->tiles.count; i++) {
    CachedTile cached = cache->tiles.items[i];
    // Two rounds, since one may have been only a measure's.
    if (cached.used_in + 2 >= cache->round) {
      map_add(&cache->by_key, cached.key, kept);
      cache->tiles.items[kept++] = cached;
    } else {
      cache->bytes -= cached.tile->bytes;
      free(cached.tile);
    }
  }
  cache->tiles.count = kept;
  cache->bytes_kept = cache->bytes;
}

static uint64_t key_of(const FlowFile *flow, size_t frame, const Spot *spot) {
  uint64_t key = frame;
  for (int axis = 0; axis < 3; axis++)
    key = key * (flow->grid.points[axis] / TILE_SPANS + 1) + spot->span[axis] / TILE_SPANS;
  return key + 1;
}

const Tile *tile_cache_find(TileCache *cache, size_t frame, const Spot *spot, Error *error) {
  uint64_t key = key_of(cache->source.flow, frame, spot);
  uint32_t place = map_find(&cache->by_key, key);
  if (place == MAP_ABSENT) {
    Tile *tile = tile_read(&cache->source, frame, spot, error);
    if (!tile) return NULL;
    place = map_add(&cache->by_key, key, (uint32_t)cache->tiles.count);
    LIST_PUSH(cache->tiles, (CachedTile){.tile = tile, .key = key});
    cache->bytes += tile->bytes;
  }
  cache->tiles.items[place].used_in = cache->round;
  return cache->tiles.items[place].tile;
}

void tile_cache_free(TileCache *cache) {
  for (size_t i = 0; i < cache->tiles.count; i++) free(cache->tiles.items[i].tile);
  free(cache->tiles.items);
  map_free(&cache->by_key);
  flow_source_close(&cache->source);
}

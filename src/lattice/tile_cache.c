// Keeps copies of tiles, fetches them from their owners, and drops those that are no longer used.
#include "lattice/tile_cache.h"

#include "partition/sparse_exchange.h"
#include <assert.h>
#include <string.h>

// Below this nothing is evicted, so that the tiles of a small lattice are filled only once.
enum { SPARED_BYTES = 32 << 20 };

void tile_cache_clear(TileCache *cache) {
  for (size_t slot = 0; slot < cache->tiles.count; slot++) free(cache->tiles.items[slot].values);
  free(cache->tiles.items);
  map_free(&cache->slot_of);
  *cache = (TileCache){.tile_bytes = cache->tile_bytes};
}

uint32_t tile_cache_add(TileCache *cache, uint64_t id) {
  uint32_t slot = map_add(&cache->slot_of, id, (uint32_t)cache->tiles.count);
  if (slot == cache->tiles.count) LIST_PUSH(cache->tiles, (CachedTile){.id = id});
  cache->tiles.items[slot].used_in = cache->round;
  return slot;
}

void *tile_cache_fill(TileCache *cache, uint32_t slot) {
  assert(slot < cache->tiles.count && cache->tile_bytes % sizeof(uint64_t) == 0);
  CachedTile *tile = &cache->tiles.items[slot];
  if (!tile->values) tile->values = NEW(uint64_t, cache->tile_bytes / sizeof(uint64_t));
  return tile->values;
}

// An answer is a tile's id, and then its values.
static void answer_requests(const SparseExchange *asked, TileSource source, SparseExchange *answers) {
  for (size_t i = 0; i < sparse_count(asked); i++) {
    uint64_t *answer = memset(sparse_extend(answers, &asked->ranks.items[i], 1), 0, answers->size);
    *answer = *(const uint64_t *)sparse_record(asked, i);
    if (!source.copy(source.context, *answer, answer + 1))
      sparse_truncate(answers, sparse_count(answers) - 1);
  }
}

void tile_cache_fetch(TileCache *cache, TileSource source, Comm *comm) {
  SparseExchange asked = SPARSE_EXCHANGE_OF(uint64_t),
                 answers = {.size = sizeof(uint64_t) + cache->tile_bytes};
  for (; cache->fetched < cache->tiles.count; cache->fetched++) {
    CachedTile *tile = &cache->tiles.items[cache->fetched];
    int owner = source.owner(source.context, tile->id);
    if (owner != comm->rank) {
      sparse_send(&asked, owner, &tile->id);
    } else if (!source.copy(source.context, tile->id, tile_cache_fill(cache, (uint32_t)cache->fetched))) {
      free(tile->values);
      tile->values = NULL;
    }
  }
  if (sparse_exchange_with_flags(&asked, sparse_count(&asked) > 0, comm)) {
    answer_requests(&asked, source, &answers);
    sparse_exchange(&answers, comm);
  }
  for (size_t i = 0; i < sparse_count(&answers); i++) {
    const uint64_t *answer = sparse_record(&answers, i);
    memcpy(tile_cache_fill(cache, map_find(&cache->slot_of, *answer)), answer + 1, cache->tile_bytes);
  }
  sparse_free(&asked);
  sparse_free(&answers);
}

void tile_cache_begin_round(TileCache *cache) {
  cache->round++;
  size_t count = cache->tiles.count;
  if (count * cache->tile_bytes < SPARED_BYTES || count < cache->kept + cache->kept / 4) return;
  map_free(&cache->slot_of);
  cache->slot_of = (Map){0};
  uint32_t kept = 0;
  for (size_t slot = 0; slot < count; slot++) {
    CachedTile tile = cache->tiles.items[slot];
    // Two rounds, since one may have been only a measure's.
    if (tile.used_in + 2 >= cache->round) {
      map_add(&cache->slot_of, tile.id, kept);
      cache->tiles.items[kept++] = tile;
    } else {
      free(tile.values);
    }
  }
  cache->tiles.count = cache->kept = kept;
  cache->fetched = 0;
}

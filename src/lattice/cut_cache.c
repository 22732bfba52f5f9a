// Keeps the cuts of the cells that a surface is near, and the faces that have been found for them.
#include "lattice/cut_cache.h"

#include <string.h>

enum { INNER_FACES = 3, AXIS_BITS = 21 };

typedef struct CachedCut {
  Bounds box;
  bool has_cut, has_faces[INNER_FACES + 1];
  CutCell cut;
  CutFaces faces[INNER_FACES + 1]; // to the cell below along each axis, and then within it
} CachedCut;

#define APPEND_ALL(list, others)                                                                             \
  for (size_t item_ = 0; item_ < (others).count; item_++) LIST_PUSH(list, (others).items[item_])

static void empty(CachedCut *entry) {
  cut_cell_free(&entry->cut);
  for (int i = 0; i <= INNER_FACES; i++) free(entry->faces[i].items);
  *entry = (CachedCut){.box = entry->box};
}

void cut_cache_clear(CutCache *cache) {
  for (size_t i = 0; i < cache->entries.count; i++) {
    empty(cache->entries.items[i]);
    free(cache->entries.items[i]);
  }
  free((void *)cache->entries.items);
  map_free(&cache->by_cell);
  *cache = (CutCache){0};
}

void cut_cache_forget(CutCache *cache, Bounds bounds) {
  for (size_t i = 0; i < cache->entries.count; i++)
    if (bounds_meet(cache->entries.items[i]->box, bounds)) empty(cache->entries.items[i]);
}

static uint64_t key_of(const Obstacles *obstacles, Bounds box) {
  uint64_t key = 0;
  for (int axis = 0; axis < obstacles->dimensions; axis++)
    key = key << AXIS_BITS | (uint64_t)(box.low.at[axis] / (box.high.at[axis] - box.low.at[axis]) + 0.5);
  return key + 1;
}

static CachedCut *entry_for(const Obstacles *obstacles, Bounds box) {
  CutCache *cache = obstacles->cache;
  uint32_t place = map_add(&cache->by_cell, key_of(obstacles, box), (uint32_t)cache->entries.count);
  if (place == cache->entries.count) LIST_PUSH(cache->entries, NEW(CachedCut, 1));
  cache->entries.items[place]->box = box;
  return cache->entries.items[place];
}

const CutCell *cut_cache_find(const Obstacles *obstacles, Bounds box) {
  CachedCut *entry = entry_for(obstacles, box);
  if (!entry->has_cut) cut_cell(&entry->cut, obstacles, box);
  entry->has_cut = true;
  return &entry->cut;
}

static void copy_cut(CutCell *copy, const CutCell *cell) {
  copy->box = cell->box;
  copy->fragments.count = copy->leaves.count = copy->samples.count = 0;
  APPEND_ALL(copy->fragments, cell->fragments);
  APPEND_ALL(copy->leaves, cell->leaves);
  APPEND_ALL(copy->samples, cell->samples);
}

void cut_cache_cut(CutCell *cell, const Obstacles *obstacles, Bounds box) {
  if (obstacles->cache && map_find(&obstacles->cache->by_cell, key_of(obstacles, box)) != MAP_ABSENT) {
    copy_cut(cell, cut_cache_find(obstacles, box));
    return;
  }
  cut_cell(cell, obstacles, box);
  if (!obstacles->cache || cut_cell_is_whole(cell)) return;
  CachedCut *entry = entry_for(obstacles, box);
  copy_cut(&entry->cut, cell);
  entry->has_cut = true;
}

void cut_cache_add_faces(const CutCell *lower, const CutCell *upper, int axis, const Obstacles *obstacles,
                         CutFaces *faces) {
  if (!obstacles->cache || !lower || !upper) {
    cut_cell_add_faces(lower, upper, axis, obstacles, faces);
    return;
  }
  CachedCut *entry = entry_for(obstacles, upper->box);
  if (!entry->has_faces[axis]) cut_cell_add_faces(lower, upper, axis, obstacles, &entry->faces[axis]);
  entry->has_faces[axis] = true;
  APPEND_ALL(*faces, entry->faces[axis]);
}

void cut_cache_add_inner_faces(const CutCell *cell, const Obstacles *obstacles, CutFaces *faces) {
  if (!obstacles->cache || cell->leaves.count == 1) {
    cut_cell_add_inner_faces(cell, obstacles, faces);
    return;
  }
  CachedCut *entry = entry_for(obstacles, cell->box);
  if (!entry->has_faces[INNER_FACES]) cut_cell_add_inner_faces(cell, obstacles, &entry->faces[INNER_FACES]);
  entry->has_faces[INNER_FACES] = true;
  APPEND_ALL(*faces, entry->faces[INNER_FACES]);
}

// A map from ids to indices. Keys are never 0. All zeros is an empty map.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MAP_ABSENT UINT32_MAX

typedef struct {
  uint64_t key;
  uint32_t value;
} MapSlot;

typedef struct {
  MapSlot *slots;
  size_t count, capacity;
} Map;

// Spreads ids, which come in runs, evenly over 32 bits.
static inline uint32_t map_hash(uint64_t key) {
  return (uint32_t)((key ^ key >> 29) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static inline MapSlot *map_slot(const Map *map, uint64_t key) {
  size_t at = (size_t)((uint64_t)map_hash(key) * map->capacity >> 32);
  while (map->slots[at].key != key && map->slots[at].key != 0) at = at + 1 == map->capacity ? 0 : at + 1;
  return &map->slots[at];
}

static inline uint32_t map_find(const Map *map, uint64_t key) {
  if (map->count == 0) return MAP_ABSENT;
  const MapSlot *slot = map_slot(map, key);
  return slot->key ? slot->value : MAP_ABSENT;
}

// The key's value. A key that is new gets `value`.
uint32_t map_add(Map *map, uint64_t key, uint32_t value);
// Makes room for this many keys in all, and little more.
void map_reserve(Map *map, size_t count);
// Replaces the contents: each of `keys` maps to its index.
void map_index(Map *map, const uint64_t *keys, size_t count);
void map_free(Map *map);

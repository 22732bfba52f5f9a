// A hash table from 64-bit keys to 32-bit indices.
#include "base/map.h"

#include "base/memory.h"

#include <assert.h>

static void resize(Map *map, size_t capacity) {
  Map larger = {.count = map->count, .capacity = capacity + 16};
  larger.slots = NEW(MapSlot, larger.capacity);
  for (size_t i = 0; i < map->capacity; i++)
    if (map->slots[i].key) *map_slot(&larger, map->slots[i].key) = map->slots[i];
  free(map->slots);
  *map = larger;
}

uint32_t map_add(Map *map, uint64_t key, uint32_t value) {
  assert(key != 0);
  if (2 * map->count >= map->capacity) resize(map, 4 * map->count);
  MapSlot *slot = map_slot(map, key);
  if (slot->key == 0) {
    *slot = (MapSlot){key, value};
    map->count++;
  }
  return slot->value;
}

void map_reserve(Map *map, size_t count) {
  if (2 * count >= map->capacity) resize(map, 2 * count + count / 4);
}

void map_index(Map *map, const uint64_t *keys, size_t count) {
  map_free(map);
  resize(map, 4 * count);
  for (size_t i = 0; i < count; i++) map_add(map, keys[i], (uint32_t)i);
}

void map_free(Map *map) {
  free(map->slots);
  *map = (Map){0};
}

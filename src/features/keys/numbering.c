// A hash table from the values of keys to the numbers of groups.
#include "features/keys/numbering.h"

#include "base/random.h"

#include <string.h>

enum { FIRST_SLOTS = 16 };

uint64_t keys_hash(const uint64_t *keys, size_t width) {
  uint64_t hash = 0;
  for (size_t i = 0; i < width; i++) hash = random_scramble(hash + keys[i] + 1);
  return hash;
}

static uint32_t *slot_for(const KeyNumbering *numbering, const uint64_t *keys) {
  size_t mask = numbering->slot_count - 1, width = numbering->width;
  for (size_t at = keys_hash(keys, width) & mask;; at = (at + 1) & mask) {
    uint32_t *slot = &numbering->slots[at];
    if (*slot == NO_GROUP) return slot;
    const uint64_t *known = key_numbering_keys(numbering, *slot);
    size_t same = 0;
    while (same < width && known[same] == keys[same]) same++;
    if (same == width) return slot;
  }
}

static void make_slots(KeyNumbering *numbering, size_t count) {
  free(numbering->slots);
  numbering->slots = NEW(uint32_t, count);
  numbering->slot_count = count;
  for (uint32_t number = 1; number <= numbering->count; number++)
    *slot_for(numbering, key_numbering_keys(numbering, number)) = number;
}

void key_numbering_clear(KeyNumbering *numbering) {
  numbering->count = 0;
  LIST_RESIZE(numbering->keys, numbering->width);
  for (size_t i = 0; i < numbering->width; i++) numbering->keys.items[i] = NO_KEY;
  make_slots(numbering, FIRST_SLOTS);
}

uint32_t key_numbering_find(const KeyNumbering *numbering, const uint64_t *keys) {
  return *slot_for(numbering, keys);
}

uint32_t key_numbering_add(KeyNumbering *numbering, const uint64_t *keys) {
  uint32_t *slot = slot_for(numbering, keys);
  if (*slot != NO_GROUP) return *slot;
  *slot = ++numbering->count;
  for (size_t i = 0; i < numbering->width; i++) LIST_PUSH(numbering->keys, keys[i]);
  if (2 * (size_t)numbering->count > numbering->slot_count) make_slots(numbering, 2 * numbering->slot_count);
  return numbering->count;
}

void key_numbering_free(KeyNumbering *numbering) {
  free(numbering->keys.items);
  free(numbering->slots);
}

// Numbers the different values of some keys from 1, in the order in which they come.
#pragma once

#include "base/memory.h"

enum { NO_GROUP = 0 };

// Start with the width, and zeros. Keys are compared by their bits.
typedef struct {
  size_t width;        // the keys of a group
  uint32_t count;      // the highest number
  LIST(uint64_t) keys; // by number. Those of NO_GROUP are all NO_KEY
  uint32_t *slots;     // a hash table of the numbers
  size_t slot_count;
} KeyNumbering;

#define NO_KEY UINT64_MAX

static inline const uint64_t *key_numbering_keys(const KeyNumbering *numbering, uint32_t number) {
  return numbering->keys.items + number * numbering->width;
}

uint64_t keys_hash(const uint64_t *keys, size_t width);
// Forgets all. It comes before any other call.
void key_numbering_clear(KeyNumbering *numbering);
// NO_GROUP if they are new.
uint32_t key_numbering_find(const KeyNumbering *numbering, const uint64_t *keys);
uint32_t key_numbering_add(KeyNumbering *numbering, const uint64_t *keys);
void key_numbering_free(KeyNumbering *numbering);

// Finds the agents that touch an agent, from the world's contacts and from the siblings of members.
#pragma once

#include "world/world.h"

// A row's contacts are a chain. Link 2c + 1 is contact c seen from its first agent, 2c + 2 is it seen from
// its second, and 0 is the end.
typedef uint32_t Link;
_Static_assert(2 * (uint64_t)MAX_PAIRS_PER_RANK < UINT32_MAX, "every contact has two links");

// A row's mark has a bit for each search that would find it; and, this many places up, for each by which it
// may find another. Further searches share those bits.
enum { MARKED_SEARCHES = 16 };

// What it keeps is made at its first use after an exchange.
typedef struct {
  const World *world;
  uint32_t *bit_of;     // by search; 0 for one that is not by touch
  LIST(uint32_t) marks; // none if every search finds all that touch
  LIST(Link) first_link, next_link;
  uint64_t made_at;
  RowList members, siblings; // scratch
  LIST(size_t) sibling_ends; // likewise
} Touching;

Touching touching_create(const World *world);
void touching_free(Touching *touching);
// As neighbours_sift() and neighbours_find().
size_t touching_sift(Touching *touching, int search, const Row *rows, size_t count, uint32_t *chosen);
void touching_find(Touching *touching, int search, const Row *rows, size_t count, RowList *found,
                   size_t *ends);

// Sets each row's mark as if it had no contacts.
KERNEL_DECLARE(void, touching_mark, const Agents *agents, const uint32_t *bit_of, uint32_t *marks);

// Finds the sites that are adjacent to an agent's, and the agents on them.
#pragma once

#include "base/kernel.h"
#include "features/sites/sites.h"

// As neighbours_find() and world_find_contacts().
void adjacency_find(const World *world, const Search *search, const Row *rows, size_t count, RowList *found,
                    size_t *ends);
void adjacency_list_contacts(World *world);

// How many adjacent sites each type occupies, in a byte each. Where that is room enough, counting needs no
// list.
typedef uint64_t Neighbourhood;
bool adjacency_can_count(const World *world);
// How many each agent would find. `known`, by slot, is 0 until it is filled in here, and serves every search.
void adjacency_count(const World *world, const Search *search, const Row *rows, const uint32_t *slots,
                     size_t count, Neighbourhood *restrict known, double *restrict counts);

// Appends the adjacent sites whose occupants' types `takes` has true for. The list has room, and a vector to
// spare.
KERNEL_DECLARE(void, adjacency_select, const Sites *sites, const bool *takes, const Row *homes,
               const SiteArcs *arcs, size_t count, RowList *found, size_t *ends);

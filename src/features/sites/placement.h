// Finds sites for new agents. Every call is collective unless it says otherwise.
#pragma once

#include "population/initialiser.h"

// As nursery_scatter(), on vacant sites drawn by lot. A source makes no more than there is room for.
Row lodging_scatter(Nursery *nursery, const Supply *supply, uint64_t total, uint64_t id_base, Error *error);
// Gives the agents from `first` on, which have their sites' ids, the places of those. `lines` says where in
// the file each is, or is NULL.
bool lodging_place(World *world, Row first, const char *path, const long *lines, Error *error);
// Not collective. Puts a newborn on its parent's site, bound for a vacant one next to it.
void lodging_bear(World *world, Row child, Row parent);

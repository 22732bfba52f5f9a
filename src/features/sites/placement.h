// Finds sites for new agents. Every call is collective unless it says otherwise.
#pragma once

#include "population/initialiser.h"

// As initialiser_scatter(), on vacant sites chosen at random. A source makes no more than there is room for.
Row site_placement_scatter(Initialiser *initialiser, const Source *source, uint64_t total, uint64_t id_base,
                           Error *error);
// Gives the agents from `first` on, which have their sites' ids, the places of those. `lines` says where in
// the file each is, or is NULL.
bool site_placement_by_id(World *world, Row first, const char *path, const long *lines, Error *error);
// Not collective. Puts a newborn on its parent's site, bound for a vacant one next to it.
void site_placement_beside_parent(World *world, Row child, Row parent);

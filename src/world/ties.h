// Finds agents' ties: two agents are tied if they touch or are bonded. The world's own lists leave out the
// ties within bodies; these calls find them anew.
#pragma once

#include "world/world.h"

// Adds the ties among these rows that have an owned end, some of them twice. Given NULL, among all rows. Call
// after an exchange.
void ties_among(const World *world, const RowList *rows, Pairs *ties);
// Adds the agents that are bonded to an owned member and held with it, but do not touch it.
void ties_add_distant_siblings(const World *world, Row member, RowList *found);

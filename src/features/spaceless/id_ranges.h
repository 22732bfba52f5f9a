// The plain cut, which gives each rank a range of ids.
#pragma once

#include "partition/migration.h"

// Puts the rows, of which none may be a ghost, in the order of their ids.
void id_ranges_sort(Table *table);
// Collective. The rows of a sorted table that must leave for the ranges to have equal work, given by row.
SendList id_ranges_emigrants(const Table *table, const uint32_t *work, const Comm *comm);

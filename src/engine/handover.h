// Fills the empty tables of a world from another world, or from a snapshot. Nothing here is collective.
#pragma once

#include "io/output_tables.h"
#include "world/world.h"

// From a world of another revision of the model. A column that is new is all zeros.
void handover_copy(World *world, const TableList *tables, const World *old, const TableList *old_tables);
// From a snapshot. Fails if it lacks what the model's question reads.
void handover_from_snapshot(World *world, const OutputTable *agents, Error *error);

// Patches never move, so they are kept at the front of the table, in the order of their cells. A rebuild, the
// active set and the list of pairs pass them by.
#pragma once

#include "partition/migration.h"

struct World;

// All zeros is as after patch_rows_scatter().
typedef struct {
  Row count; // owned
  bool are_gathered;
  uint64_t gatherings; // changes whenever these rows or this rank's blocks have, even where there are no rows
  SendList border;     // their copies for other ranks
  double border_reach;
} PatchRows;

void patch_rows_free(PatchRows *patches);
// The blocks have new owners, so patches migrate with the agents in the next rebuild.
void patch_rows_scatter(PatchRows *patches);
// After that migration, puts them at the front again. There must be no ghosts.
void patch_rows_gather(struct World *world);
// Adds the copies that other ranks need, and perhaps some from a little farther in.
void patch_rows_add_border(struct World *world, double reach, SendList *copies);

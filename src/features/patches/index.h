// The index of who is on which patch. It covers a window: the slices of the box, along each axis, that come
// within the ghosts' reach of this rank's blocks. Every cell outside maps to a slot that stays empty.
#pragma once

#include "features/patches/settings.h"
#include "world/world.h"

// A cell's place in the window.
typedef uint32_t SlotNumber;
#define SLOT_NONE UINT32_MAX

typedef struct {
  Row patch, first; // the second heads the list of its agents. Either may be ROW_NONE
} PatchSlot;

typedef struct {
  Row next, previous;
  SlotNumber slot; // SLOT_NONE unless the row is in a list
} OccupantLink;

// How many agents of some types each slot has, for the searches that only count them.
typedef struct {
  TypeSet types;
  uint8_t *counts;
  bool has_overflowed; // since the last exchange
} PatchTally;

typedef struct {
  PatchTiling tiling;
  // A slot is the sum of these over the axes. They go on for `margin` cells beyond both ends, around a
  // periodic axis. A cell outside has 0.
  SlotNumber *offsets[3];
  int32_t margin[3];
  size_t slot_count;
  PatchSlot *slots;
  LIST(OccupantLink) links; // by row, from `first_linked` on
  Row first_linked;
  RowList ghost_slots; // those whose patches are ghosts
  LIST(PatchTally) tallies;
  int vacant; // as in the settings
  // What the window was made for.
  uint64_t gatherings, rebuilds, rearrangements;
  double reach;
} PatchIndex;

// Set the margins and add the tallies before the first update.
void patch_index_init(PatchIndex *occupancy, const Model *model);
void patch_index_free(PatchIndex *occupancy);
// Not collective. After an exchange.
void patch_index_update(World *world);
// These two take constant time, and pass over a row that is out, or in, already. Rows may have been appended.
// Adding a patch again sets its `vacant` anew.
void patch_index_remove(World *world, Row row);
void patch_index_add(World *world, Row row);
// Asks the processor for what an agent in this row, at this position, is about to read and change.
void patch_index_prefetch(const World *world, Row row, Position position);
// Not collective.
bool patch_index_validate(const World *world, Error *error);

static inline SlotNumber patch_index_slot(const PatchIndex *occupancy, CellCoordinates index) {
  return occupancy->offsets[0][index.at[0]] + occupancy->offsets[1][index.at[1]] +
         occupancy->offsets[2][index.at[2]];
}
static inline const PatchSlot *patch_index_at(const PatchIndex *occupancy, Position position) {
  return &occupancy->slots[patch_index_slot(occupancy, patch_coordinates_at(&occupancy->tiling, position))];
}
static inline Row patch_index_next(const PatchIndex *occupancy, Row row) {
  return occupancy->links.items[row - occupancy->first_linked].next;
}
static inline bool patch_index_has(const PatchIndex *occupancy, Row row) {
  Row link = row - occupancy->first_linked;
  return link < occupancy->links.count && occupancy->links.items[link].slot != SLOT_NONE;
}

// Keeps the lists of the agents on each patch, the tallies, and the patches' `vacant`.
#include "features/patches/index.h"

#include "base/invariant.h"
#include "features/patches/state.h"
#include "world/ghosts.h"

#include <string.h>

enum { ROWS_AHEAD = 24 };

// So that a change of the skin seldom needs a new window.
static const double window_margin = 1.5;

void patch_index_init(PatchIndex *occupancy, const Model *model) {
  *occupancy = (PatchIndex){.tiling = patch_settings(model)->tiling, .vacant = patch_settings(model)->vacant};
}

static void free_window(PatchIndex *occupancy) {
  for (int axis = 0; axis < 3; axis++)
    if (occupancy->offsets[axis]) free(occupancy->offsets[axis] - occupancy->margin[axis]);
  free(occupancy->slots);
  for (size_t i = 0; i < occupancy->tallies.count; i++) free(occupancy->tallies.items[i].counts);
}

void patch_index_free(PatchIndex *occupancy) {
  free_window(occupancy);
  free(occupancy->links.items);
  free(occupancy->ghost_slots.items);
  free(occupancy->tallies.items);
}

// Counts for each slice the blocks that begin there, less those that have ended.
static void mark_slices(const PatchTiling *tiling, int axis, const Block *block, double reach, int *starts) {
  int64_t count = tiling->counts[axis], spare = (int64_t)fmin(reach / tiling->size + 2, (double)count);
  double per_quantum = tiling->box->quantum.at[axis] / tiling->size;
  int64_t low = (int64_t)(block->low[axis] * per_quantum) - spare,
          end = (int64_t)(((double)block->low[axis] + block->last[axis]) * per_quantum) + spare + 1;
  for (int64_t image = -count; image <= count; image += count) {
    int64_t from = low + image < 0 ? 0 : low + image, to = end + image > count ? count : end + image;
    if (from >= to || (image != 0 && !tiling->box->periodic[axis])) continue;
    starts[from]++;
    starts[to]--;
  }
}

// Returns the stride of the next axis. Slice 0 of the window stands for all that are outside it.
static size_t lay_out_axis(PatchIndex *occupancy, const World *world, const BlockList *blocks, int axis,
                           size_t stride) {
  const PatchTiling *tiling = &occupancy->tiling;
  int64_t count = tiling->counts[axis], margin = occupancy->margin[axis];
  SlotNumber *offsets = occupancy->offsets[axis] = NEW(SlotNumber, (size_t)(count + 2 * margin)) + margin;
  if (axis >= tiling->box->dimensions) return stride;
  int *starts = NEW(int, (size_t)count + 1), covering = 0;
  for (size_t i = 0; i < blocks->count; i++)
    if (blocks->items[i].owner == world->comm->rank)
      mark_slices(tiling, axis, &blocks->items[i], occupancy->reach, starts);
  size_t slices = 1;
  for (int64_t at = 0; at < count; at++)
    if ((covering += starts[at]) > 0) offsets[at] = (SlotNumber)(slices++ * stride);
  for (int64_t at = 0; tiling->box->periodic[axis] && at < margin; at++) {
    offsets[count + at] = offsets[at];
    offsets[-1 - at] = offsets[count - 1 - at];
  }
  free(starts);
  return slices * stride;
}

// SLOT_NONE outside the window.
static inline SlotNumber slot_within(const PatchIndex *occupancy, Position position) {
  CellCoordinates index = patch_coordinates_at(&occupancy->tiling, position);
  SlotNumber x = occupancy->offsets[0][index.at[0]], y = occupancy->offsets[1][index.at[1]],
             z = occupancy->offsets[2][index.at[2]];
  return x && y && (z || occupancy->tiling.box->dimensions == 2) ? x + y + z : SLOT_NONE;
}

static inline void note_vacancy(const PatchIndex *occupancy, Agents *agents, const PatchSlot *slot) {
  if (occupancy->vacant && slot->patch != ROW_NONE)
    ((uint8_t *)agents->variable[occupancy->vacant])[slot->patch] = slot->first == ROW_NONE;
}

// A ghost may also come in the middle of the turns.
static void add_patch(PatchIndex *occupancy, Agents *agents, Row row) {
  SlotNumber slot = slot_within(occupancy, agents->position[row]);
  if (slot == SLOT_NONE) return;
  if (row >= agents->table.owned && occupancy->slots[slot].patch != row)
    LIST_PUSH(occupancy->ghost_slots, slot);
  occupancy->slots[slot].patch = row;
  note_vacancy(occupancy, agents, &occupancy->slots[slot]);
}

static void make_window(PatchIndex *occupancy, World *world, double reach) {
  free_window(occupancy);
  occupancy->reach = window_margin * reach;
  occupancy->gatherings = world->patches.gatherings;
  BlockList blocks = decomposition_blocks(&world->decomposition);
  size_t count = 1;
  for (int axis = 0; axis < 3; axis++) count = lay_out_axis(occupancy, world, &blocks, axis, count);
  free(blocks.items);
  occupancy->slot_count = count;
  occupancy->slots = memory_resize(NULL, count, sizeof(PatchSlot));
  memset(occupancy->slots, UINT8_MAX, count * sizeof(PatchSlot));
  // Counting reads whole words.
  for (size_t i = 0; i < occupancy->tallies.count; i++)
    occupancy->tallies.items[i].counts = NEW(uint8_t, count + sizeof(uint64_t));
  occupancy->first_linked = world->patches.count;
  for (Row row = 0; row < world->patches.count; row++) add_patch(occupancy, &world->agents, row);
}

static inline void prefetch_slot(const PatchIndex *occupancy, SlotNumber slot) {
  if (slot == SLOT_NONE) return;
  __builtin_prefetch(occupancy->slots + slot);
  for (size_t i = 0; i < occupancy->tallies.count; i++)
    __builtin_prefetch(occupancy->tallies.items[i].counts + slot);
}

// It takes time by the agents that were there, and not by the patches.
static void empty_window(PatchIndex *occupancy, Agents *agents) {
  for (size_t i = 0; i < occupancy->ghost_slots.count; i++)
    occupancy->slots[occupancy->ghost_slots.items[i]].patch = ROW_NONE;
  for (size_t i = 0; i < occupancy->links.count; i++) {
    if (i + ROWS_AHEAD < occupancy->links.count)
      prefetch_slot(occupancy, occupancy->links.items[i + ROWS_AHEAD].slot);
    SlotNumber slot = occupancy->links.items[i].slot;
    if (slot == SLOT_NONE) continue;
    occupancy->slots[slot].first = ROW_NONE;
    note_vacancy(occupancy, agents, &occupancy->slots[slot]);
    for (size_t k = 0; k < occupancy->tallies.count; k++) occupancy->tallies.items[k].counts[slot] = 0;
  }
}

static inline void link_row(PatchIndex *occupancy, Agents *agents, Row row) {
  OccupantLink *links = occupancy->links.items;
  SlotNumber slot = slot_within(occupancy, agents->position[row]);
  Row next = slot == SLOT_NONE ? ROW_NONE : occupancy->slots[slot].first;
  links[row - occupancy->first_linked] = (OccupantLink){next, ROW_NONE, slot};
  if (slot == SLOT_NONE) return;
  if (next != ROW_NONE) links[next - occupancy->first_linked].previous = row;
  occupancy->slots[slot].first = row;
  note_vacancy(occupancy, agents, &occupancy->slots[slot]);
  for (size_t i = 0; i < occupancy->tallies.count; i++) {
    PatchTally *tally = &occupancy->tallies.items[i];
    if (types_hold(tally->types, agents->type[row]) && ++tally->counts[slot] == 0)
      tally->has_overflowed = true;
  }
}

// They keep it up to date, if nothing else moves an agent or a row.
static bool is_kept_by_turns(const PatchIndex *occupancy, const World *world) {
  const Table *table = &world->agents.table;
  if (!world->model->is_still || !occupancy->slots) return false;
  for (size_t i = 0; i < occupancy->tallies.count; i++)
    if (occupancy->tallies.items[i].has_overflowed) return false;
  return occupancy->rebuilds == world->rebuilds ||
         (world->comm->size == 1 && occupancy->rearrangements == table->rearrangements &&
          occupancy->first_linked + occupancy->links.count == table->count);
}

void patch_index_update(World *world) {
  PatchIndex *occupancy = &patch_state(world)->occupancy;
  Agents *agents = &world->agents;
  bool is_kept = is_kept_by_turns(occupancy, world);
  occupancy->rebuilds = world->rebuilds;
  if (is_kept) return;
  occupancy->rearrangements = agents->table.rearrangements;
  double reach = ghosts_reach_with_skin(world);
  bool covers = reach <= occupancy->reach || world->comm->size == 1;
  if (occupancy->slots && covers && occupancy->gatherings == world->patches.gatherings)
    empty_window(occupancy, agents);
  else
    make_window(occupancy, world, reach);
  occupancy->ghost_slots.count = 0;
  for (size_t i = 0; i < occupancy->tallies.count; i++) occupancy->tallies.items[i].has_overflowed = false;
  LIST_RESIZE(occupancy->links, agents->table.count - occupancy->first_linked);
  for (Row row = occupancy->first_linked; row < agents->table.count; row++) {
    if (row + ROWS_AHEAD < agents->table.count)
      prefetch_slot(occupancy, slot_within(occupancy, agents->position[row + ROWS_AHEAD]));
    if (row < agents->table.owned || !types_hold(world->model->patches, agents->type[row])) {
      link_row(occupancy, agents, row);
      continue;
    }
    occupancy->links.items[row - occupancy->first_linked].slot = SLOT_NONE;
    add_patch(occupancy, agents, row);
  }
}

void patch_index_remove(World *world, Row row) {
  PatchIndex *occupancy = &patch_state(world)->occupancy;
  OccupantLink *links = occupancy->links.items;
  Row first = occupancy->first_linked;
  if (row - first >= occupancy->links.count || links[row - first].slot == SLOT_NONE) return;
  OccupantLink link = links[row - first];
  PatchSlot *slot = &occupancy->slots[link.slot];
  links[row - first].slot = SLOT_NONE;
  *(link.previous == ROW_NONE ? &slot->first : &links[link.previous - first].next) = link.next;
  if (link.next != ROW_NONE) links[link.next - first].previous = link.previous;
  note_vacancy(occupancy, &world->agents, slot);
  for (size_t i = 0; i < occupancy->tallies.count; i++) {
    PatchTally *tally = &occupancy->tallies.items[i];
    tally->counts[link.slot] -= types_hold(tally->types, world->agents.type[row]);
  }
}

void patch_index_add(World *world, Row row) {
  PatchIndex *occupancy = &patch_state(world)->occupancy;
  if (!occupancy->slots) return;
  if (types_hold(world->model->patches, world->agents.type[row])) {
    add_patch(occupancy, &world->agents, row);
    return;
  }
  while (occupancy->links.count <= row - occupancy->first_linked)
    LIST_PUSH(occupancy->links, (OccupantLink){.slot = SLOT_NONE});
  if (occupancy->links.items[row - occupancy->first_linked].slot == SLOT_NONE)
    link_row(occupancy, &world->agents, row);
}

void patch_index_prefetch(const World *world, Row row, Position position) {
  enum { MOST_LINES = 3 };
  const PatchIndex *occupancy = &patch_state(world)->occupancy;
  CellCoordinates at = patch_coordinates_at(&occupancy->tiling, position);
  SlotNumber across = occupancy->offsets[0][at.at[0]] + occupancy->offsets[2][at.at[2]];
  int32_t lines = occupancy->margin[1] < MOST_LINES ? occupancy->margin[1] : MOST_LINES;
  __builtin_prefetch(occupancy->links.items + (row - occupancy->first_linked));
  for (int32_t y = -lines; y <= lines; y++) {
    SlotNumber slot = across + occupancy->offsets[1][at.at[1] + y];
    if (y == 0 || occupancy->tallies.count == 0 || world->patches.count > 0)
      __builtin_prefetch(occupancy->slots + slot);
    for (size_t i = 0; i < occupancy->tallies.count; i++)
      __builtin_prefetch(occupancy->tallies.items[i].counts + slot);
  }
}

static bool slot_validate(const PatchIndex *occupancy, const Agents *agents, SlotNumber slot, size_t *listed,
                          Error *error) {
  const PatchSlot *occupants = &occupancy->slots[slot];
  Row patch = occupants->patch;
  bool good = patch == ROW_NONE || INVARIANT(error, slot_within(occupancy, agents->position[patch]) == slot);
  // A ghost may have been told of agents that this rank does not see.
  if (patch < agents->table.owned && occupancy->vacant) {
    const uint8_t *vacant = agents->variable[occupancy->vacant];
    good &= INVARIANT(error, vacant[patch] == (occupants->first == ROW_NONE));
  }
  for (size_t i = 0; good && i < occupancy->tallies.count; i++) {
    uint8_t count = 0;
    for (Row row = occupants->first; row != ROW_NONE; row = patch_index_next(occupancy, row))
      count += types_hold(occupancy->tallies.items[i].types, agents->type[row]);
    good = INVARIANT(error, count == occupancy->tallies.items[i].counts[slot]);
  }
  for (Row row = occupants->first; good && row != ROW_NONE; row = patch_index_next(occupancy, row), ++*listed)
    good = INVARIANT(error, slot_within(occupancy, agents->position[row]) == slot);
  return good;
}

bool patch_index_validate(const World *world, Error *error) {
  const PatchIndex *occupancy = &patch_state(world)->occupancy;
  const Agents *agents = &world->agents;
  size_t listed = 0, within = 0;
  for (SlotNumber slot = 0; slot < occupancy->slot_count; slot++)
    if (!slot_validate(occupancy, agents, slot, &listed, error)) return false;
  for (Row row = 0; occupancy->slots && row < agents->table.count; row++) {
    bool is_within = slot_within(occupancy, agents->position[row]) != SLOT_NONE;
    if (!INVARIANT(error, is_within || row >= agents->table.owned)) return false;
    within += is_within && !types_hold(world->model->patches, agents->type[row]);
  }
  return INVARIANT(error, listed == within);
}

// The groups that an entry of `start` draws from a table. Their members take its ids in order.
#pragma once

#include "base/random.h"
#include "model/group_table.h"
#include "world/world.h"

// A group's row follows from its number alone. Only where each block of groups begins is kept.
typedef struct DrawnGroups {
  const GroupTable *table;
  RandomKey key;
  uint64_t first_id, first_number;
  uint64_t block_size, count;  // in groups. The last group may be cut short
  LIST(uint64_t) block_starts; // in agents; one more than there are blocks
} DrawnGroups;

// Collective. Release `block_starts.items` with free().
DrawnGroups start_groups_draw(const World *world, const Source *source, uint64_t first_id,
                              uint64_t first_number);
// Fills in the inputs of model/group_table.h for these rows. It is quickest if their ids rise.
void start_groups_describe(const DrawnGroups *groups, const uint64_t *ids, const Row *rows, size_t count,
                           double *const inputs[GROUP_INPUTS]);

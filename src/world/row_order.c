// Sorts the rows of agents by position, and by whether they sleep.
#include "world/row_order.h"

#include <assert.h>

enum { PINNED_KEY };

// Returns the number of pinned members.
static Row gather_members(const Agents *agents, Row *order, Row count) {
  Row *keys = NEW(Row, count), *sorted = NEW(Row, count);
  Map key_of = {0};
  for (Row i = 0; i < count; i++)
    if (agents->held[order[i]] == HELD_MOVING)
      keys[i] = map_add(&key_of, agents->body[order[i]], (uint32_t)key_of.count + 1);
  Row free_key = (Row)key_of.count + 1, *next = NEW(Row, (size_t)free_key + 2);
  for (Row i = 0; i < count; i++) next[1 + (keys[i] = agents->held[order[i]] ? keys[i] : free_key)]++;
  Row pinned = next[1 + PINNED_KEY];
  for (Row key = 0; key < free_key; key++) next[key + 1] += next[key];
  for (Row i = 0; i < count; i++) sorted[next[keys[i]]++] = order[i];
  for (Row i = 0; i < count; i++) order[i] = sorted[i];
  map_free(&key_of);
  free(next);
  free(sorted);
  free(keys);
  return pinned;
}

Row row_order_sort(Agents *agents, Row first, Grid *grid, double width) {
  assert(agents->table.count == agents->table.owned);
  Row count = agents->table.owned - first;
  grid_build(grid, agents->box, (GridInput){.positions = agents->position, .first = first, .count = count},
             width);
  bool any_held = agents_count_held(agents, first, HELD_MOVING) > 0;
  Row pinned = any_held ? gather_members(agents, grid->row.items, count) : 0;
  table_reorder_from(&agents->table, first, grid->row.items);
  return pinned;
}

// Sorts the rows of agents by position, and by whether they sleep.
#include "world/row_order.h"

#include "neighbours/grid.h"

#include <assert.h>
#include <string.h>

// Free agents are sorted by kind within stretches of this many, which the cache holds.
enum { STRETCH = 8192 };

static void sort_by_keys(Row *order, Row count, const Row *keys, Row key_count) {
  Row *next = NEW(Row, (size_t)key_count + 1), *sorted = memory_resize(NULL, count, sizeof(Row));
  for (Row i = 0; i < count; i++) next[keys[i] + 1]++;
  for (Row key = 1; key < key_count; key++) next[key] += next[key - 1];
  for (Row i = 0; i < count; i++) sorted[next[keys[i]]++] = order[i];
  memcpy(order, sorted, count * sizeof *order);
  free(sorted);
  free(next);
}

// Returns the number that may sleep.
static Row gather_members(const Agents *agents, Row *order, Row count, float ordinary_radius) {
  Row *keys = NEW(Row, count), sleepers = 0;
  Map key_of = {0};
  for (Row i = 0; i < count; i++) {
    Row row = order[i];
    if (agents_are_at_rest(agents, row) && agents->position[row].radius <= ordinary_radius)
      sleepers++;
    else if (agents->held[row])
      keys[i] = map_add(&key_of, agents->body[row], (uint32_t)key_of.count + 1);
  }
  Row free_key = (Row)key_of.count + 1;
  for (Row i = 0; i < count; i++) keys[i] = agents->held[order[i]] ? keys[i] : free_key;
  sort_by_keys(order, count, keys, free_key + 1);
  map_free(&key_of);
  free(keys);
  return sleepers;
}

// Rules run on a type at a time, and often only on the agents that can move. Consecutive rows load fastest.
static void gather_kinds(const Agents *agents, Row *order, Row count) {
  Row keys[STRETCH];
  for (Row *end = order + count; order < end; order += count) {
    count = end - order < STRETCH ? (Row)(end - order) : STRETCH;
    for (Row i = 0; i < count; i++)
      keys[i] = 2U * agents->type[order[i]] + (agents->motion[order[i]].mass == 0);
    sort_by_keys(order, count, keys, 2 * (Row)agents->model->types.count);
  }
}

Row row_order_sort(Agents *agents, Row first, double width, float ordinary_radius) {
  assert(agents->table.count == agents->table.owned);
  Row count = agents->table.owned - first;
  Row *order = grid_order(agents->box,
                          (Spheres){.positions = agents->position, .first = first, .count = count}, width);
  Row held = agents_count_held(agents, first, HELD_MOVING);
  Row sleepers = held > 0 ? gather_members(agents, order, count, ordinary_radius) : 0;
  if (agents->model->types.count > 1) gather_kinds(agents, order + held, count - held);
  table_reorder_from(&agents->table, first, order);
  free(order);
  return sleepers;
}

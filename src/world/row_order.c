// Sorts the rows of agents by position, and by whether they sleep.
#include "world/row_order.h"

#include "neighbours/grid.h"

#include <assert.h>
#include <string.h>

// Free agents are sorted by type within stretches of this many, which the cache holds.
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

enum { KEY_SLEEPS, KEY_PINNED, FIRST_BODY_KEY };

// Counts the rows of the first two keys, and the free agents that can move.
static RestingRows gather_by_motion(const Agents *agents, Row *order, Row count, float ordinary_radius,
                                    Row *mobile) {
  const Row unknown = UINT32_MAX;
  Row *keys = NEW(Row, count), sleepers = 0, pinned = 0;
  Map key_of = {0};
  for (Row i = 0; i < count; i++) {
    Row row = order[i];
    if (!agents_attached(agents, row))
      keys[i] = agents->motion[row].mass == 0 ? KEY_PINNED : unknown;
    else if (!agents_are_at_rest(agents, row) || agents->position[row].radius > ordinary_radius)
      keys[i] = map_add(&key_of, agents->body[row], (uint32_t)key_of.count + FIRST_BODY_KEY);
    sleepers += keys[i] == KEY_SLEEPS;
    pinned += keys[i] == KEY_PINNED;
    *mobile += keys[i] == unknown;
  }
  Row free_key = (Row)key_of.count + FIRST_BODY_KEY;
  for (Row i = 0; i < count; i++) keys[i] = keys[i] < free_key ? keys[i] : free_key;
  sort_by_keys(order, count, keys, free_key + 1);
  map_free(&key_of);
  free(keys);
  return (RestingRows){sleepers, sleepers + pinned};
}

static bool are_all_mobile(const Agents *agents, Row first) {
  for (Row row = first; row < agents->table.owned; row++)
    if (agents->motion[row].mass == 0 || agents_attached(agents, row)) return false;
  return true;
}

// Rules run on a type at a time, and consecutive rows load fastest.
static void gather_types(const Agents *agents, Row *order, Row count) {
  Row keys[STRETCH];
  for (Row *end = order + count; agents->model->types.count > 1 && order < end; order += count) {
    count = end - order < STRETCH ? (Row)(end - order) : STRETCH;
    for (Row i = 0; i < count; i++) keys[i] = agents->type[order[i]];
    sort_by_keys(order, count, keys, (Row)agents->model->types.count);
  }
}

RestingRows row_order_sort(Agents *agents, Row first, double width, float ordinary_radius) {
  assert(agents->table.count == agents->table.owned);
  Row count = agents->table.owned - first,
      *order = grid_order(agents->box,
                          (Spheres){.positions = agents->position, .first = first, .count = count}, width);
  Row mobile = are_all_mobile(agents, first) ? count : 0;
  RestingRows resting =
      mobile < count ? gather_by_motion(agents, order, count, ordinary_radius, &mobile) : (RestingRows){0};
  gather_types(agents, order + resting.sleepers, resting.at_rest - resting.sleepers);
  gather_types(agents, order + count - mobile, mobile);
  table_reorder_from(&agents->table, first, order);
  free(order);
  return resting;
}

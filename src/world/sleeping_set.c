// Keeps the members of bodies at rest out of the rebuilding of lists.
#include "world/sleeping_set.h"

enum { ROWS_AT_ONCE = 256 };

void sleeping_set_free(SleepingSet *sleeping) {
  grid_free(&sleeping->grid);
  send_list_free(&sleeping->border);
  free(sleeping->entry_of.items);
  *sleeping = (SleepingSet){0};
}

void sleeping_set_fill(SleepingSet *sleeping, const Agents *agents, Row count, double width) {
  sleeping->count = count;
  sleeping->width = width;
  sleeping->largest_radius = agents_largest_radius(agents, 0, count);
  grid_build(&sleeping->grid, agents->box, (Spheres){.positions = agents->position, .count = count}, width);
  LIST_RESIZE(sleeping->entry_of, count);
  for (Row entry = 0; entry < count; entry++)
    sleeping->entry_of.items[sleeping->grid.row.items[entry]] = entry;
}

void sleeping_set_keep_border(SleepingSet *sleeping, SendList border, double halo_reach) {
  for (size_t i = 0; i < border.rows.count; i++)
    border.rows.items[i] = sleeping->entry_of.items[border.rows.items[i]];
  sleeping->border = border;
  sleeping->halo_reach = halo_reach;
}

void sleeping_set_add_border(const SleepingSet *sleeping, SendList *copies) {
  for (size_t i = 0; i < sleeping->border.rows.count; i++) {
    Row entry = sleeping->border.rows.items[i];
    if (!isnan(sleeping->grid.radius.items[entry]))
      send_list_add(copies, sleeping->grid.row.items[entry], sleeping->border.ranks.items[i]);
  }
}

static RowList list_leavers(const SleepingSet *sleeping, const Agents *agents) {
  RowList leavers = {0};
  for (Row first = 0, end; first < sleeping->count; first = end) {
    end = sleeping->count - first < ROWS_AT_ONCE ? sleeping->count : first + ROWS_AT_ONCE;
    uint8_t least = HELD_PINNED;
    for (Row row = first; row < end; row++) least = agents->held[row] < least ? agents->held[row] : least;
    for (Row row = first; least < HELD_PINNED && row < end; row++)
      if (!agents_are_at_rest(agents, row)) LIST_PUSH(leavers, row);
  }
  return leavers;
}

static void evict(SleepingSet *sleeping, Agents *agents, uint8_t *fates, Row row) {
  Row last = --sleeping->count, *entry_of = sleeping->entry_of.items, entry = entry_of[row];
  uint8_t fate = fates[row];
  table_swap_rows(&agents->table, row, last);
  fates[row] = fates[last];
  fates[last] = fate;
  sleeping->grid.row.items[entry_of[row] = entry_of[last]] = row;
  sleeping->grid.radius.items[entry] = NAN;
}

// The search ends at the first that is as large as before.
static float find_largest_radius(const SleepingSet *sleeping, const Agents *agents) {
  float largest = 0;
  for (Row row = 0; row < sleeping->count && largest < sleeping->largest_radius; row++)
    largest = fmaxf(agents->position[row].radius, largest);
  return largest;
}

bool sleeping_set_evict(SleepingSet *sleeping, Stationary *stationary, Agents *agents, uint8_t *fates) {
  if (sleeping->regrouped) return false;
  RowList leavers = list_leavers(sleeping, agents);
  // The numbers of their bodies, which the fixed schedule has, are kept by row. Child tables refer to rows
  // too.
  bool can = leavers.count == 0 || (agents->is_adaptive && !table_has_children(&agents->table) &&
                                    2 * (sleeping->count - leavers.count) > sleeping->grid.count);
  bool held_largest = false;
  for (size_t i = leavers.count; can && i-- > 0;) {
    held_largest |=
        sleeping->grid.radius.items[sleeping->entry_of.items[leavers.items[i]]] == sleeping->largest_radius;
    evict(sleeping, agents, fates, leavers.items[i]);
    stationary_release(stationary, leavers.items[i]);
  }
  if (held_largest) sleeping->largest_radius = find_largest_radius(sleeping, agents);
  free(leavers.items);
  return can;
}

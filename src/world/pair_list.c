// Builds the Verlet list of pairs that may touch.
#include "world/pair_list.h"

#include "neighbours/near.h"

enum { SPARE_PAIRS = 1 << 24 };

void pair_list_free(PairList *list) {
  pairs_free(&list->near);
  sleeping_set_free(&list->sleeping);
  grid_free(&list->grid);
  free(list->anchor_words.items);
  free(list->groups.items);
  map_free(&list->sleeping_body_of);
}

// Bodies that have no resting members get the numbers after those that have.
static void number_groups(PairList *list, const Agents *agents, Row first, Row end, Map *fresh) {
  LIST_RESIZE(list->groups, end);
  uint32_t taken = (uint32_t)list->sleeping_body_of.count, group = 0;
  uint64_t body = 0;
  for (Row row = first; row < end; row++) {
    if (agents->held[row] && agents_sibling_key(agents, row) != body) {
      group = map_find(&list->sleeping_body_of, body = agents_sibling_key(agents, row));
      if (group == MAP_ABSENT) group = map_add(fresh, body, taken + (uint32_t)fresh->count + 1);
    }
    list->groups.items[row] = agents->held[row] ? group : 0;
  }
}

void pair_list_set_sleeping(PairList *list, const Agents *agents, Row count, double width) {
  Map group_of = {0};
  map_free(&list->sleeping_body_of);
  sleeping_set_free(&list->sleeping);
  if (count == 0) return;
  number_groups(list, agents, 0, count, &group_of);
  list->sleeping_body_of = group_of;
  sleeping_set_fill(&list->sleeping, agents, list->groups.items, count, width);
}

bool pair_list_make(PairList *list, const Agents *agents, bool any_held, double contact_reach, double skin) {
  const Table *table = &agents->table;
  Pairs *near = &list->near;
  near->first.count = near->second.count = 0;
  if (contact_reach == 0) return true;
  Map fresh = {0};
  if (any_held) number_groups(list, agents, list->sleeping.count, table->count, &fresh);
  map_free(&fresh);
  GridInput input = {.positions = agents->position,
                     .groups = any_held ? list->groups.items : NULL,
                     .first = list->sleeping.count,
                     .count = table->count - list->sleeping.count};
  list->largest_radius = (float)(contact_reach / 2);
  double width = list->width = (contact_reach + skin) * PAIR_LIST_SLACK;
  grid_build(&list->grid, agents->box, input, width);
  PairSearch search = {.skin = (float)(width - contact_reach),
                       .owned = table->owned,
                       .has_ghosts = table->count > table->owned,
                       .most = (size_t)MAX_PAIRS_PER_AGENT * table->count + SPARE_PAIRS};
  if (search.most > MAX_PAIRS_PER_RANK) search.most = MAX_PAIRS_PER_RANK;
  bool fits = KERNEL_CALL(grid_pairs, &list->grid, search, near) &&
              sleeping_set_add_pairs(&list->sleeping, &list->grid, search, near);
  if (!fits) near->first.count = near->second.count = 0;
  pairs_pad(near);
  return fits;
}

void pair_list_anchor(PairList *list, const Agents *agents, bool any_held) {
  RebuildPositions *anchors = &list->anchors;
  Grid *grid = &list->grid;
  anchors->first = list->sleeping.count;
  anchors->end = agents->table.owned;
  size_t padded = (size_t)(anchors->end - anchors->first) + MAX_LANES;
  // Only members look in the grid again. Without them, its memory serves.
  bool borrows = !any_held && grid->radius.capacity >= padded;
  if (!borrows) LIST_RESERVE(list->anchor_words, 4 * padded);
  void *spare[] = {grid->at[0].items, grid->at[1].items, grid->at[2].items, grid->radius.items};
  for (size_t part = 0; part < 4; part++)
    anchors->word[part] = borrows ? spare[part] : list->anchor_words.items + part * padded;
  KERNEL_CALL(anchors_set, anchors, agents->position);
}

void pair_list_restore_grid(PairList *list, const Agents *agents) {
  grid_build(&list->grid, agents->box,
             (GridInput){.positions = agents->position, .count = agents->table.count}, list->width);
}

static void keep_siblings(const Agents *agents, Row row, const Row *others, size_t count, RowList *found) {
  LIST_RESERVE(*found, found->count + count);
  size_t kept = found->count;
  for (size_t i = 0; i < count; i++) {
    Row other = found->items[kept] = others[i];
    kept += agents_held_together(agents, row, other) && agents_touch(agents, row, other);
  }
  found->count = kept;
}

void pair_list_siblings(const PairList *list, const Agents *agents, const Row *rows, size_t count,
                        double drift, RowList *found, size_t *ends) {
  const Grid *grids[] = {&list->grid, &list->sleeping.grid};
  size_t grid_count = list->sleeping.count > 0 ? 2 : 1;
  float rounding = (float)(list->width * (PAIR_LIST_SLACK - 1));
  const float gaps[] = {(float)drift + rounding, rounding},
              largest[] = {list->largest_radius, list->sleeping.largest_radius};
  RowList near[2] = {0};
  for (size_t first = 0; first < count; first += MAX_LANES) {
    size_t batch = count - first < MAX_LANES ? count - first : MAX_LANES, starts[2][MAX_LANES + 1] = {0};
    for (size_t k = 0; k < grid_count; k++) {
      near[k].count = 0;
      LIST_RESERVE(near[k], MAX_LANES * MAX_LANES);
      KERNEL_CALL(grid_touching_each, grids[k], agents->position, rows + first, batch, gaps[k], largest[k],
                  &near[k], starts[k] + 1);
    }
    for (size_t i = 0; i < batch; i++) {
      for (size_t k = 0; k < grid_count; k++)
        keep_siblings(agents, rows[first + i], near[k].items + starts[k][i], starts[k][i + 1] - starts[k][i],
                      found);
      ends[first + i] = found->count;
    }
  }
  free(near[0].items);
  free(near[1].items);
}

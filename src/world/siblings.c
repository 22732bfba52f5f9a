// Finds the siblings that touch a member, which the pair list leaves out.
#include "neighbours/near.h"
#include "world/world.h"

enum { ORDINARY, LARGE, SIZE_CLASSES };

struct SiblingGrids {
  bool are_made;
  Grid grid[SIZE_CLASSES];
  float largest[SIZE_CLASSES];
  RowList near[SIZE_CLASSES + 1]; // scratch
};

// A grid, whose entries have come no farther than `gap` since it was made.
typedef struct {
  const Grid *grid;
  float largest, gap;
} SearchedGrid;

SiblingGrids *siblings_create(void) {
  return NEW(SiblingGrids, 1);
}

void siblings_free(SiblingGrids *grids) {
  for (size_t i = 0; i < SIZE_CLASSES; i++) grid_free(&grids->grid[i]);
  for (size_t i = 0; i < LENGTH(grids->near); i++) free(grids->near[i].items);
  free(grids);
}

void siblings_forget(SiblingGrids *grids) {
  grids->are_made = false;
}

static void make_grids(SiblingGrids *grids, const World *world) {
  const Agents *agents = &world->agents;
  RowList *rows = grids->near;
  world_update_members(world, ROW_NONE);
  grids->largest[ORDINARY] = world_ordinary_radius(world);
  grids->largest[LARGE] = world->largest_radius;
  rows[ORDINARY].count = rows[LARGE].count = 0;
  for (Row row = world->pair_list.sleeping.count; row < agents->table.count; row++)
    if (agents->held[row]) LIST_PUSH(rows[agents->position[row].radius > grids->largest[ORDINARY]], row);
  for (size_t i = 0; i < SIZE_CLASSES; i++) {
    grids->grid[i].count = 0;
    if (rows[i].count > 0)
      grid_build(&grids->grid[i], world->box,
                 (Spheres){agents->position, rows[i].items, NULL, (Row)rows[i].count, 0},
                 (2.0 * grids->largest[i] + world->skin) * PAIR_LIST_SLACK * PAIR_LIST_SLACK);
  }
  grids->are_made = true;
}

static size_t list_grids(const World *world, SearchedGrid listed[SIZE_CLASSES + 1]) {
  SiblingGrids *grids = world->siblings;
  const SleepingSet *sleeping = &world->pair_list.sleeping;
  size_t count = 0;
  if (!grids->are_made) make_grids(grids, world);
  for (size_t i = 0; i < SIZE_CLASSES; i++)
    if (grids->grid[i].count > 0)
      listed[count++] = (SearchedGrid){&grids->grid[i], grids->largest[i], (float)world->skin};
  if (sleeping->count > 0) listed[count++] = (SearchedGrid){&sleeping->grid, sleeping->largest_radius, 0};
  for (size_t i = 0; i < count; i++) listed[i].gap += (float)(2 * listed[i].largest * (PAIR_LIST_SLACK - 1));
  return count;
}

static void keep_siblings(const Agents *agents, Row row, const Row *others, size_t count, RowList *found) {
  LIST_RESERVE(*found, found->count + count);
  size_t kept = found->count;
  for (size_t i = 0; i < count; i++) {
    Row other = found->items[kept] = others[i];
    kept += other != row && agents_held_together(agents, row, other) && agents_touch(agents, row, other);
  }
  found->count = kept;
}

static void add_siblings_of_large(const Agents *agents, Row row, SearchedGrid searched, RowList *found) {
  RowList near = {0};
  Position sphere = agents->position[row];
  grid_touching_large(searched.grid, sphere, searched.gap + (float)(sphere.radius * (PAIR_LIST_SLACK - 1)),
                      searched.largest, &near);
  keep_siblings(agents, row, near.items, near.count, found);
  free(near.items);
}

void world_siblings(const World *world, const Row *rows, size_t count, RowList *found, size_t *ends) {
  const Agents *agents = &world->agents;
  SearchedGrid grids[SIZE_CLASSES + 1];
  size_t grid_count = count > 0 && world->largest_radius > 0 ? list_grids(world, grids) : 0;
  RowList *near = world->siblings->near;
  for (size_t first = 0; first < count; first += MAX_LANES) {
    size_t batch = count - first < MAX_LANES ? count - first : MAX_LANES,
           starts[LENGTH(grids)][MAX_LANES + 1] = {0};
    for (size_t k = 0; k < grid_count; k++) {
      near[k].count = 0;
      LIST_RESERVE(near[k], MAX_LANES * MAX_LANES);
      KERNEL_CALL(grid_touching_each, grids[k].grid, agents->position, rows + first, batch, grids[k].gap,
                  grids[k].largest, &near[k], starts[k] + 1);
    }
    for (size_t i = 0; i < batch; i++) {
      Row row = rows[first + i];
      for (size_t k = 0; k < grid_count; k++)
        if (agents->position[row].radius + grids[k].gap + grids[k].largest > grids[k].grid->reach)
          add_siblings_of_large(agents, row, grids[k], found);
        else
          keep_siblings(agents, row, near[k].items + starts[k][i], starts[k][i + 1] - starts[k][i], found);
      ends[first + i] = found->count;
    }
  }
}

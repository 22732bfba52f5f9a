#include "space/neighbours.h"

#include "space/near.h"

#include <string.h>

Neighbours neighbours_create(const World *world) {
  return (Neighbours){.world = world, .grids = NEW(SearchGrid, world->model->searches.count)};
}

void neighbours_free(Neighbours *neighbours) {
  for (size_t i = 0; i < neighbours->world->model->searches.count; i++) grid_free(&neighbours->grids[i].grid);
  free(neighbours->grids);
  free(neighbours->rows.items);
  free(neighbours->first_link.items);
  free(neighbours->next_link.items);
}

static void link_contacts(Neighbours *neighbours) {
  const World *world = neighbours->world;
  const Row *firsts = world->contacts.first.items, *seconds = world->contacts.second.items;
  size_t count = world->contacts.first.count, rows = world->agents.table.count;
  LIST_RESIZE(neighbours->first_link, rows);
  LIST_RESIZE(neighbours->next_link, 2 * count + 1);
  size_t *first = memset(neighbours->first_link.items, 0, rows * sizeof *first),
         *next = neighbours->next_link.items;
  for (size_t i = 0; i < count; i++) {
    next[2 * i + 1] = first[firsts[i]];
    first[firsts[i]] = 2 * i + 1;
    next[2 * i + 2] = first[seconds[i]];
    first[seconds[i]] = 2 * i + 2;
  }
  neighbours->links_made_at = world->settlings;
}

static const size_t *first_links(Neighbours *neighbours) {
  if (neighbours->links_made_at != neighbours->world->settlings) link_contacts(neighbours);
  return neighbours->first_link.items;
}

bool neighbours_is_touched(Neighbours *neighbours, Row row) {
  return first_links(neighbours)[row] != 0;
}

static void add_touching(const Neighbours *neighbours, TypeSet types, Row row, RowList *found) {
  const World *world = neighbours->world;
  const Row *const partners[] = {world->contacts.first.items, world->contacts.second.items};
  size_t kept = found->count;
  for (size_t link = neighbours->first_link.items[row]; link; link = neighbours->next_link.items[link])
    LIST_PUSH(*found, partners[link % 2][(link - 1) / 2]);
  if (agents_attached(&world->agents, row)) world_fellows(world, row, found);
  for (size_t i = kept; i < found->count; i++) {
    Row other = found->items[kept] = found->items[i];
    kept += types_hold(types, world->agents.type[other]);
  }
  found->count = kept;
}

static void find_touching(Neighbours *neighbours, TypeSet types, const Row *rows, size_t count,
                          RowList *found, size_t *ends) {
  const size_t *first = first_links(neighbours);
  const Agents *agents = &neighbours->world->agents;
  for (size_t i = 0; i < count; i++) {
    if (first[rows[i]] || agents_attached(agents, rows[i])) add_touching(neighbours, types, rows[i], found);
    ends[i] = found->count;
  }
}

static void make_grid(Neighbours *neighbours, const Search *search, SearchGrid *made) {
  const World *world = neighbours->world;
  const Agents *agents = &world->agents;
  world_catch_up(world, ROW_NONE);
  LIST_RESERVE(neighbours->rows, agents->table.count + 1);
  GridInput input = {.places = agents->place, .rows = neighbours->rows.items};
  for (Row row = 0; row < agents->table.count; row++) {
    neighbours->rows.items[input.count] = row;
    input.count += types_hold(search->types, agents->type[row]);
  }
  grid_build(&made->grid, world->box, input, search->radius);
  made->made_at = world->settlings;
}

void neighbours_find(Neighbours *neighbours, int search, const Row *rows, size_t count, RowList *found,
                     size_t *ends) {
  const World *world = neighbours->world;
  const Search *about = &world->model->searches.items[search];
  if (about->touching) {
    find_touching(neighbours, about->types, rows, count, found, ends);
    return;
  }
  SearchGrid *made = &neighbours->grids[search];
  if (made->made_at != world->settlings) make_grid(neighbours, about, made);
  KERNEL_CALL(grid_near_each, &made->grid, world->agents.place, rows, count, (float)about->radius, found,
              ends);
}

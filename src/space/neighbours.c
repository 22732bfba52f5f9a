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
  free(neighbours->first_partner.items);
  free(neighbours->partners.items);
}

static void index_contacts(Neighbours *neighbours) {
  const World *world = neighbours->world;
  const Row *firsts = world->contacts.first.items, *seconds = world->contacts.second.items;
  size_t count = world->contacts.first.count, rows = world->agents.table.count, total = 0;
  LIST_RESIZE(neighbours->first_partner, rows + 1);
  LIST_RESIZE(neighbours->partners, 2 * count);
  size_t *end = memset(neighbours->first_partner.items, 0, (rows + 1) * sizeof *end);
  for (size_t i = 0; i < count; i++) {
    end[firsts[i]]++;
    end[seconds[i]]++;
  }
  for (size_t row = 0; row <= rows; row++) end[row] = total += end[row];
  for (size_t i = 0; i < count; i++) {
    neighbours->partners.items[--end[firsts[i]]] = seconds[i];
    neighbours->partners.items[--end[seconds[i]]] = firsts[i];
  }
  neighbours->partners_made_at = world->settlings;
}

static const size_t *partner_range(Neighbours *neighbours, Row row) {
  if (neighbours->partners_made_at != neighbours->world->settlings) index_contacts(neighbours);
  return neighbours->first_partner.items + row;
}

bool neighbours_is_touched(Neighbours *neighbours, Row row) {
  const size_t *range = partner_range(neighbours, row);
  return range[0] < range[1];
}

static void find_touching(Neighbours *neighbours, TypeSet types, Row row, RowList *found) {
  const Agents *agents = &neighbours->world->agents;
  const size_t *range = partner_range(neighbours, row);
  size_t kept = found->count;
  for (size_t i = range[0]; i < range[1]; i++) LIST_PUSH(*found, neighbours->partners.items[i]);
  if (agents_attached(agents, row)) world_fellows(neighbours->world, row, found);
  for (size_t i = kept; i < found->count; i++) {
    Row other = found->items[kept] = found->items[i];
    kept += types_hold(types, agents->type[other]);
  }
  found->count = kept;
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

void neighbours_find(Neighbours *neighbours, int search, Row row, RowList *found) {
  const World *world = neighbours->world;
  const Search *about = &world->model->searches.items[search];
  if (about->touching) {
    find_touching(neighbours, about->types, row, found);
    return;
  }
  SearchGrid *made = &neighbours->grids[search];
  if (made->made_at != world->settlings) make_grid(neighbours, about, made);
  KERNEL_CALL(grid_near, &made->grid, world->agents.place[row], (float)about->radius, row, found);
}

// Lists and counts the agents on the sites next to each agent's.
#include "features/sites/adjacency.h"

enum { AT_ONCE = 256 };

// By the occupant's type.
static void choose_occupant_types(const World *world, const Search *search, bool takes[MAX_TYPES + 1]) {
  takes[0] = search->sites != NO_SITES;
  for (unsigned type = 0; type < world->model->types.count; type++)
    takes[type + 1] = search->sites == ALL_SITES || types_hold(search->types, type);
}

void adjacency_find(const World *world, const Search *search, const Row *rows, size_t count, RowList *found,
                    size_t *ends) {
  const Sites *sites = sites_of(world);
  const uint32_t *first_arc = sites->graph.first_arc;
  const Row *site_rows = site_columns(&world->agents)->site_row;
  bool takes[MAX_TYPES + 1];
  choose_occupant_types(world, search, takes);
  size_t before = found->count;
  for (size_t first = 0; first < count; first += AT_ONCE) {
    size_t taken = count - first < AT_ONCE ? count - first : AT_ONCE, most = found->count;
    Row homes[AT_ONCE];
    for (size_t i = 0; i < taken; i++) {
      Row home = homes[i] = site_rows[rows[first + i]];
      most += first_arc[home + 1] - first_arc[home];
      __builtin_prefetch(sites->graph.arc_to + first_arc[home]);
    }
    LIST_RESERVE(*found, most + MAX_LANES);
    KERNEL_CALL(adjacency_select, sites, takes, homes, taken, found, ends + first);
  }
  for (size_t i = before; search->sites == NO_SITES && i < found->count; i++)
    found->items[i] = sites->occupant[found->items[i]];
}

bool adjacency_can_count(const World *world) {
  return world->model->types.count < sizeof(Neighbourhood) && sites_of(world)->graph.most_arcs <= UINT8_MAX;
}

static Neighbourhood look_around(const Sites *sites, Row home) {
  static const Neighbourhood one_of[sizeof(Neighbourhood)] = {1ULL,       1ULL << 8,  1ULL << 16, 1ULL << 24,
                                                              1ULL << 32, 1ULL << 40, 1ULL << 48, 1ULL << 56};
  Neighbourhood seen = 0;
#pragma GCC unroll 8
  for (size_t arc = sites->graph.first_arc[home]; arc < sites->graph.first_arc[home + 1]; arc++)
    seen += one_of[sites->occupant_type[sites->graph.arc_to[arc]]];
  return seen;
}

void adjacency_count(const World *world, const Search *search, const Row *rows, const uint32_t *slots,
                     size_t count, Neighbourhood *restrict known, double *restrict counts) {
  const Sites *sites = sites_of(world);
  const Row *site_rows = site_columns(&world->agents)->site_row;
  const Neighbourhood ones = UINT64_MAX / UINT8_MAX;
  bool takes[MAX_TYPES + 1];
  choose_occupant_types(world, search, takes);
  Neighbourhood wanted = 0;
  for (size_t occupant_type = 0; occupant_type <= world->model->types.count; occupant_type++)
    wanted |= takes[occupant_type] * (Neighbourhood)UINT8_MAX << 8 * occupant_type;
  for (size_t i = 0; i < count; i++) {
    if (!known[slots[i]]) known[slots[i]] = look_around(sites, site_rows[rows[i]]);
    counts[i] = (int)((known[slots[i]] & wanted) * ones >> 56); // the sum of the bytes
  }
}

void adjacency_list_contacts(World *world) {
  const Sites *sites = sites_of(world);
  const SiteGraph *graph = &sites->graph;
  world->contacts.first.count = world->contacts.second.count = 0;
  for (Row row = 0; row < world->agents.table.owned; row++) {
    Row site = site_columns(&world->agents)->site_row[row];
    for (uint32_t arc = graph->first_arc[site]; arc < graph->first_arc[site + 1]; arc++) {
      Row to = graph->arc_to[arc];
      if (sites->occupant_type[to] && sites->occupant[to] > row)
        pairs_add(&world->contacts, row, sites->occupant[to]);
    }
  }
}

// Lists and counts the agents on the sites next to each agent's.
#include "features/sites/adjacency.h"

enum { AT_ONCE = 256 };
// Fewer agents than this would read too little of a sweep.
enum { FEW = 32 };

// By the occupant's type.
static void choose_occupant_types(const World *world, const Search *search, bool takes[MAX_TYPES + 1]) {
  takes[0] = search->sites != NO_SITES;
  for (unsigned type = 0; type < world->model->types.count; type++)
    takes[type + 1] = search->sites == ALL_SITES || types_hold(search->types, type);
}

static void read_arcs_ahead(Sites *sites, Row site) {
  size_t rows = sites->graph.table.count;
  read_ahead(&sites->fetched.stencil_of, sites->graph.stencil_of, sizeof(uint32_t), site, rows);
  read_ahead(&sites->fetched.occupant_type, sites->occupant_type, sizeof(uint8_t), site, rows);
}

void adjacency_find(const World *world, const Search *search, const Row *rows, size_t count, RowList *found,
                    size_t *ends) {
  Sites *sites = sites_of(world);
  const Row *site_rows = site_columns(&world->agents)->site_row;
  bool takes[MAX_TYPES + 1];
  choose_occupant_types(world, search, takes);
  size_t before = found->count;
  for (size_t first = 0; first < count; first += AT_ONCE) {
    size_t taken = count - first < AT_ONCE ? count - first : AT_ONCE, most = found->count;
    Row homes[AT_ONCE];
    SiteArcs arcs[AT_ONCE];
    if (taken >= FEW) read_arcs_ahead(sites, site_rows[rows[first + taken - 1]]);
    for (size_t i = 0; i < taken; i++) {
      homes[i] = site_rows[rows[first + i]];
      arcs[i] = site_graph_arcs(&sites->graph, homes[i]);
      most += arcs[i].end - arcs[i].first;
      __builtin_prefetch(sites->graph.arc_step + arcs[i].first); // only a lattice's stay in the cache
    }
    LIST_RESERVE(*found, most + MAX_LANES);
    KERNEL_CALL(adjacency_select, sites, takes, homes, arcs, taken, found, ends + first);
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
  FOR_ARCS (arc, &sites->graph, home)
    seen += one_of[sites->occupant_type[site_graph_follow(&sites->graph, home, arc)]];
  return seen;
}

void adjacency_count(const World *world, const Search *search, const Row *rows, const uint32_t *slots,
                     size_t count, Neighbourhood *restrict known, double *restrict counts) {
  Sites *sites = sites_of(world);
  const Row *site_rows = site_columns(&world->agents)->site_row;
  const Neighbourhood ones = UINT64_MAX / UINT8_MAX;
  bool takes[MAX_TYPES + 1];
  choose_occupant_types(world, search, takes);
  if (count >= FEW) read_arcs_ahead(sites, site_rows[rows[count - 1]]);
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
    FOR_ARCS (arc, graph, site) {
      Row to = site_graph_follow(graph, site, arc);
      if (sites->occupant_type[to] && sites->occupant[to] > row)
        pairs_add(&world->contacts, row, sites->occupant[to]);
    }
  }
}

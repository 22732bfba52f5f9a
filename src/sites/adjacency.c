// Who and what is next to an agent's site.
#include "sites/sites.h"

void sites_find_adjacent(const World *world, const Search *search, const Row *rows, size_t count,
                         RowList *found, size_t *ends) {
  const Sites *sites = world->sites;
  const uint32_t *first_arc = sites->graph.first_arc;
  const Row *site_of = world->agents.site_row, *arc_to = sites->graph.arc_to, *occupant = sites->occupant;
  const uint8_t *tenant = sites->tenant;
  bool takes[MAX_TYPES + 1] = {search->sites != NO_SITES};
  for (unsigned type = 0; type < world->model->types.count; type++)
    takes[type + 1] = search->sites == ALL_SITES || types_hold(search->types, type);
  size_t first = found->count, most = first, kept = first;
  for (size_t i = 0; i < count; i++) most += first_arc[site_of[rows[i]] + 1] - first_arc[site_of[rows[i]]];
  LIST_RESERVE(*found, most + 1);
  Row *items = found->items;
  for (size_t i = 0; i < count; i++) {
    Row site = site_of[rows[i]];
    for (uint32_t arc = first_arc[site], end = first_arc[site + 1]; arc < end; arc++) {
      Row to = items[kept] = arc_to[arc];
      kept += takes[tenant[to]];
    }
    ends[i] = kept;
  }
  for (size_t i = first; search->sites == NO_SITES && i < kept; i++) items[i] = occupant[items[i]];
  found->count = kept;
}

void sites_list_contacts(World *world) {
  const Sites *sites = world->sites;
  const SiteGraph *graph = &sites->graph;
  world->contacts.first.count = world->contacts.second.count = 0;
  for (Row row = 0; row < world->agents.table.owned; row++) {
    Row site = world->agents.site_row[row];
    for (uint32_t arc = graph->first_arc[site]; arc < graph->first_arc[site + 1]; arc++) {
      Row to = graph->arc_to[arc];
      if (sites->tenant[to] && sites->occupant[to] > row)
        pairs_add(&world->contacts, row, sites->occupant[to]);
    }
  }
}

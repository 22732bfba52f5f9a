#include "features/sites/placement.h"

#include "features/sites/adjacency.h"
#include "features/sites/values.h"

#include <inttypes.h>

typedef struct {
  uint64_t lot, site_id, number; // the last is its place in the order of the lots
  Row site;
  int rank;
} Ticket;

static RowList sites_in(const World *world, int region) {
  const SiteGraph *graph = &sites_of(world)->graph;
  RowList rows = {0};
  LIST_RESERVE(rows, 1);
  for (Row row = 0; row < graph->table.owned; row++)
    if (region == NO_INDEX ||
        region_contains(world->model->regions.items[region].shape, box_point(world->box, graph->place[row])))
      LIST_PUSH(rows, row);
  return rows;
}

static const RowList *home_of(World *world, const Supply *source) {
  Sites *sites = sites_of(world);
  while (sites->homes.count < world->model->sources.count) LIST_PUSH(sites->homes, (RowList){0});
  RowList *home = &sites->homes.items[source - world->model->sources.items];
  if (!home->items) *home = sites_in(world, source->region);
  return home;
}

static int by_lot(const void *first, const void *second) {
  const Ticket *a = first, *b = second;
  return a->lot != b->lot ? (a->lot > b->lot) - (a->lot < b->lot)
                          : (a->site_id > b->site_id) - (a->site_id < b->site_id);
}

// The vacant sites whose lots lie in this share of the range. Each goes to the rank that sorts its stretch of
// that.
static Mail draw_tickets(const World *world, const RowList *rows, RandomKey key, double share) {
  const Sites *sites = sites_of(world);
  Mail tickets = MAIL_OF(Ticket);
  for (size_t i = 0; i < rows->count; i++) {
    Row site = rows->items[i];
    if (sites->tenant[site]) continue;
    uint64_t id = sites->graph.table.id[site], lot = random_word(key, id, 0) >> 24;
    double along = (double)lot * 0x1p-40 / share;
    if (along < 1)
      mail_post(&tickets, (int)(along * world->comm->size), &(Ticket){lot, id, 0, site, world->comm->rank});
  }
  return tickets;
}

// This rank's of the `wanted` sites with the lowest lots.
static Mail draw_sites(World *world, const RowList *rows, RandomKey key, uint64_t wanted, uint64_t vacant) {
  double share = fmin(1, ((double)wanted + 4 * sqrt((double)wanted) + 8) / (double)vacant);
  Mail tickets = draw_tickets(world, rows, key, share), winners = MAIL_OF(Ticket);
  if (comm_total(world->comm, mail_count(&tickets)) < wanted) {
    mail_free(&tickets);
    tickets = draw_tickets(world, rows, key, 1);
  }
  mail_deliver(&tickets, world->comm);
  if (mail_count(&tickets) > 1) qsort(tickets.bytes.items, mail_count(&tickets), sizeof(Ticket), by_lot);
  uint64_t number = comm_offset(world->comm, mail_count(&tickets));
  for (size_t i = 0; i < mail_count(&tickets) && number < wanted; i++) {
    Ticket *ticket = mail_record(&tickets, i);
    ticket->number = number++;
    mail_post(&winners, ticket->rank, ticket);
  }
  mail_free(&tickets);
  mail_deliver(&winners, world->comm);
  return winners;
}

Row lodging_scatter(Nursery *nursery, const Supply *supply, uint64_t total, uint64_t id_base, Error *error) {
  World *world = nursery->machine->world;
  Agents *agents = &world->agents;
  if (total == 0) return agents->table.owned;
  RowList at_start = id_base ? sites_in(world, supply->region) : (RowList){0};
  const RowList *rows = id_base ? &at_start : home_of(world, supply);
  uint64_t counts[] = {rows->count, 0};
  for (size_t i = 0; i < rows->count; i++) counts[1] += sites_of(world)->tenant[rows->items[i]] == 0;
  comm_sum(world->comm, counts, LENGTH(counts));
  if (counts[0] == 0)
    error_at(error, supply->origin,
             "no site lies in the region under 'in'; widen that, or narrow the spacing of the sites");
  else if (id_base && total > counts[1])
    error_at(error, supply->origin,
             "there are %" PRIu64 " agents for %" PRIu64
             " vacant sites, and a site holds one; add fewer, or make more sites",
             total, counts[1]);
  RandomKey key = random_key(world->model->seed, world->step, (uint64_t)supply->purpose);
  Mail drawn = draw_sites(world, rows, key, total < counts[1] ? total : counts[1], counts[1]);
  size_t count =
      nursery_has_room(nursery, mail_count(&drawn), supply->origin, error) ? mail_count(&drawn) : 0;
  Row first = world_add_agents(world, count);
  for (Row i = 0; i < count; i++) {
    const Ticket *ticket = mail_record(&drawn, i);
    agents->table.id[first + i] =
        id_base ? id_base + ticket->number : NEWBORN | random_word(key, ticket->number, UINT64_MAX);
    agents->type[first + i] = (uint8_t)supply->type;
    sites_put(sites_of(world), agents, first + i, ticket->site);
  }
  mail_free(&drawn);
  free(at_start.items);
  return first;
}

bool lodging_place(World *world, Row first, const char *path, const long *lines, Error *error) {
  Agents *agents = &world->agents;
  Row count = agents->table.owned - first;
  SiteAddress *addresses =
      site_graph_look_up(&sites_of(world)->graph, site_columns(agents)->site + first, count, world->comm);
  long line = 0;
  for (Row i = 0; i < count && error->status == STATUS_OK; i++) {
    agents->place[first + i] = addresses[i].place;
    line = lines ? lines[i] : 0;
    if (addresses[i].owner == RANK_NOWHERE)
      error_at(error, (Origin){path, line},
               "the agent would be on site %" PRIu64 ", and there is none; move it onto one",
               site_columns(agents)->site[first + i]);
  }
  free(addresses);
  return comm_agree_on_first(world->comm, error, line);
}

void lodging_bear(World *world, Row child, Row parent) {
  Agents *agents = &world->agents;
  RowList vacant = {0};
  size_t count = 0;
  site_columns(agents)->site[child] = site_columns(agents)->site[parent];
  site_columns(agents)->site_row[child] = site_columns(agents)->site_row[parent];
  adjacency_find(world, &(Search){.sites = VACANT_SITES}, &child, 1, &vacant, &count);
  double *alike = NEW(double, count);
  LIST_RESIZE(sites_of(world)->destination, child + 1);
  sites_of(world)->destination.items[child] =
      count ? site_values_pick(world, child, alike, vacant.items, count) : ROW_NONE;
  free(alike);
  free(vacant.items);
}

// Places new agents on vacant sites.
#include "features/sites/placement.h"

#include "base/contest.h"
#include "features/sites/adjacency.h"
#include "features/sites/values.h"

#include <inttypes.h>

typedef struct {
  Contender contender;
  uint64_t number; // its place in their order
  Row site;
  int rank;
} VacantSite;

static RowList sites_in(const World *world, int region) {
  const SiteGraph *graph = &sites_of(world)->graph;
  RowList rows = {0};
  LIST_RESERVE(rows, 1);
  for (Row row = 0; row < graph->table.owned; row++)
    if (region == NO_INDEX || region_contains(world->model->regions.items[region].shape,
                                              box_point_finely(world->box, graph->position[row], 0)))
      LIST_PUSH(rows, row);
  return rows;
}

static const RowList *home_of(World *world, const Source *source) {
  Sites *sites = sites_of(world);
  while (sites->homes.count < world->model->sources.count) LIST_PUSH(sites->homes, (RowList){0});
  RowList *home = &sites->homes.items[source - world->model->sources.items];
  if (!home->items) *home = sites_in(world, source->region);
  return home;
}

static int by_priority(const void *first, const void *second) {
  const VacantSite *a = first, *b = second;
  return contest_order(a->contender, b->contender);
}

// The vacant sites whose priorities lie in this share of the range. Each goes to the rank that sorts its
// stretch of that.
static SparseExchange list_vacancies(const World *world, const RowList *rows, RandomKey key, double share) {
  const Sites *sites = sites_of(world);
  SparseExchange vacancies = SPARSE_EXCHANGE_OF(VacantSite);
  for (size_t i = 0; i < rows->count; i++) {
    Row site = rows->items[i];
    if (sites->occupant_type[site]) continue;
    uint64_t id = sites->graph.table.id[site], priority = random_word(key, id, 0) >> 24;
    double along = (double)priority * 0x1p-40 / share;
    if (along < 1)
      sparse_send(&vacancies, (int)(along * world->comm->size),
                  &(VacantSite){{priority, id}, 0, site, world->comm->rank});
  }
  return vacancies;
}

// This rank's of the `wanted` sites with the lowest priorities.
static SparseExchange draw_sites(World *world, const RowList *rows, RandomKey key, uint64_t wanted,
                                 uint64_t vacant) {
  double share = fmin(1, ((double)wanted + 4 * sqrt((double)wanted) + 8) / (double)vacant);
  SparseExchange vacancies = list_vacancies(world, rows, key, share),
                 winners = SPARSE_EXCHANGE_OF(VacantSite);
  if (comm_total(world->comm, sparse_count(&vacancies)) < wanted) {
    sparse_free(&vacancies);
    vacancies = list_vacancies(world, rows, key, 1);
  }
  sparse_exchange(&vacancies, world->comm);
  if (sparse_count(&vacancies) > 1)
    qsort(vacancies.bytes.items, sparse_count(&vacancies), sizeof(VacantSite), by_priority);
  uint64_t number = comm_offset(world->comm, sparse_count(&vacancies));
  for (size_t i = 0; i < sparse_count(&vacancies) && number < wanted; i++) {
    VacantSite *remote_index = sparse_record(&vacancies, i);
    remote_index->number = number++;
    sparse_send(&winners, remote_index->rank, remote_index);
  }
  sparse_free(&vacancies);
  sparse_exchange(&winners, world->comm);
  return winners;
}

Row site_placement_scatter(Initialiser *initialiser, const Source *source, uint64_t total, uint64_t id_base,
                           Error *error) {
  World *world = initialiser->machine->world;
  Agents *agents = &world->agents;
  if (total == 0) return agents->table.owned;
  RowList at_start = id_base ? sites_in(world, source->region) : (RowList){0};
  const RowList *rows = id_base ? &at_start : home_of(world, source);
  uint64_t counts[] = {rows->count, 0};
  for (size_t i = 0; i < rows->count; i++) counts[1] += sites_of(world)->occupant_type[rows->items[i]] == 0;
  comm_sum(world->comm, counts, LENGTH(counts));
  if (counts[0] == 0)
    error_at(error, source->origin,
             "no site lies in the region under 'in'; widen that, or narrow the spacing of the sites");
  else if (id_base && total > counts[1])
    error_at(error, source->origin,
             "there are %" PRIu64 " agents for %" PRIu64
             " vacant sites, and a site holds one; add fewer, or make more sites",
             total, counts[1]);
  RandomKey key = random_key(world->model->seed, world->step, (uint64_t)source->purpose);
  SparseExchange drawn = draw_sites(world, rows, key, total < counts[1] ? total : counts[1], counts[1]);
  size_t count = initialiser_has_room(initialiser, sparse_count(&drawn), source->origin, error)
                     ? sparse_count(&drawn)
                     : 0;
  Row first = world_add_agents(world, count);
  for (Row i = 0; i < count; i++) {
    const VacantSite *remote_index = sparse_record(&drawn, i);
    agents->table.id[first + i] = id_base ? id_base + remote_index->number
                                          : NEWBORN | random_word(key, remote_index->number, UINT64_MAX);
    agents->type[first + i] = (uint8_t)source->type;
    sites_put(sites_of(world), agents, first + i, remote_index->site);
  }
  sparse_free(&drawn);
  free(at_start.items);
  return first;
}

bool site_placement_by_id(World *world, Row first, const char *path, const long *lines, Error *error) {
  Agents *agents = &world->agents;
  Row count = agents->table.owned - first;
  SiteAddress *addresses =
      site_graph_look_up(&sites_of(world)->graph, site_columns(agents)->site + first, count, world->comm);
  long line = 0;
  for (Row i = 0; i < count && error->status == STATUS_OK; i++) {
    agents->position[first + i] = addresses[i].position;
    line = lines ? lines[i] : 0;
    if (addresses[i].owner == RANK_NOWHERE)
      error_at(error, (Origin){path, line},
               "the agent would be on site %" PRIu64 ", and there is none; move it onto one",
               site_columns(agents)->site[first + i]);
  }
  free(addresses);
  return comm_agree_on_first(world->comm, error, line);
}

void site_placement_beside_parent(World *world, Row child, Row parent) {
  Agents *agents = &world->agents;
  RowList vacant = {0};
  if (site_columns(agents)->born_in) site_columns(agents)->born_in[child] = world->step;
  size_t count = 0;
  site_columns(agents)->site[child] = site_columns(agents)->site[parent];
  site_columns(agents)->site_row[child] = site_columns(agents)->site_row[parent];
  adjacency_find(world, &(Search){.sites = VACANT_SITES}, &child, 1, &vacant, &count);
  double *alike = NEW(double, count + MAX_LANES), chosen = ROW_NONE;
  const uint32_t starts[] = {0, (uint32_t)count};
  site_values_pick(world, &(SiteScores){&child, vacant.items, alike, &(uint32_t){0}, starts, count > 0},
                   &chosen);
  LIST_RESIZE(sites_of(world)->destination, child + 1);
  sites_of(world)->destination.items[child] = (Row)chosen;
  free(alike);
  free(vacant.items);
}

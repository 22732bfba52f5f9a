// Builds this rank's part of the graph of sites, with its ghosts.
#include "features/sites/graph.h"

#include "base/kernel.h"
#include "base/random.h"

#include <string.h>

enum { RECENT_STENCILS = 1 << 16 };

// A site of another rank, of which this one is to have a ghost.
typedef struct {
  uint64_t id;
  int owner;
  bool is_fetched;
  double depth;
  size_t first_arc, degree;
} GhostSite;

typedef struct {
  const SiteList *site_list;
  Zone zone;
  Comm *comm;
  size_t *first_arc; // in the list, by row
  uint32_t *degree;
  LIST(GhostSite) ghost_sites;
  LIST(ListedArc) their_arcs;
  Map ghost_site_of; // by id + 1
} Assembly;

typedef struct {
  uint64_t id;
  size_t index, first_arc;
} SiteEntry;

static int by_id(const void *first, const void *second) {
  const SiteEntry *a = first, *b = second;
  return (a->id > b->id) - (a->id < b->id);
}

static void add_own_sites(SiteGraph *graph, Assembly *assembly) {
  const SiteList *site_list = assembly->site_list;
  size_t count = site_list->sites.count;
  SiteEntry *entries = NEW(SiteEntry, count);
  bool is_sorted = true;
  for (size_t i = 0, arc = 0; i < count; arc += site_list->sites.items[i++].degree) {
    entries[i] = (SiteEntry){site_list->sites.items[i].id, i, arc};
    is_sorted &= i == 0 || entries[i - 1].id < entries[i].id;
  }
  if (!is_sorted) qsort(entries, count, sizeof *entries, by_id);
  migration_need_room(&graph->table, count);
  table_append(&graph->table, count);
  assembly->first_arc = NEW(size_t, count);
  assembly->degree = NEW(uint32_t, count);
  map_reserve(&graph->row_of, count);
  for (Row row = 0; row < count; row++) {
    const ListedSite *site = &site_list->sites.items[entries[row].index];
    graph->table.id[row] = site->id;
    graph->position[row] = site->position;
    graph->block[row] = site->block;
    assembly->first_arc[row] = entries[row].first_arc;
    assembly->degree[row] = site->degree;
    map_add(&graph->row_of, site->id + 1, row);
  }
  free(entries);
}

// Returns whether that is news.
static bool meet(Assembly *assembly, ListedArc arc, double depth) {
  if (arc.owner == assembly->comm->rank) return false;
  uint32_t index = map_add(&assembly->ghost_site_of, arc.to + 1, (uint32_t)assembly->ghost_sites.count);
  if (index == assembly->ghost_sites.count)
    LIST_PUSH(assembly->ghost_sites, (GhostSite){.id = arc.to, .owner = (int)arc.owner, .depth = INFINITY});
  GhostSite *ghost_site = &assembly->ghost_sites.items[index];
  if (!(depth < ghost_site->depth)) return false;
  ghost_site->depth = depth;
  return true;
}

static void fetch_arcs(const SiteGraph *graph, Assembly *assembly) {
  typedef struct {
    uint64_t from;
    ListedArc arc;
  } Answer;
  SparseExchange questions = SPARSE_EXCHANGE_OF(uint64_t), answers = SPARSE_EXCHANGE_OF(Answer);
  for (size_t i = 0; i < assembly->ghost_sites.count; i++) {
    GhostSite *ghost_site = &assembly->ghost_sites.items[i];
    if (ghost_site->is_fetched || ghost_site->depth > assembly->zone.depth) continue;
    ghost_site->is_fetched = true;
    sparse_send(&questions, ghost_site->owner, &ghost_site->id);
  }
  sparse_exchange(&questions, assembly->comm);
  for (size_t i = 0; i < sparse_count(&questions); i++) {
    uint64_t id = *(const uint64_t *)sparse_record(&questions, i);
    Row row = site_graph_row(graph, id);
    for (size_t k = 0; k < assembly->degree[row]; k++)
      sparse_send(&answers, questions.ranks.items[i],
                  &(Answer){id, assembly->site_list->arcs.items[assembly->first_arc[row] + k]});
  }
  sparse_exchange(&answers, assembly->comm);
  for (size_t i = 0; i < sparse_count(&answers); i++) {
    const Answer *answer = sparse_record(&answers, i);
    GhostSite *ghost_site =
        &assembly->ghost_sites.items[map_find(&assembly->ghost_site_of, answer->from + 1)];
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an answer is to a question about a ghost site
    if (ghost_site->degree++ == 0) ghost_site->first_arc = assembly->their_arcs.count;
    LIST_PUSH(assembly->their_arcs, answer->arc);
  }
  sparse_free(&questions);
  sparse_free(&answers);
}

// Returns whether any ghost site is new, or nearer than it seemed.
static bool follow_arcs(Assembly *assembly) {
  bool has_news = false;
  for (size_t i = 0; i < assembly->ghost_sites.count; i++) {
    GhostSite ghost_site = assembly->ghost_sites.items[i];
    for (size_t k = 0; k < ghost_site.degree; k++) {
      ListedArc arc = assembly->their_arcs.items[ghost_site.first_arc + k];
      double depth = ghost_site.depth + arc.length;
      if (ghost_site.depth == 0 || depth <= assembly->zone.depth) has_news |= meet(assembly, arc, depth);
    }
  }
  return has_news;
}

static void add_ghosts(SiteGraph *graph, Assembly *assembly) {
  for (size_t i = 0; i < assembly->site_list->arcs.count; i++)
    meet(assembly, assembly->site_list->arcs.items[i], 0);
  for (bool more = assembly->zone.has_arcs; more; more = comm_any(assembly->comm, follow_arcs(assembly)))
    fetch_arcs(graph, assembly);
  SparseExchange wanted = SPARSE_EXCHANGE_OF(uint64_t);
  for (size_t i = 0; i < assembly->ghost_sites.count; i++)
    sparse_send(&wanted, assembly->ghost_sites.items[i].owner, &assembly->ghost_sites.items[i].id);
  sparse_exchange(&wanted, assembly->comm);
  SendList copies = {0};
  for (size_t i = 0; i < sparse_count(&wanted); i++)
    send_list_add(&copies, site_graph_row(graph, *(const uint64_t *)sparse_record(&wanted, i)),
                  wanted.ranks.items[i]);
  sparse_free(&wanted);
  halo_build(&graph->halo, &graph->table, &copies, assembly->comm);
  for (Row row = graph->table.owned; row < graph->table.count; row++)
    map_add(&graph->row_of, graph->table.id[row] + 1, row);
}

static void summarise(SiteGraph *graph, const SiteList *site_list, const Comm *comm) {
  double extremes[] = {-INFINITY, 0, 0};
  for (size_t i = 0; i < site_list->sites.count; i++)
    extremes[2] = greater_of(site_list->sites.items[i].degree, extremes[2]);
  for (size_t i = 0; i < site_list->arcs.count; i++) {
    extremes[0] = greater_of(-site_list->arcs.items[i].length, extremes[0]);
    extremes[1] = greater_of(site_list->arcs.items[i].length, extremes[1]);
  }
  comm_max(comm, extremes, LENGTH(extremes));
  graph->most_arcs = (uint32_t)extremes[2];
  graph->shortest = -extremes[0];
  graph->site_count = comm_total(comm, site_list->sites.count);
  graph->arc_count = comm_total(comm, site_list->arcs.count) / 2;
  if (extremes[1] > graph->shortest) graph->arc_length = NEW(double, 1);
}

// Returns where they end. A ghost loses its arcs to sites beyond the zone.
static uint32_t write_arcs(SiteGraph *graph, const Assembly *assembly, Row row, uint32_t arc) {
  const GhostSite *ghost_site =
      row < graph->table.owned
          ? NULL
          : &assembly->ghost_sites.items[map_find(&assembly->ghost_site_of, graph->table.id[row] + 1)];
  for (size_t k = 0; k < (ghost_site ? ghost_site->degree : assembly->degree[row]); k++) {
    ListedArc listed = ghost_site ? assembly->their_arcs.items[ghost_site->first_arc + k]
                                  : assembly->site_list->arcs.items[assembly->first_arc[row] + k];
    Row to = site_graph_row(graph, listed.to);
    graph->arc_step[arc] = to - row;
    if (graph->arc_length) graph->arc_length[arc] = listed.length;
    arc += to != ROW_NONE;
  }
  return arc;
}

static bool are_alike(const SiteGraph *graph, uint32_t one, uint32_t other) {
  const uint32_t *first_arc = graph->first_arc;
  uint32_t count = first_arc[one + 1] - first_arc[one];
  bool alike = count == first_arc[other + 1] - first_arc[other];
  for (uint32_t a = first_arc[one], b = first_arc[other]; alike && a < first_arc[one + 1]; a++, b++)
    alike = graph->arc_step[a] == graph->arc_step[b] &&
            site_graph_length(graph, a) == site_graph_length(graph, b);
  return alike;
}

static void add_arcs(SiteGraph *graph, const Assembly *assembly) {
  size_t most = assembly->site_list->arcs.count + assembly->their_arcs.count;
  migration_need_room(&graph->table, most);
  graph->stencil_of = NEW(uint32_t, graph->table.count);
  graph->first_arc = NEW(uint32_t, graph->table.count + 1);
  graph->arc_step = NEW(Row, most + MAX_LANES);
  if (graph->arc_length) graph->arc_length = memory_resize(graph->arc_length, most + 1, sizeof(double));
  uint32_t *recent = NEW(uint32_t, RECENT_STENCILS), stencils = 0; // by a hash of the steps
  for (Row row = 0; row < graph->table.count; row++) {
    uint32_t first = graph->first_arc[stencils], end = write_arcs(graph, assembly, row, first);
    graph->first_arc[stencils + 1] = end;
    uint64_t hash = 0;
    for (uint32_t arc = first; arc < end; arc++) hash = hash * 1000003 + graph->arc_step[arc];
    uint32_t *known = &recent[random_scramble(hash) % RECENT_STENCILS];
    if (stencils == 0 || !are_alike(graph, *known, stencils)) *known = stencils++;
    graph->stencil_of[row] = *known;
  }
  free(recent);
}

void site_graph_assemble(SiteGraph *graph, SiteList *site_list, Zone zone, Comm *comm) {
  *graph = (SiteGraph){0};
  table_init(&graph->table, "sites");
  TABLE_ADD(&graph->table, "place", COLUMN_U32, COLUMN_SHARED, graph->position);
  TABLE_ADD(&graph->table, "block", COLUMN_U32, COLUMN_SHARED, graph->block);
  Assembly assembly = {.site_list = site_list, .zone = zone, .comm = comm};
  summarise(graph, site_list, comm);
  add_own_sites(graph, &assembly);
  add_ghosts(graph, &assembly);
  add_arcs(graph, &assembly);
  free(assembly.first_arc);
  free(assembly.degree);
  free(assembly.ghost_sites.items);
  free(assembly.their_arcs.items);
  map_free(&assembly.ghost_site_of);
  site_list_free(site_list);
}

void site_graph_free(SiteGraph *graph) {
  table_free(&graph->table);
  halo_free(&graph->halo);
  map_free(&graph->row_of);
  free(graph->first_arc);
  free(graph->stencil_of);
  free(graph->arc_step);
  free(graph->arc_length);
}

// Questions and sites meet at a rank that the id alone decides.
SiteAddress *site_graph_look_up(const SiteGraph *graph, const uint64_t *ids, size_t count, Comm *comm) {
  typedef struct {
    uint64_t id, index;
    SiteAddress address;
  } Card;
  SparseExchange sites = SPARSE_EXCHANGE_OF(Card), questions = SPARSE_EXCHANGE_OF(Card);
  SiteAddress *addresses = NEW(SiteAddress, count);
  for (size_t i = 0; i < count; i++) {
    Row row = site_graph_row(graph, ids[i]);
    if (row < graph->table.owned)
      addresses[i] = (SiteAddress){comm->rank, graph->position[row]};
    else
      sparse_send(&questions, sparse_home_rank(comm, ids[i]), &(Card){ids[i], i, {.owner = RANK_NOWHERE}});
  }
  bool is_asked = sparse_exchange_with_flags(&questions, sparse_count(&questions) > 0, comm);
  for (Row row = 0; is_asked && row < graph->table.owned; row++)
    sparse_send(&sites, sparse_home_rank(comm, graph->table.id[row]),
                &(Card){graph->table.id[row], 0, {comm->rank, graph->position[row]}});
  sparse_exchange(&sites, comm);
  Map card_of = {0};
  for (uint32_t i = 0; i < sparse_count(&sites); i++)
    map_add(&card_of, ((const Card *)sparse_record(&sites, i))->id + 1, i);
  for (size_t i = 0; i < sparse_count(&questions); i++) {
    Card *question = sparse_record(&questions, i);
    uint32_t card = map_find(&card_of, question->id + 1);
    if (card != MAP_ABSENT) question->address = ((const Card *)sparse_record(&sites, card))->address;
  }
  map_free(&card_of);
  sparse_free(&sites);
  sparse_exchange(&questions, comm);
  for (size_t i = 0; i < sparse_count(&questions); i++) {
    const Card *answer = sparse_record(&questions, i);
    addresses[answer->index] = answer->address;
  }
  sparse_free(&questions);
  return addresses;
}

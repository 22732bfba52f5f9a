#include "features/sites/graph.h"

#include "base/kernel.h"

#include <string.h>

// A site of another rank, of which this one is to have a ghost.
typedef struct {
  uint64_t id;
  int owner;
  bool is_fetched;
  double depth;
  size_t first_arc, degree;
} Stranger;

typedef struct {
  const Draft *draft;
  Zone zone;
  Comm *comm;
  size_t *first_arc; // in the draft, by row
  uint32_t *degree;
  LIST(Stranger) strangers;
  LIST(DraftArc) their_arcs;
  Map stranger_of; // by id + 1
} Assembly;

typedef struct {
  uint64_t id;
  size_t index, first_arc;
} Entry;

static int by_id(const void *first, const void *second) {
  const Entry *a = first, *b = second;
  return (a->id > b->id) - (a->id < b->id);
}

static void add_own_sites(SiteGraph *graph, Assembly *assembly) {
  const Draft *draft = assembly->draft;
  size_t count = draft->sites.count;
  Entry *entries = NEW(Entry, count);
  bool is_sorted = true;
  for (size_t i = 0, arc = 0; i < count; arc += draft->sites.items[i++].degree) {
    entries[i] = (Entry){draft->sites.items[i].id, i, arc};
    is_sorted &= i == 0 || entries[i - 1].id < entries[i].id;
  }
  if (!is_sorted) qsort(entries, count, sizeof *entries, by_id);
  migration_need_room(&graph->table, count);
  table_append(&graph->table, count);
  assembly->first_arc = NEW(size_t, count);
  assembly->degree = NEW(uint32_t, count);
  map_reserve(&graph->row_of, count);
  for (Row row = 0; row < count; row++) {
    const DraftSite *site = &draft->sites.items[entries[row].index];
    graph->table.id[row] = site->id;
    graph->place[row] = site->place;
    graph->block[row] = site->block;
    assembly->first_arc[row] = entries[row].first_arc;
    assembly->degree[row] = site->degree;
    map_add(&graph->row_of, site->id + 1, row);
  }
  free(entries);
}

// Returns whether that is news.
static bool meet(Assembly *assembly, DraftArc arc, double depth) {
  if (arc.owner == assembly->comm->rank) return false;
  uint32_t index = map_add(&assembly->stranger_of, arc.to + 1, (uint32_t)assembly->strangers.count);
  if (index == assembly->strangers.count)
    LIST_PUSH(assembly->strangers, (Stranger){.id = arc.to, .owner = (int)arc.owner, .depth = INFINITY});
  Stranger *stranger = &assembly->strangers.items[index];
  if (!(depth < stranger->depth)) return false;
  stranger->depth = depth;
  return true;
}

static void fetch_arcs(const SiteGraph *graph, Assembly *assembly) {
  typedef struct {
    uint64_t from;
    DraftArc arc;
  } Answer;
  Mail questions = MAIL_OF(uint64_t), answers = MAIL_OF(Answer);
  for (size_t i = 0; i < assembly->strangers.count; i++) {
    Stranger *stranger = &assembly->strangers.items[i];
    if (stranger->is_fetched || stranger->depth > assembly->zone.depth) continue;
    stranger->is_fetched = true;
    mail_post(&questions, stranger->owner, &stranger->id);
  }
  mail_deliver(&questions, assembly->comm);
  for (size_t i = 0; i < mail_count(&questions); i++) {
    uint64_t id = *(const uint64_t *)mail_record(&questions, i);
    Row row = site_graph_row(graph, id);
    for (size_t k = 0; k < assembly->degree[row]; k++)
      mail_post(&answers, questions.ranks.items[i],
                &(Answer){id, assembly->draft->arcs.items[assembly->first_arc[row] + k]});
  }
  mail_deliver(&answers, assembly->comm);
  for (size_t i = 0; i < mail_count(&answers); i++) {
    const Answer *answer = mail_record(&answers, i);
    Stranger *stranger = &assembly->strangers.items[map_find(&assembly->stranger_of, answer->from + 1)];
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an answer is to a question about a stranger
    if (stranger->degree++ == 0) stranger->first_arc = assembly->their_arcs.count;
    LIST_PUSH(assembly->their_arcs, answer->arc);
  }
  mail_free(&questions);
  mail_free(&answers);
}

// Returns whether any stranger is new, or nearer than it seemed.
static bool follow_arcs(Assembly *assembly) {
  bool has_news = false;
  for (size_t i = 0; i < assembly->strangers.count; i++) {
    Stranger stranger = assembly->strangers.items[i];
    for (size_t k = 0; k < stranger.degree; k++) {
      DraftArc arc = assembly->their_arcs.items[stranger.first_arc + k];
      double depth = stranger.depth + arc.length;
      if (stranger.depth == 0 || depth <= assembly->zone.depth) has_news |= meet(assembly, arc, depth);
    }
  }
  return has_news;
}

static void add_ghosts(SiteGraph *graph, Assembly *assembly) {
  for (size_t i = 0; i < assembly->draft->arcs.count; i++) meet(assembly, assembly->draft->arcs.items[i], 0);
  for (bool more = assembly->zone.has_arcs; more; more = comm_any(assembly->comm, follow_arcs(assembly)))
    fetch_arcs(graph, assembly);
  Mail wanted = MAIL_OF(uint64_t);
  for (size_t i = 0; i < assembly->strangers.count; i++)
    mail_post(&wanted, assembly->strangers.items[i].owner, &assembly->strangers.items[i].id);
  mail_deliver(&wanted, assembly->comm);
  Shipment copies = {0};
  for (size_t i = 0; i < mail_count(&wanted); i++)
    shipment_add(&copies, site_graph_row(graph, *(const uint64_t *)mail_record(&wanted, i)),
                 wanted.ranks.items[i]);
  mail_free(&wanted);
  halo_build(&graph->halo, &graph->table, &copies, assembly->comm);
  for (Row row = graph->table.owned; row < graph->table.count; row++)
    map_add(&graph->row_of, graph->table.id[row] + 1, row);
}

static void take_stock(SiteGraph *graph, const Draft *draft, const Comm *comm) {
  double extremes[] = {-INFINITY, 0, 0};
  for (size_t i = 0; i < draft->sites.count; i++)
    extremes[2] = greater_of(draft->sites.items[i].degree, extremes[2]);
  for (size_t i = 0; i < draft->arcs.count; i++) {
    extremes[0] = greater_of(-draft->arcs.items[i].length, extremes[0]);
    extremes[1] = greater_of(draft->arcs.items[i].length, extremes[1]);
  }
  comm_max(comm, extremes, LENGTH(extremes));
  graph->most_arcs = (uint32_t)extremes[2];
  graph->shortest = -extremes[0];
  graph->site_count = comm_total(comm, draft->sites.count);
  graph->arc_count = comm_total(comm, draft->arcs.count) / 2;
  if (extremes[1] > graph->shortest) graph->arc_length = NEW(double, 1);
}

// A ghost loses its arcs to sites beyond the zone.
static void add_arcs(SiteGraph *graph, const Assembly *assembly) {
  size_t most = assembly->draft->arcs.count + assembly->their_arcs.count;
  migration_need_room(&graph->table, most);
  graph->first_arc = NEW(uint32_t, graph->table.count + 1);
  graph->arc_to = NEW(Row, most + MOST_LANES);
  if (graph->arc_length) graph->arc_length = memory_resize(graph->arc_length, most + 1, sizeof(double));
  uint32_t count = 0;
  for (Row row = 0; row < graph->table.count; graph->first_arc[++row] = count) {
    const Stranger *stranger =
        row < graph->table.owned
            ? NULL
            : &assembly->strangers.items[map_find(&assembly->stranger_of, graph->table.id[row] + 1)];
    for (size_t k = 0; k < (stranger ? stranger->degree : assembly->degree[row]); k++) {
      DraftArc arc = stranger ? assembly->their_arcs.items[stranger->first_arc + k]
                              : assembly->draft->arcs.items[assembly->first_arc[row] + k];
      graph->arc_to[count] = site_graph_row(graph, arc.to);
      if (graph->arc_length) graph->arc_length[count] = arc.length;
      count += graph->arc_to[count] != ROW_NONE;
    }
  }
}

void site_graph_assemble(SiteGraph *graph, Draft *draft, Zone zone, Comm *comm) {
  *graph = (SiteGraph){0};
  table_init(&graph->table, "sites");
  TABLE_ADD(&graph->table, "place", COLUMN_U32, COLUMN_SHARED, graph->place);
  TABLE_ADD(&graph->table, "block", COLUMN_U32, COLUMN_SHARED, graph->block);
  Assembly assembly = {.draft = draft, .zone = zone, .comm = comm};
  take_stock(graph, draft, comm);
  add_own_sites(graph, &assembly);
  add_ghosts(graph, &assembly);
  add_arcs(graph, &assembly);
  free(assembly.first_arc);
  free(assembly.degree);
  free(assembly.strangers.items);
  free(assembly.their_arcs.items);
  map_free(&assembly.stranger_of);
  draft_free(draft);
}

void site_graph_free(SiteGraph *graph) {
  table_free(&graph->table);
  halo_free(&graph->halo);
  map_free(&graph->row_of);
  free(graph->first_arc);
  free(graph->arc_to);
  free(graph->arc_length);
}

// Questions and sites meet at a rank that the id alone decides.
SiteAddress *site_graph_look_up(const SiteGraph *graph, const uint64_t *ids, size_t count, Comm *comm) {
  typedef struct {
    uint64_t id, index;
    SiteAddress address;
  } Card;
  Mail sites = MAIL_OF(Card), questions = MAIL_OF(Card);
  SiteAddress *addresses = NEW(SiteAddress, count);
  for (size_t i = 0; i < count; i++) {
    Row row = site_graph_row(graph, ids[i]);
    if (row < graph->table.owned)
      addresses[i] = (SiteAddress){comm->rank, graph->place[row]};
    else
      mail_post(&questions, mail_home(comm, ids[i]), &(Card){ids[i], i, {.owner = RANK_NOWHERE}});
  }
  bool is_asked = mail_deliver_with_flags(&questions, mail_count(&questions) > 0, comm);
  for (Row row = 0; is_asked && row < graph->table.owned; row++)
    mail_post(&sites, mail_home(comm, graph->table.id[row]),
              &(Card){graph->table.id[row], 0, {comm->rank, graph->place[row]}});
  mail_deliver(&sites, comm);
  Map card_of = {0};
  for (uint32_t i = 0; i < mail_count(&sites); i++)
    map_add(&card_of, ((const Card *)mail_record(&sites, i))->id + 1, i);
  for (size_t i = 0; i < mail_count(&questions); i++) {
    Card *question = mail_record(&questions, i);
    uint32_t card = map_find(&card_of, question->id + 1);
    if (card != MAP_ABSENT) question->address = ((const Card *)mail_record(&sites, card))->address;
  }
  map_free(&card_of);
  mail_free(&sites);
  mail_deliver(&questions, comm);
  for (size_t i = 0; i < mail_count(&questions); i++) {
    const Card *answer = mail_record(&questions, i);
    addresses[answer->index] = answer->address;
  }
  mail_free(&questions);
  return addresses;
}

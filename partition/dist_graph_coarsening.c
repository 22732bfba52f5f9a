// Clusters vertices by size-constrained label propagation, and contracts the clusters. After Meyerhenke,
// Sanders and Schulz's ParHIP.
#include "partition/dist_graph_coarsening.h"

#include "base/random.h"
#include "partition/label_weights.h"

#include <math.h>

enum { ROUNDS = 3, EDGES_AT_ONCE = 1 << 20 };

// A cluster is named after one of the vertices, whose rank adds up its work. Here it has an index, its label.
typedef struct {
  DistGraph *graph;
  Comm *comm;
  uint64_t heaviest;
  uint32_t *label_of;     // by row
  uint32_t *favourite;    // by owned row: the label that it is most tied to, or ROW_NONE
  LIST(VertexName) names; // by label. Those of this rank's vertices come first, by row
  Map label_named;        // of the others
  LIST(uint64_t) totals;  // by label: its work on all ranks
  LIST(int64_t) room;     // by label: the work that this rank may still add
  LabelWeights weights;
} Clustering;

static uint32_t label_for(Clustering *clustering, VertexName name) {
  if (vertex_rank(name) == clustering->comm->rank) return vertex_row(name);
  uint32_t label = map_add(&clustering->label_named, name, (uint32_t)clustering->names.count);
  if (label == clustering->names.count) LIST_PUSH(clustering->names, name);
  return label;
}

static void update_ghosts(Clustering *clustering) {
  DistGraph *graph = clustering->graph;
  VertexName *names = NEW(VertexName, graph->table.count);
  for (Row row = 0; row < graph->table.owned; row++)
    names[row] = clustering->names.items[clustering->label_of[row]];
  halo_forward(&graph->halo, names, sizeof *names, clustering->comm);
  for (Row row = graph->table.owned; row < graph->table.count; row++)
    if (names[row] != clustering->names.items[clustering->label_of[row]])
      clustering->label_of[row] = label_for(clustering, names[row]);
  free(names);
  label_weights_widen(&clustering->weights, clustering->names.count);
}

typedef struct {
  uint64_t work;
  uint32_t label, row; // the second is the namesake's; in the answer, the number of ranks that see it
} ClusterShare;

// Ranks that add to a cluster at once could overfill it, so each takes only part of the room.
static void set_room(Clustering *clustering, uint32_t label, uint32_t ranks) {
  double left = (double)clustering->heaviest - (double)clustering->totals.items[label];
  clustering->room.items[label] = (int64_t)(ranks > 1 ? left / sqrt(ranks) : left);
}

static void weigh_clusters(Clustering *clustering) {
  const Table *table = &clustering->graph->table;
  size_t labels = clustering->names.count;
  LIST_RESIZE(clustering->totals, labels);
  LIST_RESIZE(clustering->room, labels);
  uint64_t *totals = clustering->totals.items;
  uint32_t *ranks = NEW(uint32_t, labels);
  for (size_t label = 0; label < labels; label++) totals[label] = 0;
  for (Row row = 0; row < table->count; row++) ranks[clustering->label_of[row]] = 1;
  for (Row row = 0; row < table->owned; row++)
    totals[clustering->label_of[row]] += clustering->graph->work[row];
  SparseExchange exchange = SPARSE_EXCHANGE_OF(ClusterShare);
  for (uint32_t label = table->owned; label < labels; label++)
    if (ranks[label])
      sparse_send(&exchange, vertex_rank(clustering->names.items[label]),
                  &(ClusterShare){totals[label], label, vertex_row(clustering->names.items[label])});
  sparse_exchange(&exchange, clustering->comm);
  ClusterShare *shares = (ClusterShare *)exchange.bytes.items;
  for (size_t i = 0; i < sparse_count(&exchange); i++) {
    totals[shares[i].row] += shares[i].work;
    ranks[shares[i].row]++;
  }
  for (size_t i = 0; i < sparse_count(&exchange); i++)
    shares[i] = (ClusterShare){totals[shares[i].row], shares[i].label, ranks[shares[i].row]};
  sparse_exchange(&exchange, clustering->comm);
  shares = (ClusterShare *)exchange.bytes.items;
  for (size_t i = 0; i < sparse_count(&exchange); i++) {
    totals[shares[i].label] = shares[i].work;
    ranks[shares[i].label] = shares[i].row;
  }
  for (uint32_t label = 0; label < labels; label++) set_room(clustering, label, ranks[label]);
  sparse_free(&exchange);
  free(ranks);
}

// It joins the cluster that it is most tied to, of those that have room. Ties are broken at random.
static void choose_cluster(Clustering *clustering, Row row, uint32_t salt) {
  LabelWeights *weights = &clustering->weights;
  int64_t work = (int64_t)clustering->graph->work[row], *room = clustering->room.items;
  uint32_t own = clustering->label_of[row], best = own, favourite = ROW_NONE;
  label_weights_add(weights, clustering->graph, row, clustering->label_of);
  double most = 0, most_of_any = 0;
  for (size_t i = 0; i < weights->labels.count; i++) {
    uint32_t label = weights->labels.items[i];
    double weight = weights->of.items[label] + 0x1p-33 * map_hash(label ^ salt);
    if (weight > most_of_any) {
      most_of_any = weight;
      favourite = label;
    }
    if (weight > most && (label == own || room[label] >= work)) {
      most = weight;
      best = label;
    }
  }
  label_weights_clear(weights);
  room[own] += work;
  room[best] -= work;
  clustering->label_of[row] = best;
  clustering->favourite[row] = favourite;
}

// Neighbours on two ranks that chose at once would swap clusters, so half of the vertices go first.
static void propagate(Clustering *clustering, uint64_t round) {
  const Table *table = &clustering->graph->table;
  for (uint64_t half = 0; half < 2; half++) {
    for (Row row = 0; row < table->owned; row++) {
      uint64_t drawn = random_scramble(table->id[row] ^ round << 56);
      if (drawn % 2 == half) choose_cluster(clustering, row, (uint32_t)(drawn >> 32));
    }
    update_ghosts(clustering);
    weigh_clusters(clustering);
  }
}

// The leaves of a hub cannot all join it, and a vertex may have no edges. Those that are left alone join
// others that have the same favourite.
static void join_loners(Clustering *clustering, bool is_forced) {
  const DistGraph *graph = clustering->graph;
  size_t none = clustering->names.count;
  uint32_t *open = NEW(uint32_t, none + 1); // by favourite: 1 + the label that is being filled
  uint64_t *totals = clustering->totals.items;
  for (Row row = 0; row < graph->table.owned; row++) {
    uint32_t own = clustering->label_of[row], favourite = clustering->favourite[row];
    if (totals[own] != graph->work[row] || totals[own] > clustering->heaviest / 2) continue;
    uint32_t *filling = &open[is_forced || favourite == ROW_NONE ? none : favourite];
    if (*filling && totals[*filling - 1] + graph->work[row] <= clustering->heaviest) {
      clustering->label_of[row] = *filling - 1;
      totals[*filling - 1] += graph->work[row];
    } else {
      *filling = own + 1;
    }
  }
  free(open);
  update_ghosts(clustering);
  weigh_clusters(clustering);
}

// Replaces the labels' names by those of the coarse vertices. Returns this rank's count of those, and their
// work.
static Row number_clusters(Clustering *clustering, uint64_t **work) {
  Row owned = clustering->graph->table.owned, count = 0;
  const uint64_t *totals = clustering->totals.items;
  VertexName *numbered = NEW(VertexName, owned);
  for (Row row = 0; row < owned; row++)
    if (totals[row] > 0) numbered[row] = vertex_name(clustering->comm->rank, count++);
  *work = NEW(uint64_t, count);
  for (Row row = 0; row < owned; row++)
    if (numbered[row]) (*work)[vertex_row(numbered[row])] = totals[row];
  for (size_t label = 0; label < clustering->names.count; label++)
    if (totals[label] == 0) clustering->names.items[label] = 0;
  dist_graph_look_up(clustering->names.items, clustering->names.count, numbered, clustering->comm);
  free(numbered);
  return count;
}

static void add_coarse_edges(Clustering *clustering, DistGraphBuilder *builder) {
  const DistGraph *graph = clustering->graph;
  LabelWeights *weights = &clustering->weights;
  size_t labels = clustering->names.count;
  // Each cluster's rows are chained. A link is a row + 1.
  Row *head = NEW(Row, labels), *next = NEW(Row, graph->table.owned);
  for (Row row = 0; row < graph->table.owned; row++) {
    next[row] = head[clustering->label_of[row]];
    head[clustering->label_of[row]] = row + 1;
  }
  size_t label = 0;
  do {
    for (; label < labels && sparse_count(&builder->outgoing) < EDGES_AT_ONCE; label++) {
      for (Row link = head[label]; link; link = next[link - 1])
        label_weights_add(weights, graph, link - 1, clustering->label_of);
      for (const Row *other = weights->labels.items; other < weights->labels.items + weights->labels.count;
           other++)
        dist_graph_add(builder, clustering->names.items[label], clustering->names.items[*other],
                       weights->of.items[*other]);
      label_weights_clear(weights);
    }
  } while (dist_graph_deliver(builder, label < labels));
  free(head);
  free(next);
}

static void begin_clustering(Clustering *clustering) {
  const Table *table = &clustering->graph->table;
  clustering->label_of = NEW(uint32_t, table->count);
  clustering->favourite = NEW(uint32_t, table->owned);
  LIST_RESIZE(clustering->names, table->owned);
  for (Row row = 0; row < table->owned; row++) clustering->names.items[row] = table->id[row];
  map_reserve(&clustering->label_named, table->count - table->owned);
  for (Row row = 0; row < table->count; row++)
    clustering->label_of[row] = label_for(clustering, table->id[row]);
  label_weights_widen(&clustering->weights, clustering->names.count);
  weigh_clusters(clustering);
}

DistGraph *dist_graph_coarsen(DistGraph *fine, uint64_t heaviest, bool is_forced, VertexName *parents,
                              Comm *comm) {
  Clustering clustering = {.graph = fine, .comm = comm, .heaviest = heaviest};
  begin_clustering(&clustering);
  for (uint64_t round = 0; round < ROUNDS; round++) propagate(&clustering, round);
  join_loners(&clustering, is_forced);
  map_free(&clustering.label_named);
  free(clustering.favourite);
  free(clustering.room.items);
  uint64_t *work = NULL;
  DistGraphBuilder builder = dist_graph_begin(number_clusters(&clustering, &work), comm);
  free(clustering.totals.items);
  add_coarse_edges(&clustering, &builder);
  for (Row row = 0; row < fine->table.owned; row++)
    parents[row] = clustering.names.items[clustering.label_of[row]];
  free(clustering.label_of);
  free(clustering.names.items);
  label_weights_free(&clustering.weights);
  return dist_graph_finish(&builder, work);
}

// Builds a graph that is spread over the ranks, from edges that any of them may know.
#include "partition/dist_graph.h"

#include <string.h>

typedef struct {
  VertexName to;
  Row from;
  float weight;
} PostedEdge;

DistGraphBuilder dist_graph_begin(Row count, Comm *comm) {
  return (DistGraphBuilder){.comm = comm, .count = count, .outgoing = SPARSE_EXCHANGE_OF(PostedEdge)};
}

static void list_edge(DistGraphBuilder *builder, PostedEdge edge) {
  Row to = vertex_rank(edge.to) == builder->comm->rank
               ? vertex_row(edge.to)
               : builder->count + map_add(&builder->remote, edge.to, (uint32_t)builder->remote.count);
  LIST_PUSH(builder->listed, (PendingEdge){edge.from, {to, edge.weight}});
}

void dist_graph_add(DistGraphBuilder *builder, VertexName from, VertexName to, float weight) {
  PostedEdge edge = {to, vertex_row(from), weight};
  if (from == to) return;
  if (vertex_rank(from) == builder->comm->rank)
    list_edge(builder, edge);
  else
    sparse_send(&builder->outgoing, vertex_rank(from), &edge);
}

bool dist_graph_deliver(DistGraphBuilder *builder, bool has_more) {
  has_more = sparse_exchange_with_flags(&builder->outgoing, has_more, builder->comm);
  for (size_t i = 0; i < sparse_count(&builder->outgoing); i++)
    list_edge(builder, *(const PostedEdge *)sparse_record(&builder->outgoing, i));
  sparse_free(&builder->outgoing);
  return has_more;
}

// Returns the row of the ghost of each remote vertex. Release it with free().
static Row *make_ghosts(DistGraph *graph, const DistGraphBuilder *builder) {
  const Map *remote = &builder->remote;
  SparseExchange wanted = SPARSE_EXCHANGE_OF(Row);
  for (const MapSlot *slot = remote->slots; remote->count > 0 && slot < remote->slots + remote->capacity;
       slot++)
    if (slot->key) sparse_send(&wanted, vertex_rank(slot->key), &(Row){vertex_row(slot->key)});
  sparse_exchange(&wanted, builder->comm);
  SendList copies = {0};
  for (size_t i = 0; i < sparse_count(&wanted); i++)
    send_list_add(&copies, *(const Row *)sparse_record(&wanted, i), wanted.ranks.items[i]);
  sparse_free(&wanted);
  halo_build(&graph->halo, &graph->table, &copies, builder->comm);
  Row *ghost_of = NEW(Row, remote->count);
  for (Row row = graph->table.owned; row < graph->table.count; row++)
    ghost_of[map_find(remote, graph->table.id[row])] = row;
  return ghost_of;
}

static void sort_edges(DistGraph *graph, const DistGraphBuilder *builder, const Row *ghost_of) {
  Row count = builder->count;
  const PendingEdge *listed = builder->listed.items;
  size_t *first = graph->first = NEW(size_t, (size_t)count + 1);
  graph->edges = NEW(DistEdge, builder->listed.count);
  for (size_t i = 0; i < builder->listed.count; i++) first[listed[i].from]++;
  for (Row row = 0; row < count; row++) first[row + 1] += first[row];
  for (size_t i = builder->listed.count; i-- > 0;) {
    DistEdge edge = listed[i].edge;
    if (edge.to >= count) edge.to = ghost_of[edge.to - count];
    graph->edges[--first[listed[i].from]] = edge;
  }
}

static void merge_parallel_edges(DistGraph *graph) {
  size_t *latest = NEW(size_t, graph->table.count), kept = 0; // by row: 1 + the index of an edge to it
  DistEdge *edges = graph->edges;
  for (Row row = 0; row < graph->table.owned; row++) {
    size_t first = graph->first[row], start = graph->first[row] = kept;
    for (size_t i = first; i < graph->first[row + 1]; i++) {
      if (latest[edges[i].to] > start) {
        edges[latest[edges[i].to] - 1].weight += edges[i].weight;
      } else {
        edges[kept] = edges[i];
        latest[edges[i].to] = ++kept;
      }
    }
  }
  graph->first[graph->table.owned] = kept;
  free(latest);
}

DistGraph *dist_graph_finish(DistGraphBuilder *builder, uint64_t *work) {
  DistGraph *graph = NEW(DistGraph, 1);
  graph->work = work;
  table_init(&graph->table, "vertices");
  table_append(&graph->table, builder->count);
  for (Row row = 0; row < builder->count; row++) graph->table.id[row] = vertex_name(builder->comm->rank, row);
  Row *ghost_of = make_ghosts(graph, builder);
  map_free(&builder->remote);
  sort_edges(graph, builder, ghost_of);
  free(ghost_of);
  free(builder->listed.items);
  merge_parallel_edges(graph);
  return graph;
}

void dist_graph_free(DistGraph *graph) {
  table_free(&graph->table);
  halo_free(&graph->halo);
  free(graph->work);
  free(graph->first);
  free(graph->edges);
  free(graph);
}

void dist_graph_look_up(uint64_t *names, size_t count, const uint64_t *values, Comm *comm) {
  typedef struct {
    uint64_t value, index; // the first is the name until it is answered
  } Question;
  SparseExchange questions = SPARSE_EXCHANGE_OF(Question);
  for (size_t i = 0; i < count; i++) {
    if (vertex_rank(names[i]) == comm->rank)
      names[i] = values[vertex_row(names[i])];
    else if (names[i])
      sparse_send(&questions, vertex_rank(names[i]), &(Question){names[i], i});
  }
  sparse_exchange(&questions, comm);
  for (size_t i = 0; i < sparse_count(&questions); i++) {
    Question *question = sparse_record(&questions, i);
    question->value = values[vertex_row(question->value)];
  }
  sparse_exchange(&questions, comm);
  for (size_t i = 0; i < sparse_count(&questions); i++) {
    const Question *answer = sparse_record(&questions, i);
    names[answer->index] = answer->value;
  }
  sparse_free(&questions);
}

double dist_graph_cut_share(DistGraph *graph, const int *part_of, Comm *comm) {
  enum { CUT, ALL };
  int *parts = NEW(int, graph->table.count);
  for (Row row = 0; row < graph->table.owned; row++) parts[row] = part_of ? part_of[row] : comm->rank;
  halo_forward(&graph->halo, parts, sizeof *parts, comm);
  uint64_t sums[2] = {0};
  for (Row row = 0; row < graph->table.owned; row++)
    for (const DistEdge *edge = graph->edges + graph->first[row]; edge < graph->edges + graph->first[row + 1];
         edge++) {
      sums[ALL] += (uint64_t)edge->weight;
      sums[CUT] += parts[edge->to] != parts[row] ? (uint64_t)edge->weight : 0;
    }
  free(parts);
  comm_sum(comm, sums, LENGTH(sums));
  return sums[ALL] ? (double)sums[CUT] / (double)sums[ALL] : 0;
}

// A weighted graph that is spread over the ranks. Each has some of the vertices with their edges, and ghosts
// of the vertices at the other ends.
#pragma once

#include "partition/halo.h"
#include "partition/sparse_exchange.h"

// A vertex is known everywhere by its rank and its row there. No name is 0.
typedef uint64_t VertexName;

static inline VertexName vertex_name(int rank, Row row) {
  return (uint64_t)(rank + 1) << 32 | row;
}
static inline int vertex_rank(VertexName name) {
  return (int)(name >> 32) - 1;
}
static inline Row vertex_row(VertexName name) {
  return (Row)name;
}

typedef struct {
  Row to;
  float weight;
} DistEdge;

// It must not be moved.
typedef struct {
  Table table; // its ids are the names
  Halo halo;
  uint64_t *work;  // by owned row
  size_t *first;   // by owned row, and one more: where its edges begin
  DistEdge *edges; // each is there for both its ends, and once for each
} DistGraph;

typedef struct {
  Row from;
  DistEdge edge; // to an owned row or, counting on from those, to the key of `remote` that has this index
} PendingEdge;

typedef struct {
  Comm *comm;
  Row count;
  LIST(PendingEdge) listed;
  Map remote; // the other ranks' vertices that have been named
  SparseExchange outgoing;
} DistGraphBuilder;

// For a graph of which this rank has `count` vertices.
DistGraphBuilder dist_graph_begin(Row count, Comm *comm);
// Any rank may add an edge, and must add the reverse too, unless another does. Parallel edges add up.
void dist_graph_add(DistGraphBuilder *builder, VertexName from, VertexName to, float weight);
// Collective. Takes the edges so far to their ranks. Returns whether any rank `has_more`.
bool dist_graph_deliver(DistGraphBuilder *builder, bool has_more);
// Collective, once all edges are delivered. Frees the builder, and takes over the work.
DistGraph *dist_graph_finish(DistGraphBuilder *builder, uint64_t *work);
void dist_graph_free(DistGraph *graph);

// Collective. Replaces each name by its owner's item of `values`, which is by row. A 0 is left alone.
void dist_graph_look_up(uint64_t *names, size_t count, const uint64_t *values, Comm *comm);
// Collective. The share of the edges' weight that lies between parts. `part_of` is by owned row; with NULL,
// the parts are the ranks.
double dist_graph_cut_share(DistGraph *graph, const int *part_of, Comm *comm);

// Adds up the ties between blocks that the ranks have counted, and cuts their graph.
#include "partition/work_ties.h"

static int by_ends(const void *first, const void *second) {
  const WorkEdge *a = first, *b = second;
  return a->from != b->from ? (a->from > b->from) - (a->from < b->from) : (a->to > b->to) - (a->to < b->to);
}

static double cut_blocks(WorkEdge *ties, size_t count, uint32_t blocks, int parts, int *owner_of) {
  WorkGraph graph = {.count = blocks, .work = NEW(uint64_t, blocks)};
  if (count > 1) qsort(ties, count, sizeof *ties, by_ends);
  for (size_t i = 0; i < count; i++) {
    if (ties[i].from == ties[i].to)
      graph.work[ties[i].from] += (uint64_t)ties[i].strength;
    else if (graph.ties.count > 0 && by_ends(&ties[i], &graph.ties.items[graph.ties.count - 1]) == 0)
      graph.ties.items[graph.ties.count - 1].strength += ties[i].strength;
    else
      LIST_PUSH(graph.ties, ties[i]);
  }
  work_graph_cut(&graph, parts, owner_of);
  double imbalance = work_graph_imbalance(&graph, parts, owner_of);
  free(graph.ties.items);
  free(graph.work);
  return imbalance;
}

double work_ties_cut(SparseExchange *ties, uint32_t blocks, int *owner_of, Comm *comm) {
  double imbalance = 1;
  sparse_exchange(ties, comm);
  if (comm->rank == 0)
    imbalance = cut_blocks((WorkEdge *)ties->bytes.items, sparse_count(ties), blocks, comm->size, owner_of);
  sparse_free(ties);
  comm_broadcast(comm, owner_of, blocks * sizeof(int), 0);
  comm_broadcast(comm, &imbalance, sizeof imbalance, 0);
  return imbalance;
}

// Assigns blocks of the box to ranks with METIS, so that few agents have to migrate.
#include "partition/balance.h"

#include "partition/block_graph.h"
#include "partition/block_weights.h"
#include "partition/sparse_exchange.h"

#include <string.h>

// A rank bids for this many parts at most. At the start it may have rows in all of them.
enum { MAX_BIDS = 8 };

double balance_imbalance(Workload load, const Comm *comm) {
  uint64_t work = workload_sum(load), total = comm_total(comm, work);
  double busiest = comm_largest(comm, (double)work);
  return total ? busiest * comm->size / (double)total : 1;
}

// How much of a new part a rank holds already.
typedef struct {
  uint64_t work;
  int part, rank;
} Holding;

static int largest_first(const void *first, const void *second) {
  const Holding *a = first, *b = second;
  if (a->work != b->work) return a->work > b->work ? -1 : 1;
  return a->part != b->part ? a->part - b->part : a->rank - b->rank;
}

static void match_greedily(SparseExchange *holdings, int count, int *rank_of) {
  bool *taken = NEW(bool, (size_t)count);
  if (sparse_count(holdings) > 1)
    qsort(holdings->bytes.items, sparse_count(holdings), sizeof(Holding), largest_first);
  for (int part = 0; part < count; part++) rank_of[part] = RANK_NOWHERE;
  for (size_t i = 0; i < sparse_count(holdings); i++) {
    const Holding *holding = sparse_record(holdings, i);
    if (taken[holding->rank] || rank_of[holding->part] != RANK_NOWHERE) continue;
    rank_of[holding->part] = holding->rank;
    taken[holding->rank] = true;
  }
  for (int part = 0, rank = 0; part < count; part++) {
    if (rank_of[part] != RANK_NOWHERE) continue;
    while (taken[rank]) rank++;
    rank_of[part] = rank++;
  }
  free(taken);
}

static void post_holdings(SparseExchange *bids, const Decomposition *parts, const Weights *own, int rank) {
  LIST(Holding) held = {0};
  LIST_RESERVE(held, 1);
  Map index_of = {0};
  BlockList blocks = decomposition_blocks(&own->tree);
  for (size_t i = 0; i < blocks.count; i++) {
    const Block *block = &blocks.items[i];
    if (own->work.items[block->node] == 0) continue;
    int part = decomposition_owner(parts, block_corner(block));
    uint32_t index = map_add(&index_of, (uint64_t)part + 1, (uint32_t)held.count);
    if (index == held.count) LIST_PUSH(held, (Holding){0, part, rank});
    held.items[index].work += own->work.items[block->node];
  }
  if (held.count > 1) qsort(held.items, held.count, sizeof(Holding), largest_first);
  for (size_t i = 0; i < held.count && i < MAX_BIDS; i++) sparse_send(bids, 0, &held.items[i]);
  map_free(&index_of);
  free(held.items);
  free(blocks.items);
}

// Gives each part to the rank that holds most of it, so that little has to move.
static void match_parts_to_ranks(Decomposition *parts, const Weights *own, Comm *comm) {
  SparseExchange holdings = SPARSE_EXCHANGE_OF(Holding);
  post_holdings(&holdings, parts, own, comm->rank);
  sparse_exchange(&holdings, comm);
  int *rank_of = NEW(int, (size_t)comm->size);
  if (comm->rank == 0) match_greedily(&holdings, comm->size, rank_of);
  comm_broadcast(comm, rank_of, (size_t)comm->size * sizeof(int), 0);
  for (uint32_t node = 0; node < parts->nodes.count; node++)
    if (!decomposition_is_halved(parts, node)) parts->nodes.items[node] = rank_of[parts->nodes.items[node]];
  sparse_free(&holdings);
  free(rank_of);
}

// Leaves parts as the owners. Returns the number of nodes, or 0 if the imbalance would not be below
// `to_beat`.
static size_t cut(Weights *all, int parts, double to_beat) {
  if (block_graph_cut(&all->tree, all->work.items, parts) >= to_beat) return 0;
  decomposition_simplify(&all->tree);
  return all->tree.nodes.count;
}

bool balance_decomposition(Decomposition *decomposition, Workload load, double thinnest, double to_beat,
                           Comm *comm) {
  if (comm->size == 1) return false;
  Weights own, all;
  weighing_carry_out(&own, &all, decomposition, load, thinnest, comm);
  size_t count = comm->rank == 0 ? cut(&all, comm->size, to_beat) : 0;
  comm_broadcast(comm, &count, sizeof count, 0);
  if (count > 0) {
    LIST_RESIZE(decomposition->nodes, count);
    if (comm->rank == 0) memcpy(decomposition->nodes.items, all.tree.nodes.items, count * sizeof(int));
    comm_broadcast(comm, decomposition->nodes.items, count * sizeof(int), 0);
    match_parts_to_ranks(decomposition, &own, comm);
    decomposition_summarise(decomposition, comm->rank);
  }
  weights_free(&all);
  weights_free(&own);
  return count > 0;
}

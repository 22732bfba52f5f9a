// Assigns blocks of the box to ranks with METIS, so that few agents have to migrate.
#include "partition/balance.h"

#include "partition/block_weights.h"
#include "partition/sparse_exchange.h"

// A rank bids for this many parts at most. At the start it may have rows in all of them.
enum { MAX_BIDS = 8 };

double balance_imbalance(uint64_t work, const Comm *comm) {
  uint64_t total = comm_total(comm, work);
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

// Each group's first rank gathers its blocks and cuts them. Returns the work of its busiest part.
static uint64_t cut_groups(const Decomposition *parts, const Weights *weights, int tiers, int tier,
                           Grants *grants, Comm *comm) {
  SparseExchange blocks = SPARSE_EXCHANGE_OF(BlockWork);
  for (size_t i = 0; i < weights->sums[tier].count; i++) {
    const BlockWork *block = &weights->sums[tier].items[i];
    sparse_send(&blocks, decomposition_owner(parts, block->corner), block);
  }
  sparse_exchange(&blocks, comm);
  RankGroup group = rank_groups_find(comm->size, tiers, tier, comm->rank);
  uint64_t busiest = 0;
  if (group.first == comm->rank)
    busiest =
        rank_groups_cut(parts, group, (const BlockWork *)blocks.bytes.items, sparse_count(&blocks), grants);
  sparse_free(&blocks);
  return busiest;
}

static void share_grants(Decomposition *parts, const Grants *own, Comm *comm) {
  SparseExchange grants = SPARSE_EXCHANGE_OF(Grant);
  for (size_t i = 0; i < own->count; i++) sparse_send(&grants, 0, &own->items[i]);
  sparse_exchange(&grants, comm);
  rank_groups_grant(parts, (const Grant *)grants.bytes.items, sparse_count(&grants));
  sparse_free(&grants);
  size_t count = parts->nodes.count;
  comm_broadcast(comm, &count, sizeof count, 0);
  LIST_RESIZE(parts->nodes, count);
  comm_broadcast(comm, parts->nodes.items, count * sizeof(int), 0);
}

// Leaves parts as the owners. Returns false, with the map unfinished, if the imbalance would not be below
// `to_beat`.
static bool cut(Decomposition *parts, const Weights *weights, int tiers, double to_beat, Comm *comm) {
  bool repays = true;
  for (int tier = 0; tier < tiers; tier++) {
    Grants grants = {0};
    double busiest = (double)cut_groups(parts, weights, tiers, tier, &grants, comm);
    if (tier == tiers - 1)
      repays =
          (weights->total ? comm_largest(comm, busiest) * comm->size / (double)weights->total : 1) < to_beat;
    if (repays) share_grants(parts, &grants, comm);
    free(grants.items);
  }
  return repays;
}

bool balance_in_tiers(Decomposition *decomposition, Workload load, double thinnest, double to_beat, int tiers,
                      Comm *comm) {
  if (comm->size == 1) return false;
  Weights weights;
  weighing_carry_out(&weights, decomposition, load, thinnest, tiers, comm);
  Decomposition parts;
  decomposition_init(&parts, decomposition->box);
  bool repays = cut(&parts, &weights, tiers, to_beat, comm);
  if (repays) {
    match_parts_to_ranks(&parts, &weights, comm);
    decomposition_summarise(&parts, comm->rank);
  }
  decomposition_free(repays ? decomposition : &parts);
  if (repays) *decomposition = parts;
  weights_free(&weights);
  return repays;
}

bool balance_decomposition(Decomposition *decomposition, Workload load, double thinnest, double to_beat,
                           Comm *comm) {
  return balance_in_tiers(decomposition, load, thinnest, to_beat, rank_groups_tiers(comm->size, FAN_OUT),
                          comm);
}

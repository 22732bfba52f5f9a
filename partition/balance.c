#include "partition/balance.h"

#include "partition/block_graph.h"
#include "partition/mail.h"
#include "partition/weighing.h"

// A rank bids for this many parts at most. At the start it may have rows in all of them.
enum { MOST_BIDS = 8 };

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

static void match_greedily(Mail *holdings, int count, int *rank_of) {
  bool *taken = NEW(bool, (size_t)count);
  if (mail_count(holdings) > 1)
    qsort(holdings->bytes.items, mail_count(holdings), sizeof(Holding), largest_first);
  for (int part = 0; part < count; part++) rank_of[part] = RANK_NOWHERE;
  for (size_t i = 0; i < mail_count(holdings); i++) {
    const Holding *holding = mail_record(holdings, i);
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

static void post_holdings(Mail *bids, const Territory *parts, const Weights *own, int rank) {
  LIST(Holding) held = {0};
  Map index_of = {0};
  for (size_t i = 0; i < own->tree.blocks.count; i++) {
    const Block *block = &own->tree.blocks.items[i];
    if (block->halves || own->work.items[i] == 0) continue;
    int part = territory_owner(parts, block_corner(block));
    uint32_t index = map_add(&index_of, (uint64_t)part + 1, (uint32_t)held.count);
    if (index == held.count) LIST_PUSH(held, (Holding){0, part, rank});
    held.items[index].work += own->work.items[i];
  }
  if (held.count > 1) qsort(held.items, held.count, sizeof(Holding), largest_first);
  for (size_t i = 0; i < held.count && i < MOST_BIDS; i++) mail_post(bids, 0, &held.items[i]);
  map_free(&index_of);
  free(held.items);
}

// Gives each part to the rank that holds most of it, so that little has to move.
static void match_parts_to_ranks(Territory *parts, const Weights *own, Comm *comm) {
  Mail holdings = MAIL_OF(Holding);
  post_holdings(&holdings, parts, own, comm->rank);
  mail_deliver(&holdings, comm);
  int *rank_of = NEW(int, (size_t)comm->size);
  if (comm->rank == 0) match_greedily(&holdings, comm->size, rank_of);
  comm_broadcast(comm, rank_of, (size_t)comm->size * sizeof(int), 0);
  for (size_t i = 0; i < parts->blocks.count; i++)
    parts->blocks.items[i].owner = rank_of[parts->blocks.items[i].owner];
  mail_free(&holdings);
  free(rank_of);
}

static double imbalance_of_parts(const Weights *all, int parts) {
  uint64_t *sums = NEW(uint64_t, (size_t)parts), busiest = 0, total = 0;
  for (size_t i = 0; i < all->tree.blocks.count; i++) {
    const Block *block = &all->tree.blocks.items[i];
    if (block->halves) continue;
    total += all->work.items[i];
    sums[block->owner] += all->work.items[i];
    if (sums[block->owner] > busiest) busiest = sums[block->owner];
  }
  free(sums);
  return total ? (double)busiest * parts / (double)total : 1;
}

// The owners are parts. There are no deeds if the imbalance would not be below `to_beat`.
static Deeds cut(Weights *all, int parts, double to_beat) {
  int *part_of = NEW(int, all->tree.blocks.count);
  block_graph_cut(&all->tree, all->work.items, parts, part_of);
  for (size_t i = 0; i < all->tree.blocks.count; i++) all->tree.blocks.items[i].owner = part_of[i];
  free(part_of);
  return imbalance_of_parts(all, parts) < to_beat ? territory_pack(&all->tree) : (Deeds){0};
}

bool balance_territory(Territory *territory, Workload load, double thinnest, double to_beat, Comm *comm) {
  if (comm->size == 1) return false;
  Weights own, all;
  weighing_carry_out(&own, &all, territory, load, thinnest, comm);
  Deeds deeds = comm->rank == 0 ? cut(&all, comm->size, to_beat) : (Deeds){0};
  weights_free(&all);
  size_t count = deeds.count;
  comm_broadcast(comm, &count, sizeof count, 0);
  if (count > 0) {
    LIST_RESIZE(deeds, count);
    comm_broadcast(comm, deeds.items, count * sizeof *deeds.items, 0);
    territory_free(territory);
    territory_init(territory, own.tree.box);
    territory_unpack(territory, &deeds);
    match_parts_to_ranks(territory, &own, comm);
    territory_fit_estate(territory, comm->rank);
  }
  free(deeds.items);
  weights_free(&own);
  return count > 0;
}

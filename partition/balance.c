#include "partition/balance.h"

#include "partition/block_graph.h"
#include "partition/mail.h"

enum { BLOCKS_PER_RANK = 100 };

static uint64_t work_of(Workload load, Row row) {
  return load.work ? load.work[row] : 1;
}

static uint64_t local_work(Workload load) {
  uint64_t work = 0;
  for (Row row = 0; row < load.count; row++) work += work_of(load, row);
  return work;
}

double balance_imbalance(Workload load, const Comm *comm) {
  uint64_t work = local_work(load), total = comm_total(comm, work);
  double busiest = comm_largest(comm, (double)work);
  return total ? busiest * comm->size / (double)total : 1;
}

static bool can_halve(const Territory *territory, const Block *block, double thinnest) {
  if (block->depth == CELL_BITS) return false;
  int axis = territory->axis[block->depth];
  return block->last[axis] * territory->box->quantum.at[axis] / 2 >= thinnest;
}

// Halves blocks, a level at a time, until each is light or thin. Returns the work in each block.
static uint64_t *refine(Territory *territory, Workload load, double thinnest, uint32_t *block_of,
                        const Comm *comm) {
  LIST(uint64_t) work = {0};
  LIST_PUSH(work, comm_total(comm, local_work(load)));
  uint64_t heaviest = work.items[0] / (BLOCKS_PER_RANK * (uint64_t)comm->size);
  for (size_t first = 0, end = 1; first < end; first = end, end = work.count) {
    for (size_t i = first; i < end; i++)
      if (work.items[i] > heaviest && can_halve(territory, &territory->blocks.items[i], thinnest))
        territory_halve(territory, (uint32_t)i);
    while (work.count < territory->blocks.count) LIST_PUSH(work, 0);
    for (Row row = 0; work.count > end && row < load.count; row++) {
      const Block *block = &territory->blocks.items[block_of[row]];
      if (!block->halves) continue;
      block_of[row] = territory_half(territory, block, load.places[row]);
      work.items[block_of[row]] += work_of(load, row);
    }
    comm_sum(comm, work.items + end, work.count - end);
  }
  return work.items;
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

// Gives each part to the rank that holds most of it, so that little has to move.
static int *match_parts_to_ranks(const int *part_of, const uint32_t *block_of, Workload load, Comm *comm) {
  uint64_t *held = NEW(uint64_t, (size_t)comm->size);
  for (Row row = 0; row < load.count; row++) held[part_of[block_of[row]]] += work_of(load, row);
  Mail holdings = MAIL_OF(Holding);
  for (int part = 0; part < comm->size; part++)
    if (held[part]) mail_post(&holdings, 0, &(Holding){held[part], part, comm->rank});
  mail_deliver(&holdings, comm);
  int *rank_of = NEW(int, (size_t)comm->size);
  if (comm->rank == 0) match_greedily(&holdings, comm->size, rank_of);
  comm_broadcast(comm, rank_of, (size_t)comm->size * sizeof(int), 0);
  mail_free(&holdings);
  free(held);
  return rank_of;
}

static double imbalance_of_parts(const Territory *territory, const uint64_t *work, const int *part_of,
                                 int parts) {
  uint64_t *sums = NEW(uint64_t, (size_t)parts), busiest = 0;
  for (size_t i = 0; i < territory->blocks.count; i++) {
    if (territory->blocks.items[i].halves) continue;
    sums[part_of[i]] += work[i];
    if (sums[part_of[i]] > busiest) busiest = sums[part_of[i]];
  }
  free(sums);
  return work[0] ? (double)busiest * parts / (double)work[0] : 1;
}

bool balance_territory(Territory *territory, Workload load, double thinnest, double to_beat, Comm *comm) {
  if (comm->size == 1) return false;
  Territory fresh;
  territory_init(&fresh, territory->box);
  uint32_t *block_of = NEW(uint32_t, load.count);
  uint64_t *work = refine(&fresh, load, thinnest, block_of, comm);
  int *part_of = NEW(int, fresh.blocks.count);
  if (comm->rank == 0) block_graph_cut(&fresh, work, comm->size, part_of);
  comm_broadcast(comm, part_of, fresh.blocks.count * sizeof(int), 0);
  bool better = imbalance_of_parts(&fresh, work, part_of, comm->size) < to_beat;
  if (better) {
    int *rank_of = match_parts_to_ranks(part_of, block_of, load, comm);
    for (size_t i = 0; i < fresh.blocks.count; i++) fresh.blocks.items[i].owner = rank_of[part_of[i]];
    territory_simplify(&fresh);
    free(rank_of);
    Territory old = *territory;
    *territory = fresh;
    fresh = old;
  }
  territory_free(&fresh);
  free(part_of);
  free(work);
  free(block_of);
  return better;
}

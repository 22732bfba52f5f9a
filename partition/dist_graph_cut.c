// Coarsens a graph to some hundred blocks a rank, has METIS cut those, and refines that cut vertex by vertex.
#include "partition/dist_graph_cut.h"

#include "base/random.h"
#include "partition/dist_graph_coarsening.h"
#include "partition/label_weights.h"
#include "partition/work_ties.h"

// Clusters are on average about half as heavy as they may be.
enum { BLOCKS_PER_RANK = 100, MAX_BLOCKS_PER_RANK = 3 * BLOCKS_PER_RANK };
// Rank 0 gathers about this many ties at most, or else a few for each block.
enum { MAX_TIES = 1 << 20, LEAST_TIES_EACH = 8 };
enum { REFINEMENTS = 12 };

static const double least_shrinking = 1.3, allowed_imbalance = 1.02;

// Returns the graph of the blocks, which may be the one given. Sets `block_of`, by owned row.
static DistGraph *coarsen_to_blocks(DistGraph *graph, VertexName *block_of, Comm *comm) {
  uint64_t total = 0, count = comm_total(comm, graph->table.owned);
  for (Row row = 0; row < graph->table.owned; row++) {
    total += graph->work[row];
    block_of[row] = graph->table.id[row];
  }
  uint64_t heaviest = comm_total(comm, total) / BLOCKS_PER_RANK / (uint64_t)comm->size;
  DistGraph *level = graph;
  for (int stalls = 0; stalls < 2 && count > (uint64_t)MAX_BLOCKS_PER_RANK * (uint64_t)comm->size;) {
    VertexName *parents = NEW(VertexName, level->table.owned);
    DistGraph *coarser = dist_graph_coarsen(level, heaviest, stalls > 0, parents, comm);
    dist_graph_look_up(block_of, graph->table.owned, parents, comm);
    free(parents);
    if (level != graph) dist_graph_free(level);
    level = coarser;
    uint64_t left = comm_total(comm, level->table.owned);
    stalls = (double)count < least_shrinking * (double)left ? stalls + 1 : 0;
    count = left;
  }
  return level;
}

static int heaviest_first(const void *first, const void *second) {
  const DistEdge *a = first, *b = second;
  return a->weight != b->weight ? (a->weight < b->weight) - (a->weight > b->weight)
                                : (a->to > b->to) - (a->to < b->to);
}

// Returns the rank of each owned block. Release it with free().
static uint64_t *cut_blocks(DistGraph *blocks, Comm *comm) {
  Row owned = blocks->table.owned;
  uint32_t before = (uint32_t)comm_offset(comm, owned), total = (uint32_t)comm_total(comm, owned),
           *numbers = NEW(uint32_t, blocks->table.count);
  for (Row row = 0; row < owned; row++) numbers[row] = before + row;
  halo_forward(&blocks->halo, numbers, sizeof *numbers, comm);
  SparseExchange ties = SPARSE_EXCHANGE_OF(WorkEdge);
  for (Row row = 0; row < owned; row++) {
    DistEdge *edges = blocks->edges + blocks->first[row];
    size_t count = blocks->first[row + 1] - blocks->first[row], most = LEAST_TIES_EACH + MAX_TIES / total;
    if (count > most) qsort(edges, count, sizeof *edges, heaviest_first);
    sparse_send(&ties, 0, &(WorkEdge){numbers[row], numbers[row], (double)blocks->work[row]});
    for (size_t i = 0; i < count && i < most; i++) {
      sparse_send(&ties, 0, &(WorkEdge){numbers[row], numbers[edges[i].to], edges[i].weight});
      sparse_send(&ties, 0, &(WorkEdge){numbers[edges[i].to], numbers[row], edges[i].weight});
    }
  }
  int *owner_of = NEW(int, total);
  work_ties_cut(&ties, total, owner_of, comm);
  uint64_t *ranks = NEW(uint64_t, owned);
  for (Row row = 0; row < owned; row++) ranks[row] = (uint64_t)owner_of[before + row];
  free(owner_of);
  free(numbers);
  return ranks;
}

typedef struct {
  DistGraph *graph;
  Comm *comm;
  uint32_t *part_of; // by row
  int64_t *room;     // by part: what this rank may add to it or, if that is negative, should take out
  uint32_t lightest;
  LabelWeights weights;
} Refinement;

// Returns the imbalance.
static double weigh_parts(Refinement *refinement) {
  const DistGraph *graph = refinement->graph;
  size_t parts = (size_t)refinement->comm->size;
  uint64_t *work = NEW(uint64_t, parts), total = 0, most = 0;
  for (Row row = 0; row < graph->table.owned; row++) work[refinement->part_of[row]] += graph->work[row];
  comm_sum(refinement->comm, work, parts);
  for (uint32_t part = 0; part < parts; part++) {
    total += work[part];
    most = work[part] > most ? work[part] : most;
    if (work[part] < work[refinement->lightest]) refinement->lightest = part;
  }
  double mean = (double)total / (double)parts;
  for (size_t part = 0; part < parts; part++)
    refinement->room[part] = (int64_t)((allowed_imbalance * mean - (double)work[part]) / (double)parts);
  free(work);
  return total ? (double)most / mean : 1;
}

// It goes where it has more of its edges. If it `must_shed`, a part that is too heavy loses it at any cost.
static void choose_part(Refinement *refinement, Row row, bool must_shed) {
  LabelWeights *weights = &refinement->weights;
  int64_t work = (int64_t)refinement->graph->work[row], *room = refinement->room;
  uint32_t own = refinement->part_of[row], best = own;
  label_weights_add(weights, refinement->graph, row, refinement->part_of);
  float most = weights->of.items[own] - (room[own] < 0 ? 0.5F : 0);
  if (must_shed && room[own] < 0 && room[refinement->lightest] >= work) {
    best = refinement->lightest;
    most = weights->of.items[best];
  }
  for (size_t i = 0; i < weights->labels.count; i++) {
    uint32_t part = weights->labels.items[i];
    if (part == own || weights->of.items[part] <= most || room[part] < work) continue;
    most = weights->of.items[part];
    best = part;
  }
  label_weights_clear(weights);
  room[own] += work;
  room[best] -= work;
  refinement->part_of[row] = best;
}

// Half of the vertices choose in each round, so that few neighbours move at once. Returns the imbalance.
static double refine(Refinement *refinement) {
  DistGraph *graph = refinement->graph;
  for (uint64_t round = 0; round < REFINEMENTS; round++) {
    weigh_parts(refinement);
    halo_forward(&graph->halo, refinement->part_of, sizeof(uint32_t), refinement->comm);
    for (Row row = 0; row < graph->table.owned; row++)
      if (random_scramble(graph->table.id[row] ^ round / 2 << 56) % 2 == round % 2)
        choose_part(refinement, row, round >= REFINEMENTS / 3);
  }
  return weigh_parts(refinement);
}

double dist_graph_cut(DistGraph *graph, int *part_of, Comm *comm) {
  Row owned = graph->table.owned;
  VertexName *block_of = NEW(VertexName, owned);
  DistGraph *blocks = coarsen_to_blocks(graph, block_of, comm);
  uint64_t *ranks = cut_blocks(blocks, comm);
  if (blocks != graph) dist_graph_free(blocks);
  dist_graph_look_up(block_of, owned, ranks, comm);
  free(ranks);
  Refinement refinement = {graph, comm, NEW(uint32_t, graph->table.count), NEW(int64_t, (size_t)comm->size),
                           .lightest = 0};
  label_weights_widen(&refinement.weights, (size_t)comm->size);
  for (Row row = 0; row < owned; row++) refinement.part_of[row] = (uint32_t)block_of[row];
  free(block_of);
  double imbalance = refine(&refinement);
  for (Row row = 0; row < owned; row++) part_of[row] = (int)refinement.part_of[row];
  free(refinement.part_of);
  free(refinement.room);
  label_weights_free(&refinement.weights);
  return imbalance;
}

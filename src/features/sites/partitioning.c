// Cuts the graph of sites among the ranks with METIS.
#include "features/sites/partitioning.h"

#include "base/random.h"
#include "features/sites/paths.h"
#include "partition/work_ties.h"

#include <string.h>

// A site that no seed reaches goes with those whose ids differ only in the last bits.
enum { BLOCKS_PER_RANK = 100, AGENT_WORK = 24, RUN_BITS = 6 };

// A block is the sites that are nearest to one seed.
void cut_make_blocks(SiteGraph *graph, Comm *comm) {
  uint64_t wanted = BLOCKS_PER_RANK * (uint64_t)comm->size, seeds = 0;
  Mark *marks = NEW(Mark, graph->table.count);
  for (Row row = 0; row < graph->table.count; row++) {
    uint64_t drawn = random_scramble(graph->table.id[row]) % graph->site_count;
    bool is_seed = row < graph->table.owned && drawn < wanted;
    marks[row] = (Mark){is_seed ? 0 : INFINITY, (uint32_t)seeds};
    seeds += is_seed;
  }
  uint32_t before = (uint32_t)comm_offset(comm, seeds), total = (uint32_t)comm_total(comm, seeds);
  for (Row row = 0; row < graph->table.owned; row++) marks[row].label += before;
  paths_spread(graph, marks, INFINITY, comm);
  bool has_strays = false;
  for (Row row = 0; row < graph->table.count; row++) {
    bool strays = isinf(marks[row].distance);
    graph->block[row] = strays
                            ? total + (uint32_t)(random_scramble(graph->table.id[row] >> RUN_BITS) % wanted)
                            : marks[row].label;
    has_strays |= strays;
  }
  graph->block_count = total + (comm_any(comm, has_strays) ? (uint32_t)wanted : 0);
  free(marks);
}

static void tally(SparseExchange *ties, Map *index_of, WorkEdge tie) {
  uint32_t index = map_add(index_of, ((uint64_t)tie.from << 32 | tie.to) + 1, (uint32_t)sparse_count(ties));
  if (index == sparse_count(ties))
    sparse_send(ties, 0, &tie);
  else
    ((WorkEdge *)sparse_record(ties, index))->strength += tie.strength;
}

// A block's tie to itself is its work.
static SparseExchange count_ties(const SiteGraph *graph, const uint8_t *occupant_types) {
  SparseExchange ties = SPARSE_EXCHANGE_OF(WorkEdge);
  Map index_of = {0};
  for (Row row = 0; row < graph->table.owned; row++) {
    uint32_t block = graph->block[row];
    tally(&ties, &index_of,
          (WorkEdge){block, block, occupant_types && occupant_types[row] ? 1 + AGENT_WORK : 1});
    FOR_ARCS (arc, graph, row) {
      uint32_t other = graph->block[site_graph_follow(graph, row, arc)];
      if (other != block) tally(&ties, &index_of, (WorkEdge){block, other, 1});
    }
  }
  map_free(&index_of);
  return ties;
}

Cut cut_plan(const SiteGraph *graph, const uint8_t *occupant_types, Comm *comm) {
  Cut cut = {.owner_of = NEW(int, graph->block_count)};
  SparseExchange ties = count_ties(graph, occupant_types);
  cut.imbalance = work_ties_cut(&ties, graph->block_count, cut.owner_of, comm);
  return cut;
}

double cut_imbalance(const SiteGraph *graph, uint64_t agents, const Comm *comm) {
  Spread work = comm_spread(comm, (double)(graph->table.owned + AGENT_WORK * agents));
  return work.most / work.mean;
}

void cut_carry_out(SiteGraph *graph, const Cut *cut, Zone zone, Comm *comm) {
  SparseExchange sites = SPARSE_EXCHANGE_OF(ListedSite), arcs = SPARSE_EXCHANGE_OF(ListedArc);
  for (Row row = 0; row < graph->table.owned; row++) {
    int owner = cut->owner_of[graph->block[row]];
    SiteArcs own = site_graph_arcs(graph, row);
    sparse_send(
        &sites, owner,
        &(ListedSite){graph->table.id[row], graph->position[row], graph->block[row], own.end - own.first});
    FOR_ARCS (arc, graph, row) {
      Row to = site_graph_follow(graph, row, arc);
      sparse_send(
          &arcs, owner,
          &(ListedArc){graph->table.id[to], site_graph_length(graph, arc), cut->owner_of[graph->block[to]]});
    }
  }
  uint32_t blocks = graph->block_count;
  site_graph_free(graph);
  sparse_exchange(&sites, comm);
  sparse_exchange(&arcs, comm);
  SiteList site_list = {{(ListedSite *)sites.bytes.items, sparse_count(&sites), 0},
                        {(ListedArc *)arcs.bytes.items, sparse_count(&arcs), 0}};
  free(sites.ranks.items);
  free(arcs.ranks.items);
  site_graph_assemble(graph, &site_list, zone, comm);
  graph->block_count = blocks;
}

// This rank's part of a graph of sites.
#pragma once

#include "features/sites/site_list.h"
#include "partition/halo.h"
#include "partition/sparse_exchange.h"

// The owned rows are in the order of their ids, and so are the arcs of each site. A graph must not be moved.
//
// An arc is kept as the step from one row to another. Sites with the same steps and lengths share them, as a
// stencil, so the arcs of a lattice stay in the cache.
typedef struct {
  Table table;
  Position *position;
  uint32_t *block; // METIS deals out these
  Halo halo;
  Map row_of;                      // by id + 1
  uint32_t *stencil_of;            // by row
  uint32_t *first_arc;             // by stencil, and one more
  Row *arc_step;                   // modulo 2^32
  double *arc_length;              // NULL if all have the same
  double shortest;                 // of all arcs
  uint64_t site_count, arc_count;  // on all ranks; an arc counts once
  uint32_t block_count, most_arcs; // the second, of any site
} SiteGraph;

// How much of other ranks' graph a rank has ghosts of. It always has the first ring: the sites next to its
// own.
typedef struct {
  bool has_arcs; // those within `depth` of the first ring have their arcs, and the second ring is there
  double depth;
} Zone;

// Collective. Frees the list.
void site_graph_assemble(SiteGraph *graph, SiteList *site_list, Zone zone, Comm *comm);
void site_graph_free(SiteGraph *graph);

// ROW_NONE if the rank has no such site.
static inline Row site_graph_row(const SiteGraph *graph, uint64_t id) {
  return map_find(&graph->row_of, id + 1);
}
typedef struct {
  uint32_t first, end;
} SiteArcs;

static inline SiteArcs site_graph_arcs(const SiteGraph *graph, Row site) {
  const uint32_t *first_arc = graph->first_arc + graph->stencil_of[site];
  return (SiteArcs){first_arc[0], first_arc[1]};
}
// NOLINTBEGIN(bugprone-macro-parentheses): `arc` is a name to declare
#define FOR_ARCS(arc, graph, site)                                                                           \
  for (uint32_t arc = site_graph_arcs(graph, site).first, arc##_end = site_graph_arcs(graph, site).end;      \
       arc < arc##_end; arc++)
// NOLINTEND(bugprone-macro-parentheses)
static inline Row site_graph_follow(const SiteGraph *graph, Row site, uint32_t arc) {
  return site + graph->arc_step[arc];
}
static inline double site_graph_length(const SiteGraph *graph, uint32_t arc) {
  return graph->arc_length ? graph->arc_length[arc] : graph->shortest;
}

typedef struct {
  int owner; // RANK_NOWHERE if there is no such site
  Position position;
} SiteAddress;

// Collective, and as costly as a pass over the graph. Release the result with free().
SiteAddress *site_graph_look_up(const SiteGraph *graph, const uint64_t *ids, size_t count, Comm *comm);

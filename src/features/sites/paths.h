// Shortest paths along arcs. A length is the least, over all paths, of the sum taken from the source on, so
// no partition changes it.
#pragma once

#include "base/heap.h"
#include "features/sites/graph.h"

typedef struct {
  double distance;
  uint32_t label; // of the nearest source; which of two that are equally near is left to chance
} Mark;

// Collective. `marks` has one for each row, with a distance of 0 at the owned sources and of infinity
// elsewhere. Fills in those of all rows within the range.
void paths_spread(SiteGraph *graph, Mark *marks, double range, Comm *comm);

// A search from one site, within this rank's zone. All zeros is a new one.
typedef struct {
  RowList rows;          // those reached
  LIST(double) distance; // by row
  Heap heap;
} Reach;

void paths_reach(const SiteGraph *graph, Row source, double range, Reach *reach);
void reach_free(Reach *reach);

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
  size_t count, room;
  Row *rows;         // those reached
  double *distances; // of each of those
  // By row, and all zeros between searches. The second is for arcs of several lengths: an index + 1.
  uint8_t *is_seen;
  uint32_t *place_of;
  Heap heap;
} Reach;

void paths_reach(const SiteGraph *graph, Row source, double range, Reach *reach);
enum { MAX_FORESEEN = 17 };
// Guesses some rows that such a search will come to, and fetches what it needs of them. Returns how many.
size_t paths_foresee(const SiteGraph *graph, Row source, double range, const Reach *reach,
                     Row lines[MAX_FORESEEN]);
void reach_free(Reach *reach);

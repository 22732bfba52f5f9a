// Sorts items by the rank that they are for, at a cost that does not depend on how many ranks there are.
#pragma once

#include "base/memory.h"

// A run of items that goes to one rank, or comes from it.
typedef struct {
  int rank;
  size_t first, count;
} Segment;

typedef LIST(Segment) Segments;

// Sets `segments` to the runs that the items form once they are sorted by rank. Returns whether they are
// already.
bool segments_plan(Segments *segments, const int *ranks, size_t count);
// Copies the items, of `size` bytes, into those runs. Each keeps its order.
void segments_fill(const Segments *segments, const int *ranks, size_t count, const void *items, size_t size,
                   void *sorted);
// Puts the segments in order of rank, and leaves their items where they are. Returns whether they were in
// order.
bool segments_sort(Segments *segments);
// The segment of a rank that has one. They must be in order.
const Segment *segments_find(const Segments *segments, int rank);

// Connected components of a graph that spans ranks, with each node's unwrapped offset within its component.
// Links are joined locally first; then labels spread through the halos until none changes. A component that
// is slow to converge takes shortcuts, so the rounds grow only with the logarithm of the ranks that it spans.
#pragma once

#include "partition/halo.h"
#include "state/position.h"

typedef struct {
  uint64_t label; // the lowest in the component
  Span offset;    // from the node that had that label
  bool wraps;     // the component meets itself around a periodic axis, so offsets mean nothing
  bool shared;    // other ranks know of a node in it
  int home;       // a rank that had the label from the start; set by components_resolve()
} Membership;

// Nodes `first` and up are the rows of the table that the halo serves.
typedef struct {
  Halo *halo;
  Row first;
} NodeRange;

typedef struct {
  Row count, *parent;
  Span *from_parent;
  Membership *best; // for roots
} Components;

// Each node starts alone, with label 0. Set best[node].label, alike on every rank, before making links. No
// two nodes may have the same label, unless it is 0; then their components have no offsets or sums.
Components components_create(Row count);
void components_free(Components *components);
// `b` lies at `span` from `a`. One rank is enough to know of a link.
void components_link(Components *components, Row a, Row b, Span span);
// A much quicker link, for a graph that has no other kind. Call components_flatten() after the last.
void components_join(Components *components, Row a, Row b);
// Makes each node's root its parent.
void components_flatten(Components *components);
// Collective.
void components_resolve(Components *components, const NodeRange *ranges, size_t range_count, Comm *comm);
// The node that stands for this rank's piece of the component.
Row components_root(Components *components, Row node);
Membership components_membership(Components *components, Row node);
// Collective, once resolved. `values` is indexed by root. Replaces each root's value by the sum over the
// whole component.
void components_sum(Components *components, uint64_t *values, Comm *comm);

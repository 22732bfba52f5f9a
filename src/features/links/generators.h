// Random graphs on the nodes 0 to n - 1. Each link is made by one of its nodes, as a pure function of the
// key. So any rank can work out any node's links, and the graph is the same on all.
#pragma once

#include "base/random.h"
#include "features/links/settings.h"

typedef struct {
  const LinkStart *start;
  bool is_directed;
  RandomKey key;
  uint64_t nodes;
} GraphGenerator;

typedef LIST(uint64_t) GraphNodes;

// The least number of nodes that such a graph can have.
double generator_least_nodes(const LinkStart *start, bool is_directed);
// Replaces the list by the nodes to which this one makes links. No link is made twice, or from a node to
// itself.
void generator_list_targets(const GraphGenerator *generator, uint64_t node, GraphNodes *targets);

// Shares out a graph that no rank holds whole.
#pragma once

#include "partition/dist_graph.h"

// Collective. Gives each owned vertex a rank, so that the ranks have about equal work and few edges lie
// between them. No vertex may be without work. Returns the busiest rank's work over the mean.
double dist_graph_cut(DistGraph *graph, int *part_of, Comm *comm);

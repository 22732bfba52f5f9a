// The graph of who meets whom. Those with one key form a star around one of them, so that a link is an edge
// and a group has as many edges as members, less one. All calls but the first two are collective.
#pragma once

#include "partition/dist_graph.h"
#include "world/world.h"

// Replaces what the list has.
void meetings_list(World *world, Meetings *meetings);
// The counted work of each owned agent. Release it with free().
uint32_t *meetings_count_work(const World *world, const Meetings *meetings);

// How much of the graph is made.
typedef struct {
  int run_bits;     // a vertex is a run of 2^run_bits consecutive rows
  uint32_t samples; // the keys are dealt out into this many
} GraphDetail;

// A large graph in which consecutive rows often meet is judged by runs of them, and by a sample of its keys.
GraphDetail meetings_choose_detail(const World *world, const Meetings *meetings);
// The edges of one of the samples.
DistGraphBuilder meetings_gather_edges(const World *world, const Meetings *meetings, GraphDetail detail,
                                       uint32_t sample);

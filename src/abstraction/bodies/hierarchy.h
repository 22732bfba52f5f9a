// The trees of meta-agents: which is in which, and the confidence in each. A whole tree is kept on the rank
// that sparse_home_rank() gives for the id of its root, and individuals keep their parents' ids themselves.
#pragma once

#include "partition/sparse_exchange.h"
#include "state/meta_agent.h"
#include "world/world.h"

#define UNBIASED_CONFIDENCE 0.5

// Must not be moved.
typedef struct {
  World *world;
  Table table;
  uint64_t *parent, *top;
  double *confidence;
  uint32_t *formed; // the step, which is later for a parent than for its children
} Hierarchy;

// What one rank knows of the individuals directly under a meta-agent.
typedef struct {
  uint64_t id, top;
  uint64_t staying, tested, passed;
  Position reference; // the same throughout a tree
  Span offsets;       // the sum of theirs, from there
} Tally;

// Start with tallies_open().
typedef struct {
  SparseExchange exchange;
  Map index_of;
  uint32_t last;
} Tallies;

// What becomes of those individuals.
typedef struct {
  uint64_t id;
  uint64_t parent, top; // 0 if they are free
  bool suspect;         // the meta-agent at the top broke up
} Reassignment;

typedef struct {
  SparseExchange exchange;
  Map index_of;
} Reassignments;

// A meta-agent at the top that is put under a new one.
typedef struct {
  uint64_t id, parent;
} Adoption;

void hierarchy_init(Hierarchy *hierarchy, World *world);
void hierarchy_free(Hierarchy *hierarchy);
void hierarchy_add(Hierarchy *hierarchy, uint64_t id, double confidence);
// Collective. Sends each tree to the rank that keeps it.
void hierarchy_send_home(Hierarchy *hierarchy);
// Collective. Puts the additions where they belong, and carries out the adoptions, which are sent to the
// ranks that gather their ids. Frees `adoptions`.
void hierarchy_adopt(Hierarchy *hierarchy, SparseExchange *adoptions);

Tallies tallies_open(void);
// The tally of an owned member's parent, valid until the next call. A tree is tallied whole, or not at all.
Tally *tallies_for(Tallies *tallies, const World *world, Row member);
// Collective. Updates confidences by the tests, breaks up tops that have lost too much, and dissolves
// meta-agents that are left with fewer than two children. Frees the tallies.
Reassignments hierarchy_review(Hierarchy *hierarchy, Tallies *tallies);
const Reassignment *reassignments_for(const Reassignments *reassignments, uint64_t parent);
void reassignments_free(Reassignments *reassignments);
// Collective. This rank's share of the meta-agents, from tallies of every tree. Frees the tallies.
MetaAgents hierarchy_list(const Hierarchy *hierarchy, Tallies *tallies);

// The adhesion graph: Algorithm 1 of Sarraf Shirazi et al. An edge is kept by the end with the lower id, and
// migrates with it. Edges always join individuals; one to a member stands for an edge to its meta-agent.
#pragma once

#include "abstraction/bodies/settings.h"
#include "world/world.h"

// Must not be moved.
typedef struct {
  World *world;
  const Pairs *ties; // a bond counts as a contact
  Table edges;
  uint64_t *partner;
  uint32_t *weight;
  RowList first_edge, next_edge; // chain each agent's edges
  RowList met;                   // the edges of this step's contacts, in their order
  uint64_t surprises; // edges that did not follow the one before, since the table was put in that order
} Adhesion;

void adhesion_init(Adhesion *adhesion, World *world);
void adhesion_free(Adhesion *adhesion);
// Once a step, in an exchanged world: contacts gain weight, and the other edges lose it.
void adhesion_log(Adhesion *adhesion);
// Adds to `strong` the contacts whose edges, kept here, weigh more than the threshold, and forgets those
// edges. Contacts of an agent that is marked in `excluded` are left alone.
void adhesion_take_strong(Adhesion *adhesion, const bool *excluded, Pairs *strong);

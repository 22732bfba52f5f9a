// How well two agents would fit in one group. Their `strain` is their squared distance, in space and in
// attributes; the affinity of Navarro et al. is 1 over it. An agent's `calm` rises from 0 to 1 with its
// distance from the points of interest, and a utility is the calm over the strain.
#pragma once

#include "abstraction/groups/sharing.h"

typedef struct {
  uint64_t group_key; // the same for agents that may be in one group
  double calm;        // 0 for one that must keep its full detail, and 1 far from all that is of interest
} GroupingTraits;

typedef struct {
  const double *values;
  size_t stride;
  double weight;
} Trait;

typedef struct {
  const World *world;
  GroupingTraits *grouping_traits; // by row
  LIST(Trait) traits;
} Affinities;

// Collective. Members must be in step with their groups. Gives the ghosts every field that is pooled or
// weighed. The machine must be prepared.
Affinities affinities_survey(const Sharing *sharing);
void affinities_free(Affinities *affinities);
// The squared physical distance plus the squared psychological one, each in its own unit.
double affinities_strain(const Affinities *affinities, Row first, Row second);
// Whether one could not follow the other, if they came to walk as one.
bool affinities_are_walled_apart(const Affinities *affinities, Row first, Row second);

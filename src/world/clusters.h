// Answers attached_to() and cluster_size(). Agents form a cluster by their contacts and bonds, or by being in
// a meta-agent that an observer counts as one.
#pragma once

#include "world/world.h"

// An owned agent, and the row of its body.
typedef struct {
  Row row, body;
} BodyMember;

typedef LIST(BodyMember) BodyMembers;

// Meta-agents whose members count as one cluster, whether or not they touch.
typedef struct Composites {
  const Table *table;
  Halo *halo;
  const BodyMembers *members;
} Composites;

// Collective. An answer for each owned row; release with free().
double *clusters_answer(World *world, ClusterQuestion question);

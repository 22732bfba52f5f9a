// Answers attached_to() and cluster_size(). Agents form a cluster by contact, or by sharing a body.
#pragma once

#include "abstraction/bodies.h"

// Collective. An answer for each owned row; release with free(). `bodies` is NULL when abstraction is off.
double *clusters_answer(World *world, Bodies *bodies, ClusterQuestion question);

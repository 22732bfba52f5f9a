// Answers attached_to() and cluster_size(). Agents form a cluster by their ties and, on the fixed schedule,
// by sharing a body.
#pragma once

#include "abstraction/bodies.h"

// Collective. An answer for each owned row; release with free(). `bodies` is NULL on any other schedule.
double *clusters_answer(World *world, Bodies *bodies, ClusterQuestion question);

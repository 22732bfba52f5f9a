// How near agents must be to group on the adaptive schedule. It follows their density, so that a search for
// a group stays short however they multiply or cluster.
#pragma once

#include "abstraction/groups/groups.h"

// Collective. The radius within which an agent that may share has about two groups' worth of others, as far
// as the model allows. `last` is the last answer, or 0. Returns 0 if too many stand on one point.
double crowding_radius(const World *world, double last);

// Algorithm 2 of Sarraf Shirazi et al.: each component of strong edges becomes a meta-agent.
#pragma once

#include "abstraction/bodies/adhesion.h"
#include "abstraction/bodies/bodies.h"
#include "abstraction/bodies/hierarchy.h"

// Collective. Call after an exchange. Bodies that are being validated wait for the next time. Returns whether
// anything was made, in which case another exchange must follow.
bool learning_abstract(Adhesion *adhesion, Bodies *bodies, Hierarchy *hierarchy, Error *error);

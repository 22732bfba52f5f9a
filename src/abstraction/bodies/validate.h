// The invariants of the bodies and of their trees of meta-agents. See base/invariant.h. Both calls are
// collective, and a failure is left on the ranks that find it.
#pragma once

#include "abstraction/bodies/bodies.h"
#include "abstraction/bodies/hierarchy.h"

// Every member's rank has its body, and every ghost of a body is up to date.
bool bodies_validate(const Bodies *bodies, Error *error);
// The meta-agents form trees in which each has two children or more, and each tree has one body of its size.
bool hierarchy_validate(const Hierarchy *hierarchy, const Bodies *bodies, Error *error);

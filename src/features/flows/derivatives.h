// Expressions of an agent's position, as fields in space.
#pragma once

#include "language/value.h"

// Of each part of a vector, along one axis of the agent's own position. A jump, as at the edge of a region,
// adds nothing. What is read of agents or of substances counts as constant.
Value derivative_along(Loader *loader, Value vector, int axis);

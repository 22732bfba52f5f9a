// The value `none`, and the numbers that mean the same in a variable.
#pragma once

#include "language/value.h"

// It is -1, but no other -1 is this node.
const Node *none_node(Loader *loader);
// Whether the values are equal, if one of them is `none`; otherwise NULL.
const Node *none_compare(Loader *loader, const Node *a, const Node *b);
// Once the rules and measures are read: completes those comparisons.
void none_settle(Model *model);
// Whether the value is an agent's id, or chooses one.
bool none_may_be_id(const Node *value);

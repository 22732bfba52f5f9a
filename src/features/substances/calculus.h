// Substitution and differentiation in expressions of arithmetic, whose variables are OP_INPUT nodes.
#pragma once

#include "model/graph.h"

// The nodes that the roots depend on, themselves included, with each after its arguments. It stops at those
// that are uniform. Release the items with free().
NodeList calculus_parts(const Graph *graph, const Node *const *roots, size_t count);
const Node *calculus_substitute(Graph *graph, const Node *root, const Node *variable, const Node *value);
// A function that has steps, such as a comparison, has the derivative 0.
void calculus_differentiate(Graph *graph, const Node *const *roots, size_t count, const Node *variable,
                            const Node **derivatives);

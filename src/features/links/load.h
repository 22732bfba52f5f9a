// Reads what a model says of links.
#pragma once

#include "features/links/settings.h"
#include "language/loader.h"

// Before the types, whose starting values cannot read links.
void links_declare(Loader *loader, Yaml *root);
void links_load(Loader *loader, Yaml *root);
// Refuses starting agents whose values read the links that they are yet to get.
void links_check_start(Loader *loader, Yaml *root);
// The starting value of a variable, for the links that one action makes in this scope.
const Node *links_read_default(Loader *loader, const LinkKind *kind, size_t variable, Scope scope);

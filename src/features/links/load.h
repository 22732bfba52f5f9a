// Reads what a model says of links.
#pragma once

#include "features/links/settings.h"
#include "language/loader.h"

void links_load(Loader *loader, Yaml *root);
// The starting value of a variable, for the links that one action makes in this scope.
const Node *links_read_default(Loader *loader, const LinkKind *kind, size_t variable, Scope scope);

// Reads `order`, and works out which rules run in turns.
#pragma once

#include "language/loader.h"

// Once the types are known.
void order_load(Loader *loader, Yaml *root);
// Once the rules and the physics are: marks the rules that run in turns, and refuses what cannot.
void order_plan(Loader *loader, Yaml *root);

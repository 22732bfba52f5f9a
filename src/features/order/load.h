// Reads `order`, and works out which rules run in turns.
#pragma once

#include "language/loader.h"

// Once the types are known.
void order_load(Loader *loader, Yaml *root);

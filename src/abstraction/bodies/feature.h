// The parts of the adhesion observer that only feature.c needs.
#pragma once

#include "abstraction/bodies/settings.h"
#include "language/loader.h"

// In load.c and explanation.c.
void adhesion_load(Loader *loader, Yaml *root);
void adhesion_explain(const Model *model);

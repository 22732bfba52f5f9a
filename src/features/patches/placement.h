// Makes the patches' rows, and puts new agents at the centres of patches.
#pragma once

#include "population/initialiser.h"

// `on: patches` and `on: vacant patches`. Both are collective.
extern const Placement ON_PATCHES, ON_VACANT_PATCHES;

// Collective. Each rank makes a share of the patches, unless the world has them already.
void patches_make(Initialiser *initialiser, Error *error);

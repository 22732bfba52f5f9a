// The agents that are there at step 0.
#pragma once

#include "population/initialiser.h"

// Collective. Each rank makes a share of them, wherever they lie. A failure may be on some ranks only.
void start_populate(Initialiser *initialiser, Error *error);

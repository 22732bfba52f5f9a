// What agents see, hear and smell of the stimuli, and how long they remember it.
#pragma once

#include "features/senses/stimuli.h"

// Call it once agents have moved and their smells are known, and before the world is exchanged.
void senses_perceive(World *world, const Stimuli *stimuli);

// Which links of a junction cannot be driven at once.
#pragma once

#include "features/traffic/network.h"

// Fills in the foes of links, and which lanes are guarded. Returns as network_finish().
uint32_t conflicts_find(Network *network);

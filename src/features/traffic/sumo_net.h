// SUMO's .net.xml, which may be gzipped: the lanes that cars may use, their connections, and fixed-time
// lights.
#pragma once

#include "features/traffic/network.h"

// The network must be empty, and is left to be finished.
bool sumo_net_read(Network *network, const char *path, Error *error);

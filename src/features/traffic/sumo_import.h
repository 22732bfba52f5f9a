// Makes a network of roads from a file of SUMO's.
#pragma once

#include "features/traffic/network.h"

// The network must be empty, and is left to be finished. False on bad input.
bool sumo_import(Network *network, const char *path, Error *error);

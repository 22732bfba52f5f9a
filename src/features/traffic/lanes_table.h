// lanes.csv: the road, the number, the length, the limit and the line of each lane.
#pragma once

#include "features/traffic/network.h"

// Not collective.
bool lanes_table_write(const Network *network, const char *path, Error *error);

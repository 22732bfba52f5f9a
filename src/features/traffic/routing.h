// The quickest way to a destination, by the speed limits.
#pragma once

#include "features/traffic/network.h"

#define SIGN_ARRIVED (UINT32_MAX - 1)

// By road: the one to take next; SIGN_ARRIVED on the destination; NO_ROAD where no way leads there. Release
// with free().
uint32_t *routing_table_to(const Network *network, Slice destination);

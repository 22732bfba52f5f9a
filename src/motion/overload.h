// Tells a pile-up, which is an error, from a large agent that bears many small ones.
#pragma once

#include "motion/forces.h"

// For sums of which some have MAX_STRAIN or more. Whether each such owned agent has that much only from
// agents of under a quarter of its radius, and a net force that its sum can hold.
bool overload_is_borne(const Forces *forces, const World *world);

// Which of its neighbours an agent sees, on a floor plan.
#pragma once

#include "base/kernel.h"
#include "features/senses/settings.h"
#include "rules/frame.h"
#include "world/world.h"

// Sets each pair's result to 1 if the neighbour is in range, in the field of view and behind nothing opaque,
// or else to 0. The frame's `others` are padded with rows that exist.
KERNEL_DECLARE(void, sight_test_pairs, const World *world, const Frame *pairs, double *results);

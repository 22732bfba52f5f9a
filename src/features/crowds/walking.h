// The collision-free speed model of Tordeux, Chraibi and Seyfried. Neighbours and walls turn a walker from
// where it wishes to go, and the gap ahead then sets its speed.
#pragma once

#include "features/crowds/columns.h"
#include "motion/forces.h"
#include "world/searches.h"

// Adds each walker's step to its loads. Call after an exchange.
void walking_step(const World *world, Neighbours *neighbours, Forces *forces);

enum { WALKER_BATCH = 256, MAX_SCREENS = 8 };

// A wall near each walker, from its place. Those behind one are not heeded.
typedef struct {
  float from[2][WALKER_BATCH], to[2][WALKER_BATCH];
} Screens;

// Some walkers, by columns. Beyond the last, the rows exist and the counts are 0.
typedef struct {
  size_t count;
  Row rows[WALKER_BATCH + MAX_LANES];
  uint32_t first_other[WALKER_BATCH], other_count[WALKER_BATCH], screen_count[WALKER_BATCH];
  float urge[2][WALKER_BATCH]; // what turns it, other than its wish and its neighbours
  float
      squeeze[WALKER_BATCH]; // the share of its distance that it gives up to pass one who comes the other way
  Screens screens[MAX_SCREENS];
  // The results.
  float direction[2][WALKER_BATCH], gap[WALKER_BATCH]; // the gap is between bodies
  float pressure[WALKER_BATCH];                        // the length of the sum that gave the direction
} Walkers;

// `others` holds their neighbours.
KERNEL_DECLARE(void, walking_choose_steps, const Agents *agents, const Gait *gait, Walkers *walkers,
               const Row *others);

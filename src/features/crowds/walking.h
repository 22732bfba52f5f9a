// The collision-free speed model of Tordeux, Chraibi and Seyfried. Neighbours and walls turn a walker from
// where it wishes to go, and the gap ahead then sets its speed.
#pragma once

#include "features/crowds/columns.h"
#include "motion/forces.h"
#include "world/searches.h"

// Adds each walker's step to its loads. Call after an exchange.
void walking_step(const World *world, Neighbours *neighbours, Forces *forces);

enum { MAX_SCREENS = 8 };

// A wall near a walker, from its place. Those behind one are not heeded.
typedef struct {
  float from[2], to[2];
} Screen;

typedef struct {
  Row row;
  float urge[2]; // what turns it, other than its wish and its neighbours
  float squeeze; // the share of its distance that it gives up to pass one who comes the other way
  int screen_count;
  Screen screens[MAX_SCREENS];
} Walker;

typedef struct {
  float direction[2], gap; // the gap is between bodies
  float pressure;          // the length of the sum that gave the direction
} WalkerStep;

// `others` is padded with rows that exist.
KERNEL_DECLARE(WalkerStep, walking_choose_step, const Agents *agents, const Gait *gait, const Walker *walker,
               const Row *others, size_t count);

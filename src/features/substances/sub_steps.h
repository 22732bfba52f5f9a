// Divides a substance's update into equal parts, each with its share of diffusion, decay, and what agents
// give and take. Were these left until the flow had moved it a long way, a steady source would make a row of
// beads, and a shear flow would not mix across its streamlines.
#pragma once

#include "features/substances/concentration.h"

// A fragment to which agents have given, or of which they want, in the whole update.
typedef struct {
  size_t cell, index; // in the table's columns, and in the solver's arrays
  double amounts[EXCHANGES];
  double seen;  // the concentration for which they asked, or 0 if it was starved
  double taken; // so far, as a share of what they want
} ExchangeSite;

// All zeros is ready for use.
typedef struct {
  uint32_t count, done;
  LIST(ExchangeSite) sites;
} SubSteps;

// Both are collective. The first takes over the pending amounts, and the second is called `count` times.
void sub_steps_begin(SubSteps *steps, uint32_t count, Concentration *concentration, const World *world,
                     const double *levels);
void sub_steps_take(SubSteps *steps, Concentration *concentration, const World *world, const double *levels,
                    Error *error);

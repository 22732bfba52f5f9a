// The networks of reactions in a run, each on the grid that its species share.
#pragma once

#include "features/substances/concentration.h"

// All zeros is none.
typedef LIST(struct Reactor *) Reactors;

// Collective, once the concentrations have been started. They are by substance.
bool reactors_start(Reactors *reactors, const Concentration *concentrations, const World *world,
                    Error *error);
void reactors_free(Reactors *reactors);

// A flow may divide an update into parts.
typedef struct {
  uint32_t index;
  const uint32_t *counts; // by substance; 0 if it is not due
} UpdatePart;

// Collective, after the concentrations have been taken through a part. Lets them react for as long.
void reactors_advance(const Reactors *reactors, Concentration *concentrations, UpdatePart part,
                      const World *world, const double *levels, Error *error);

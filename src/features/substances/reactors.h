// The networks of reactions in a run, each on the grid that its species share.
#pragma once

#include "features/substances/splitting.h"

// It must not be moved.
typedef struct {
  struct Reactor *items;
  size_t count;
  Splitting splitting;
} Reactors;

// Start with zeros. Adds their table.
void reactors_init(Reactors *reactors, const Model *model, TableList *tables);
// Collective, once the concentrations have been started. They are by substance.
bool reactors_start(Reactors *reactors, const Concentration *concentrations, const World *world,
                    Error *error);
void reactors_free(Reactors *reactors);

// `parts` has, by substance, those into which the flow divides this update, or 0 if none is due. Gives the
// species of each network one multiple of those, which is as many as the reactions need.
void reactors_divide_updates(Reactors *reactors, uint32_t *parts);
// Collective, after the concentrations have been taken through one of those parts. Lets them react for as
// long.
void reactors_advance(Reactors *reactors, Concentration *concentrations, uint32_t part, const World *world,
                      const double *levels, Error *error);

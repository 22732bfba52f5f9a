// A world's substances: their state, and how agents read and change them.
#pragma once

#include "features/substances/advection.h"
#include "features/substances/reactors.h"
#include "features/substances/sub_steps.h"
#include "features/substances/uptake.h"
#include "geometry/points.h"
#include "world/world.h"

typedef struct {
  World *world;
  Concentration *concentrations;
  size_t count;
  Advection *advection; // or NULL
  SubSteps sub_steps[MAX_SUBSTANCES];
  Reactors reactors;
  Uptake uptake;
} Substances;

static inline Substances *substances_in(const World *world) {
  return world->states[substances_feature.slot];
}

// Adds their tables, which may then be filled on any ranks.
void substances_init(Substances *substances, World *world, TableList *tables);
void substances_free(Substances *substances);
// Collective. Those whose tables are empty get their starting values. `levels` has the values of the model's
// nodes, by serial.
bool substances_start(Substances *substances, const double *levels, Error *error);

// Collective, in an exchanged world. Must precede the next three, whenever agents have moved.
void substances_refresh(Substances *substances);
// At the places of agents or ghosts: the value and then the gradient, where `out` is not NULL.
void substances_sample(const Substances *substances, int index, const Points *points, double *const out[4]);
// Notes an EXCHANGE_ACTION or a BOOKING_ACTION.
void substances_exchange(Substances *substances, const Action *action, const Row *rows, const double *amounts,
                         size_t count, Error *error);
// Collective, once in each step. Takes in what was noted, and updates the substances that are due.
void substances_advance(Substances *substances, const double *levels, Error *error);

// In the whole space.
double substances_amount(const Substances *substances, int index);
// This rank's cells.
CellBlock substances_block(const Substances *substances, size_t index);
// Their values, with x fastest: that of each cell's largest fragment, or NaN if it is solid. Release that
// with free().
double *substances_values(const Substances *substances, size_t index);

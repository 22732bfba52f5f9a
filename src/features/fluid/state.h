// The fluid's part of a world.
#pragma once

#include "features/fluid/field.h"
#include "features/fluid/stepping.h"

// What a checkpoint has beside the tiles. Like the clock, it is all doubles.
typedef struct {
  double geometry; // a hash of the cells and the fluid's constants, to which the rest belongs
  double blocked;  // the volume of the agents in the porous solid, in cells
  double overdue;  // the share of that which has changed since, added up over the steps
  FluidClock clock;
} FluidHeader;

// The tables are copies of the solver's state, and must not be moved.
typedef struct {
  FluidStepper stepper;
  FluidField field;
  float *dilute; // by cell; see porous.h
  double blocked, overdue;
  double readings[READINGS];
  uint64_t revision;
  Table tiles, header;
  float *stored_populations, *stored_resistance, *stored_dilute;
  double *stored_header;
} FluidState;

// For each agent that blocks the fluid, where the porous solid has it.
typedef struct {
  Position *blocked_at;
} FluidColumns;

static inline FluidState *fluid_state(const World *world) {
  return world->states[fluid_feature.slot];
}

// storage.c
void storage_declare(FluidState *state, const Model *model, TableList *tables);
// Collective. False, with the solver left at rest, if the tables are empty or belong to another fluid.
bool storage_restore(FluidState *state, Comm *comm);
// After storage_restore(). The header alone may change in any step.
void storage_keep_tiles(FluidState *state);
void storage_keep_header(FluidState *state);

// obstacles.c. These are collective.
// Makes the porous solid of the agents that are pinned, on whichever ranks they are.
void obstacles_begin(World *world);
// In an exchanged world. Makes it anew of those that are held in place, if enough has changed. Returns
// whether it did.
bool obstacles_update(World *world);
// Gives those agents the fluid's force on them.
void obstacles_feel(World *world);

// passage.c
// How far each point is from an opening by which the fluid leaves there. It may be infinite beyond any
// radius.
void passage_distances_to_outlets(const World *world, const Points *points, double *distances);
// Asks for the tiles in which sources place agents.
void passage_want_inlets(FluidState *state);

// What a source adds through an opening.
typedef struct {
  int opening;
  const Node *concentration;
} Feed;

extern const Placement FEED_PLACEMENT;

// This rank's part of a continuous space: its agents, their ghosts, and who touches whom.
#pragma once

#include "partition/halo.h"
#include "partition/ids.h"
#include "space/grid.h"
#include "space/journal.h"

// What a step has done to an agent, beyond moving it.
enum {
  FATE_REMOVED = 1,
  FATE_LEAVES = 2,   // it no longer fits in its body
  FATE_REWEIGHED = 4 // its mass has changed
};

// A world must not be moved.
typedef struct {
  const Model *model;
  const Box *box;
  Comm *comm;
  uint32_t step; // the one being taken, or else the last
  Agents agents;
  LIST(uint8_t) fate; // by owned row
  // Agents were made, removed, attached or released since the world was last settled. One rank's word is
  // enough.
  bool disturbed;
  Journal births, removals; // filled if the model keeps a log

  // The rest holds while the world is settled.
  Territory territory;
  Halo halo;
  IdCounters ids;
  uint64_t population, rebalances;
  uint64_t settlings,
      rebuilds; // counted so that what is derived from places, or from rows, knows when it is stale
  double settling_seconds;
  float largest_radius;
  Pairs contacts; // with an owned agent in each, and none between agents that one body holds

  bool has_contacts, has_pair_list;
  double sensing_reach, skin;
  double widest_skin;                // whose pair list has fitted in memory
  uint32_t anchored_at, brief_lists; // the step of the last rebuild, and how many in a row lasted one step
  LIST(Place) anchors;               // every row's place at the last rebuild
  LIST(uint32_t) groups;             // for each row, a number for the body that holds it, or 0
  Grid grid;                         // of the anchors
  Pairs near;
} World;

void world_init(World *world, const Model *model, Comm *comm);
void world_free(World *world);

// Adds owned agents that are all zeros, and returns the first. The ghosts go, until the world is settled.
Row world_add_agents(World *world, size_t count);
// Collective. Shares the space out by the agents there are, wherever they were made.
void world_share_out(World *world);
// Collective. Shares it out again if the work has become too uneven. Rows must be as they were when settled.
void world_rebalance(World *world);
// Collective. The busiest rank's counted work over the mean.
double world_imbalance(const World *world);
// Collective. Drops removed agents, takes the others to their ranks if need be, names the newborn, and brings
// ghosts and contacts up to date. False on every rank if `error` holds a failure on any.
bool world_settle(World *world, Error *error);

// Adds the agents that touch this one and are held by the same body.
void world_fellows(const World *world, Row row, RowList *found);

// This rank's part of the space: its agents, their ghosts, and who touches whom.
#pragma once

#include "neighbours/skin.h"
#include "partition/halo.h"
#include "partition/ids.h"
#include "world/active_set.h"
#include "world/journal.h"
#include "world/pair_list.h"
#include "world/patch_rows.h"
#include "world/scene.h"
#include "world/siblings.h"
#include "world/sorting.h"
#include "world/springs.h"

// Whoever moves the bodies. It may leave members' positions and velocities behind until they are asked for.
typedef struct {
  void *context;
  // Brings up to date the body that holds this owned agent or, given ROW_NONE, every body.
  void (*update_members)(void *context, Row member);
} MemberUpdater;

// What can be done for the next step while ghosts are on their way. Each call does a little, and returns
// whether more is left.
typedef struct {
  void *context;
  bool (*advance)(void *context, struct World *world);
} InteriorWork;

// What the last exchange showed, by which all ranks foresee the next alike.
typedef struct {
  double drift, drift_in_step;
  bool is_calm; // no agent came or went, and the largest stayed as it was
} Forecast;

// A world must not be moved.
typedef struct World {
  const Model *model;
  const Box *box;
  Comm *comm;
  uint32_t step; // the one being taken, or else the last
  Agents agents;
  Scene scene;
  LIST(uint8_t) fate; // by owned row
  // Agents were made, removed, attached or released since the world was last exchanged. Setting it on one
  // rank is enough.
  bool disturbed;
  bool keeps_newborn;    // without ids, in an exchange that comes between two turns
  bool is_from_snapshot; // it has recorded agents and nothing else, and only answers questions about them
  MemberUpdater member_updater;
  InteriorWork interior_work;
  bool has_bodies;               // on any rank
  uint64_t departures;           // counts the steps in which a member has left its place, on any rank
  uint64_t searches_for_members; // of their siblings, as far as the state alone asks for them
  uint64_t driven_members;       // likewise, those whose pushes are worked out
  void *states[MAX_FEATURES];    // by feature; NULL for one that the model does not use
  Journal births, removals;      // filled if the model keeps a log

  // The rest is valid from an exchange until agents are next moved, added or removed. The world is then said
  // to be exchanged.
  Decomposition decomposition;
  Halo halo;
  IdCounters ids;
  uint64_t population, rebalances;
  uint64_t exchanges,
      rebuilds; // counted so that what is derived from places, or from rows, knows when it is stale
  double exchange_seconds, interior_seconds; // the second are those of the first that went on `interior_work`
  float largest_radius, mean_radius;         // the second is an estimate, on which no result depends
  // With an owned agent in each, and none between siblings. See world_find_contacts().
  Pairs contacts;
  size_t pages_tested, pairs_tested;
  PatchRows patches;
  ActiveSet active;
  Springs springs;

  bool has_contacts, has_pair_list, has_one_drag;
  Forecast forecast;
  double sensing_reach, skin;
  double ghost_reach;  // at the last rebuild; see ghosts_reach()
  double spring_reach; // beyond contact
  TypeSet far_types;   // those that have ghosts as far as this, among others that need not
  double far_reach;
  double widest_skin; // whose pair list has fitted in memory
  SkinChoice skin_choice;
  PairList pair_list;
  SiblingGrids *siblings; // made when first asked for
  Drift drift;            // of the rows in the active set's stretches, since the last rebuild
  double carried;         // at least as far as a body has taken any member, in this step
  uint64_t sorts;
  SortSchedule sorting;
} World;

// The flag is as for agents_init().
void world_init(World *world, const Model *model, bool is_adaptive, Comm *comm);
void world_free(World *world); // with the features' states

// How far apart the centres of two agents can be, and the two touch.
static inline double world_contact_reach(const World *world) {
  return world->has_contacts ? 2.0 * world->largest_radius : 0;
}
// An agent with a larger radius is kept out of the grids that suit the others.
static inline float world_ordinary_radius(const World *world) {
  return world->largest_radius > 4 * world->mean_radius && world->mean_radius > 0 ? 3 * world->mean_radius
                                                                                  : world->largest_radius;
}
// How far one agent can affect another.
static inline double world_reach(const World *world) {
  return fmax(world_contact_reach(world) + world->spring_reach, world->sensing_reach);
}

// The rows before this stay as they are in a rebuild. They are patches, or else sleeping members: a model
// that has patches has no bodies.
static inline Row world_first_loose_row(const World *world) {
  return world->patches.count + world->pair_list.sleeping.count;
}

void world_clear_fates(World *world);
// The first owned agent, or member, from this row on to which something has happened in this step; or
// ROW_NONE.
Row world_next_fated(const World *world, Row first);
Row world_next_fated_member(const World *world, Row first);
// Adds owned agents that are all zeros, and returns the first. The ghosts are dropped until the next
// exchange.
Row world_add_agents(World *world, size_t count);
// Collective. Shares the work out again, if that is due and it has become too uneven. Rows must be as the
// last exchange left them. Returns whether it did; the world must then be exchanged.
bool world_rebalance(World *world);
// Collective. Drops removed agents, takes the others to their ranks if need be, names the newborn, and brings
// ghosts up to date. False on every rank if `error` holds a failure on any.
bool world_exchange(World *world, Error *error);

// Collective. Checks all that holds in an exchanged world; see base/invariant.h. A failure is left on the
// ranks that find it.
bool world_validate(const World *world, Error *error);

// Collective. A failure is on one rank only.
void world_name_newborn(World *world, Error *error);
// The same for those of a list, from the item `first` on.
void world_name_rows(World *world, const RowList *rows, size_t first, Error *error);

// Not collective. An exchange leaves the contacts to be found, so that forces can be taken while the agents
// are in the cache. This tests the pair list's next page, if it is before `end`, and returns whether any are
// left.
bool world_find_some_contacts(World *world, size_t end);
static inline const Pairs *world_find_contacts(World *world) {
  while (world_find_some_contacts(world, SIZE_MAX)) continue;
  return &world->contacts;
}
// Collective. Brings a state variable of the ghosts up to date.
void world_forward(World *world, int field);
// Drops the ghosts that were added for queries, once nothing refers to their rows.
static inline void world_retract_ghosts(World *world) {
  halo_retract(&world->halo, &world->agents.table);
}
// Call after moving these rows of the active set.
void world_note_drift(World *world, Row first, Row end);
// Call before reading the position or velocity of this member or its siblings or, given ROW_NONE, of any
// member. Those of ghosts, and of members that are in contact with an outsider, are always up to date.
static inline void world_update_members(const World *world, Row member) {
  if (world->member_updater.update_members)
    world->member_updater.update_members(world->member_updater.context, member);
}

// Turns what agents_load() gave for these owned rows into what they would have outside their meta-agents.
void world_reveal(const World *world, int field, int part, const Row *rows, size_t count, double *values);

// For each of some members in turn, adds the siblings that touch it, and notes in
// `ends` the count of `found`. `rows` is padded with rows that exist.
void world_siblings(const World *world, const Row *rows, size_t count, RowList *found, size_t *ends);
// Collective. After agents were attached or released, lets siblings be found before the world is exchanged.
void world_regroup(World *world);

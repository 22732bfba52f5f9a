// A world whose space is a graph of sites: who is on each, and the fields there.
#pragma once

#include "features/sites/field_values.h"
#include "features/sites/graph.h"
#include "world/world.h"

typedef struct Sites {
  SiteGraph graph;
  uint64_t layouts; // counted, so that what is kept by row knows when it is stale
  // By row. In an exchanged world they are valid for ghosts too.
  uint8_t *occupant_type; // the agent's type + 1, or 0
  Row *occupant;          // meaningless on a vacant site
  FieldValues fields[MAX_SITE_FIELDS];
  struct {
    ReadAhead stencil_of, occupant_type;
  } fetched;
  RowList destination; // by owned agent: where it wants to go, or ROW_NONE
  LIST(RowList) homes; // by source: the owned sites in its region, once they are known
  uint64_t salt;       // drawn for each step, to break ties among sites
  uint32_t sorted_at;  // a step
  bool has_moves;      // since the last exchange, on this rank
  bool is_sorted;      // no agent has come, gone or moved since that step
  bool is_placed;      // agents have been taken to their sites
} Sites;

typedef struct {
  uint64_t *site; // its id
  Row *site_row;  // ROW_NONE for a ghost whose site this rank lacks, and for an agent that a turn has removed
  uint32_t *born_in; // the step, if it was spawned. NULL unless turns spawn
} SiteColumns;

// It is the first part of the feature's state.
static inline Sites *sites_of(const World *world) {
  return world->states[sites_feature.slot];
}
static inline SiteColumns *site_columns(const Agents *agents) {
  return agents->columns[sites_feature.slot];
}

// Collective, as are the next four. Makes the graph. Free it even if this fails.
bool sites_init(Sites *sites, World *world, Error *error);
double sites_imbalance(const World *world);
// Takes the agents, which may be on any ranks, to their sites. No two may have the same one.
void sites_place_agents(World *world);
// Cuts the graph anew if that evens out the work enough. The world must be exchanged, and must be again
// afterwards.
bool sites_rebalance(World *world);
// As world_exchange().
bool sites_exchange(World *world, Error *error);
// As world_validate().
bool sites_validate(const World *world, Error *error);
void sites_free(Sites *sites);

// No agent that counts as owned has chosen a site.
void sites_clear_destinations(World *world);

// Such an agent first acts in the next step.
static inline bool sites_is_newborn(const World *world, Row agent) {
  const uint32_t *born_in = site_columns(&world->agents)->born_in;
  return born_in && born_in[agent] == world->step;
}
static inline void sites_occupy(Sites *sites, Agents *agents, Row agent, Row site) {
  site_columns(agents)->site_row[agent] = site;
  sites->occupant[site] = agent;
  sites->occupant_type[site] = (uint8_t)(agents->type[agent] + 1);
}
// Gives the agent the site's id and place too.
static inline void sites_put(Sites *sites, Agents *agents, Row agent, Row site) {
  float radius = agents->position[agent].radius;
  site_columns(agents)->site[agent] = sites->graph.table.id[site];
  agents->position[agent] = sites->graph.position[site];
  agents->position[agent].radius = radius;
  sites_occupy(sites, agents, agent, site);
}

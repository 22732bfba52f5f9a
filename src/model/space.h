// The seam between the core and a kind of space: who is near whom, who owns what, and where agents are put.
// The core's own space is the continuous box. A feature may choose another as a model is loaded.
#pragma once

#include "model/feature.h"

struct Frame;
struct Neighbours;
struct Pairs;

// The adjacent sites that some agents have scored, in a run for each agent. A vector may be read past the
// scores.
typedef struct {
  const Row *agents, *sites; // the first, by lane
  const double *scores;
  const uint32_t *lanes, *starts; // by run; each ends where the next starts
  size_t count;                   // of runs
} SiteScores;

// A discrete space puts each agent on a site, which has an id. Rows of sites are the space's own.
typedef struct {
  const char *column; // that has the ids in files
  uint64_t *(*of_agents)(const struct Agents *agents);
  const uint64_t *(*ids)(const struct World *world); // by the row of a site
  // Whether a point stands for the site that is nearest; and that site's id.
  bool (*are_located)(const struct Model *model);
  uint64_t (*id_near)(const struct Model *model, Vec point);
  // Collective. Gives the agents from `first` on, which have their sites' ids, the positions of those.
  // `lines` says where in the file each is, or is NULL.
  bool (*locate)(struct World *world, Row first, const char *path, const long *lines, Error *error);
  // Puts a newborn by its parent.
  void (*place_child)(struct World *world, Row child, Row parent);
  // Gives the lane of each agent the row of a site that has its least score.
  void (*pick)(const struct World *world, const SiteScores *scored, double *chosen);
} SiteOps;

typedef struct {
  const SiteOps *sites; // NULL in a continuous space
  bool is_placeless;    // agents are nowhere, and have no columns for position, radius, velocity or mass

  // Neighbours. None of these is collective. The first is as neighbours_find().
  void (*find_neighbours)(struct Neighbours *neighbours, int search, const Row *rows, size_t count,
                          RowList *found, size_t *ends);
  // May be NULL. False if it cannot count them without listing them.
  bool (*count_neighbours)(struct Machine *machine, int search, const struct Frame *frame, double *counts);
  const struct Pairs *(*find_contacts)(struct World *world);

  // Motion. Sets the active set to the agents that act in this turn of the step; false once all have.
  bool (*begin_turn)(struct World *world, uint32_t turn);
  void (*find_forces)(Core *core); // these two may be NULL
  void (*move)(Core *core);

  // Ownership. All are collective. The first takes agents that may be on any ranks to their owners.
  void (*distribute)(struct World *world);
  // As world_exchange().
  bool (*exchange)(struct World *world, Error *error);
  // Shares the work out again if it has become too uneven. An exchange must follow if this returns true.
  bool (*rebalance)(struct World *world);
  // The space's part of world_validate().
  bool (*validate)(const struct World *world, Error *error);
  // The busiest rank's counted work over the mean.
  double (*imbalance)(const struct World *world);

  // Placing, as initialiser_scatter(). It is collective in a discrete space.
  Row (*place)(struct Initialiser *initialiser, const struct Source *source, uint64_t total, uint64_t id_base,
               Error *error);
} Space;

// In engine/box_space.c.
extern const Space BOX_SPACE;

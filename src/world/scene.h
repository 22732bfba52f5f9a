// The scene: the present values of the facts, and so which objects are solid or opaque. Every rank has all of
// it.
#pragma once

#include "base/comm.h"
#include "world/request.h"

// A scene must not be moved.
typedef struct {
  const Model *model;
  double *facts;
  bool *solid, *opaque; // by object
  uint64_t layout;      // changes whenever `solid` does
  int64_t *crossings;   // by fact: this rank's, in this step
  Table table;          // the facts as state; rank 0 owns the rows
  double *stored;
} Scene;

void scene_init(Scene *scene, const Model *model);
void scene_free(Scene *scene);
// Collective. Takes the facts from the table, wherever its rows are, or from the model if it has none.
void scene_start(Scene *scene, Comm *comm);
// Every rank must set the same.
bool scene_set(Scene *scene, int fact, double value, Origin origin, uint32_t step, Error *error);
// Likewise for a measure, which may be what is not a number.
void scene_keep(Scene *scene, int fact, double value);
// Counts the lines that an agent has crossed.
void scene_note_move(Scene *scene, Vec from, Vec to);
// Collective. Of the agents that set one fact, the one with the lowest random priority wins, and then the
// additions and crossings count.
void scene_commit(Scene *scene, const Requests *requests, const uint64_t *ids, uint32_t step, Comm *comm,
                  Error *error);

static inline Barriers scene_solids(const Scene *scene) {
  return (Barriers){scene->solid, NO_OWNER};
}

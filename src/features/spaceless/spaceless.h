// What the parts of the feature for models without a space share.
#pragma once

#include "language/loader.h"
#include "world/world.h"

extern Feature spaceless_feature;
extern const Space NO_SPACE;

typedef struct {
  double imbalance, meetings_each; // the second is the mean for an agent
  double share;                    // of the edges between those who meet, that lie between ranks
} CutRecord;

typedef struct {
  bool is_cut_due; // in the next exchange
  CutRecord last_cut;
  uint64_t cut_at; // the world's count of rebuilds after that
} SpacelessState;

static inline SpacelessState *spaceless_state(const World *world) {
  return world->states[spaceless_feature.slot];
}

// load.c
void spaceless_declare(Loader *loader, Yaml *root);
void spaceless_check_type(Loader *loader, const Yaml *yaml, unsigned type);

// The rest is collective, and all but the last are operations of NO_SPACE.
// exchange.c
void spaceless_distribute(World *world);
bool spaceless_exchange(World *world, Error *error);
// cut.c
bool spaceless_rebalance(World *world);
double spaceless_imbalance(const World *world);
// Takes the agents to new ranks. There must be no ghosts.
void spaceless_cut(World *world);

// What the rules that run in turns do, as far as running them needs to know.
#pragma once

#include "model/model.h"

typedef struct {
  TypeSet movers;    // their moves in a turn give them a velocity
  TypeSet far_types; // a set takes them in wherever they are born
  bool touches;      // some rule asks who touches
  bool looks_far;    // or about a set that is not bound to a place, such as links
  bool influences;   // some rule changes or claims another agent
  bool jumps, moves_others, claims, samples, reads_facts;
  bool counts_links; // a rule reads how many an agent has, so a removal must cut them
} OrderSettings;

extern Feature order_feature;

static inline OrderSettings *order_settings(const Model *model) {
  return model->settings[order_feature.slot];
}

// What some expressions depend on, so that it can be told when they need not be worked out again.
#pragma once

#include "model/model.h"

// All zeros depends on nothing.
typedef struct {
  NodeList settings; // the parts that are the same for all agents, but change with the step
  TypeSet touching;  // the types whose contacts it asks about
  bool fickle;       // it reads more of an agent than its place and what never changes
} Dependence;

void dependence_add(Dependence *dependence, const Model *model, const Node *expression);
// The search may be NO_INDEX.
void dependence_add_search(Dependence *dependence, const Model *model, int search);
// Mixes the settings' values, which are by serial, into a hash.
uint64_t dependence_hash(const Dependence *dependence, const double *values, uint64_t hash);
void dependence_free(Dependence *dependence);

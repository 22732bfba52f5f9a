// Processes, and the observer that lets a group of agents run some of them once for all its members, after
// Navarro, Corruble, Flacher and Zucker.
#pragma once

#include "base/vector.h"
#include "model/graph.h"
#include "model/terms.h"

enum { MOST_PROCESSES = 16, LARGEST_GROUP = 250, NEVER_SHARED = 127 };

typedef struct {
  bool reads[MAX_FIELDS], writes[MAX_FIELDS]; // of the agent's own
  bool reads_of_others[MAX_FIELDS];
} FieldUse;

// A field that passes between a group and its members, in groups whose level has its bit set.
typedef struct {
  int field;
  uint32_t levels;
} Transfer;

typedef LIST(Transfer) Transfers;

typedef struct {
  const char *name;
  Origin origin;
  double threshold; // infinite if it is never shared
  unsigned level;   // the least of a group that shares it: the rank of its threshold, from 1
  FieldUse use;
  Transfers agreed, gathered;         // before it runs: those that members must have in common, and the rest
  Transfers scattered;                // after it
  LIST(const struct Action *) orders; // what a group does through each of its members
} Process;

typedef enum { POOL_MEAN, POOL_SUM, POOL_MIN, POOL_MAX, POOL_MEDIAN, POOL_SAME } Pooling;

// How a field is treated.
typedef struct {
  bool is_pooled; // a group has a value of its own for it
  bool sets_kin;  // agents that differ in it cannot be in one group
  Pooling pooling;
  double weight; // of its squared difference, in the squared psychological distance
} Attribute;

// Agents keep their full detail near one of these.
typedef struct {
  int stimulus, region; // with NO_INDEX for both, the point
  Vec point;
  double within, fade;
  const Node *holds;
  size_t number; // in the model's list, from 1
} Interest;

typedef struct {
  bool given, on;
  double tolerance;
  uint32_t every, largest;
  double distance, hysteresis;
  double reach; // no member is farther from its leader
  int search;   // for groups to join
  TypeSet types;
  unsigned levels;
  double thresholds[MOST_PROCESSES + 1];  // by level
  unsigned steering_level, walking_level; // from which a group chooses the destination, and walks as one
  Attribute attributes[MAX_FIELDS];
  LIST(Interest) interests;
} SharingSettings;

const char *pooling_name(Pooling pooling);
